// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "device/diagnose.h"
#include "sources/names.h"

#define NOT_LOADED	"the ev5prof module is not loaded"
#define ON_SIGNING	"see 'Secure Boot' in 'man ev5prof-install'"
/* /dev/kmsg gives a record only to a buffer that holds it whole. */
#define LOG_RECORD_MAX	8192

static int open_below(const char *root, const char *path, int flags)
{
	char *whole = ev5_format("%s%s", root, path);
	int fd = open(whole, flags | O_CLOEXEC);

	free(whole);
	return fd;
}

static bool is_loaded(const char *root)
{
	char state[16];

	return *ev5_read_file(state, sizeof(state), "%s/sys/module/ev5prof/initstate", root);
}

/* Whether modprobe would find it. */
static bool is_installed(const char *root, const char *release)
{
	char *path = ev5_format("%s/lib/modules/%s/modules.dep", root, release), *line = NULL;
	FILE *index = fopen(path, "re");
	bool found = false;
	size_t size = 0;

	free(path);
	if (!index)
		return false;
	while (!found && getline(&line, &size, index) > 0)
		found = strstr(line, "/ev5prof.ko");
	free(line);
	fclose(index);
	return found;
}

/* Secure Boot does one or the other, depending on the distribution. */
static bool demands_signatures(const char *root)
{
	char text[64];

	if (*ev5_read_file(text, sizeof(text), "%s/sys/module/module/parameters/sig_enforce",
			   root) == 'Y')
		return true;
	ev5_read_file(text, sizeof(text), "%s/sys/kernel/security/lockdown", root);
	return *text && !strstr(text, "[none]");
}

/* The latest in the kernel's log, or NULL. It names no module, and few may read it. */
static const char *logged_rejection(const char *root)
{
	static const char *const meanings[][2] = {
		{ "Loading of unsigned module is rejected", "it has none" },
		{ "Loading of module with unavailable key is rejected", "its key is not enrolled" },
		{ "Loading of module with unsupported crypto is rejected", "its algorithm is unknown" },
		{ "unsigned module loading is restricted", "lockdown demands an enrolled key" },
	};
	int fd = open_below(root, "/dev/kmsg", O_RDONLY | O_NONBLOCK);
	char record[LOG_RECORD_MAX + 1];
	const char *meaning = NULL;
	ssize_t length;

	if (fd < 0)
		return NULL;
	/* EPIPE says that records were overwritten meanwhile. */
	while ((length = read(fd, record, LOG_RECORD_MAX)) > 0 || (length && errno == EPIPE)) {
		record[length < 0 ? 0 : length] = '\0';
		for (size_t i = 0; i < COUNT_OF(meanings); i++)
			if (strstr(record, meanings[i][0]))
				meaning = meanings[i][1];
	}
	close(fd);
	return meaning;
}

static void explain_absence(const char *root)
{
	const char *rejection = logged_rejection(root), *signing = "";
	struct utsname system = {};

	uname(&system);
	if (demands_signatures(root))
		signing = "; this kernel takes only modules with a trusted signature: " ON_SIGNING;
	if (rejection)
		ev5_set_error(false, NOT_LOADED ", and the kernel has rejected a module for its signature (%s): sign it, enrol the key and load it again; " ON_SIGNING,
			      rejection);
	else if (is_installed(root, system.release))
		ev5_set_error(false, NOT_LOADED ": run 'sudo modprobe ev5prof'%s", signing);
	else
		ev5_set_error(false, NOT_LOADED ", nor installed for Linux %s: install that kernel's headers and run 'sudo dkms autoinstall', or 'sudo insmod ev5prof.ko' where you built it%s",
			      system.release, signing);
}

int ev5_diagnose_open(const char *root, int cause)
{
	if (cause == EACCES || cause == EPERM)
		ev5_set_error(false, "no permission to open %s: run as root, or join the group ev5prof and log in again (other users' processes and the kernel take CAP_PERFMON)",
			      EV5PROF_DEVICE);
	else if (cause == EUSERS)
		ev5_set_error(false, "%s has reached its limit of clients: close one (see fuser %s)",
			      EV5PROF_DEVICE, EV5PROF_DEVICE);
	else if (cause != ENOENT && cause != ENODEV && cause != ENXIO)
		ev5_set_error(false, "cannot open %s: %s", EV5PROF_DEVICE, strerror(cause));
	else if (is_loaded(root))
		ev5_set_error(false, "the module is loaded, but %s is missing: in a container, pass the device in",
			      EV5PROF_DEVICE);
	else
		explain_absence(root);
	errno = cause;
	return -1;
}

int ev5_diagnose_abi(const char *root, u32 abi_version)
{
	char release[32];

	ev5_read_file(release, sizeof(release), "%s/sys/module/ev5prof/version", root);
	errno = EPROTO;
	return ev5_fail("the loaded module%s%s has %s, and ev5prof %s needs ABI version %u: install both from one release, then run 'sudo rmmod ev5prof && sudo modprobe ev5prof'",
			*release ? " " : "", release,
			abi_version ? ev5_words("ABI version %u", abi_version).text : "an unknown ABI",
			EV5PROF_VERSION, EV5PROF_ABI_VERSION);
}
