// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "genl/tally.h"

#include <search.h>
#include <stdlib.h>

#include "util/macros.h"

static int compare_ids(const void *a, const void *b)
{
	const struct genl_message *one = a, *other = b;

	return compare_u64(one->id, other->id);
}

static struct genl_message *find(const struct genl_tally *tally, uint64_t id)
{
	struct genl_message **node = tfind(&(struct genl_message){ .id = id }, &tally->last_seen,
					   compare_ids);

	return node ? *node : NULL;
}

static void add_growth(struct genl_tally *tally, const struct genl_message *now,
		       const struct genl_message *before)
{
	for (int type = LINKMMU_FIRST_EVENT; type <= LINKMMU_A_COUNTERS_MAX; type++) {
		bool was_cleared = now->resets != before->resets &&
				   type != LINKMMU_A_COUNTERS_OUTSIDE_CHANGES;
		__u64 start = was_cleared ? 0 : *genl_counter(&before->counters, type);

		*genl_counter(&tally->sum, type) += *genl_counter(&now->counters, type) - start;
	}
	tally->resets += now->resets - before->resets;
}

/* With counters of 0. NULL without memory. */
static struct genl_message *remember(struct genl_tally *tally, uint64_t id)
{
	struct genl_message *seen = calloc(1, sizeof(*seen));

	if (!seen)
		return NULL;
	seen->id = id;
	if (tsearch(seen, &tally->last_seen, compare_ids))
		return seen;
	free(seen);
	return NULL;
}

int genl_tally_open(struct genl_tally *tally, const struct genl_message *mmu, struct error *error)
{
	struct genl_message *seen = find(tally, mmu->id) ?: remember(tally, mmu->id);

	if (!seen)
		return error_no_memory(error);
	add_growth(tally, mmu, seen);
	*seen = *mmu;
	tally->sum.table_pages += mmu->counters.table_pages;
	tally->sum.mapped_bytes += mmu->counters.mapped_bytes;
	return 0;
}

void genl_tally_closed(struct genl_tally *tally, const struct genl_message *mmu)
{
	add_growth(tally, mmu, find(tally, mmu->id) ?: &(struct genl_message){});
}

void genl_tally_forget(struct genl_tally *tally, uint64_t id)
{
	struct genl_message *seen = find(tally, id);

	if (seen)
		tdelete(seen, &tally->last_seen, compare_ids);
	free(seen);
}

void genl_tally_restart(struct genl_tally *tally)
{
	*tally = (struct genl_tally){ .last_seen = tally->last_seen };
}

void genl_tally_free(struct genl_tally *tally)
{
	tdestroy(tally->last_seen, free);
}
