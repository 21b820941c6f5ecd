// SPDX-License-Identifier: LGPL-2.1-or-later
#include "device/names.h"
#include "profile/file.h"
#include "symbols/symtab.h"
#include "view/view.h"

#define STACK_FLAGS	(EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_FRAMES | \
			 EV5PROF_CONFIG_USER_STACK)

int ev5_view_find_source(const struct ev5_view *view, const char *name)
{
	const struct ev5_profile *profile = &view->profile;
	struct ev5_words recorded = {}, wanted = ev5_words("%s", name);
	struct ev5_spec spec;

	if (!ev5_parse_source(name, &spec))
		wanted = ev5_spec_name(&spec);
	for (u32 id = 1; id <= view->sources; id++) {
		const struct ev5_source *source = ev5_source_at(profile, id);
		const char *own = ev5_text(profile, source->name);

		if (!strcmp(own, wanted.text) || source->number == spec.source)
			return (int)id;
		recorded = ev5_words("%s%s%s", recorded.text, id > 1 ? ", " : "", own);
	}
	return ev5_fail("the profile has no source '%s': choose from %s", name, recorded.text);
}

static bool is_listed(const struct ev5_names *names, const char *one, const char *other)
{
	ev5_each(name, names)
		if (!strcmp(*name, one) || !strcmp(*name, other))
			return true;
	return !names->count;
}

static bool thread_is_wanted(const struct ev5_view *view, const struct ev5_thread *thread)
{
	const struct ev5_profile *profile = &view->profile;

	return is_listed(&view->options.processes, ev5_words("%llu", thread->pid).text,
			 ev5_text(profile, thread->process_name)) &&
	       is_listed(&view->options.threads, ev5_words("%llu", thread->tid).text,
			 ev5_text(profile, thread->name));
}

static bool object_is_wanted(struct ev5_view *view, const struct ev5_bucket *bucket)
{
	const struct ev5_function *function;

	if (!view->options.objects.count)
		return true;
	ev5_view_stack(view, bucket, 1);
	function = &view->functions.at[view->stack.at[0].function];
	return is_listed(&view->options.objects, ev5_text(&view->profile, function->object_name),
			 ev5_text(&view->profile, function->object_path));
}

/* Counts the bucket one way or another, and returns whether it is shown. */
static bool admit(struct ev5_view *view, const struct ev5_bucket *bucket, const bool *wanted_threads)
{
	const struct ev5_profile *profile = &view->profile;
	struct ev5_sums *sums = &view->sums[bucket->source];
	u64 location = ev5_node_at(profile, bucket->node)->location;

	if (ev5_thread_at(profile, bucket->thread)->flags & EV5_THREAD_IDLE && !view->options.idle) {
		sums->idle_samples += bucket->samples;
		return false;
	}
	if (!wanted_threads[bucket->thread] || !object_is_wanted(view, bucket) ||
	    (view->options.cpus && !ev5_cpus_has(view->options.cpus, bucket->cpu))) {
		sums->filtered_samples += bucket->samples;
		return false;
	}
	sums->samples += bucket->samples;
	sums->events += bucket->events;
	if (ev5_location_at(profile, location)->mode == EV5PROF_MODE_USER)
		sums->user_events += bucket->events;
	return true;
}

static void filter_buckets(struct ev5_view *view)
{
	struct ev5_profile *profile = &view->profile;
	size_t threads = ev5_rows(profile, EV5_THREADS), kept = 0;
	bool *wanted = ev5_alloc(threads, sizeof(*wanted));

	for (size_t id = 0; id < threads; id++)
		wanted[id] = thread_is_wanted(view, ev5_thread_at(profile, id));
	ev5_each(bucket, &profile->buckets)
		if (admit(view, bucket, wanted))
			profile->buckets.at[kept++] = *bucket;
	profile->buckets.count = kept;
	for (u32 source = 1; source <= view->sources; source++)
		view->sums[source].filtered_samples += profile->untimely_samples[source];
	free(wanted);
}

static void sum_accounts(struct ev5_view *view)
{
	struct ev5_map seen = {};

	for (size_t id = ev5_rows(&view->profile, EV5_ACCOUNTS); --id;) {
		const struct ev5_account *account = ev5_account_at(&view->profile, id);

		if (!(*ev5_map_at(&seen, account->source, account->cpu))++)
			ev5_account_add(&view->sums[account->source].account, account);
	}
	ev5_map_free(&seen);
}

static void find_names(struct ev5_view *view)
{
	struct ev5_profile *profile = &view->profile;
	/* A recorder that got to its end has had the best chance at the kernel's names. */
	char *modules = ev5_profile_fact(profile, EV5_FACT_COMPLETE)->number ? NULL :
									       ev5_read_modules();

	/* Even where the profile has all names, a file that has changed is worth a note. */
	for (size_t id = 1; id < ev5_rows(profile, EV5_OBJECTS); id++)
		ev5_images_binary(&view->images, id);
	ev5_name_locations(&view->images, modules);
	free(modules);
	view->symbols = ev5_symbols_by_location(profile);
	view->chain_of = ev5_alloc(ev5_rows(profile, EV5_LOCATIONS), sizeof(*view->chain_of));
}

int ev5_view_open(struct ev5_view *view, const struct ev5_view_options *options)
{
	struct ev5_profile *profile = &view->profile;
	int source;

	*view = (struct ev5_view){ .options = *options, .images.profile = profile };
	if (ev5_profile_load(profile, options->inputs.count ? options->inputs.at[0] : EV5_DEFAULT_FILE,
			     &options->loading))
		return -1;
	view->sources = ev5_rows(profile, EV5_SOURCES) - 1;
	source = options->source ? ev5_view_find_source(view, options->source) : 1;
	if (source < 0)
		return -1;
	view->source = source;
	view->has_stacks = ev5_profile_fact(profile, EV5_FACT_CONFIG_FLAGS)->number & STACK_FLAGS;
	ev5_each(path, &options->executables)
		if (ev5_images_offer(&view->images, *path))
			return -1;
	find_names(view);
	sum_accounts(view);
	filter_buckets(view);
	return 0;
}

void ev5_view_close(struct ev5_view *view)
{
	ev5_each(function, &view->functions)
		free(function->name);
	free(view->options.inputs.at);
	free(view->options.executables.at);
	free(view->options.processes.at);
	free(view->options.threads.at);
	free(view->options.objects.at);
	free(view->functions.at);
	free(view->stack.at);
	free(view->symbols);
	free(view->chain_of);
	free(view->chains.at);
	ev5_map_free(&view->function_ids);
	ev5_images_free(&view->images);
	ev5_profile_free(&view->profile);
}
