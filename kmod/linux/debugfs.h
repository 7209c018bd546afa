/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Each Link MMU's page table and caches, as text for root. None of it is ABI. */
#ifndef LMMU_DEBUGFS_H
#define LMMU_DEBUGFS_H

#include "instance.h"

void lmmu_debugfs_register(void);
void lmmu_debugfs_unregister(void);

/* A Link MMU works without its files, so this cannot fail. */
void lmmu_debugfs_add(struct lmmu_instance *instance);

/* Waits for reads that are under way. Later ones fail without reaching @instance. */
void lmmu_debugfs_remove(struct lmmu_instance *instance);

#endif /* LMMU_DEBUGFS_H */
