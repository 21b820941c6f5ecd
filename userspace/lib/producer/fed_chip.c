// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/interval.h"
#include "model/pmctr_driver.h"
#include "producer/fed_chip.h"

/* Samples cost a model nothing, and its runs are short. So these are far shorter than the module's first intervals. */
static const u64 default_events[EV5PROF_COUNTERS] = { 65536, 4096, 256 };

static unsigned int counter_of(const struct ev5_fed_chip *chip, size_t index)
{
	return ev5_source_counter(chip->specs[index].source);
}

static int grant(struct ev5_fed_chip *chip, size_t index, u32 cycle_ps)
{
	const struct ev5_spec *spec = &chip->specs[index];
	unsigned int counter = counter_of(chip, index);
	u32 time_ps = ev5_spec_is_time(spec) ? cycle_ps : 0;
	u64 events = default_events[ev5_spec_on_chip(spec) == EV5PROF_EV_CYCLES ? 0 : counter];

	if (ev5_interval_choose(counter, spec->has_interval ? spec->interval : events, spec->has_interval ? time_ps : 0, &chip->granted[index]))
		return ev5_misuse("the interval of %s is longer than %llu events", ev5_spec_name(spec).text, EV5_MAX_EVENTS);
	return 0;
}

static void start_here(struct ev5_fed_chip *chip, size_t index, u32 flags)
{
	unsigned int counter = counter_of(chip, index);

	chip->has_jitter[index] = flags & EV5PROF_START_JITTER;
	chip->periods[counter] = ev5_countdown_begin(&chip->granted[index], chip->has_jitter[index], EV5_FED_SEED + counter);
	pmctr_start(&chip->pmctr, counter, ev5_spec_on_chip(&chip->specs[index]), chip->granted[index].event_count);
	pmctr_preload(&chip->pmctr, counter, chip->periods[counter].preload);
}

/* One that runs already is joined at its interval, unless another was asked for. The module's clock need not be the model's. */
static int start_in_module(struct ev5_fed_chip *chip, size_t index, u32 flags, u32 cycle_ps)
{
	struct ev5_spec spec = chip->specs[index];
	struct ev5prof_query query;
	struct ev5prof_start start;

	if (ev5_device_query(&chip->device, &spec, &query, NULL))
		return -1;
	if (spec.has_interval ? cycle_ps != chip->device.info.cycle_ps && ev5_spec_is_time(&spec) : !(query.flags & EV5PROF_SOURCE_RUNNING)) {
		ev5_interval_set_unit(&chip->granted[index], ev5_spec_is_time(&spec) ? chip->device.info.cycle_ps : 0);
		spec.has_interval = true;
		spec.interval = chip->granted[index].interval;
	}
	if (ev5_device_start(&chip->device, &spec, flags, NULL, &start))
		return -1;
	chip->granted[index] = start.granted;
	chip->has_jitter[index] = start.source_flags & EV5PROF_SOURCE_JITTER;
	return 0;
}

static int read_module(struct ev5_fed_chip *chip)
{
	struct ev5prof_emu_state state;

	if (ev5_device_emu_read(&chip->device, chip->cpu, &state))
		return -1;
	pmctr_write(&chip->pmctr, state.pmctr, state.mux1, state.mux2);
	for (unsigned int counter = 0; counter < EV5PROF_COUNTERS; counter++)
		chip->periods[counter] = (struct ev5_countdown){ state.count[counter], state.reload[counter] };
	return 0;
}

static int open_module(struct ev5_fed_chip *chip)
{
	struct ev5prof_config config = {};

	chip->cpu = ev5_device_first_cpu();
	if (ev5_device_open(&chip->device))
		return -1;
	if (!(chip->device.info.flags & EV5PROF_INFO_MANUAL_FEED))
		return ev5_fail("to be fed, the module must be loaded with backend=emu feed=manual");
	return ev5_device_configure(&chip->device, &config) ?: ev5_rings_map(&chip->rings, &chip->device, &config);
}

static int check_events(const struct ev5_fed_chip *chip)
{
	for (const struct ev5_spec *spec = chip->specs; spec < chip->specs + chip->spec_count; spec++)
		if (spec->event.kind == EV5PROF_EVENT_PERF)
			return ev5_fail("%s is an event of perf's, which a 21164 lacks: name a source such as total-cycles, or an ev5:EVENT",
					ev5_spec_name(spec).text);
	return 0;
}

/* SEL2 can narrow what counter 1 counts. */
static int check_pairs(const struct ev5_fed_chip *chip)
{
	for (size_t one = 0; one < chip->spec_count; one++)
		for (size_t two = 0; two < chip->spec_count; two++)
			if (counter_of(chip, one) == 1 && counter_of(chip, two) == 2 &&
			    !pmctr_compatible(ev5_spec_on_chip(&chip->specs[one]), ev5_spec_on_chip(&chip->specs[two])))
				return ev5_fail("a 21164 cannot count %s while it counts %s: take them one at a time",
						ev5_spec_name(&chip->specs[one]).text, ev5_spec_name(&chip->specs[two]).text);
	return 0;
}

int ev5_fed_chip_start(struct ev5_fed_chip *chip, const struct ev5_sampling *sampling, u32 cycle_ps)
{
	chip->spec_count = sampling->spec_count;
	memcpy(chip->specs, sampling->specs, sizeof(chip->specs));
	if (check_events(chip) || (chip->is_module && open_module(chip)) ||
	    ev5_place(chip->is_module ? &chip->device : NULL, chip->specs, chip->spec_count, true) || check_pairs(chip))
		return -1;
	for (size_t index = 0; index < chip->spec_count; index++) {
		if (grant(chip, index, cycle_ps) || (chip->is_module && start_in_module(chip, index, sampling->start_flags, cycle_ps)))
			return -1;
		if (!chip->is_module)
			start_here(chip, index, sampling->start_flags);
		ev5_interval_set_unit(&chip->granted[index], ev5_spec_is_time(&chip->specs[index]) ? cycle_ps : 0);
	}
	return chip->is_module ? read_module(chip) : 0;
}

void ev5_fed_chip_close(struct ev5_fed_chip *chip)
{
	ev5_rings_unmap(&chip->rings);
	ev5_device_close(&chip->device);
}

static void feed_here(struct ev5_fed_chip *chip, size_t index, u64 count)
{
	unsigned int counter = counter_of(chip, index);
	struct ev5_countdown *period = &chip->periods[counter];

	for (u64 step; count; count -= step) {
		step = ev5_min(count, ev5_fed_chip_headroom(chip, counter));
		if (!ev5_countdown_lower(period, pmctr_advance(&chip->pmctr, counter, step), period->reload))
			continue;
		chip->samples[index]++;
		chip->take(chip, index, period->events);
		if (!period->jitter)
			continue;
		ev5_countdown_draw(period);
		pmctr_preload(&chip->pmctr, counter, period->preload);
	}
}

/* Another client may feed the chip too, and its samples are not this program's. */
static void empty_ring(struct ev5_fed_chip *chip, struct ev5_ring *ring, u64 pc)
{
	ev5_ring_refresh(ring);
	for (const struct ev5prof_record *record; (record = ev5_ring_peek(ring)); ring->tail += record->size) {
		const struct ev5prof_sample *sample = (const void *)record;

		for (size_t index = 0; index < chip->spec_count && record->type == EV5PROF_RECORD_SAMPLE; index++) {
			if (sample->source != chip->specs[index].source || sample->pc != pc)
				continue;
			chip->samples[index]++;
			chip->take(chip, index, sample->events);
		}
	}
	ev5_ring_release(ring);
}

static int feed_module(struct ev5_fed_chip *chip, struct ev5prof_emu_batch batch)
{
	struct ev5prof_emu_feed feed = { chip->cpu, EV5PROF_FEED_MODELLED, (uintptr_t)&batch, 1 };

	while (!feed.next)
		if (ev5_device_emu_feed(&chip->device, &feed))
			return -1;
	ev5_each(ring, &chip->rings.cpus)
		empty_ring(chip, ring, batch.pc);
	return read_module(chip);
}

int ev5_fed_chip_feed(struct ev5_fed_chip *chip, enum ev5prof_ev5_event event, u64 count, u64 pc)
{
	if (chip->is_module)
		return feed_module(chip, (struct ev5prof_emu_batch){ pc, count, event, EV5PROF_MODE_USER });
	for (size_t index = 0; index < chip->spec_count; index++)
		if (pmctr_counts(&chip->pmctr, counter_of(chip, index), event, EV5PROF_MODE_USER))
			feed_here(chip, index, count);
	return 0;
}

int ev5_fed_chip_account(struct ev5_fed_chip *chip, size_t index, struct ev5_account *account)
{
	struct ev5prof_account modules = { .state = EV5PROF_CPU_RUNNING, .counts = { .taken = chip->samples[index], .kept = chip->samples[index] } };
	const struct ev5prof_counts *counts = &modules.counts;

	if (chip->is_module && ev5_device_account(&chip->device, chip->specs[index].source, chip->cpu, &modules))
		return -1;
	*account = (struct ev5_account){
		index + 1, 0, 1U << modules.state, counts->taken, chip->samples[index], counts->outside + counts->kept - chip->samples[index],
		counts->lost_full, counts->lost_nested, counts->missed,
	};
	if (modules.state != EV5PROF_CPU_RUNNING)
		return ev5_fail("%s was stopped while the program ran", ev5_spec_name(&chip->specs[index]).text);
	return 0;
}
