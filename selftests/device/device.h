/* SPDX-License-Identifier: GPL-2.0-only */
/* What the device's suites share. */
#ifndef DEVICE_H
#define DEVICE_H

#include "client.h"
#include "kselftest_harness.h"

static inline int run_tests(int argc, char **argv)
{
	if (geteuid() || !getenv("EV5PROF_KO"))
		ksft_exit_skip("needs root, and the module's path in EV5PROF_KO\n");
	return test_harness_run(argc, argv);
}

#endif
