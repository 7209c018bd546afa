/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a program's collective says of its buffers: their lengths, overlap and final content. */
#ifndef MSCCL_BUFFERS_H
#define MSCCL_BUFFERS_H

#include "workloads/msccl/program.h"

/* The chunks that one rank contributes to one rank's output, and where they lie on each. */
uint32_t share_chunks(const struct program *program);
struct range share_source(const struct program *program, uint32_t sender, uint32_t receiver);
struct range share_destination(const struct program *program, uint32_t sender, uint32_t receiver);

/* Fails if the file does not say what the outputs must hold. */
int program_expect(const struct program *program, uint64_t chunk_bytes, struct graph *graph,
		   struct error *error);

static inline struct location range_location(uint32_t rank, struct range range,
					     uint64_t chunk_bytes)
{
	return location_at(rank, range.buffer, range.first * chunk_bytes);
}

#endif /* MSCCL_BUFFERS_H */
