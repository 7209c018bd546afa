/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the GPUs have imported for a placed graph, in which a later graph's operations must lie. */
#ifndef MEMORY_RANGES_H
#define MEMORY_RANGES_H

#include "memory/target.h"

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

#endif /* MEMORY_RANGES_H */
