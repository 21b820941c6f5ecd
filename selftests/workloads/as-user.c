// SPDX-License-Identifier: GPL-2.0-only
/* as-user ID COMMAND...: as the user and the group of that number. */
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int id = atoi(argv[1]);

	if (!setgroups(0, NULL) && !setgid(id) && !setuid(id))
		execvp(argv[2], argv + 2);
	perror("as-user");
	return 127;
}
