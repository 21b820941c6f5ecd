/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/ev5prof. */
#ifndef EV5_DEV_H
#define EV5_DEV_H

#include <linux/fs.h>

#include "hal/hal.h"

extern const struct ev5_client_ops ev5_dev_clients;

int ev5_get_cpus(struct cpumask *mask, const struct ev5prof_cpus *cpus);
u64 ev5_clients_wanting(struct task_struct *task);
void ev5_follow_exit(void);
int ev5_dev_init(void);
void ev5_dev_exit(void);
long ev5_dev_ioctl(struct file *file, unsigned int command, unsigned long argument);

#endif
