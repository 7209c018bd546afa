// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "holder.h"
#include "debugfs.h"
#include "genl.h"
#include "name.h"

struct lmmu_instance *lmmu_hold_new(void)
{
	struct lmmu_instance *instance = lmmu_instance_open();

	if (IS_ERR(instance))
		return instance;
	atomic_set(&instance->holders, 1);
	refcount_set(&instance->users, 1); /* for all holders together */
	lmmu_debugfs_add(instance);
	lmmu_genl_notify_open(instance);
	return instance;
}

void lmmu_hold(struct lmmu_instance *instance)
{
	atomic_inc(&instance->holders);
}

void lmmu_let_go(struct lmmu_instance *instance)
{
	if (!atomic_dec_and_test(&instance->holders))
		return;
	lmmu_name_remove(instance);
	lmmu_give_back(instance);
}

bool lmmu_borrow(struct lmmu_instance *instance)
{
	return atomic_read(&instance->holders) && refcount_inc_not_zero(&instance->users);
}

void lmmu_give_back(struct lmmu_instance *instance)
{
	if (!refcount_dec_and_test(&instance->users))
		return;
	lmmu_debugfs_remove(instance);
	lmmu_instance_close(instance);
	lmmu_genl_notify_close(instance);
	lmmu_instance_put(instance);
}
