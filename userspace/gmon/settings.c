// SPDX-License-Identifier: LGPL-2.1-or-later
#include "guard.h"
#include "settings.h"

#define DEFAULT_MAX_ARCS	(1U << 20)
#define KNOWN_FLAGS	(EV5PROF_GMON_PLAIN_COUNTS | EV5PROF_GMON_PER_THREAD | EV5PROF_GMON_PAUSED)

/* NULL if it is empty, and in a set-id program. */
static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

static int parse_source(const char *text, const char *interval, struct ev5_spec *spec)
{
	const char *at = strchrnul(text, '@');

	if (ev5_parse_source(ev5_words("%.*s", (int)(at - text), text).text, spec))
		return -1;
	interval = *at ? at + 1 : interval;
	spec->has_interval = interval;
	return interval ? ev5_parse_interval(interval, ev5_spec_is_time(spec), &spec->interval) : 0;
}

void settings_read_source(struct source_choice *source, const char *text)
{
	/* The environment's interval is in the unit of the environment's source. */
	const char *interval = text ? NULL : variable("EV5PROF_GMON_INTERVAL");

	*source = (struct source_choice){};
	if (parse_source(text ?: variable("EV5PROF_GMON_SOURCE") ?: "time", interval, &source->spec))
		snprintf(source->error, sizeof(source->error), "%s", ev5_error());
}

/* Whether the variable has the second of its two values. */
static bool is_chosen(const char *name, const char *usual, const char *other)
{
	const char *value = variable(name) ?: usual;

	if (strcmp(value, usual) != 0 && strcmp(value, other) != 0)
		say("%s is %s or %s, not '%s'; taking %s", name, usual, other, value, usual);
	return !strcmp(value, other);
}

static u64 read_max_arcs(void)
{
	const char *name = "EV5PROF_GMON_ARCS", *value = variable(name);
	u64 number;

	if (value && !ev5_parse_number(value, name, EV5PROF_GMON_MAX_ARCS, &number))
		return number;
	if (value)
		say("%s; taking %u", ev5_error(), DEFAULT_MAX_ARCS);
	return DEFAULT_MAX_ARCS;
}

static bool range_is_valid(const struct ev5prof_gmon_range *ranges, size_t index)
{
	const struct ev5prof_gmon_range *range = &ranges[index];

	for (const struct ev5prof_gmon_range *other = ranges; other < range; other++)
		if (other->start < range->end && range->start < other->end)
			return false;
	return range->start < range->end && (range->bin_bytes || !range->counts);
}

int settings_check(const struct ev5prof_gmon_options *options)
{
	struct ev5_spec spec;

	if (options->flags & ~KNOWN_FLAGS || options->max_arcs > EV5PROF_GMON_MAX_ARCS ||
	    options->range_count > EV5PROF_GMON_MAX_RANGES ||
	    (options->range_count && !options->ranges))
		return -EINVAL;
	for (size_t i = 0; i < COUNT_OF(options->reserved); i++)
		if (options->reserved[i])
			return -EINVAL;
	for (size_t i = 0; i < options->range_count; i++)
		if (!range_is_valid(options->ranges, i))
			return -EINVAL;
	return options->source && parse_source(options->source, NULL, &spec) ? -EINVAL : 0;
}

void settings_read(struct settings *settings, const struct ev5prof_gmon_options *options)
{
	settings_read_source(&settings->source, options->source);
	settings->plain_counts = options->flags & EV5PROF_GMON_PLAIN_COUNTS ||
				 is_chosen("EV5PROF_GMON_CALLS", "arcs", "plain");
	settings->per_thread = options->flags & EV5PROF_GMON_PER_THREAD ||
			       is_chosen("EV5PROF_GMON_THREADS", "0", "1");
	settings->max_arcs = options->max_arcs ?: read_max_arcs();
	snprintf(settings->directory, sizeof(settings->directory), "%s",
		 options->directory ?: variable("EV5PROF_GMON_DIR") ?: "");
	snprintf(settings->prefix, sizeof(settings->prefix), "%s", variable("GMON_OUT_PREFIX") ?: "");
	for (size_t i = 0; i < options->range_count; i++) {
		const struct ev5prof_gmon_range *range = &options->ranges[i];

		settings->ranges[i] = (struct bins){
			range->start, range->end, 1, range->counts ? range->bin_bytes : sizeof(u32),
			.wide = range->counts
		};
	}
	settings->range_count = options->range_count;
}
