/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef FABRIC_WORKERS_H
#define FABRIC_WORKERS_H

#include "pod/fabric/state.h"

/* Runs the windows until nothing is left to do, with the calling thread as the first worker. */
int workers_run(struct fabric *fabric, struct error *error);

#endif /* FABRIC_WORKERS_H */
