// SPDX-License-Identifier: GPL-2.0-only
/* How each source can be counted on this machine, by this user. */
#include "model/equivalents.h"
#include "stat/stat.h"

#define SOFTWARE(name)	PERF_EVENT(SOFTWARE, SW_##name)
#define MODES		(EV5_USER_ONLY | EV5_KERNEL_ONLY)
#define USUAL_SOURCES	"time,page-faults,context-switches,cpu-migrations,cycles,instructions,branches,branch-misses"

enum rights { ALL_MODES, USER_MODE_ONLY, NO_METERS };

struct chooser {
	struct counting *counting;
	/* Where meters are tried: on ourselves, or on the CPUs that are to be counted. */
	struct ev5_scope trial;
	enum rights rights;
	/* Why they are not all. */
	struct ev5_words limit;
	/* Its descriptor is negative if there is no module. */
	struct ev5_device device;
};

bool read_accounts(const struct ev5_command *command, const struct ev5prof_event *event, u64 *events)
{
	const struct {
		struct ev5prof_event event;
		u64 events;
	} accounts[] = {
		{ SOFTWARE(TASK_CLOCK), command->cpu_ns },
		{ SOFTWARE(PAGE_FAULTS), command->minor_faults + command->major_faults },
		{ SOFTWARE(PAGE_FAULTS_MIN), command->minor_faults },
		{ SOFTWARE(PAGE_FAULTS_MAJ), command->major_faults },
		{ SOFTWARE(CONTEXT_SWITCHES), command->switches },
	};

	for (size_t i = 0; i < COUNT_OF(accounts); i++) {
		*events = accounts[i].events;
		if (ev5_event_equal(event, &accounts[i].event))
			return true;
	}
	return false;
}

/* Sets only errno. */
static int try_meter(const struct chooser *chooser, struct ev5prof_event event, u32 modes)
{
	struct ev5_meter meter = { event, modes };
	int err = ev5_meter_open(&meter, &chooser->trial);

	if (!err)
		ev5_meter_close(&meter);
	return err;
}

static void find_rights(struct chooser *chooser)
{
	char level[16];
	int cause;

	if (!try_meter(chooser, SOFTWARE(CPU_CLOCK), 0))
		return;
	cause = errno;
	ev5_read_file(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid");
	chooser->limit = cause == EACCES ? ev5_words("kernel.perf_event_paranoid is %s", level) :
					   ev5_words("perf_event_open fails (%s)", strerror(cause));
	chooser->rights = try_meter(chooser, SOFTWARE(CPU_CLOCK), EV5_USER_ONLY) ? NO_METERS : USER_MODE_ONLY;
}

/* The accounts are kept neither by CPU nor by mode. */
static bool use_accounts(const struct chooser *chooser, struct total *total)
{
	u64 events;

	if (!counts_command(chooser->counting) || chooser->counting->request.sampling.cpus ||
	    !read_accounts(&(struct ev5_command){}, &total->meter.event, &events))
		return false;
	total->method = BY_ACCOUNTS;
	total->meter.modes = 0;
	return true;
}

/* The table's source that stands for an event whose code depends on the kind of PMU; else none. */
static u32 source_by_family(enum ev5prof_ev5_event event)
{
	return event == EV5PROF_EV_LOADS ? EV5PROF_LOAD_INSTRUCTIONS :
	       event == EV5PROF_EV_STORES ? EV5PROF_STORE_INSTRUCTIONS :
	       event == EV5PROF_EV_DCACHE_ACCESSES ? EV5PROF_DCACHE_ACCESSES : EV5PROF_NONE;
}

static int find_event(struct chooser *chooser, struct total *total)
{
	const struct ev5_spec *spec = &total->spec;
	struct ev5_spec by_family = { source_by_family(ev5_spec_on_chip(spec)) };
	struct ev5prof_query query;

	if (ev5_spec_is_clock(spec)) {
		total->meter.event = counts_tasks(chooser->counting) ? SOFTWARE(TASK_CLOCK) : SOFTWARE(CPU_CLOCK);
	} else if (spec->event.kind == EV5PROF_EVENT_PERF) {
		total->meter.event = spec->event;
	} else if (!ev5_spec_on_chip(spec)) {
		return ev5_fail_unavailable(spec, ev5_source_is_raw(spec->source) ? EV5PROF_NO_EVENT_GIVEN : EV5PROF_NOT_ON_EV5);
	} else if (by_family.source == EV5PROF_NONE) {
		total->meter.event = *ev5_equivalent(EV5_PMU_GENERIC, ev5_spec_on_chip(spec));
	} else if (chooser->device.fd < 0 || chooser->device.info.backend != EV5PROF_BACKEND_PMU) {
		return ev5_fail("%s has another event on each kind of PMU: load the module with backend=pmu, which knows it, or name one such as perf:L1-dcache-loads",
				ev5_spec_name(spec).text);
	} else if (ev5_device_query(&chooser->device, &by_family, &query, NULL)) {
		return -1;
	} else if (!query.reason) {
		total->meter.event = query.counted;
	}
	return total->meter.event.kind ? 0 : ev5_fail_unavailable(spec, EV5PROF_NO_EQUIVALENT);
}

/* A meter for user mode would count none of them. */
static bool occurs_only_in_kernel(const struct ev5prof_event *event)
{
	return ev5_event_equal(event, &SOFTWARE(CONTEXT_SWITCHES)) || ev5_event_equal(event, &SOFTWARE(CPU_MIGRATIONS));
}

static int fail_for_rights(const struct chooser *chooser, const struct total *total)
{
	ev5_set_error(false, "cannot count %s, since %s: run as root, or have 'ev5prof record' estimate it from samples",
		      ev5_spec_name(&total->spec).text, chooser->limit.text);
	errno = EACCES;
	return -1;
}

/* Fails with errno at EACCES if it is for want of rights. */
static int choose_real(struct chooser *chooser, struct total *total)
{
	struct ev5_meter *meter = &total->meter;
	struct ev5_words name = ev5_spec_name(&total->spec);

	if (find_event(chooser, total))
		return -1;
	meter->modes = ev5_spec_is_clock(&total->spec) ? 0 : total->spec.modifiers & MODES;
	if (meter->modes == EV5_USER_ONLY && occurs_only_in_kernel(&meter->event))
		return ev5_misuse("%s occur only in the kernel: count them without --user or :u", name.text);
	if (chooser->rights == NO_METERS || (chooser->rights == USER_MODE_ONLY && occurs_only_in_kernel(&meter->event)))
		return use_accounts(chooser, total) ? 0 : fail_for_rights(chooser, total);
	if (chooser->rights == USER_MODE_ONLY && meter->modes == EV5_KERNEL_ONLY)
		return fail_for_rights(chooser, total);
	if (chooser->rights == USER_MODE_ONLY)
		meter->modes = EV5_USER_ONLY;
	if (!try_meter(chooser, meter->event, meter->modes))
		return 0;
	if (errno == ENOENT)
		return ev5_fail("this machine has no counter for %s; 'ev5prof stat' without -s counts what it has", name.text);
	return ev5_fail("cannot count %s: %s", name.text, strerror(errno));
}

/* Keeps the error of choose_real(), unless the emulator offers the source. */
static int choose_synthetic(struct chooser *chooser, struct total *total)
{
	struct ev5_device *device = &chooser->device;
	struct ev5prof_emu_rate rate = { ev5_spec_on_chip(&total->spec), .rate = EV5PROF_RATE_ONE };
	struct ev5prof_query query;

	if (device->fd < 0 || device->info.backend != EV5PROF_BACKEND_EMU || device->info.flags & EV5PROF_INFO_MANUAL_FEED ||
	    !rate.event || ev5_spec_is_clock(&total->spec))
		return -1;
	/* The emulator has either all of its events, or only cycles. */
	if (rate.event != EV5PROF_EV_CYCLES &&
	    (ev5_device_query(device, &(struct ev5_spec){ EV5PROF_TOTAL_ISSUES }, &query, NULL) || query.reason ||
	     ev5_device_emu_rate(device, &rate)))
		return -1;
	total->method = BY_RATE;
	total->meter = (struct ev5_meter){ { EV5PROF_EVENT_EV5, 0, rate.event } };
	total->events_per_ns = (double)rate.rate / EV5PROF_RATE_ONE * PS_PER_NS / (double)device->info.cycle_ps;
	add_note(chooser->counting, "%s is synthetic: it is the CPU time at the emulator's fixed rate, and says nothing more of this program",
		 ev5_spec_name(&total->spec).text);
	return 0;
}

static int add_total(struct chooser *chooser, struct ev5_spec spec, bool may_be_synthetic)
{
	u32 flags = chooser->counting->request.sampling.config.flags;
	struct total total = { spec };

	total.spec.modifiers |= (flags & EV5PROF_CONFIG_NO_KERNEL ? EV5_USER_ONLY : 0) |
				(flags & EV5PROF_CONFIG_NO_USER ? EV5_KERNEL_ONLY : 0);
	if ((total.spec.modifiers & MODES) == MODES)
		return ev5_misuse("--user (:u) and --kernel (:k) exclude each other; for both, give neither");
	if (choose_real(chooser, &total) && (!may_be_synthetic || choose_synthetic(chooser, &total)))
		return -1;
	*ev5_push(&chooser->counting->totals) = total;
	return 0;
}

static void add_usual_totals(struct chooser *chooser)
{
	enum { BY_MACHINE, BY_RIGHTS, BY_MODE, CAUSES };
	struct ev5_words left_out[CAUSES] = {}, causes[CAUSES] = {
		ev5_words("this machine has no such counter"), chooser->limit, ev5_words("user mode has none"),
	};
	struct ev5_spec specs[MAX_TOTALS];
	size_t count = 0;

	ev5_parse_spec_list(USUAL_SOURCES, specs, &count, MAX_TOTALS);
	for (size_t i = 0; i < count; i++) {
		struct ev5_words *names;

		errno = 0;
		if (!add_total(chooser, specs[i], false))
			continue;
		names = &left_out[ev5_error_is_misuse() ? BY_MODE : errno == EACCES ? BY_RIGHTS : BY_MACHINE];
		*names = ev5_words("%s%s%s", names->text, *names->text ? ", " : "", ev5_spec_name(&specs[i]).text);
	}
	for (size_t cause = 0; cause < CAUSES; cause++)
		if (*left_out[cause].text)
			add_note(chooser->counting, "left out, since %s: %s", causes[cause].text, left_out[cause].text);
}

static int add_totals(struct chooser *chooser)
{
	struct counting *counting = chooser->counting;

	find_rights(chooser);
	if (chooser->rights == NO_METERS && (!counts_command(counting) || counting->request.sampling.cpus))
		return ev5_fail("only a command can be counted, and without -C, since %s: run as root, or have 'ev5prof record' estimate totals from samples",
				chooser->limit.text);
	if (add_total(chooser, (struct ev5_spec){ EV5PROF_TIME }, false))
		return -1;
	if (!counting->spec_count)
		add_usual_totals(chooser);
	for (size_t i = 0; i < counting->spec_count; i++)
		if (add_total(chooser, counting->specs[i], true))
			return -1;
	if (chooser->rights == USER_MODE_ONLY)
		add_note(counting, "%s, so only root can count events in the kernel", chooser->limit.text);
	if (chooser->rights == NO_METERS)
		add_note(counting, "%s, so there are only the kernel's accounts, which begin a moment before the command's exec",
			 chooser->limit.text);
	return 0;
}

int choose_totals(struct counting *counting)
{
	struct chooser chooser = { counting, .device.fd = -1 };
	const struct ev5_cpus *cpus = counting->request.sampling.cpus;
	struct ev5_cpus online;
	int err;

	if (ev5_online_cpus(&online) || (cpus && ev5_cpus_check(cpus, &online)))
		return -1;
	chooser.trial.cpus = counts_tasks(counting) ? cpus : cpus ?: &online;
	if (counts_tasks(counting))
		*ev5_push(&chooser.trial.tasks) = 0;
	/* Most sources do without the module, and the others say that it is missing. */
	if (counting->spec_count)
		ev5_device_open(&chooser.device);
	err = add_totals(&chooser);
	ev5_device_close(&chooser.device);
	close_scope(&chooser.trial);
	return err;
}
