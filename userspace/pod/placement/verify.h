/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The data of a run: what the buffers start with, local work on it, and the final check. */
#ifndef POD_PLACEMENT_VERIFY_H
#define POD_PLACEMENT_VERIFY_H

#include "pod/placement/placement.h"

/* Gives every byte that @schedule may use a value that depends on its GPU, buffer and offset. */
void verify_fill(const struct placement *placement, const struct schedule *schedule);

/* As OP_REDUCE adds. */
void verify_add_bytes(uint8_t *restrict sum, const uint8_t *restrict term, size_t bytes);

/* Carries out an OP_REDUCE, or any other operation on one GPU as a copy. */
void verify_local_op(const struct placement *placement, const struct op *op);

/* Checks every expectation. The error names the first wrong byte and counts the rest. */
int verify_check(const struct placement *placement, const struct schedule *schedule,
		 uint64_t *bytes_checked, struct error *error);

#endif /* POD_PLACEMENT_VERIFY_H */
