// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>

#include "base/quantity.h"

/* With a unit of 2^40, a product still fits into 128 bits. */
#define MAX_DIGITS	24
#define BLANKS		" \t\r\n"
#define NS_PER_MINUTE	(60 * NS_PER_S)
#define NS_PER_HOUR	(60 * NS_PER_MINUTE)
#define NS_PER_DAY	(24 * NS_PER_HOUR)
/* From here on, a duration is shown in days, hours and minutes. */
#define LONG_NS		(1000 * NS_PER_S)

/* Exactly @digits / @scale, followed by @unit. */
struct decimal {
	unsigned __int128 digits;
	unsigned __int128 scale;
	char unit[12];
};

/* In the tables that are searched, each of @names ends in a space. */
struct unit {
	const char *names;
	u64 factor;
};

static const struct unit counts[] = {
	{ " ", 1 }, { "k K ", 1000 }, { "M ", 1000000 }, { "G ", 1000000000 }, { "T ", 1000000000000 }, {}
};

static const struct unit times[] = {
	{ "ns nsec ", 1 }, { "us µs μs usec ", NS_PER_US }, { "ms msec ", NS_PER_MS },
	{ "s sec secs second seconds ", NS_PER_S }, {}
};

static const struct unit long_times[] = {
	{ "min mins minute minutes ", NS_PER_MINUTE }, { "h hr hrs hour hours ", NS_PER_HOUR },
	{ "d day days ", NS_PER_DAY }, { "w week weeks ", 7 * NS_PER_DAY }, {}
};

static const struct unit frequencies[] = { { "Hz ", 1 }, { "kHz ", 1000 }, { "MHz ", 1000000 }, {} };

/* Buffers are powers of two, so 4MB is 4 MiB. */
static const struct unit sizes[] = {
	{ " B byte bytes ", 1 }, { "k kB Ki KiB ", 1 << 10 }, { "M MB Mi MiB ", 1 << 20 },
	{ "G GB Gi GiB ", 1 << 30 }, { "T TB Ti TiB ", 1ULL << 40 }, {}
};

/* Returns how many there are. An underscore may group them. */
static unsigned int take_digits(const char **text, struct decimal *number, bool is_fraction)
{
	unsigned int count = 0;

	for (; isdigit((u8)**text); ++*text, count++) {
		number->digits = number->digits * 10 + (**text - '0');
		number->scale *= is_fraction ? 10 : 1;
		*text += (*text)[1] == '_' && isdigit((u8)(*text)[2]);
	}
	return count;
}

/* @room is how many more digits the number may get. */
static bool take_exponent(const char **text, struct decimal *number, long room)
{
	char *end;
	long exponent;

	if (tolower((u8)**text) != 'e' || !isdigit((u8)(*text)[1 + ((*text)[1] == '+' || (*text)[1] == '-')]))
		return true;
	exponent = strtol(*text + 1, &end, 10);
	*text = end;
	if (exponent > room || exponent < -room)
		return false;
	for (; exponent > 0; exponent--)
		number->digits *= 10;
	for (; exponent < 0; exponent++)
		number->scale *= 10;
	return true;
}

/* Takes a number, its unit and the blanks around them off the start of @text. */
static bool take_decimal(const char **text, struct decimal *number)
{
	unsigned int count;
	size_t length;

	*number = (struct decimal){ .scale = 1 };
	*text += strspn(*text, BLANKS);
	count = take_digits(text, number, false);
	if (**text == '.') {
		++*text;
		count += take_digits(text, number, true);
	}
	if (!count || count > MAX_DIGITS || !take_exponent(text, number, MAX_DIGITS - count))
		return false;
	*text += strspn(*text, BLANKS);
	length = strcspn(*text, BLANKS "0123456789.");
	if (length >= sizeof(number->unit))
		return false;
	memcpy(number->unit, *text, length);
	*text += length + strspn(*text + length, BLANKS);
	return true;
}

static bool parse_decimal(const char *text, struct decimal *number)
{
	char *end;

	if (strncasecmp(text, "0x", 2) != 0)
		return take_decimal(&text, number) && !*text;
	*number = (struct decimal){ strtoull(text, &end, 16), 1 };
	return !*end;
}

static u64 factor(const struct unit *units, const char *name,
		  int (*compare)(const char *, const char *, size_t))
{
	size_t length = strlen(name);

	for (; units->names; units++)
		for (const char *next = units->names; *next; next = strchr(next, ' ') + 1)
			if (!compare(next, name, length) && next[length] == ' ')
				return units->factor;
	return 0;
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

static bool count_of(const struct decimal *number, u64 *count)
{
	u64 unit = factor(counts, number->unit, strncmp);

	*count = quotient(number->digits * unit, number->scale);
	return unit && !(number->digits * unit % number->scale);
}

int ev5_parse_count(const char *text, const char *what, u64 max, u64 *count)
{
	struct decimal number;

	if (!parse_decimal(text, &number) || !count_of(&number, count))
		return ev5_misuse("%s must be a whole number, not '%s'", what, text);
	return *count > max ? ev5_misuse("%s must be at most %llu, not %s", what, max, text) : 0;
}

static bool period_of(const struct decimal *frequency, u64 hz, u64 *interval)
{
	/* mHz is not MHz. */
	if (!hz || !frequency->digits || frequency->unit[0] == 'm')
		return false;
	*interval = quotient(frequency->scale * (NS_PER_S / EV5_TIME_UNIT_NS), frequency->digits * hz);
	return true;
}

static bool time_of(const struct decimal *number, u64 *interval)
{
	u64 ns = factor(times, number->unit, strncasecmp);

	*interval = quotient(number->digits * ns, number->scale * EV5_TIME_UNIT_NS);
	return ns || period_of(number, factor(frequencies, number->unit, strncasecmp), interval);
}

int ev5_parse_interval(const char *text, bool is_time, u64 *interval)
{
	struct decimal number;

	if (parse_decimal(text, &number) &&
	    (count_of(&number, interval) || (is_time && time_of(&number, interval))))
		return 0;
	if (is_time)
		return ev5_misuse("'%s' is no interval of time: write 250us, 1.5ms, 4kHz, or a whole number of 100 ns units",
				  text);
	return ev5_misuse("'%s' is no number of events: write 65536, 100k or 2M", text);
}

int ev5_parse_hertz(const char *text, u64 *interval)
{
	struct decimal number;

	if (parse_decimal(text, &number) &&
	    period_of(&number, factor(counts, number.unit, strncmp) ?:
			       factor(frequencies, number.unit, strncasecmp), interval))
		return 0;
	return ev5_misuse("'%s' is no frequency: write 99, 4k or 4kHz", text);
}

/* A capital M could be a month, or a million. */
static u64 duration_unit(const char *name)
{
	return !strcmp(name, "m") ? NS_PER_MINUTE :
	       factor(times, name, strncasecmp) ?: factor(long_times, name, strncasecmp);
}

/* The units of its parts must fall. Only a number that stands alone may have none. */
int ev5_parse_duration(const char *text, u64 *ns)
{
	u64 unit = UINT64_MAX, larger;
	const char *next = text;
	struct decimal part;

	*ns = 0;
	do {
		larger = unit;
		unit = !take_decimal(&next, &part) ? 0 :
		       !*part.unit && !*next && larger == UINT64_MAX ? NS_PER_S : duration_unit(part.unit);
		if (!unit || unit >= larger || part.digits > ~(unsigned __int128)0 / 2 / unit)
			return ev5_misuse("'%s' is no duration: write 500ms, 10s, 1m30s, 2h or 1d", text);
		*ns += ev5_min(quotient(part.digits * unit, part.scale), INT64_MAX - *ns);
	} while (*next);
	return 0;
}

int ev5_parse_size(const char *text, u64 *bytes)
{
	struct decimal number;
	u64 unit = parse_decimal(text, &number) ? factor(sizes, number.unit, strncasecmp) : 0;

	if (!unit)
		return ev5_misuse("'%s' is no size: write 4096, 64k, 2MB or 1G", text);
	*bytes = quotient(number.digits * unit, number.scale);
	return 0;
}

static bool parse_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	*text += strspn(*text, BLANKS);
	if (!isdigit((u8)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end + strspn(end, BLANKS);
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
		next += *next == ',';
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

static struct ev5_words long_duration_words(u64 ns)
{
	static const struct unit parts[] = {
		{ "d", NS_PER_DAY }, { "h", NS_PER_HOUR }, { "min", NS_PER_MINUTE }, { "s", NS_PER_S },
	};
	u64 rest = ev5_max(ns, ns + NS_PER_S / 2);
	struct ev5_words words = {};

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (rest >= parts[i].factor)
			words = ev5_words("%s%s%llu %s", words.text, *words.text ? " " : "",
					  rest / parts[i].factor, parts[i].names);
		rest %= parts[i].factor;
	}
	return words;
}

struct ev5_words ev5_duration_words(u64 ns)
{
	if (ns >= LONG_NS)
		return long_duration_words(ns);
	if (ns >= NS_PER_S)
		return ev5_words("%.6g s", (double)ns / NS_PER_S);
	if (ns >= NS_PER_MS)
		return ev5_words("%.5g ms", (double)ns / NS_PER_MS);
	return ev5_words("%.5g us", (double)ns / NS_PER_US);
}

struct ev5_words ev5_size_words(u64 bytes)
{
	int power = bytes >> 30 ? 3 : bytes >> 20 ? 2 : 1;

	return ev5_words("%.4g %ciB", (double)bytes / (double)(1ULL << 10 * power), " KMG"[power]);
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
