// SPDX-License-Identifier: GPL-2.0-only
/* Lockdown lasts until the next boot and refuses this module, so this suite comes last. */
#include <sys/mount.h>

#include "device.h"

#define SECURITY	"/sys/kernel/security"
#define LOCKDOWN	SECURITY "/lockdown"

static int ask_for(__u32 flags)
{
	return TRY(open_device(), CONFIGURE, config, flags);
}

TEST(confidentiality_keeps_the_kernels_registers_in)
{
	int early = load_and_open("");

	if (!getenv("EV5PROF_MAY_LOCK_DOWN"))
		SKIP(return, "cannot be undone; set EV5PROF_MAY_LOCK_DOWN in a throwaway guest");
	mount("securityfs", SECURITY, "securityfs", 0, NULL);
	if (access(LOCKDOWN, F_OK))
		SKIP(return, "this kernel has no lockdown");
	ASSERT_TRUE(write_file(LOCKDOWN, "integrity"));
	EXPECT_EQ(0, ask_for(EV5PROF_CONFIG_KERNEL_VALUES));
	ASSERT_TRUE(write_file(LOCKDOWN, "confidentiality"));
	EXPECT_EQ(EPERM, ask_for(EV5PROF_CONFIG_KERNEL_VALUES));
	EXPECT_EQ(EPERM, TRY(early, CONFIGURE, config, EV5PROF_CONFIG_KERNEL_VALUES));
	/* As with perf, these stay. */
	EXPECT_EQ(0, ask_for(EV5PROF_CONFIG_USER_VALUES | EV5PROF_CONFIG_KERNEL_STACK));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
