// SPDX-License-Identifier: GPL-2.0-only
/* Where written files go: through links and into streams, but never by way of another user's link. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/draft.h"
#include "reports.h"

#define STRANGER	4321

static int write_to(const char *path, const char *words)
{
	struct ev5_draft draft;

	if (ev5_draft_open(&draft, path))
		return -1;
	assert_int_equal(ev5_draft_write(&draft, words, strlen(words)), 0);
	assert_int_equal(ev5_draft_publish(&draft), 0);
	return ev5_draft_close(&draft);
}

static void assert_holds(const char *path, const char *words)
{
	char content[64];

	assert_string_equal(ev5_read_file(content, sizeof(content), "%s", path), words);
}

static mode_t kind_of(const char *path)
{
	struct stat status;

	assert_int_equal(lstat(path, &status), 0);
	return status.st_mode & S_IFMT;
}

static void links_stay_and_their_target_is_written(void **state)
{
	assert_false(symlink("real", "near") || symlink("near", "far") || symlink("loop", "loop"));
	assert_int_equal(write_to("far", "first"), 0);
	assert_int_equal(write_to("far", "second"), 0);
	assert_true(kind_of("far") == S_IFLNK && kind_of("near") == S_IFLNK);
	assert_holds("real", "second");
	assert_holds("real.old", "first");
	assert_fails(write_to("loop", "third"), "symbolic links");
}

static void pipes_and_devices_are_written_as_they_are(void **state)
{
	char words[8] = "";
	int reader;

	assert_false(mkfifo("pipe", 0600) || symlink("/dev/null", "null"));
	reader = open("pipe", O_RDONLY | O_NONBLOCK);
	assert_int_equal(write_to("pipe", "words"), 0);
	assert_int_equal(read(reader, words, sizeof(words)), 5);
	assert_int_equal(write_to("null", "words"), 0);
	assert_true(kind_of("pipe") == S_IFIFO && kind_of("null") == S_IFLNK && kind_of("/dev/null") == S_IFCHR);
	close(reader);
}

static void a_link_that_a_stranger_planted_is_not_followed(void **state)
{
	assert_false(mkdir("shared", 0700) || chmod("shared", 01777) || write_to("precious", "kept"));
	assert_false(symlink("../precious", "shared/file") || symlink("..", "shared/folder"));
	if (lchown("shared/file", STRANGER, STRANGER) || lchown("shared/folder", STRANGER, STRANGER)) {
		print_message("# needs root, to give a link to another user\n");
		skip();
	}
	assert_fails(write_to("shared/file", "harm"), "user 4321");
	assert_fails(write_to("shared/folder/precious", "harm"), "user 4321");
	assert_holds("precious", "kept");
	assert_int_equal(lchown("shared/file", 0, 0), 0);
	assert_int_equal(write_to("shared/file", "own"), 0);
	assert_holds("precious", "own");
}

RUN_TESTS(IN_FOLDER(links_stay_and_their_target_is_written), IN_FOLDER(pipes_and_devices_are_written_as_they_are),
	  IN_FOLDER(a_link_that_a_stranger_planted_is_not_followed))
