/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the emu command that reach into the module's emulator. */
#ifndef EV5_TOOL_EMU_H
#define EV5_TOOL_EMU_H

int emu_read(int argc, char **argv);
int emu_write(int argc, char **argv);
int emu_rates(int argc, char **argv);

#endif
