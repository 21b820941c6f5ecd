// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/jitdump.h"

#define MAGIC			0x4A695444
#define HAS_OWN_CLOCK		1
/* V8 has this in its header, and adds the size of the ELF header that perf will make to the addresses of its lines. */
#define V8_PADDING		0xdeadbeef
#define V8_LINE_SHIFT		64
#define BLOCK_BITS		10
#define MAX_LINKS		(1U << 22)
#define MAX_CODE_BYTES		(64U << 20)
/* The JVM tells of a method from another thread, when it may be running already. */
#define LATENESS_NS		NS_PER_S
#define MAX_NAME_BYTES		4096
#define MAX_TABLE_BYTES		(1U << 20)

enum { CODE_LOAD, CODE_MOVE, DEBUG_INFO, CLOSE, UNWINDING_INFO };

struct file_header {
	u32 magic, version, size, machine, padding, pid;
	u64 time, flags;
};

struct record_header {
	u32 kind, size;
	u64 time;
};

bool ev5_is_jitdump(const char *path)
{
	return !fnmatch("jit-[0-9]*.dump", basename(path), 0);
}

static struct ev5_cursor read_place(struct ev5_jitdump *dump, int fd, struct ev5_jit_place place, size_t limit)
{
	size_t size = ev5_min(place.size, limit);

	ev5_reserve_unset(&dump->record, size + 1);
	size = pread(fd, dump->record.at, size, (off_t)place.offset) == (ssize_t)size ? size : 0;
	dump->record.at[size] = '\0';
	return (struct ev5_cursor){ dump->record.at, dump->record.at + size };
}

static void add_load(struct ev5_jitdump *dump, const struct ev5_jit_load *load, u64 number)
{
	if (load->start + load->size <= load->start || load->size > MAX_CODE_BYTES || !load->name)
		return;
	*ev5_push(&dump->loads) = *load;
	*ev5_map_at(&dump->numbers, number, 0) = dump->loads.count;
	for (u64 block = load->start >> BLOCK_BITS; block <= (load->start + load->size - 1) >> BLOCK_BITS; block++) {
		u64 *newest = ev5_map_at(&dump->blocks, block, 0);

		*ev5_push(&dump->links) = (struct ev5_jit_link){ dump->loads.count - 1, *newest };
		*newest = dump->links.count;
	}
	dump->is_given_up |= dump->links.count >= MAX_LINKS;
}

/* Each begins with a process and a thread id, and an address that is of no use. */
static void take_load(struct ev5_jitdump *dump, struct ev5_cursor body, u64 time)
{
	u64 start = ev5_fixed_at(body, 16, 8);
	struct ev5_cursor name = ev5_from(body, 40);

	add_load(dump, &(struct ev5_jit_load){
		time, start, ev5_fixed_at(body, 24, 8), start, name.bad ? 0 : ev5_intern(&dump->names, (const char *)name.next),
		dump->lines, dump->unwinding
	}, ev5_fixed_at(body, 32, 8));
	dump->lines = (struct ev5_jit_place){};
	dump->unwinding = (struct ev5_jit_place){};
}

static void take_move(struct ev5_jitdump *dump, struct ev5_cursor body, u64 time)
{
	u64 number = ev5_fixed_at(body, 40, 8), place = ev5_map_get(&dump->numbers, number, 0);
	struct ev5_jit_load load;

	if (!place)
		return;
	load = dump->loads.at[place - 1];
	load.time = time;
	load.start = ev5_fixed_at(body, 24, 8);
	add_load(dump, &load, number);
}

static void take_record(struct ev5_jitdump *dump, int fd, const struct record_header *header)
{
	struct ev5_jit_place body = { dump->offset + sizeof(*header), header->size - sizeof(*header) };
	u64 time = dump->ignores_times ? 0 : header->time;

	dump->latest = ev5_max(dump->latest, time);
	if (header->kind == CODE_LOAD)
		take_load(dump, read_place(dump, fd, body, MAX_NAME_BYTES), time);
	else if (header->kind == CODE_MOVE)
		take_move(dump, read_place(dump, fd, body, MAX_NAME_BYTES), time);
	else if (header->kind == DEBUG_INFO)
		dump->lines = body;
	else if (header->kind == UNWINDING_INFO)
		dump->unwinding = body;
}

void ev5_jitdump_read(struct ev5_jitdump *dump, int fd)
{
	struct record_header header;
	struct file_header start;
	struct stat status;

	if (fstat(fd, &status))
		return;
	if (!dump->offset && pread(fd, &start, sizeof(start), 0) == sizeof(start)) {
		dump->is_given_up = start.magic != MAGIC || start.size < sizeof(start);
		dump->ignores_times |= start.flags & HAS_OWN_CLOCK;
		dump->line_shift = start.padding == V8_PADDING ? V8_LINE_SHIFT : 0;
		dump->offset = start.size;
	}
	while (dump->offset && !dump->is_given_up && dump->offset + sizeof(header) <= (u64)status.st_size &&
	       pread(fd, &header, sizeof(header), (off_t)dump->offset) == sizeof(header) && dump->offset + header.size <= (u64)status.st_size) {
		dump->is_given_up = header.size < sizeof(header);
		if (!dump->is_given_up)
			take_record(dump, fd, &header);
		dump->offset += header.size;
	}
}

const struct ev5_jit_load *ev5_jitdump_find(const struct ev5_jitdump *dump, u64 address, u64 first, u64 last, bool *is_disputed)
{
	const struct ev5_jit_load *found = NULL, *next = NULL;

	for (u64 link = ev5_map_get(&dump->blocks, address >> BLOCK_BITS, 0); link; link = dump->links.at[link - 1].older) {
		const struct ev5_jit_load *load = &dump->loads.at[dump->links.at[link - 1].load];

		if (address - load->start >= load->size)
			continue;
		if (load->time > last) {
			next = load;
			continue;
		}
		*is_disputed = found && found->name != load->name;
		if (*is_disputed)
			return NULL;
		found = found ?: load;
		if (load->time && load->time <= first)
			break;
	}
	return found ?: next && next->time - last <= LATENESS_NS ? next : NULL;
}

void ev5_jitdump_free(struct ev5_jitdump *dump)
{
	free(dump->links.at);
	ev5_map_free(&dump->blocks);
	free(dump->loads.at);
	free(dump->record.at);
	ev5_strings_free(&dump->names);
	ev5_map_free(&dump->numbers);
	*dump = (struct ev5_jitdump){};
}

static bool is_file_name(const char *name)
{
	char *escaped = ev5_escape(name, "");
	bool is_name = !strcmp(escaped, name) && strpbrk(name, "./:");

	free(escaped);
	return is_name;
}

/* Node 20 writes freed memory in place of many names, so a table counts only if all of it makes sense. */
const char *ev5_jitdump_line(struct ev5_jitdump *dump, int fd, const struct ev5_jit_load *load, u64 address, u32 *line)
{
	struct ev5_cursor table = read_place(dump, fd, load->lines, MAX_TABLE_BYTES);
	const char *file = NULL, *found = NULL;

	if (ev5_take_word(&table) != load->first_start || load->lines.size > MAX_TABLE_BYTES)
		return NULL;
	for (u64 left = ev5_take_word(&table); left--;) {
		u64 into = ev5_take_word(&table) - dump->line_shift - load->first_start;
		u32 number = ev5_take_word(&table);
		const char *name = ev5_take_text(&table);

		if (table.bad || into > load->size)
			return NULL;
		/* That byte stands for the name before. */
		file = strcmp(name, "\xff") ? name : file;
		found = into <= address - load->start ? file : found;
		*line = into <= address - load->start ? number : *line;
	}
	return found && *line && is_file_name(found) ? found : NULL;
}

/* perf puts the frames after the code, at the next multiple of 8, and their index after them. */
struct ev5_cursor ev5_jitdump_frames(struct ev5_jitdump *dump, int fd, const struct ev5_jit_load *load, u64 *address)
{
	struct ev5_cursor body = read_place(dump, fd, load->unwinding, MAX_TABLE_BYTES);
	u64 all = ev5_take_word(&body), index = ev5_take_word(&body);

	ev5_take_word(&body);
	*address = load->start + (load->size + 7) / 8 * 8;
	return ev5_take(&body, all - index, 1);
}
