// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Follows the libraries that come and go; only the shared library has this.
 *
 * dlopen() searches its caller's paths, so a wrapper would change what it finds.
 * But a program calls dlsym() before it can use what it has loaded. That too
 * depends on its caller, for RTLD_NEXT, so it is reached by a jump.
 */
#include <dlfcn.h>

#include "guard.h"
#include "objects.h"
#include "session.h"

#define FUNCTION(name, code) \
	".text; .globl " name "; .type " name ", %function; " name ": .cfi_startproc; " \
	code "; .cfi_endproc; .size " name ", . - " name

#ifdef __aarch64__
#define FIRST_GLIBC	"GLIBC_2.17"
asm(FUNCTION("dlsym",
	     "hint 34; stp x0, x1, [sp, -32]!; .cfi_def_cfa_offset 32;"
	     "str x30, [sp, 16]; .cfi_rel_offset x30, 16;"
	     "bl before_dlsym; mov x16, x0; ldr x30, [sp, 16]; .cfi_restore x30;"
	     "ldp x0, x1, [sp], 32; .cfi_def_cfa_offset 0; br x16"));
#else
#define FIRST_GLIBC	"GLIBC_2.2.5"
asm(FUNCTION("dlsym",
	     "endbr64; sub $24, %rsp; .cfi_def_cfa_offset 32; mov %rdi, (%rsp); mov %rsi, 8(%rsp);"
	     "call before_dlsym; mov (%rsp), %rdi; mov 8(%rsp), %rsi;"
	     "add $24, %rsp; .cfi_def_cfa_offset 8; jmp *%rax"));
#endif

void *before_dlsym(void);

static void *next_function(void **known, const char *name)
{
	void *function = __atomic_load_n(known, __ATOMIC_RELAXED);

	if (!function) {
		function = dlvsym(RTLD_NEXT, name, FIRST_GLIBC);
		__atomic_store_n(known, function, __ATOMIC_RELAXED);
	}
	return function;
}

/*
 * It does not wait for the guard: it may be called under one of the loader's locks,
 * or by the guard's holder. The library's samples then come through the rings.
 */
__attribute__((used)) void *before_dlsym(void)
{
	static void *real;
	struct guard guard;

	if (session_is_running() && objects_have_changed() && guard_try_enter(&guard)) {
		session_follow_loader();
		guard_leave(&guard, 0);
	}
	return next_function(&real, "dlsym");
}

static void follow_loader(void)
{
	struct guard guard;

	if (!session_is_running())
		return;
	guard_enter(&guard);
	session_follow_loader();
	guard_leave(&guard, 0);
}

/* The library must be known before it goes, and its counts taken before another gets its place. */
__attribute__((visibility("default"))) int dlclose(void *handle)
{
	static void *real;
	int (*close_library)(void *handle) = next_function(&real, "dlclose");
	int result;

	follow_loader();
	result = close_library(handle);
	follow_loader();
	return result;
}
