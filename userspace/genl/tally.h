/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Sums what Link MMUs have counted since each was last seen. All zeros is an empty one. */
#ifndef GENL_TALLY_H
#define GENL_TALLY_H

#include "genl/message.h"
#include "util/error.h"

struct genl_tally {
	struct linkmmu_counters sum; /* its levels, such as table_pages, are of the open ones */
	uint64_t resets; /* the sum lacks what was counted just before each */
	void *last_seen; /* a tsearch() tree of messages, by id */
};

int genl_tally_open(struct genl_tally *tally, const struct genl_message *mmu, struct error *error);
void genl_tally_closed(struct genl_tally *tally, const struct genl_message *mmu);
void genl_tally_forget(struct genl_tally *tally, uint64_t id);

/* Starts the next sum. */
void genl_tally_restart(struct genl_tally *tally);
void genl_tally_free(struct genl_tally *tally);

#endif /* GENL_TALLY_H */
