/* SPDX-License-Identifier: GPL-2.0-only */
/* What a collector tells the system. None of it waits: a listener that has stalled misses it. */
#ifndef EV5_NOTIFY_H
#define EV5_NOTIFY_H

/* Takes systemd's socket out of the environment, so that no command speaks for the collector. */
void ev5_notify_prepare(void);
/* Such as "READY=1"; see sd_notify(3). */
void ev5_notify(const char *state);
void ev5_syslog(const char *text);

#endif
