/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An Alpha program on the model of the core, as a producer. */
#ifndef EV5_ALPHA_H
#define EV5_ALPHA_H

#include "alpha/machine.h"
#include "producer/module.h"

/*
 * @machine has its program, and stays the caller's. With @feeds_module, the events go to the module's
 * emulator. Whether it fails or not, @producer must be closed.
 */
int ev5_alpha_open(struct ev5_producer **producer, const struct ev5_sampling *sampling, struct alpha_machine *machine, bool feeds_module);

#endif
