/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Puts the keys of a window in order; see train.h. */
#ifndef POD_FABRIC_SORT_H
#define POD_FABRIC_SORT_H

#include "pod/fabric/train.h"

/* Memory that sorting keeps from one call to the next. All zeros is a new one. */
struct sorter {
	ARRAY(uint32_t) buckets;
	struct key_array spare;
};

void sorter_free(struct sorter *sorter);

/* No key's time is past @last_ps. These return false without memory. */
bool sort_keys(struct sorter *sorter, struct key_array *keys, uint64_t last_ps);

/* The same, but quicker if they are nearly in order. */
bool sort_keys_again(struct sorter *sorter, struct key_array *keys, uint64_t last_ps);

#endif /* POD_FABRIC_SORT_H */
