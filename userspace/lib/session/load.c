// SPDX-License-Identifier: LGPL-2.1-or-later
#include "profile/file.h"
#include "session/load.h"

int ev5_profile_load(struct ev5_profile *profile, const char *path, const struct ev5_loading *loading)
{
	char magic[sizeof(EV5_FILE_MAGIC)] = "";
	FILE *file;
	int err;

	ev5_profile_init(profile);
	file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	if (!file)
		return ev5_fail_as(EV5_NO_INPUT, "cannot open %s: %s; make a profile with 'ev5prof record'", path,
				   strerror(errno));
	if (!fread(magic, sizeof(magic) - 1, 1, file) && ferror(file))
		err = ev5_fail("cannot read %s: %s", path, strerror(errno));
	else if (!strcmp(magic, EV5_FILE_MAGIC))
		err = ev5_profile_read(profile, file, path, loading);
	else
		err = ev5_fail("%s is not an ev5prof profile: make one with 'ev5prof record' ('ev5prof dump' reads copies of the device)",
			       path);
	if (file != stdin)
		fclose(file);
	if (!loading->among_others)
		ev5_progress_end();
	return err;
}
