/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Takes the bursts that reach a GPU to its Link MMU. */
#ifndef POD_FABRIC_BATCH_H
#define POD_FABRIC_BATCH_H

#include "pod/fabric/state.h"

/* Makes worker->batch of up to fabric->max_batch arrivals. */
int batch_build(struct worker *worker, const uint64_t *keys, size_t count);

/* Has the bursts of worker->batch before @end translated, as far as they are not yet. */
int batch_submit_up_to(struct worker *worker, uint32_t gpu, size_t end);

/* For any bursts. Returns the number of completions, or -1. */
ssize_t submit_bursts(struct worker *worker, uint32_t gpu, const struct linkmmu_burst *bursts,
		      size_t count, struct linkmmu_completion *completions, size_t room);

/* Traffic inside a node has business with the device only when it carries data. */
static inline bool batch_takes_untranslated(bool moves_data, uint8_t flags)
{
	return moves_data && !(flags & TRAIN_OWN);
}

#endif /* POD_FABRIC_BATCH_H */
