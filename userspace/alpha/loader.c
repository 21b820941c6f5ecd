// SPDX-License-Identifier: LGPL-2.1-or-later
/* Does what execve(2) would. Nothing in a file is trusted. */
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alpha/process.h"

/* Linux's limits. */
#define MAX_SEGMENTS		(ALPHA_PAGE / sizeof(Elf64_Phdr))
#define MAX_ARGUMENT_BYTES	(ALPHA_STACK_BYTES / 4)
/* The stack begins at a multiple of this, so that the size of the environment does not move it in the caches. */
#define STACK_ALIGNMENT		(64U << 10)
/* Rounding to the nearest, and no traps. */
#define FIRST_FPCR		0x680e800000000000ULL

struct image {
	const char *path;
	int fd;
	u64 size;
	Elf64_Ehdr header;
	Elf64_Phdr segments[MAX_SEGMENTS];
	/* What is added to its addresses; and as they are then, its end and its table of segments. */
	u64 shift;
	u64 end;
	u64 table;
	char interpreter[PATH_MAX];
};

static bool read_part(const struct image *image, void *bytes, u64 offset, u64 size)
{
	return offset <= image->size && pread(image->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static int fail_as_cut(const struct image *image)
{
	return ev5_fail("%s is cut: it ends after %llu bytes, and its headers tell of more", image->path, image->size);
}

static const char *machine_words(const Elf64_Ehdr *header)
{
	return header->e_machine == EM_X86_64 ? "x86-64" : header->e_machine == EM_AARCH64 ? "arm64" : "another machine";
}

static int read_headers(struct image *image)
{
	const Elf64_Ehdr *header = &image->header;
	bool is_whole = read_part(image, &image->header, 0, sizeof(*header));

	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return ev5_fail("%s is not an ELF file: build a program with alpha-linux-gnu-gcc", image->path);
	if (!is_whole)
		return fail_as_cut(image);
	if (header->e_machine != EM_ALPHA || header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
		return ev5_fail("%s is for %s, and not for the Alpha: build it with alpha-linux-gnu-gcc", image->path, machine_words(header));
	if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return ev5_fail("%s is no program, but %s", image->path, header->e_type == ET_REL ? "an object file: link it" : "another kind of ELF file");
	if (header->e_phentsize != sizeof(Elf64_Phdr) || !header->e_phnum || header->e_phnum > MAX_SEGMENTS)
		return ev5_fail("%s is damaged: it has %u segments of %u bytes", image->path, header->e_phnum, header->e_phentsize);
	return read_part(image, image->segments, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)) ? 0 : fail_as_cut(image);
}

static int check_segment(struct image *image, const Elf64_Phdr *segment)
{
	if (segment->p_type != PT_LOAD && segment->p_type != PT_INTERP)
		return 0;
	if (segment->p_filesz && (segment->p_offset > image->size || segment->p_filesz > image->size - segment->p_offset))
		return fail_as_cut(image);
	if (segment->p_type == PT_INTERP)
		return segment->p_filesz < PATH_MAX && read_part(image, image->interpreter, segment->p_offset, segment->p_filesz) ? 0 :
		       ev5_fail("%s is damaged: the name of its dynamic linker is too long", image->path);
	if (segment->p_filesz > segment->p_memsz || segment->p_vaddr >= ALPHA_USER_END || segment->p_memsz > ALPHA_USER_END - segment->p_vaddr ||
	    (segment->p_filesz && (segment->p_vaddr - segment->p_offset) % ALPHA_PAGE))
		return ev5_fail("%s is damaged: a segment of %#lx bytes cannot be mapped at %#lx", image->path, segment->p_memsz, segment->p_vaddr);
	image->end = ev5_max(image->end, segment->p_vaddr + segment->p_memsz);
	if (image->header.e_phoff - segment->p_offset < segment->p_filesz)
		image->table = segment->p_vaddr + image->header.e_phoff - segment->p_offset;
	return 0;
}

/* What follows the file's part is zero, also in the page that has its end. */
static int map_segment(struct alpha_memory *memory, const struct image *image, const Elf64_Phdr *segment)
{
	u64 start = segment->p_vaddr + image->shift, filled = start + segment->p_filesz;
	int protection = (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
			 (segment->p_flags & PF_X ? PROT_EXEC : 0);
	struct alpha_area file = { alpha_page_floor(start), alpha_page_ceiling(filled), NULL, alpha_page_floor(segment->p_offset), protection };
	struct alpha_area rest = { segment->p_filesz ? file.end : file.start, alpha_page_ceiling(start + segment->p_memsz), .protection = protection };
	u8 *tail;

	if (file.start < ALPHA_STACK_END && rest.end > ALPHA_STACK_END - ALPHA_STACK_BYTES)
		return ev5_fail("%s has a segment at %#llx, where the stack must be", image->path, start);
	if ((segment->p_filesz && alpha_map(memory, file, image->fd)) || (rest.start < rest.end && alpha_map(memory, rest, -1)))
		return ev5_fail("cannot map %s: %s", image->path, strerror(errno));
	tail = segment->p_filesz && segment->p_memsz > segment->p_filesz ? alpha_translate(memory, filled, PROT_WRITE) : NULL;
	if (tail)
		memset(tail, 0, file.end - filled);
	return 0;
}

/* One that can lie anywhere goes to the first room from @hint on. */
static int map_image(struct alpha_memory *memory, struct image *image, u64 hint)
{
	const Elf64_Phdr *end = image->segments + image->header.e_phnum;
	const struct alpha_area *entry;

	for (const Elf64_Phdr *segment = image->segments; segment < end; segment++)
		if (check_segment(image, segment))
			return -1;
	image->shift = image->header.e_type == ET_DYN ? alpha_find_room(memory, hint, alpha_page_ceiling(image->end)) : 0;
	if (image->header.e_type == ET_DYN && !image->shift)
		return ev5_fail("%s is too large for the address space", image->path);
	for (const Elf64_Phdr *segment = image->segments; segment < end; segment++)
		if (segment->p_type == PT_LOAD && segment->p_memsz && map_segment(memory, image, segment))
			return -1;
	entry = alpha_area_at(memory, image->header.e_entry + image->shift);
	if (!entry || !(entry->protection & PROT_EXEC) || !image->header.e_entry || image->header.e_entry % ALPHA_WORD)
		return ev5_fail("%s cannot be run: its entry point, %#lx, is not in its code", image->path, image->header.e_entry);
	return 0;
}

static int load_image(struct alpha_memory *memory, struct image *image, u64 hint)
{
	struct stat status;
	int err;

	if (stat(image->path, &status))
		return ev5_fail("cannot open %s: %s", image->path, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return ev5_fail("%s is %s, and no program", image->path, S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
	image->size = status.st_size;
	image->fd = open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (image->fd < 0)
		return ev5_fail("cannot open %s: %s", image->path, strerror(errno));
	err = read_headers(image) ?: map_image(memory, image, hint);
	close(image->fd);
	return err;
}

static int load_linker(struct alpha_process *process, const struct image *program, struct image *linker)
{
	char *path = alpha_host_path(process, program->interpreter);
	int err;

	linker->path = path;
	err = load_image(&process->memory, linker, ALPHA_MAPPINGS);
	linker->path = NULL;
	if (err && !strcmp(path, program->interpreter))
		err = ev5_fail_as(EV5_NO_SYSROOT, "%s needs the Alpha's %s, which is not in %s", program->path, program->interpreter, process->sysroot);
	free(path);
	return err;
}

struct stack {
	struct alpha_memory *memory;
	u64 top;
	DECLARE_ARRAY(u64) words;
};

static u64 push_bytes(struct stack *stack, const void *bytes, size_t size)
{
	stack->top -= size;
	alpha_write(stack->memory, stack->top, bytes, size);
	return stack->top;
}

static void push_texts(struct stack *stack, char *const *texts)
{
	for (; *texts; texts++)
		*ev5_push(&stack->words) = push_bytes(stack, *texts, strlen(*texts) + 1);
	*ev5_push(&stack->words) = 0;
}

static void push_facts(struct alpha_process *process, struct stack *stack, const struct image *program, const struct image *linker)
{
	const u64 random[] = { alpha_random(process), alpha_random(process) };
	const u64 random_at = push_bytes(stack, random, sizeof(random)), platform_at = push_bytes(stack, "ev56", sizeof("ev56"));
	const u64 facts[] = {
		AT_PHDR, program->table + program->shift, AT_PHENT, sizeof(Elf64_Phdr), AT_PHNUM, program->header.e_phnum,
		AT_PAGESZ, ALPHA_PAGE, AT_BASE, linker->shift, AT_ENTRY, program->header.e_entry + program->shift,
		AT_UID, getuid(), AT_EUID, geteuid(), AT_GID, getgid(), AT_EGID, getegid(), AT_SECURE, 0,
		AT_HWCAP, ALPHA_FEATURES, AT_CLKTCK, ALPHA_TICKS_PER_SECOND, AT_RANDOM, random_at, AT_PLATFORM, platform_at,
		AT_EXECFN, stack->words.at[1], AT_NULL, 0,
	};

	for (size_t i = 0; i < COUNT_OF(facts); i++)
		*ev5_push(&stack->words) = facts[i];
}

static int build_stack(struct alpha_process *process, const struct alpha_program *given, const struct image *program, const struct image *linker)
{
	struct stack stack = { &process->memory, ALPHA_STACK_END };
	u64 count = 0, *sp = &process->cpu.registers[ALPHA_SP];

	/* GCC puts the trampolines of nested functions there. */
	alpha_map(stack.memory, (struct alpha_area){ stack.top - ALPHA_STACK_BYTES, stack.top, .protection = PROT_WRITE | PROT_EXEC }, -1);
	while (given->argv[count])
		count++;
	*ev5_push(&stack.words) = count;
	push_texts(&stack, given->argv);
	push_texts(&stack, given->environment);
	push_facts(process, &stack, program, linker);
	*sp = (stack.top - stack.words.count * sizeof(u64)) & -(u64)STACK_ALIGNMENT;
	alpha_write(stack.memory, *sp, stack.words.at, stack.words.count * sizeof(u64));
	free(stack.words.at);
	return ALPHA_STACK_END - *sp > MAX_ARGUMENT_BYTES ? ev5_fail("the arguments and the environment take more than 2 MiB") : 0;
}

int alpha_load_program(struct alpha_process *process, const struct alpha_program *given)
{
	struct image program = { given->path }, linker = {};
	const struct image *first = &program;

	process->cpu.memory = &process->memory;
	process->cpu.fpcr = FIRST_FPCR;
	process->sysroot = ev5_copy(given->sysroot);
	process->path = realpath(given->path, NULL) ?: ev5_copy(given->path);
	if (load_image(&process->memory, &program, ALPHA_STACK_END) || (*program.interpreter && load_linker(process, &program, &linker)))
		return -1;
	if (*program.interpreter)
		first = &linker;
	process->cpu.pc = first->header.e_entry + first->shift;
	process->heap_start = alpha_page_ceiling(program.end + program.shift);
	process->heap_end = process->heap_start;
	return build_stack(process, given, &program, &linker);
}
