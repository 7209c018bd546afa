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

#endif /* MEMORY_TARGET_H */
