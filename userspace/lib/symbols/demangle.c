// SPDX-License-Identifier: LGPL-2.1-or-later
#include <demangle.h>
#include <pthread.h>
#include <setjmp.h>

#include "base/bytes.h"
#include "symbols/demangle.h"

#define STYLE		(DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT)
/* libiberty's stack grows with the name. A longer one than the first gets a thread, and one than the second stays mangled. */
#define SHORT_BYTES	1024
#define LONGEST_BYTES	(64U << 10)
#define STACK_BYTES	(64U << 20)
/* Substitutions let a short name stand for one of any length. */
#define MAX_PLAIN_BYTES	(64U << 10)
#define CUT_MARK	".."
/* libiberty gives up at a depth of 1024. If it has printed the first by then, the second is a true beginning. */
#define DEEP_BYTES	4096
#define BEGINNING_BYTES	512
#define MAX_OPEN_LISTS	6
#define MAX_VISITS	100000

struct job {
	const char *name;
	/* Whether it has been through ev5_rewrite_mangling(). */
	bool is_rewritten;
	int style;
	bool is_done;
	jmp_buf when_full;
	void *tree_memory;
	size_t visits;
	size_t count;
	char plain[MAX_PLAIN_BYTES + sizeof(CUT_MARK)];
};

static void add_piece(const char *piece, size_t length, void *context)
{
	struct job *job = context;
	size_t part = ev5_min(length, MAX_PLAIN_BYTES - job->count);

	memcpy(job->plain + job->count, piece, part);
	job->count += part;
	if (part == length)
		return;
	job->count += sprintf(job->plain + job->count, CUT_MARK);
	longjmp(job->when_full, 1);
}

static bool is_mark(const struct demangle_component *part)
{
	const struct demangle_component *value = part && part->type == DEMANGLE_COMPONENT_LITERAL ? part->u.s_binary.right : NULL;

	return value && value->type == DEMANGLE_COMPONENT_NAME && value->u.s_name.len == strlen(EV5_DECLARATION_MARK) &&
	       !strncmp(value->u.s_name.s, EV5_DECLARATION_MARK, strlen(EV5_DECLARATION_MARK));
}

static void remove_declarations(struct job *job, struct demangle_component *part)
{
	switch (part && job->visits++ < MAX_VISITS ? part->type : DEMANGLE_COMPONENT_NAME) {
	case DEMANGLE_COMPONENT_TEMPLATE_ARGLIST:
		while (is_mark(part->u.s_binary.left) && part->u.s_binary.right && part->u.s_binary.right->u.s_binary.right)
			part->u.s_binary = part->u.s_binary.right->u.s_binary.right->u.s_binary;
		/* fall through */
	case DEMANGLE_COMPONENT_QUAL_NAME ... DEMANGLE_COMPONENT_TEMPLATE:
	case DEMANGLE_COMPONENT_RESTRICT ... DEMANGLE_COMPONENT_RVALUE_REFERENCE:
	case DEMANGLE_COMPONENT_FUNCTION_TYPE:
	case DEMANGLE_COMPONENT_ARGLIST:
	case DEMANGLE_COMPONENT_TAGGED_NAME:
	case DEMANGLE_COMPONENT_CLONE:
		remove_declarations(job, part->u.s_binary.left);
		remove_declarations(job, part->u.s_binary.right);
		return;
	default:
		return;
	}
}

static bool print_rewritten(struct job *job, void **memory)
{
	struct demangle_component *tree = cplus_demangle_v3_components(job->name, job->style, memory);

	remove_declarations(job, tree);
	return tree && cplus_demangle_print_callback(job->style, tree, add_piece, job) &&
	       !memmem(job->plain, job->count, EV5_DECLARATION_MARK, strlen(EV5_DECLARATION_MARK));
}

/* Rust's older names are valid C++ too, so it comes first. */
static bool print(struct job *job)
{
	if (rust_demangle_callback(job->name, job->style & ~DMGL_NO_RECURSE_LIMIT, add_piece, job))
		return true;
	job->count = 0;
	if (cplus_demangle_v3_callback(job->name, job->style, add_piece, job))
		return true;
	if (job->count < DEEP_BYTES)
		return false;
	job->count = BEGINNING_BYTES + sprintf(job->plain + BEGINNING_BYTES, CUT_MARK);
	return true;
}

static void *work(void *context)
{
	struct job *job = context;

	job->tree_memory = NULL;
	job->count = 0;
	job->visits = 0;
	if (setjmp(job->when_full))
		job->is_done = true;
	else
		job->is_done = job->is_rewritten ? print_rewritten(job, &job->tree_memory) : print(job);
	free(job->tree_memory);
	return NULL;
}

static bool try_name(struct job *job, const char *name, bool is_rewritten, int style)
{
	pthread_attr_t roomy;
	pthread_t thread;

	job->name = name;
	job->is_rewritten = is_rewritten;
	job->style = style;
	job->is_done = false;
	if (strlen(name) <= SHORT_BYTES)
		return !work(job) && job->is_done;
	pthread_attr_init(&roomy);
	pthread_attr_setstacksize(&roomy, STACK_BYTES);
	if (pthread_create(&thread, &roomy, work, job))
		ev5_out_of_memory();
	pthread_join(thread, NULL);
	pthread_attr_destroy(&roomy);
	return job->is_done;
}

/* Where the whole is beyond us, the name up to its first new part is still true. */
static bool try_rewriting(struct job *job, const char *name)
{
	bool is_done = false;
	char *rewritten;

	for (unsigned int cut = 0; !is_done && cut <= MAX_OPEN_LISTS && (rewritten = ev5_rewrite_mangling(name, cut)); cut++) {
		is_done = try_name(job, rewritten, true, STYLE);
		free(rewritten);
		if (is_done && cut && job->count < MAX_PLAIN_BYTES)
			job->count += sprintf(job->plain + job->count, CUT_MARK);
	}
	return is_done;
}

/* NULL if it is not mangled. */
static char *plain_name(const char *name)
{
	struct job *job;
	char *plain;

	if (*name != '_' || !name[1] || !strchr("ZRD", name[1]) || strlen(name) > LONGEST_BYTES)
		return NULL;
	if (name[1] == 'D')
		return strlen(name) <= SHORT_BYTES ? dlang_demangle(name, STYLE) : NULL;
	job = ev5_allocated(malloc(sizeof(*job)));
	plain = try_name(job, name, false, STYLE) || try_rewriting(job, name) ? ev5_format("%.*s", (int)job->count, job->plain) : NULL;
	free(job);
	return plain;
}

/* A suffix such as @plt stays. In D so does .cold, which its demangler does not know. */
static char *demangle_one(const char *name, size_t length)
{
	size_t stem = ev5_min(strcspn(name, strncmp(name, "_D", 2) ? "@" : "@."), length);
	char *bare = ev5_format("%.*s", (int)stem, name), *plain = plain_name(bare);
	char *whole = ev5_format("%s%.*s", plain ?: bare, (int)(length - stem), name + stem);

	free(plain);
	free(bare);
	return whole;
}

char *ev5_demangle(const char *name)
{
	const size_t gap = strlen(EV5_NAME_SEPARATOR);
	struct ev5_bytes text = {};
	char *last = NULL;

	if (*name != '_' && !strstr(name, EV5_NAME_SEPARATOR "_"))
		return ev5_copy(name);
	for (const char *end; name; name = end ? end + gap : NULL) {
		char *plain;

		end = strstr(name, EV5_NAME_SEPARATOR);
		plain = demangle_one(name, end ? (size_t)(end - name) : strlen(name));
		/* A constructor's two forms read alike. */
		if (!last || strcmp(last, plain) != 0) {
			ev5_bytes_add(&text, EV5_NAME_SEPARATOR, last ? gap : 0);
			ev5_bytes_add(&text, plain, strlen(plain));
		}
		free(last);
		last = plain;
	}
	free(last);
	ev5_bytes_add(&text, "", 1);
	return (char *)text.at;
}

char *ev5_demangle_ada(const char *name)
{
	char *plain = strstr(name, "__") || !strncmp(name, "_ada_", strlen("_ada_")) ? ada_demangle(name, 0) : NULL;

	if (plain && *plain != '<')
		return plain;
	free(plain);
	return ev5_copy(name);
}
