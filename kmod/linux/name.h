/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Names of Link MMUs. Each user has its own, so none can take another's. */
#ifndef LMMU_NAME_H
#define LMMU_NAME_H

#include "instance.h"

/* Checks all that can be checked without a lookup. @flags are those that may be given. */
enum linkmmu_reason lmmu_name_check(const struct linkmmu_name *args, u32 flags);

/* Reserves the name for the current user. Nobody can open it until it is published. */
enum linkmmu_reason lmmu_name_reserve(struct lmmu_instance *instance,
				      const struct linkmmu_name *args);
void lmmu_name_publish(struct lmmu_instance *instance);

/* Also for one that has none. */
void lmmu_name_remove(struct lmmu_instance *instance);

/* Gives a reference, if the name admits the current user. */
enum linkmmu_reason lmmu_name_find(const struct linkmmu_name *args, struct lmmu_instance **found);

#endif /* LMMU_NAME_H */
