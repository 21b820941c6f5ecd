// SPDX-License-Identifier: LGPL-2.1-or-later
#include "api/libev5prof.h"
#include "device/device.h"

struct ev5prof_device {
	struct ev5_device device;
};

struct ev5prof_source_info {
	struct ev5prof_query query;
	struct ev5_words name;
};

static int open_device(void *device)
{
	return ev5_device_open(device);
}

struct ev5prof_device *ev5prof_device_open(void)
{
	struct ev5prof_device *device = ev5_try_alloc(sizeof(*device));

	if (device && !ev5_attempt(open_device, &device->device))
		return device;
	free(device);
	return NULL;
}

void ev5prof_device_close(struct ev5prof_device *device)
{
	if (device)
		ev5_device_close(&device->device);
	free(device);
}

const char *ev5prof_device_get_backend(const struct ev5prof_device *device)
{
	return ev5_backend_name(device->device.info.backend);
}

struct ev5prof_source_info *ev5prof_device_query(struct ev5prof_device *device, const char *source)
{
	struct ev5prof_source_info *info;
	struct ev5prof_query query;
	struct ev5_spec spec;

	if (ev5_parse_source(source, &spec) || ev5_place_one(&device->device, &spec) ||
	    ev5_device_query(&device->device, &spec, &query, NULL))
		return NULL;
	info = ev5_try_alloc(sizeof(*info));
	if (info)
		*info = (struct ev5prof_source_info){ query, ev5_source_name(query.source, &query.event) };
	return info;
}

int ev5prof_device_set_interval(struct ev5prof_device *device, const char *source,
				uint64_t interval, uint64_t *granted)
{
	struct ev5prof_interval grant;
	struct ev5_spec spec;

	if (ev5_parse_source(source, &spec))
		return -1;
	spec.interval = interval;
	if ((spec.source == EV5PROF_NONE && ev5_place(&device->device, &spec, 1, false)) ||
	    ev5_device_set(&device->device, &spec, &grant))
		return -1;
	if (granted)
		*granted = grant.interval;
	return 0;
}

void ev5prof_source_info_free(struct ev5prof_source_info *info)
{
	free(info);
}

const char *ev5prof_source_info_get_name(const struct ev5prof_source_info *info)
{
	return info->name.text;
}

const char *ev5prof_source_info_get_obstacle(const struct ev5prof_source_info *info)
{
	return info->query.reason ? ev5_reason_words(info->query.reason) : NULL;
}

uint64_t ev5prof_source_info_get_interval(const struct ev5prof_source_info *info)
{
	return info->query.stored.interval;
}

bool ev5prof_source_info_is_running(const struct ev5prof_source_info *info)
{
	return info->query.flags & EV5PROF_SOURCE_RUNNING;
}

bool ev5prof_source_info_is_synthetic(const struct ev5prof_source_info *info)
{
	return info->query.flags & EV5PROF_SOURCE_SYNTHETIC;
}
