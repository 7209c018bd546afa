/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The one way into a Link MMU, for the device and for the library's local backend. */
#ifndef LMMU_DISPATCH_H
#define LMMU_DISPATCH_H

#include "core/mmu.h"

long lmmu_dispatch(struct lmmu *mmu, unsigned int number, void __user *args);

#endif /* LMMU_DISPATCH_H */
