/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Changes to a Link MMU that its owner did not ask for. Each is counted. */
#ifndef LMMU_RETUNE_H
#define LMMU_RETUNE_H

#include "core/mmu.h"

/*
 * Unlike the owner's LINKMMU_SET_CONFIG, this keeps what it can of the caches. @config
 * has passed lmmu_config_check(), and has the same stations. A failure changes nothing.
 */
enum linkmmu_reason lmmu_retune(struct lmmu *mmu, const struct linkmmu_config *config);

void lmmu_flush(struct lmmu *mmu);

#endif /* LMMU_RETUNE_H */
