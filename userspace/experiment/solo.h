/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What a graph takes without the Link MMUs and with nothing beside it. That depends on the graph
 * alone, so it is found once, and a routine whose graphs never overlap needs no second run.
 */
#ifndef EXPERIMENT_SOLO_H
#define EXPERIMENT_SOLO_H

#include "experiment/run.h"

/* Sets times->latest, for the graph that has just run alone as @real. */
int solo_find_times(struct run *run, const struct submission *real, bool varies,
		    struct shape_times *times, struct error *error);

#endif /* EXPERIMENT_SOLO_H */
