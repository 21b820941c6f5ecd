// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fnmatch.h>
#include <limits.h>

#include "analysis/cgroup.h"

#define CONTAINER_ID_DIGITS	64
#define SHORT_ID_DIGITS		12
#define USUAL_MOUNT		"/sys/fs/cgroup"
#define HEX			"0123456789abcdef"

/* The innermost part of @path of which @judge makes something. */
static struct ev5_words find_part(const char *path, struct ev5_words (*judge)(const char *part))
{
	struct ev5_words found = {};

	while (*(path += strspn(path, "/"))) {
		struct ev5_words made;
		char part[NAME_MAX + 1];

		snprintf(part, sizeof(part), "%.*s", (int)strcspn(path, "/"), path);
		made = judge(part);
		found = *made.text ? made : found;
		path += strcspn(path, "/");
	}
	return found;
}

static struct ev5_words between(const char *text, const char *before, const char *after)
{
	if (fnmatch(ev5_words("%s?*%s", before, after).text, text, 0))
		return (struct ev5_words){};
	return ev5_words("%.*s", (int)(strlen(text) - strlen(before) - strlen(after)), text + strlen(before));
}

/* Docker, containerd, CRI-O and Podman have an id, bare or as in docker-ID.scope. conmon watches one from outside. */
static struct ev5_words as_container(const char *part)
{
	struct ev5_words name = between(part, "lxc.payload.", "");
	const char *id = part + strlen(part);

	while (id > part && !strchr("-:", id[-1]))
		id--;
	if (strspn(id, HEX) == CONTAINER_ID_DIGITS && !strstr(part, "conmon"))
		return ev5_words("%.*s", CONTAINER_ID_DIGITS, id);
	return *name.text ? name : between(part, "systemd-nspawn@", ".service");
}

static struct ev5_words as_unit(const char *part)
{
	return ev5_words("%s", fnmatch("?*.@(service|scope|socket|mount|swap)", part, FNM_EXTMATCH) ? "" : part);
}

struct ev5_words ev5_cgroup_container(const char *path)
{
	return find_part(path, as_container);
}

struct ev5_words ev5_cgroup_unit(const char *path)
{
	return find_part(path, as_unit);
}

static bool begins_with_parts(const char *path, const char *parts, size_t length)
{
	return !strncmp(path, parts, length) && (!path[length] || path[length] == '/');
}

bool ev5_cgroup_is_in(const char *path, const char *typed)
{
	struct ev5_words container = ev5_cgroup_container(path);
	bool is_absolute = *typed == '/';
	size_t length;

	typed += begins_with_parts(typed, USUAL_MOUNT, strlen(USUAL_MOUNT)) ? strlen(USUAL_MOUNT) : 0;
	for (length = strlen(typed); length && typed[length - 1] == '/';)
		length--;
	if (is_absolute)
		return *path && begins_with_parts(path, typed, length);
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		if (begins_with_parts(slash + 1, typed, length))
			return true;
	return length && !strncmp(container.text, typed, length) && (length >= SHORT_ID_DIGITS || !container.text[length]);
}
