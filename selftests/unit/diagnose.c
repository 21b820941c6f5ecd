// SPDX-License-Identifier: GPL-2.0-only
/* Each state of a made-up system gets its own advice. */
#include <ftw.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "device/diagnose.h"
#include "unit.h"

static char root[32];

static int make_root(void **state)
{
	snprintf(root, sizeof(root), "/tmp/ev5prof-test.XXXXXX");
	return !mkdtemp(root);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

static int remove_root(void **state)
{
	return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
	char *path = ev5_format("%s/%s", root, name);
	FILE *file;

	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
	free(path);
}

static void put_index(const char *lines)
{
	struct utsname system;
	char *name;

	uname(&system);
	name = ev5_format("lib/modules/%s/modules.dep", system.release);
	put(name, lines);
	free(name);
}

static void a_module_for_another_kernel_is_not_installed(void **state)
{
	put("lib/modules/0.1/modules.dep", "updates/dkms/ev5prof.ko:\n");
	put_index("kernel/fs/9p/9p.ko:\n");
	assert_fails(ev5_diagnose_open(root, ENOENT), "not loaded, nor installed for Linux");
	assert_int_equal(errno, ENOENT);
}

static void an_installed_module_wants_modprobe(void **state)
{
	put_index("kernel/fs/9p/9p.ko:\nupdates/dkms/ev5prof.ko.xz:\n");
	put("sys/module/module/parameters/sig_enforce", "N\n");
	put("sys/kernel/security/lockdown", "[none] integrity confidentiality\n");
	put("dev/kmsg", "5,1,2,-;ev5prof: module verification failed: signature and/or required key missing - tainting kernel\n");
	assert_fails(ev5_diagnose_open(root, ENODEV), "run 'sudo modprobe ev5prof'");
	assert_null(strstr(ev5_error(), "signature"));
}

static void enforcement_is_mentioned_without_a_log(void **state)
{
	put("sys/module/module/parameters/sig_enforce", "Y\n");
	assert_fails(ev5_diagnose_open(root, ENOENT), "only modules with a trusted signature");
	put("sys/module/module/parameters/sig_enforce", "N\n");
	put("sys/kernel/security/lockdown", "none [integrity] confidentiality\n");
	assert_fails(ev5_diagnose_open(root, ENOENT), "only modules with a trusted signature");
}

static void a_logged_rejection_gives_its_reason(void **state)
{
	put("dev/kmsg", "5,1,2,-;Loading of module with unavailable key is rejected\n");
	assert_fails(ev5_diagnose_open(root, ENOENT), "for its signature (its key is not enrolled)");
}

static void a_loaded_module_means_a_missing_node(void **state)
{
	put("dev/kmsg", "5,1,2,-;Loading of unsigned module is rejected\n");
	put("sys/module/ev5prof/initstate", "live\n");
	assert_fails(ev5_diagnose_open(root, ENOENT), "pass the device in");
}

static void other_causes_are_not_blamed_on_the_module(void **state)
{
	assert_fails(ev5_diagnose_open(root, EACCES), "group ev5prof");
	assert_fails(ev5_diagnose_open(root, EUSERS), "limit of clients");
	assert_fails(ev5_diagnose_open(root, EMFILE), strerror(EMFILE));
}

static void another_abi_names_both_releases(void **state)
{
	assert_fails(ev5_diagnose_abi(root, 0), "the loaded module has an unknown ABI");
	put("sys/module/ev5prof/version", "9.1.0\n");
	assert_fails(ev5_diagnose_abi(root, 7),
		     "module 9.1.0 has ABI version 7, and ev5prof " EV5PROF_VERSION " needs ABI version 1");
	assert_int_equal(errno, EPROTO);
}

#define ROOTED(test)	cmocka_unit_test_setup_teardown(test, make_root, remove_root)

RUN_TESTS(ROOTED(a_module_for_another_kernel_is_not_installed),
	  ROOTED(an_installed_module_wants_modprobe),
	  ROOTED(enforcement_is_mentioned_without_a_log),
	  ROOTED(a_logged_rejection_gives_its_reason),
	  ROOTED(a_loaded_module_means_a_missing_node),
	  ROOTED(other_causes_are_not_blamed_on_the_module),
	  ROOTED(another_abi_names_both_releases))
