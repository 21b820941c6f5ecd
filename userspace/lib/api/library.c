// SPDX-License-Identifier: LGPL-2.1-or-later
#include "api/libev5prof.h"
#include "base/util.h"

const char *ev5prof_version(void)
{
	return EV5PROF_VERSION;
}

const char *ev5prof_error(void)
{
	return ev5_error();
}
