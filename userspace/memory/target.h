/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where an operation's remote bytes are, as its GPU's page table has it. */
#ifndef MEMORY_TARGET_H
#define MEMORY_TARGET_H

#include "graph/graph.h"

struct target {
	/*
	 * Of the first byte; the others follow. An NPA if it is translated. Inside
	 * a node it is the sender's virtual address, since SPAs are scattered.
	 */
	uint64_t address : 63;
	uint64_t translated : 1;
};

/* By operation. Those that are not remote have zeros. */
ARRAY_STRUCT(targets, struct target);

/* What the GPUs have imported for a placed graph, in which a later graph's operations must lie. */
struct imported_range {
	uint64_t offset;
	uint64_t end;
	struct target target;
	uint32_t buffer; /* its buffer_index() */
	uint32_t source;
};

/* All zeros until ranges_init(). */
struct ranges {
	ARRAY(struct imported_range) all; /* by buffer, source, offset and end */
	uint32_t *first; /* of each buffer's, and then their end */
};

/* Call ranges_free() also after a failure. */
int ranges_init(struct ranges *ranges, const struct graph *graph, const struct target *targets,
		struct error *error);
void ranges_free(struct ranges *ranges);

/* Of the sender's ranges, looks only at the last to start at or before @op. */
int ranges_find(const struct ranges *ranges, const struct op *op, struct target *target,
		struct error *error);

#endif /* MEMORY_TARGET_H */
