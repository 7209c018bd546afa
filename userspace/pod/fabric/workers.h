/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The threads, and the windows in which they advance. See state.h. */
#ifndef POD_FABRIC_WORKERS_H
#define POD_FABRIC_WORKERS_H

#include "pod/fabric/state.h"

/* Runs the windows until nothing is left to do, with the calling thread as the first worker. */
int workers_run(struct fabric *fabric, struct error *error);

#endif /* POD_FABRIC_WORKERS_H */
