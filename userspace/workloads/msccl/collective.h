/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a program's collective says of its buffers: their lengths, overlap and final content. */
#ifndef MSCCL_COLLECTIVE_H
#define MSCCL_COLLECTIVE_H

#include "workloads/msccl/program.h"

/* Needs the program's ranks and chunks. */
int collective_select(struct program *program, const char *name, struct error *error);

/* Fails if the file does not say what the outputs must hold. */
int collective_expect(const struct program *program, uint64_t chunk_bytes,
		      struct schedule *schedule, struct error *error);

static inline struct location range_location(uint32_t rank, struct range range,
					     uint64_t chunk_bytes)
{
	return location_at(rank, range.buffer, range.first * chunk_bytes);
}

#endif /* MSCCL_COLLECTIVE_H */
