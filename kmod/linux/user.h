/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How many Link MMUs each user has open. */
#ifndef LMMU_USER_H
#define LMMU_USER_H

struct lmmu_user;

/* Counts one more for the current user. -ENOSPC at max_user_instances, or -ENOMEM. */
struct lmmu_user *lmmu_user_charge(void);

/* Any process may call this. */
void lmmu_user_refund(struct lmmu_user *user);

#endif /* LMMU_USER_H */
