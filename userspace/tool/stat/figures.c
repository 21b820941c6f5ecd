// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic of totals: runs, estimates and ratios. */
#include <math.h>

#include "stat/stat.h"

#define HARDWARE(name)		PERF_EVENT(HARDWARE, HW_##name)
#define CACHE_RESULT_SHIFT	16

void add_note(struct counting *counting, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = ev5_format_list(format, args);
	va_end(args);
	ev5_intern(&counting->notes, text);
	free(text);
}

double series_mean(const struct series *series)
{
	return (double)series->sum / (double)ev5_max(series->count, 1);
}

void series_add(struct series *series, u64 figure)
{
	double from_old_mean = (double)figure - series_mean(series);

	series->least = series->count++ ? ev5_min(series->least, figure) : figure;
	series->most = ev5_max(series->most, figure);
	series->sum += figure;
	series->scatter += from_old_mean * ((double)figure - series_mean(series));
}

double series_spread(const struct series *series)
{
	return series->count > 1 ? sqrt(series->scatter / (double)(series->count - 1)) : 0;
}

/* A run in which it never had a counter says nothing, and so has no part in the mean. */
void total_add(struct total *total, const struct ev5_reading *reading, u64 slack_ns)
{
	bool is_whole = reading->counted_ns + slack_ns >= reading->wanted_ns;

	total->wanted_ns += reading->wanted_ns;
	total->counted_ns += is_whole ? reading->wanted_ns : reading->counted_ns;
	if (!is_whole && !reading->counted_ns)
		return;
	series_add(&total->counted, reading->events);
	series_add(&total->events, is_whole ? reading->events :
				   (u64)((__uint128_t)reading->events * reading->wanted_ns / reading->counted_ns));
}

/* What an event is commonly set against, and in which words. Of no kind if that is only the time. */
static struct ev5prof_event usual_divisor(struct ev5prof_event event, const char **unit)
{
	const struct {
		struct ev5prof_event event, divisor;
		const char *unit;
	} usual[] = {
		{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), "a cycle" },
		{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), "% of cycles" },
		{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), "% of cycles" },
		{ HARDWARE(BRANCH_INSTRUCTIONS), HARDWARE(INSTRUCTIONS), "% of instructions" },
		{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), "% of branches" },
		{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "% of references" },
	};

	for (size_t i = 0; i < COUNT_OF(usual); i++) {
		*unit = usual[i].unit;
		if (ev5_event_equal(&event, &usual[i].event))
			return usual[i].divisor;
	}
	if (event.type != PERF_TYPE_HW_CACHE || event.config >> CACHE_RESULT_SHIFT != PERF_COUNT_HW_CACHE_RESULT_MISS)
		return (struct ev5prof_event){};
	*unit = "% of accesses";
	event.config &= (1 << CACHE_RESULT_SHIFT) - 1;
	return event;
}

static const struct total *find_total(const struct counting *counting, struct ev5prof_event event, u32 modes)
{
	ev5_each(total, &counting->totals)
		if (ev5_event_equal(&total->meter.event, &event) && total->meter.modes == modes && total->events.sum)
			return total;
	return NULL;
}

static struct ratio divide(const struct total *total, const struct total *divisor, double scale, const char *unit)
{
	return (struct ratio){
		series_mean(&total->events) / series_mean(&divisor->events) * scale, divisor->events.sum ? unit : NULL,
		is_exact(total) && is_exact(divisor)
	};
}

/* Made-up events have none. Cycles of one mode have no frequency, since the time is of both. */
struct ratio ratio_of(const struct counting *counting, const struct total *total)
{
	const struct total *clock = counting->totals.at, *divisor;
	const char *unit;

	if (total->method == BY_RATE || was_never_counted(total))
		return (struct ratio){};
	if (ev5_spec_is_clock(&total->spec))
		return (struct ratio){ series_mean(&total->events) / series_mean(&counting->elapsed), "CPUs", is_exact(total) };
	if (ev5_event_equal(&total->meter.event, &HARDWARE(CPU_CYCLES)) && !total->meter.modes)
		return divide(total, clock, 1, "GHz");
	divisor = find_total(counting, usual_divisor(total->meter.event, &unit), total->meter.modes);
	if (divisor)
		return divide(total, divisor, *unit == '%' ? 100 : 1, unit);
	return divide(total, clock, NS_PER_S, "a CPU second");
}
