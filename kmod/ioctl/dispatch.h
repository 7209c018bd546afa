/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The one way into a Link MMU, for the device and for the library's local backend. */
#ifndef LMMU_DISPATCH_H
#define LMMU_DISPATCH_H

#include "core/mmu.h"

/* Each may do all that the one before may. */
enum lmmu_role {
	LMMU_PEER,
	LMMU_TESTER, /* the owner's file, while a driver holds the Link MMU */
	LMMU_OWNER,
};

struct lmmu_caller {
	enum lmmu_role role;
	u64 peer; /* numbers the peers' files from 1; else 0 */
};

long lmmu_dispatch(struct lmmu *mmu, struct lmmu_caller caller, unsigned int number,
		   void __user *args);

#endif /* LMMU_DISPATCH_H */
