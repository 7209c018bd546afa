/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the transfer of a placed schedule whose range holds a later schedule's transfer. */
#ifndef POD_PLACEMENT_INDEX_H
#define POD_PLACEMENT_INDEX_H

#include "pod/schedule/schedule.h"

struct transfer_index {
	const struct schedule *schedule;
	ARRAY(uint32_t) transfers; /* by destination, buffer, sender and offset */
};

/* Call transfer_index_free() also after a failure. */
int transfer_index_init(struct transfer_index *index, const struct schedule *schedule,
			struct error *error);
void transfer_index_free(struct transfer_index *index);

/* Of the sender's ranges, looks only at the last to start at or before @op. */
int transfer_index_find(const struct transfer_index *index, const struct op *op, uint32_t *transfer,
			struct error *error);

#endif /* POD_PLACEMENT_INDEX_H */
