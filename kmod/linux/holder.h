/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How long a Link MMU lives: while its owner's file or a driver holds it. Peers do not keep
 * it open. Since a peer can stall in a call for ever, and closing must not, the last call
 * that is under way frees it.
 */
#ifndef LMMU_HOLDER_H
#define LMMU_HOLDER_H

#include "instance.h"

/* Creates and announces one, with the caller as its holder, or gives an ERR_PTR(). */
struct lmmu_instance *lmmu_hold_new(void);

/* Only for one that is held already. */
void lmmu_hold(struct lmmu_instance *instance);
void lmmu_let_go(struct lmmu_instance *instance);

/* These go round a peer's call. False if it has been closed. */
bool lmmu_borrow(struct lmmu_instance *instance);
void lmmu_give_back(struct lmmu_instance *instance);

#endif /* LMMU_HOLDER_H */
