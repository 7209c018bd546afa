/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the pod does not allocate and pin by itself. Of a sparse buffer only the 4 KiB frames that
 * are used get memory. NCCL's buffers are sparse. And a NIC pins what its peers use of any buffer.
 */
#ifndef MEMORY_FRAMES_H
#define MEMORY_FRAMES_H

#include "memory/placement.h"

/* For the placed graph, or in place of the frames that the last of its later graphs had. */
int frames_provide(struct placement *placement, const struct graph *graph,
		   const struct target *targets, struct error *error);

#endif /* MEMORY_FRAMES_H */
