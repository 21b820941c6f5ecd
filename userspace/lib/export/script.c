// SPDX-License-Identifier: LGPL-2.1-or-later
/* One sample after another, as perf script prints them or as lines of JSON. */
#include "base/text.h"
#include "export/common.h"
#include "export/export.h"
#include "export/timed.h"

/* A thread's or a frame's text is made once, since each stands in many samples. */
struct script {
	struct ev5_view *view;
	FILE *out;
	bool json;
	char **threads;
	struct ev5_map frames;
	char *sources[1 + EV5PROF_COUNTERS];
};

/* Frees @json. The text is without the braces, so that members can be put together. */
static char *members_of(struct json_object *json)
{
	const char *text = json_object_to_json_string_ext(json, JSON_C_TO_STRING_NOSLASHESCAPE);
	char *members = ev5_format("%.*s", (int)strlen(text) - 2, text + 1);

	json_object_put(json);
	return members;
}

/* Frees @text. */
static char *escaped(char *text)
{
	char *safe = ev5_escape(text, "");

	free(text);
	return safe;
}

static void json_task(const struct ev5_view *view, struct json_object *json, u64 row)
{
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, row);

	ev5_json_text(json, "command", ev5_task_name(view, thread->process_name));
	ev5_json_text(json, "thread", ev5_task_name(view, thread->name));
	ev5_json_count(json, "pid", thread->pid);
	ev5_json_count(json, "tid", thread->tid);
}

static char *json_thread(const struct ev5_view *view, u64 row)
{
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, row);
	struct json_object *json = ev5_allocated(json_object_new_object());

	json_task(view, json, row);
	if (view->has_hosts)
		ev5_json_text(json, "host", ev5_view_host(view, row));
	if (thread->cgroup)
		ev5_json_text(json, "cgroup", ev5_text(&view->profile, thread->cgroup));
	if (!ev5_is_wall(&view->profile))
		return members_of(json);
	ev5_json_text(json, "state", ev5_state_name(thread->state));
	if (thread->waker)
		json_task(view, ev5_json_member(json, "waker"), thread->waker);
	else
		ev5_json_text(json, "waker", NULL);
	return members_of(json);
}

static char *text_thread(const struct ev5_view *view, u64 row)
{
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, row);

	return escaped(ev5_format("%*s%s%s %6llu/%-6llu", view->has_stacks ? 0 : 16, ev5_task_name(view, thread->name),
				  view->has_hosts ? "@" : "", view->has_hosts ? ev5_view_host(view, row) : "",
				  thread->pid, thread->tid));
}

static const char *thread_words(struct script *script, u64 row)
{
	if (!script->threads[row])
		script->threads[row] = (script->json ? json_thread : text_thread)(script->view, row);
	return script->threads[row];
}

static char *source_words(const struct ev5_view *view, u32 id, bool as_json)
{
	const struct ev5_source *source = ev5_source_at(&view->profile, id);
	struct json_object *json;

	if (!as_json)
		return ev5_escape(ev5_source_label(view, id).text, " ");
	json = ev5_allocated(json_object_new_object());
	ev5_json_text(json, "source", ev5_text(&view->profile, source->name));
	if (ev5_source_origin(view, id))
		ev5_json_flag(json, ev5_source_origin(view, id), true);
	return members_of(json);
}

static char *json_frame(struct ev5_view *view, struct ev5_view_frame frame)
{
	const struct ev5_function *function = &view->functions.at[frame.function];
	struct json_object *json = ev5_allocated(json_object_new_object());

	ev5_json_text(json, "symbol", function->name);
	ev5_json_text(json, "object", ev5_text(&view->profile, function->object_name));
	ev5_json_address(json, "address", ev5_view_address(view, frame.location));
	if (ev5_frame_is_inlined(view, frame))
		ev5_json_flag(json, "inlined", true);
	return members_of(json);
}

static char *text_frame(struct ev5_view *view, struct ev5_view_frame frame)
{
	char *place = ev5_view_place(view, frame.location), *text;
	const struct ev5_function *function = &view->functions.at[frame.function];
	bool is_inlined = ev5_frame_is_inlined(view, frame);
	u64 address = ev5_view_address(view, frame.location);

	text = ev5_format("%16llx %s (%s)", address, is_inlined ? function->name : place,
			  is_inlined ? "inlined" : ev5_text(&view->profile, function->object_path));
	free(place);
	return escaped(text);
}

static const char *frame_words(struct script *script, struct ev5_view_frame frame)
{
	u64 *words = ev5_map_at(&script->frames, frame.location, frame.function);

	if (!*words)
		*words = (uintptr_t)(script->json ? json_frame : text_frame)(script->view, frame);
	return (const char *)(uintptr_t)*words;
}

static void put_json(struct script *script, const struct ev5_bucket *sample, u64 weight)
{
	fprintf(script->out, "{\"time_ns\":%llu,%s,\"cpu\":%s,%s,\"weight\":%llu,\"stack\":[", sample->ns,
		thread_words(script, sample->thread), sample->cpu == EV5PROF_NO_CPU ? "null" : ev5_words("%u", sample->cpu).text,
		script->sources[sample->source], weight);
	ev5_each(frame, &script->view->stack) {
		fputs_unlocked(frame == script->view->stack.at ? "{" : "},{", script->out);
		fputs_unlocked(frame_words(script, *frame), script->out);
	}
	fputs_unlocked("}]}\n", script->out);
}

static void put_state(struct script *script, const struct ev5_thread *thread)
{
	char *waker = thread->waker ? ev5_waker_words(script->view, thread) : NULL;

	fprintf(script->out, " %s%s%s", ev5_state_name(thread->state), waker ? ", woken by " : "", waker ?: "");
	free(waker);
}

static void put_text(struct script *script, const struct ev5_bucket *sample, u64 weight)
{
	struct ev5_view *view = script->view;
	bool has_one_line = !view->has_stacks && !view->options.inline_functions;

	fprintf(script->out, "%s %5s %5llu.%06llu: %10llu %s:", thread_words(script, sample->thread),
		sample->cpu == EV5PROF_NO_CPU ? "" : ev5_words("[%03u]", sample->cpu).text,
		sample->ns / NS_PER_S, sample->ns % NS_PER_S / NS_PER_US, weight, script->sources[sample->source]);
	if (has_one_line)
		fprintf(script->out, " %s", frame_words(script, view->stack.at[0]));
	if (ev5_is_wall(&view->profile))
		put_state(script, ev5_thread_at(&view->profile, sample->thread));
	for (size_t i = 0; !has_one_line && i < view->stack.count; i++) {
		fputs_unlocked("\n\t", script->out);
		fputs_unlocked(frame_words(script, view->stack.at[i]), script->out);
	}
	fputs_unlocked(has_one_line ? "\n" : "\n\n", script->out);
}

static void put_samples(struct script *script)
{
	struct ev5_view *view = script->view;

	ev5_each(bucket, &view->profile.buckets) {
		u64 weight = ev5_source_weight(view, bucket->source, bucket->events / bucket->samples);

		if (!script->sources[bucket->source])
			continue;
		ev5_view_stack(view, bucket, SIZE_MAX);
		for (u64 i = 0; i < bucket->samples; i++) {
			if (ferror_unlocked(script->out))
				return;
			(script->json ? put_json : put_text)(script, bucket, weight);
		}
	}
}

int ev5_export_script(struct ev5_view *view, FILE *out, bool json)
{
	size_t threads = ev5_rows(&view->profile, EV5_THREADS);
	struct script script = { view, out, json };
	u32 sources[EV5PROF_COUNTERS];

	if (ev5_profile_fact(&view->profile, EV5_FACT_AGGREGATED)->number)
		return ev5_fail_as(EV5_NO_TIMES, "the profile is aggregated, so it has neither single samples nor their times");
	script.threads = ev5_alloc(threads, sizeof(*script.threads));
	for (size_t i = ev5_exported_sources(view, sources); i--;)
		script.sources[sources[i]] = source_words(view, sources[i], json);
	ev5_sort_by_time(view);
	put_samples(&script);
	for (size_t row = 0; row < threads; row++)
		free(script.threads[row]);
	for (size_t id = 0; id < COUNT_OF(script.sources); id++)
		free(script.sources[id]);
	ev5_each_value(char, words, &script.frames)
		free(words);
	ev5_map_free(&script.frames);
	free(script.threads);
	return 0;
}
