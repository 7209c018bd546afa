/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef MEMORY_CHECK_H
#define MEMORY_CHECK_H

#include "memory/plan.h"
#include "util/host.h"

struct plan_needs {
	uint64_t data_bytes; /* if it has data */
	uint64_t pinned_bytes;
	uint64_t table_bytes; /* in the Link MMUs */
	uint64_t source_table_bytes;
	uint64_t imports;
};

/* Fails if layout.stride has no room for the plan. */
int plan_count_needs(struct plan *plan, struct plan_needs *needs, struct error *error);

/* Claims @all that a run needs. If that fails, @needs tell what would help. */
int plan_claim_memory(const struct plan_needs *needs, bool with_data, struct memory_need all,
		      struct error *error);

#endif /* MEMORY_CHECK_H */
