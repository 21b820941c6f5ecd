// SPDX-License-Identifier: GPL-2.0-only
#include "part.h"
#include "tool.h"

int parse_part(int *argc, char ***argv, const char *const *names, size_t count)
{
	int part;

	if (next_option(*argc, *argv, "+", &(struct option){}) != OPTION_END ||
	    expect_arguments(*argc, *argv, 1, *argc))
		return -1;
	part = parse_choice((*argv)[optind], (*argv)[0], names, count);
	*argc -= optind;
	*argv += optind;
	/* Makes getopt begin anew. */
	optind = 0;
	return part;
}
