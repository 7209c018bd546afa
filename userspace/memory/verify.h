/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The data of a run: what the buffers start with, local work on it, and the final check. */
#ifndef MEMORY_VERIFY_H
#define MEMORY_VERIFY_H

#include "memory/placement.h"

/* Gives every byte that @graph may use a value that depends on its GPU, buffer and offset. */
void verify_fill(const struct placement *placement, const struct graph *graph);

/* As OP_REDUCE adds. */
void verify_add_bytes(uint8_t *restrict sum, const uint8_t *restrict term, size_t bytes);

/* Carries out an OP_REDUCE, or any other operation on one GPU as a copy. */
void verify_local_op(const struct placement *placement, const struct op *op);

/* Checks all expectations and atomics. The error names the first wrong byte and counts the rest. */
int verify_check(const struct placement *placement, const struct graph *graph,
		 uint64_t *bytes_checked, struct error *error);

#endif /* MEMORY_VERIFY_H */
