// SPDX-License-Identifier: GPL-2.0-only
/* The totals as a table, or as JSON. */
#include <math.h>

#include "stat/stat.h"
#include "total_json.h"

#define each_shown(total, counting)							\
	for (const struct total *total = (counting)->totals.at + 1; /* NOLINT: a declarator */	\
	     (total) < (counting)->totals.at + (counting)->totals.count; (total)++)

static u64 rounded_mean(const struct series *series)
{
	return (series->sum + series->count / 2) / ev5_max(series->count, 1);
}

/* perf's clocks run on in the kernel, whatever mode they are given. */
static u32 modes_of(const struct total *total)
{
	return ev5_spec_is_clock(&total->spec) ? 0 : total->meter.modes;
}

static double counted_percent(const struct total *total)
{
	return is_estimate(total) ? 100 * (double)total->counted_ns / (double)total->wanted_ns : 100;
}

static struct ev5_words target_words(const struct ev5_recording *request)
{
	return ev5_words("%s%s", ev5_target_words(&request->target, request->sampling.cpus).text,
			 request->target.kind == EV5_TARGET_ALL ? ", and the idle time" : "");
}

static void json_spread(struct json_object *object, const char *key, const struct series *series)
{
	struct json_object *json;

	if (series->count < 2)
		return;
	json = ev5_json_member(object, key);
	ev5_json_real(json, "deviation", series_spread(series));
	ev5_json_count(json, "least", series->least);
	ev5_json_count(json, "most", series->most);
}

static void json_time(struct json_object *json, const char *name, const struct series *series)
{
	ev5_json_count(json, ev5_words("%s_ns", name).text, rounded_mean(series));
	json_spread(json, ev5_words("%s_spread", name).text, series);
}

static void json_row(struct json_object *sources, const struct counting *counting, const struct total *total)
{
	static const char *const modes[] = { "all", [EV5_USER_ONLY] = "user", [EV5_KERNEL_ONLY] = "kernel" };
	static const char *const methods[] = { [BY_METER] = "counter", [BY_ACCOUNTS] = "accounts", [BY_RATE] = "rate" };
	struct json_object *json = json_total(sources, ev5_spec_name(&total->spec).text, &total->meter.event,
					      rounded_mean(&total->events), total->method == BY_RATE ? EV5PROF_SOURCE_SYNTHETIC : 0);
	struct ratio ratio = ratio_of(counting, total);

	if (was_never_counted(total))
		ev5_json_text(json, "events", NULL);
	ev5_json_text(json, "unit", ev5_spec_is_clock(&total->spec) ? "ns" : "events");
	ev5_json_text(json, "modes", modes[modes_of(total)]);
	ev5_json_text(json, "method", methods[total->method]);
	ev5_json_flag(json, "exact", is_exact(total));
	ev5_json_flag(json, "incomplete", total->is_short);
	ev5_json_real(json, "counted_percent", counted_percent(total));
	ev5_json_count(json, "counted_events", rounded_mean(&total->counted));
	ev5_json_real(json, "ratio", ratio.unit ? ratio.value : NAN);
	ev5_json_text(json, "ratio_unit", ratio.unit);
	json_spread(json, "spread", &total->events);
}

static void print_json(const struct counting *counting, const char *command, FILE *out)
{
	struct json_object *json = json_object_new_object(), *list;

	ev5_json_text(json, "command", command);
	ev5_json_text(json, "target", target_words(&counting->request).text);
	ev5_json_count(json, "runs", counting->elapsed.count);
	ev5_json_count(json, "status", counting->status);
	json_time(json, "elapsed", &counting->elapsed);
	if (counts_command(counting)) {
		json_time(json, "user", &counting->user);
		json_time(json, "system", &counting->system);
	}
	list = ev5_json_array(json, "sources");
	each_shown(total, counting)
		json_row(list, counting, total);
	list = ev5_json_array(json, "notes");
	ev5_each(note, &counting->notes.texts)
		ev5_json_text(list, NULL, *note);
	ev5_json_print(out, json);
}

static struct ev5_words in_thousands(u64 number)
{
	struct ev5_words lower = {};

	for (; number >= 1000; number /= 1000)
		lower = ev5_words(",%03llu%s", number % 1000, lower.text);
	return ev5_words("%llu%s", number, lower.text);
}

static struct ev5_words spread_words(const struct series *series)
{
	return series->count > 1 && series->sum ? ev5_words("%.2f%%", 100 * series_spread(series) / series_mean(series)) :
						  (struct ev5_words){};
}

/* The mark is part of the number, which a narrow terminal never cuts. */
static struct ev5_words total_words(const struct total *total)
{
	u64 events = rounded_mean(&total->events);
	struct ev5_words figure = in_thousands(events);

	if (was_never_counted(total))
		return ev5_words("not counted");
	if (ev5_spec_is_clock(&total->spec))
		figure = ev5_duration_words(events);
	else if (events < 100 && total->events.least != total->events.most)
		figure = ev5_words("%.2f", series_mean(&total->events));
	return ev5_words("%s%s", is_estimate(total) || total->method == BY_RATE ? "~" : total->is_short ? ">=" : "", figure.text);
}

static struct ev5_words ratio_words(struct ratio ratio)
{
	if (!ratio.unit)
		return (struct ev5_words){};
	return ev5_words("%s%s%s%s", ratio.is_exact ? "" : "~",
			 (ratio.value < 1000 ? ev5_words("%.*f", ratio.value < 10 ? 2 : 1, ratio.value) : in_thousands(llround(ratio.value))).text,
			 *ratio.unit == '%' ? "" : " ", ratio.unit);
}

static struct ev5_words remark_words(const struct total *total)
{
	bool has_more_modes = !modes_of(total) && total->spec.modifiers & (EV5_USER_ONLY | EV5_KERNEL_ONLY);
	struct ev5_words part = ev5_words(", counted %.1f%% of the time", floor(10 * counted_percent(total)) / 10);
	struct ev5_words all = ev5_words("%s%s%s%s", total->method == BY_RATE ? ", synthetic" :
						     total->method == BY_ACCOUNTS ? ", from the accounts" : "",
					 is_estimate(total) ? part.text : "", total->is_short ? ", incomplete" : "",
					 modes_of(total) == EV5_USER_ONLY ? ", user mode" :
					 modes_of(total) == EV5_KERNEL_ONLY ? ", kernel mode" : has_more_modes ? ", both modes" : "");

	return ev5_words("%s", all.text + strspn(all.text, ", "));
}

static void print_table(const struct counting *counting, FILE *out)
{
	bool has_remarks = false, has_spread = counting->elapsed.count > 1;
	struct ev5_grid grid = {};

	each_shown(total, counting)
		has_remarks |= *remark_words(total).text;
	ev5_grid_titles(&grid, ev5_words(">Total,%sSource,Ratio%s", has_spread ? ">+-," : "", has_remarks ? ",Remark" : "").text);
	each_shown(total, counting) {
		ev5_grid_cell(&grid, ">%s", total_words(total).text);
		if (has_spread)
			ev5_grid_cell(&grid, ">%s", spread_words(&total->events).text);
		ev5_grid_cell(&grid, "%s", ev5_spec_name(&total->spec).text);
		ev5_grid_cell(&grid, "%s", ratio_words(ratio_of(counting, total)).text);
		if (has_remarks)
			ev5_grid_cell(&grid, "%s", remark_words(total).text);
		ev5_grid_end_row(&grid);
	}
	ev5_grid_print(&grid, out);
}

static void print_time(FILE *out, const char *title, const struct series *series)
{
	struct ev5_words mean = ev5_duration_words(rounded_mean(series));

	if (*spread_words(series).text)
		ev5_print_titled(out, title, "%s +- %s, from %s to %s", mean.text, spread_words(series).text,
				 ev5_duration_words(series->least).text, ev5_duration_words(series->most).text);
	else
		ev5_print_titled(out, title, "%s", mean.text);
}

static void print_header(const struct counting *counting, const char *command, FILE *out)
{
	bool has_estimate = false;

	if (command)
		ev5_print_titled(out, "Command", "%s", command);
	ev5_print_titled(out, "Target", "%s", target_words(&counting->request).text);
	if (counting->elapsed.count > 1)
		ev5_print_titled(out, "Runs", "%llu; each figure is their mean, +- their standard deviation", counting->elapsed.count);
	print_time(out, "Elapsed", &counting->elapsed);
	if (counts_command(counting)) {
		print_time(out, "User", &counting->user);
		print_time(out, "System", &counting->system);
	}
	ev5_each(note, &counting->notes.texts)
		ev5_print_titled(out, "Note", "%s", *note);
	each_shown(total, counting)
		has_estimate |= is_estimate(total);
	if (has_estimate)
		ev5_print_titled(out, "Note", "a source that had a counter for only a part of the time is scaled up to all of it; for exact totals, count fewer at once");
	fputc('\n', out);
}

void print_totals(const struct counting *counting, FILE *out, bool json)
{
	char *command = counting->request.argv ? ev5_command_line(counting->request.argv) : NULL;

	if (json) {
		print_json(counting, command, out);
	} else {
		/* Sets it off from what the command has written there. */
		fputs(out == stderr ? "\n" : "", out);
		print_header(counting, command, out);
		print_table(counting, out);
	}
	free(command);
}
