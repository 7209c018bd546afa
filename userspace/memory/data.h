/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The bytes of a placed graph's buffers, in a run with data. The library gives memory to the parts
 * that peers use, but for those of a sparse buffer: there only the 4 KiB frames in use get any.
 * NCCL's buffers are sparse. A NIC has no memory of its own, and pins what its peers use.
 */
#ifndef MEMORY_DATA_H
#define MEMORY_DATA_H

#include "memory/plan.h"

struct data;

/* The library's @pods are by network, and like @plan's graph and settings must outlive it. */
struct data *data_create(const struct plan *plan, struct linkmmu_pod *const *pods);

/* Only once the pods are gone, with their pins. */
void data_destroy(struct data *data);

/* Extends the loaded buffer to the end of @part, which has the library's @memory. */
int data_add_part(struct data *data, const struct plan *plan, const struct plan_part *part,
		  uint8_t *memory, struct error *error);

/* Once all parts of the loaded buffer are exported. Buffers come in the order of their indices. */
int data_finish_buffer(struct data *data, const struct plan *plan, struct error *error);

/* Gives frames to what @graph uses, in place of those that an earlier graph had. */
int data_provide(struct data *data, const struct graph *graph, struct error *error);

uint64_t data_buffer_bytes(const struct data *data, uint32_t gpu, enum buffer buffer);

/* The memory at @at, or NULL in a sparse buffer's gap. Lowers *@bytes to the next break. */
uint8_t *data_at(const struct data *data, struct location at, uint64_t *bytes);

/* After the library has refused to allocate or to attach. Returns -1. */
int data_explain_refusal(const struct data *data, struct error *error);

#endif /* MEMORY_DATA_H */
