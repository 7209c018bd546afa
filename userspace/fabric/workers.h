/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The threads of a fabric, and the windows in which they advance; see engine.h. */
#ifndef FABRIC_WORKERS_H
#define FABRIC_WORKERS_H

#include "fabric/engine.h"

/* Works out the lag of each stage, and the longest window that the topology allows. False without memory. */
bool workers_plan_windows(struct fabric *fabric);

/* The first task that has ended, or NULL. */
struct task *workers_find_ended(const struct fabric *fabric);

/* Runs windows from fabric->now_ps on, until a task has ended. */
int workers_run(struct fabric *fabric, struct error *error);

#endif /* FABRIC_WORKERS_H */
