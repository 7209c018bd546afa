/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Each reason's errno and words, for ioctls, netlink and the library alike. */
#ifndef LMMU_REASON_H
#define LMMU_REASON_H

#include "host.h"

/* Negative, or 0 for LINKMMU_OK. */
int lmmu_reason_errno(enum linkmmu_reason reason);

/* NULL for a number that is no reason. */
const char *lmmu_reason_text(unsigned int reason);

#endif /* LMMU_REASON_H */
