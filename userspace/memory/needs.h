/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a plan needs, so that a run which cannot fit ends before it starts, and not by OOM kill. */
#ifndef MEMORY_NEEDS_H
#define MEMORY_NEEDS_H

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

/* Refuses a plan that the stride or the lock limit has no room for. */
int plan_check(struct plan *plan, enum linkmmu_backend backend, struct error *error);

/* For a plan that passed, and then met the lock limit. Only the module knows what is left of it. */
int lock_limit_is_shared(uint64_t pinned_bytes, struct error *error);

#endif /* MEMORY_NEEDS_H */
