// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analysis/view.h"
#include "profile/file.h"
#include "session/load.h"
#include "sources/names.h"
#include "symbols/symtab.h"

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

		if (!strcmp(own, wanted.text) || !strcmp(own, name) || source->number == spec.source)
			return (int)id;
		recorded = ev5_words("%s%s%s", recorded.text, id > 1 ? ", " : "", own);
	}
	return ev5_fail("the profile has no source '%s': choose from %s", name, recorded.text);
}

const char *ev5_view_host(const struct ev5_view *view, u64 thread)
{
	const struct ev5_profile *profile = &view->profile;

	return ev5_text(profile, ev5_thread_at(profile, thread)->host ?:
				 ev5_profile_fact(profile, EV5_FACT_HOST)->text);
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

static bool has_build(const struct ev5_profile *profile, u64 path, u64 build_id)
{
	struct ev5_binary *binary = ev5_binary_open(ev5_text(profile, path));
	bool has = binary && !strcmp(binary->build_id, ev5_text(profile, build_id));

	ev5_binary_close(binary);
	return has;
}

/* Of the paths under which a build ran, one that has it on this machine is preferred. */
static void choose_paths(struct ev5_view *view)
{
	struct ev5_profile *profile = &view->profile;

	ev5_each(alias, &view->merged.aliases) {
		struct ev5_object *object = ev5_object_at(profile, alias->object);
		u64 first = object->path;

		if (has_build(profile, alias->path, object->build_id) &&
		    !has_build(profile, first, object->build_id)) {
			object->path = alias->path;
			alias->path = first;
		}
	}
}

static void find_names(struct ev5_view *view)
{
	struct ev5_profile *profile = &view->profile;
	size_t objects = ev5_rows(profile, EV5_OBJECTS);
	/* A recorder that got to its end has had the best chance at the kernel's names. */
	bool is_complete = ev5_profile_fact(profile, EV5_FACT_COMPLETE)->number || ev5_is_from_perf(profile);
	struct ev5_kernel kernel = {};

	if (!is_complete)
		ev5_kernel_take_running(&kernel);
	choose_paths(view);
	for (size_t id = 1; id < objects && !view->images.finder.archives.count; id++) {
		ev5_progress("naming", id, objects);
		/* Even where the profile has all names, a file that has changed is worth a note. */
		ev5_images_binary(&view->images, id);
		ev5_images_put_away(&view->images, id);
	}
	view->images.finder.may_fetch = !view->options.stays_offline;
	ev5_name_locations(&view->images, is_complete ? NULL : &kernel);
	ev5_progress_end();
	ev5_kernel_free(&kernel);
}

static void compare_objects(struct ev5_view *view)
{
	struct ev5_profile *profile = &view->profile;
	size_t objects = ev5_rows(profile, EV5_OBJECTS), kernels = 0;
	struct ev5_map first_by_name = {};

	view->has_namesake = ev5_alloc(objects, sizeof(*view->has_namesake));
	for (size_t id = 1; id < objects; id++) {
		const struct ev5_object *object = ev5_object_at(profile, id);
		u64 *first;

		kernels += object->kind == EV5_OBJECT_KERNEL;
		if (object->kind != EV5_OBJECT_FILE && object->kind != EV5_OBJECT_VDSO)
			continue;
		first = ev5_map_at(&first_by_name,
				   ev5_text_id(profile, basename(ev5_text(profile, object->path))), 0);
		*first = *first ?: id;
		if (ev5_object_at(profile, *first)->build_id != object->build_id) {
			view->has_namesake[*first] = true;
			view->has_namesake[id] = true;
		}
	}
	view->has_boots = kernels > 1;
	ev5_map_free(&first_by_name);
}

/* For a profile that has its names. */
static void prepare(struct ev5_view *view)
{
	struct ev5_profile *profile = &view->profile;

	view->has_stacks = ev5_profile_has_stacks(profile) && !view->options.for_optimiser;
	for (size_t id = 1; id < ev5_rows(profile, EV5_THREADS); id++)
		view->has_hosts |= ev5_thread_at(profile, id)->host != 0;
	view->has_hosts |= view->merged.hosts.count > 1;
	for (size_t id = 1; id < ev5_rows(profile, EV5_LINES); id++)
		*ev5_map_at(&view->jit_lines, ev5_line_at(profile, id)->location, 0) = id;
	view->symbols = ev5_symbols_by_location(profile);
	view->function_of = ev5_alloc(ev5_rows(profile, EV5_LOCATIONS), sizeof(*view->function_of));
	view->chain_of = ev5_alloc(ev5_rows(profile, EV5_LOCATIONS), sizeof(*view->chain_of));
	compare_objects(view);
	sum_accounts(view);
	ev5_view_filter(view);
}

/* A recorder writes its accounts more rarely than its samples, and may have been killed in between. */
static void complete_accounts(struct ev5_view *view)
{
	for (struct ev5_sums *sums = view->sums + 1; sums <= view->sums + view->sources; sums++) {
		u64 present = sums->samples + sums->idle_samples + sums->filtered_samples;

		sums->account.taken += present - ev5_min(present, sums->account.kept);
		sums->account.kept = ev5_max(present, sums->account.kept);
	}
}

static int load(struct ev5_view *view)
{
	static const char *const default_paths[] = { EV5_DEFAULT_FILE };
	const struct ev5_view_options *options = &view->options;
	struct ev5_inputs inputs = {
		.paths = options->inputs.count ? options->inputs.at : default_paths,
		.count = options->inputs.count ?: 1,
		.loading = options->loading,
		.load = ev5_profile_load,
		.source_number = UINT64_MAX,
	};
	struct ev5_words name;
	struct ev5_spec spec;

	inputs.loading.source = options->source;
	if (options->source && !ev5_parse_source(options->source, &spec)) {
		name = ev5_spec_name(&spec);
		inputs.loading.source = name.text;
		inputs.source_number = spec.source;
	}
	inputs.loading.ignore_cpus &= !options->cpus;
	inputs.loading.ignore_threads &= !options->processes.count && !options->threads.count && !options->cgroups.count &&
					 !options->busy;
	return ev5_profile_merge(&view->profile, &view->merged, &inputs);
}

static int choose_source(struct ev5_view *view)
{
	int source;

	view->sources = ev5_rows(&view->profile, EV5_SOURCES) - 1;
	source = view->options.source ? ev5_view_find_source(view, view->options.source) : 1;
	view->source = source < 0 ? 1 : source;
	return source < 0 ? -1 : 0;
}

int ev5_view_open(struct ev5_view *view, const struct ev5_view_options *options)
{
	*view = (struct ev5_view){ .options = *options, .images.profile = &view->profile };
	if (load(view) || choose_source(view) || ev5_view_check_filters(view))
		return -1;
	ev5_each(path, &options->executables)
		if (ev5_images_offer(&view->images, *path))
			return -1;
	for (size_t i = 0; i < (options->inputs.count ?: 1); i++)
		if (ev5_finder_add(&view->images.finder, options->inputs.count ? options->inputs.at[i] : EV5_DEFAULT_FILE))
			return -1;
	find_names(view);
	prepare(view);
	if (!ev5_profile_fact(&view->profile, EV5_FACT_COMPLETE)->number)
		complete_accounts(view);
	return 0;
}

static void free_derived(struct ev5_view *view)
{
	ev5_each(function, &view->functions)
		free(function->name);
	free(view->functions.at);
	free(view->stack.at);
	free(view->symbols);
	free(view->function_of);
	free(view->chain_of);
	free(view->chains.at);
	free(view->has_namesake);
	ev5_map_free(&view->function_ids);
	ev5_map_free(&view->jit_lines);
	ev5_images_free(&view->images);
}

void ev5_view_close(struct ev5_view *view)
{
	free(view->options.inputs.at);
	free(view->options.executables.at);
	free(view->options.processes.at);
	free(view->options.threads.at);
	free(view->options.objects.at);
	free(view->options.cgroups.at);
	free(view->options.without.at);
	free_derived(view);
	ev5_merged_free(&view->merged);
	ev5_profile_free(&view->profile);
}

/* Filtering removes buckets, so the view gets a copy of them. */
void ev5_view_borrow(struct ev5_view *view, struct ev5_profile *profile,
		     const struct ev5_view_options *options)
{
	*view = (struct ev5_view){
		.options = *options,
		.profile = *profile,
		.images.profile = &view->profile,
		.lent = { profile->buckets, profile->strings.texts.count,
			  profile->tables[EV5_NOTES].count },
	};
	view->profile.buckets = (typeof(profile->buckets)){};
	ev5_each(bucket, &profile->buckets)
		*ev5_push(&view->profile.buckets) = *bucket;
	*profile = (struct ev5_profile){};
	choose_source(view);
	prepare(view);
}

/* The view's notes hold counts, and would pile up. */
void ev5_view_return(struct ev5_view *view, struct ev5_profile *profile)
{
	free_derived(view);
	*profile = view->profile;
	free(profile->buckets.at);
	profile->buckets = view->lent.buckets;
	profile->tables[EV5_NOTES].count = view->lent.note_words;
	ev5_strings_truncate(&profile->strings, view->lent.strings);
	*view = (struct ev5_view){};
}
