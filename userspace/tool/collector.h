/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of 'ev5prof collector'. */
#ifndef EV5_TOOL_COLLECTOR_H
#define EV5_TOOL_COLLECTOR_H

int collector_start(int argc, char **argv);

#endif
