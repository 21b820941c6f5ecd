// SPDX-License-Identifier: LGPL-2.1-or-later
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "arch/arch.h"

#define CPUID_HYPERVISOR	0x40000000
#define MIDR_IMPLEMENTER_SHIFT	24

static const struct ev5_abi ia32 = {
	4, 9, .sp = 4, .fp = 5, .return_address = 8,
	/* eax, ecx, edx, ebx, esp, ebp, esi, edi and eip. */
	.places = (const u8[]){ 0, 2, 1, 3, 7, 6, 4, 5, 16 },
};

static const struct ev5_arch x86_64 = {
	EM_X86_64, "x86_64", { 8, 17, .sp = 7, .fp = 6, .return_address = 16 }, &ia32, UINT64_MAX,
	.sampled = 17, .perf_numbers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.syscall_bytes = 2, .syscalls = { "\x0f\x05", "\xcd\x80" },
};

static const struct ev5_arch arm64 = {
	EM_AARCH64, "aarch64", { 8, 32, .sp = 31, .fp = 29, .return_address = 30, .has_link_register = true },
	NULL, (1ULL << 48) - 1,
	.sampled = 33, .perf_numbers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
					 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
	.instruction_shift = 2, .syscall_bytes = 4, .syscalls = { "\x01\x00\x00\xd4" },
};

const struct ev5_arch ev5_alpha = {
	EM_ALPHA, "alpha", { 8, 32, .sp = 30, .fp = 15, .return_address = 26, .has_link_register = true }, NULL, UINT64_MAX,
	.sampled = 33, .instruction_shift = 2,
};

const struct ev5_arch *ev5_native_arch(void)
{
#ifdef __aarch64__
	return &arm64;
#else
	return &x86_64;
#endif
}

const struct ev5_arch *ev5_arch_named(const char *name)
{
	return !strcmp(name, x86_64.name) ? &x86_64 : !strcmp(name, arm64.name) ? &arm64 : NULL;
}

/* QEMU's emulator signs an x86 CPU. On arm64 its "max" has the implementer that is reserved for software. */
bool ev5_cpu_is_emulated(void)
{
#ifdef __x86_64__
	u32 highest, signature[3];

	__cpuid(CPUID_HYPERVISOR, highest, signature[0], signature[1], signature[2]);
	return highest && !memcmp(signature, "TCGTCGTCGTCG", sizeof(signature));
#else
	char midr[32];

	ev5_read_file(midr, sizeof(midr), "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
	return *midr && !(strtoull(midr, NULL, 16) >> MIDR_IMPLEMENTER_SHIFT);
#endif
}
