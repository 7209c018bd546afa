/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Memory for sparse buffers: only the 4 KiB frames that the graph at hand uses get any. */
#ifndef MEMORY_FRAMES_H
#define MEMORY_FRAMES_H

#include "memory/placement.h"

/* Takes the place of the frames that the last graph had. */
int frames_provide(struct placement *placement, const struct graph *graph,
		   const struct target *targets, struct error *error);

#endif /* MEMORY_FRAMES_H */
