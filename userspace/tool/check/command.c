// SPDX-License-Identifier: GPL-2.0-only
/* What it prints goes into bug reports, so it has no name of a host, a user or a process, and no address. */
#include <math.h>
#include <sys/utsname.h>

#include "check/check.h"
#include "tool.h"

static const char *const verdicts[] = { "ok", "unproven", "FAILED" };
static const char *const sysctls[] = {
	"perf_event_max_sample_rate", "perf_event_paranoid", "perf_event_mlock_kb", "nmi_watchdog",
};

static struct ev5_words kernel_words(void)
{
	struct utsname system = {};

	uname(&system);
	return ev5_words("%.64s %.32s", system.release, system.machine);
}

/* The first CPU's, by the fields that x86 and arm64 have. */
static struct ev5_words cpu_words(void)
{
	static const char *const fields[] = { "model name", "cpu family", "model", "CPU implementer", "CPU part" };
	struct ev5_words words = {};
	char info[4096];

	ev5_read_file(info, sizeof(info), "/proc/cpuinfo");
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		const char *line = strstr(info, ev5_words("\n%s\t", fields[i]).text);
		const char *value = line ? strstr(line, ": ") : NULL;

		if (value)
			words = ev5_words("%s%s%s%.*s", words.text, *words.text ? ", " : "",
					  i ? ev5_words("%s ", fields[i]).text : "", (int)strcspn(value + 2, "\n"), value + 2);
	}
	return words;
}

static struct ev5_words sysctl_words(const char *name)
{
	struct ev5_words words;

	return *ev5_read_file(words.text, sizeof(words.text), "/proc/sys/kernel/%s", name) ? words : ev5_words("absent");
}

static struct ev5_words check_name(const struct ev5_check *check)
{
	return ev5_words("%s%s", ev5_spec_name(&check->spec).text, check->precise ? " (precise)" :
			 check->query.flags & EV5PROF_SOURCE_SYNTHETIC ? " (synthetic)" : "");
}

static void put_figure(struct ev5_grid *grid, double value, const char *unit)
{
	ev5_grid_cell(grid, ">%s", isnan(value) ? "-" : ev5_words("%.0f%s", value, unit).text);
}

static void put_row(struct ev5_grid *grid, const struct ev5_check *check)
{
	const struct ev5_measurement *measurement = &check->measurement;
	bool is_time = check->spec.source == EV5PROF_TIME;

	ev5_grid_cell(grid, "%s", check_name(check).text);
	ev5_grid_cell(grid, "%s", ev5_event_name(&check->query.counted).text);
	ev5_grid_cell(grid, ">%llu", measurement->samples);
	put_figure(grid, ev5_major_share(measurement), "%");
	put_figure(grid, measurement->expected / (is_time ? (double)NS_PER_US : 1), is_time ? " us" : "");
	put_figure(grid, measurement->seen / (is_time ? (double)NS_PER_US : 1), is_time ? " us" : "");
	put_figure(grid, measurement->skid, "");
	put_figure(grid, measurement->cost_ns, " ns");
	ev5_grid_cell(grid, "%s", verdicts[check->verdict]);
	ev5_grid_end_row(grid);
}

static void print_text(const struct ev5prof_info *info, const struct ev5_checks *checks)
{
	struct ev5_grid grid = {};

	ev5_print_titled(stdout, "Version", "%s, ABI %d", EV5PROF_VERSION, EV5PROF_ABI_VERSION);
	ev5_print_titled(stdout, "Kernel", "%s", kernel_words().text);
	ev5_print_titled(stdout, "CPU", "%s; %u possible%s", cpu_words().text, info->cpus,
			 ev5_cpu_is_emulated() ? "; emulated in software" : "");
	ev5_print_titled(stdout, "Back end", "%s, with a cycle of %u ps, %s CAP_PERFMON", ev5_backend_name(info->backend),
			 info->cycle_ps, info->flags & EV5PROF_INFO_UNPRIVILEGED ? "without" : "with");
	ev5_print_titled(stdout, "Limits", "%u%% of a CPU", info->max_cpu_percent);
	for (size_t i = 0; i < COUNT_OF(sysctls); i++)
		ev5_print_titled(stdout, "", "kernel.%s = %s", sysctls[i], sysctl_words(sysctls[i]).text);
	printf("\nThe true share is %d%%. The skid is in instructions, and the cost is of one sample.\n\n",
	       EV5_MAJOR_PERCENT);
	ev5_grid_titles(&grid, "Source,Event,>Samples,>Share,>Expected,>Seen,>Skid,>Cost,Verdict");
	ev5_each(check, checks)
		put_row(&grid, check);
	ev5_grid_print(&grid, stdout);
	ev5_each(check, checks)
		if (check->verdict != EV5_CHECK_OK)
			puts(check->remark);
}

static void json_check(struct json_object *json, const struct ev5_check *check)
{
	const struct ev5_measurement *measurement = &check->measurement;

	ev5_json_text(json, "source", ev5_spec_name(&check->spec).text);
	ev5_json_text(json, "event", ev5_event_name(&check->query.counted).text);
	ev5_json_flag(json, "synthetic", check->query.flags & EV5PROF_SOURCE_SYNTHETIC);
	ev5_json_flag(json, "precise", check->precise);
	ev5_json_count(json, "samples", measurement->samples);
	ev5_json_count(json, "expected_percent", EV5_MAJOR_PERCENT);
	ev5_json_real(json, "percent", ev5_major_share(measurement));
	ev5_json_real(json, "expected", measurement->expected);
	ev5_json_real(json, "seen", measurement->seen);
	ev5_json_real(json, "skid", measurement->skid);
	ev5_json_real(json, "cost_ns", measurement->cost_ns);
	ev5_json_text(json, "verdict", check->verdict == EV5_CHECK_FAILED ? "failed" : verdicts[check->verdict]);
	ev5_json_text(json, "remark", check->verdict == EV5_CHECK_OK ? NULL : check->remark);
}

static void print_json(const struct ev5prof_info *info, const struct ev5_checks *checks)
{
	struct json_object *json = json_object_new_object(), *array;

	ev5_json_text(json, "version", EV5PROF_VERSION);
	ev5_json_text(json, "kernel", kernel_words().text);
	ev5_json_text(json, "cpu", cpu_words().text);
	ev5_json_flag(json, "emulated_cpu", ev5_cpu_is_emulated());
	ev5_json_text(json, "backend", ev5_backend_name(info->backend));
	ev5_json_flag(json, "privileged", !(info->flags & EV5PROF_INFO_UNPRIVILEGED));
	ev5_json_count(json, "max_cpu_percent", info->max_cpu_percent);
	for (size_t i = 0; i < COUNT_OF(sysctls); i++)
		ev5_json_text(json, sysctls[i], sysctl_words(sysctls[i]).text);
	array = ev5_json_array(json, "checks");
	ev5_each(check, checks)
		json_check(ev5_json_item(array), check);
	ev5_json_print(stdout, json);
}

static int conclude(const struct ev5_checks *checks)
{
	size_t counts[COUNT_OF(verdicts)] = {};
	int err = 0;

	ev5_each(check, checks) {
		if (check->verdict == EV5_CHECK_FAILED)
			err = ev5_fail("%s%s %s", err ? ev5_error() : "these sources failed the check:", err ? "," : "",
				       check_name(check).text);
		counts[check->verdict]++;
	}
	return err || counts[EV5_CHECK_OK] ? err : ev5_fail("no source could be checked; see 'ev5prof status'");
}

static int run(int argc, char **argv)
{
	struct ev5_checks checks = {};
	struct ev5_device device;
	bool json = false;
	int err;

	if (parse_flag(argc, argv, "json", &json) || expect_arguments(argc, argv, 0, 0) || ev5_device_open(&device))
		return -1;
	err = ev5_check_all(&device, &checks);
	if (!err)
		(json ? print_json : print_text)(&device.info, &checks);
	err = err ?: conclude(&checks);
	free(checks.at);
	return err;
}

const struct command check_command = {
	"check", "whether each source gives true profiles on this machine",
	"check [--json]\n\n"
	"Samples work whose answer is known through each source, for a few seconds in all.\n"
	"It exits with 1 if a source fails. Its output is what a bug report needs, and\n"
	"holds nothing private.\n\n"
	"  --json  one JSON object instead of text\n\n"
	"Examples:\n"
	"  sudo ev5prof check\n", run
};
