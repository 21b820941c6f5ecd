// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>

#include "util/quantity.h"

#define MAX_DIGITS	24

/* Exactly @digits / @scale, followed by @unit. */
struct decimal {
	unsigned __int128 digits;
	unsigned __int128 scale;
	const char *unit;
};

struct unit {
	const char *name;
	u64 factor;
};

static const struct unit counts[] = {
	{ "", 1 }, { "k", 1000 }, { "K", 1000 }, { "M", 1000000 }, { "G", 1000000000 }, {}
};

static const struct unit times[] = {
	{ "ns", 1 }, { "us", NS_PER_US }, { "µs", NS_PER_US }, { "μs", NS_PER_US },
	{ "ms", NS_PER_MS }, { "s", NS_PER_S }, {}
};

static const struct unit long_times[] = {
	{ "", NS_PER_S }, { "m", 60 * NS_PER_S }, { "min", 60 * NS_PER_S },
	{ "h", 3600 * NS_PER_S }, {}
};

static const struct unit frequencies[] = { { "Hz", 1 }, { "kHz", 1000 }, { "MHz", 1000000 }, {} };

static const struct unit sizes[] = {
	{ "", 1 }, { "k", 1 << 10 }, { "KiB", 1 << 10 }, { "M", 1 << 20 }, { "MiB", 1 << 20 },
	{ "G", 1 << 30 }, { "GiB", 1 << 30 }, {}
};

static bool parse_decimal(const char *text, struct decimal *number)
{
	unsigned int count = 0;
	bool fraction = false;

	*number = (struct decimal){ .scale = 1 };
	for (; isdigit((u8)*text) || (*text == '.' && !fraction); text++) {
		if (*text == '.') {
			fraction = true;
			continue;
		}
		if (++count > MAX_DIGITS)
			return false;
		number->digits = number->digits * 10 + (*text - '0');
		number->scale *= fraction ? 10 : 1;
	}
	number->unit = text + strspn(text, " ");
	return count;
}

static u64 factor(const struct unit *units, const char *name,
		  int (*compare)(const char *, const char *))
{
	while (units->name && compare(units->name, name) != 0)
		units++;
	return units->factor;
}

/* Too large a value saturates, and so meets whatever limit applies. */
static u64 quotient(unsigned __int128 dividend, unsigned __int128 divisor)
{
	unsigned __int128 rounded = (dividend + divisor / 2) / divisor;

	return rounded > UINT64_MAX ? UINT64_MAX : (u64)rounded;
}

int ev5_parse_number(const char *text, const char *what, u64 max, u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((u8)*text) || *end)
		return ev5_misuse("%s must be a whole number, not '%s'", what, text);
	if (errno || *number > max)
		return ev5_misuse("%s must be at most %llu, not %s", what, max, text);
	return 0;
}

static bool interval_of(const struct decimal *number, bool is_time, u64 *interval)
{
	u64 count = factor(counts, number->unit, strcmp);
	u64 ns = is_time ? factor(times, number->unit, strcasecmp) : 0;
	u64 hz = is_time ? factor(frequencies, number->unit, strcasecmp) : 0;

	if (count && !(number->digits * count % number->scale))
		*interval = quotient(number->digits * count, number->scale);
	else if (ns)
		*interval = quotient(number->digits * ns, number->scale * EV5_TIME_UNIT_NS);
	else if (hz && number->digits && number->unit[0] != 'm')
		*interval = quotient(number->scale * (NS_PER_S / EV5_TIME_UNIT_NS),
				     number->digits * hz);
	else
		return false;
	return true;
}

int ev5_parse_interval(const char *text, bool is_time, u64 *interval)
{
	struct decimal number;

	if (parse_decimal(text, &number) && interval_of(&number, is_time, interval))
		return 0;
	if (is_time)
		return ev5_misuse("'%s' is no interval of time: write 250us, 1.5ms, 4kHz, or a whole number of 100 ns units",
				  text);
	return ev5_misuse("'%s' is no number of events: write 65536, 100k or 2M", text);
}

int ev5_parse_duration(const char *text, u64 *ns)
{
	struct decimal number;
	u64 unit = 0;

	if (parse_decimal(text, &number))
		unit = factor(times, number.unit, strcasecmp) ?:
		       factor(long_times, number.unit, strcmp);
	if (!unit)
		return ev5_misuse("'%s' is no duration: write 500ms, 10s, 2m or 1h", text);
	*ns = ev5_min(quotient(number.digits * unit, number.scale), INT64_MAX);
	return 0;
}

int ev5_parse_size(const char *text, u64 *bytes)
{
	struct decimal number;
	u64 unit = parse_decimal(text, &number) ? factor(sizes, number.unit, strcasecmp) : 0;

	if (!unit)
		return ev5_misuse("'%s' is no size: write 4096, 64k or 2M", text);
	*bytes = quotient(number.digits * unit, number.scale);
	return 0;
}

static bool parse_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	if (!isdigit((u8)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return *cpu < EV5_MAX_CPUS;
}

static bool parse_cpu_range(const char **text, struct ev5_cpus *cpus)
{
	unsigned long first, last;

	if (!parse_cpu(text, &first))
		return false;
	last = first;
	if (**text == '-') {
		++*text;
		if (!parse_cpu(text, &last) || last < first)
			return false;
	}
	while (first <= last)
		ev5_cpus_add(cpus, first++);
	return true;
}

/* Adds to @cpus. */
int ev5_parse_cpus(const char *text, struct ev5_cpus *cpus)
{
	const char *next = text;

	while (parse_cpu_range(&next, cpus)) {
		if (!*next)
			return 0;
		if (*next++ != ',')
			break;
	}
	return ev5_misuse("'%s' is no list of CPUs: write 0,2-5", text);
}

int ev5_cpus_check(const struct ev5_cpus *wanted, const struct ev5_cpus *present)
{
	for (u32 cpu = 0; cpu < EV5_MAX_CPUS; cpu++)
		if (ev5_cpus_has(wanted, cpu) && !ev5_cpus_has(present, cpu))
			return ev5_fail("there is no CPU %u: choose from %s", cpu,
					ev5_cpus_words(present).text);
	return 0;
}

struct ev5_words ev5_words(const char *format, ...)
{
	struct ev5_words words;
	va_list args;

	va_start(args, format);
	vsnprintf(words.text, sizeof(words.text), format, args);
	va_end(args);
	return words;
}

struct ev5_words ev5_duration_words(u64 ns)
{
	if (ns >= NS_PER_S)
		return ev5_words("%.6g s", (double)ns / NS_PER_S);
	if (ns >= NS_PER_MS)
		return ev5_words("%.5g ms", (double)ns / NS_PER_MS);
	return ev5_words("%.5g us", (double)ns / NS_PER_US);
}

struct ev5_words ev5_interval_words(u64 interval, bool is_time)
{
	if (is_time)
		return ev5_duration_words(ev5_min(interval, UINT64_MAX / EV5_TIME_UNIT_NS) *
					  EV5_TIME_UNIT_NS);
	return ev5_words("%llu events", interval);
}

struct ev5_words ev5_if_any(u64 count, const char *meaning)
{
	return count ? ev5_words(", %llu %s", count, meaning) : (struct ev5_words){};
}

/* Empty for no CPUs. */
struct ev5_words ev5_cpus_words(const struct ev5_cpus *cpus)
{
	struct ev5_words words = {};

	for (unsigned int cpu = 0; cpu < EV5_MAX_CPUS; cpu++) {
		bool inside = ev5_cpus_has(cpus, (u64)cpu - 1);

		if (!ev5_cpus_has(cpus, cpu) || (inside && ev5_cpus_has(cpus, cpu + 1)))
			continue;
		if (strlen(words.text) > sizeof(words.text) - 12)
			return ev5_words("%s...", words.text);
		words = ev5_words("%s%s%u", words.text, inside ? "-" : *words.text ? "," : "", cpu);
	}
	return words;
}
