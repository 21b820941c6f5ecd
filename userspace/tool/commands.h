/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands that tool.h does not declare. */
#ifndef EV5_COMMANDS_H
#define EV5_COMMANDS_H

#include "tool.h"

extern const struct command stat_command, script_command;

#endif
