// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The kernel's own ucounts would do this, but are closed to modules. */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/user_namespace.h>

#include "host.h"
#include "user.h"

/* It exists while it has instances. */
struct lmmu_user {
	struct hlist_node node;
	kuid_t uid;
	unsigned int instances;
};

/* Sixteen of the largest pods, since a sweep runs several at once. */
unsigned int lmmu_max_user_instances = 16 * LINKMMU_SOURCES;

static DEFINE_SPINLOCK(users_lock);
static DEFINE_HASHTABLE(users, 6);

/* Whoever made a user namespace pays for all in it, or each subordinate ID would add a share. */
static kuid_t paying_uid(void)
{
	kuid_t uid = current_uid();

	for (const struct user_namespace *ns = current_user_ns(); ns->parent; ns = ns->parent)
		uid = ns->owner;
	return uid;
}

static struct lmmu_user *find(kuid_t uid)
{
	struct lmmu_user *user;

	hash_for_each_possible(users, user, node, __kuid_val(uid)) {
		if (uid_eq(user->uid, uid))
			return user;
	}
	return NULL;
}

struct lmmu_user *lmmu_user_charge(void)
{
	struct lmmu_user *user, *spare = kzalloc(sizeof(*spare), LMMU_GFP);

	if (!spare)
		return ERR_PTR(-ENOMEM);
	spare->uid = paying_uid();

	spin_lock(&users_lock);
	user = find(spare->uid);
	if (!user) {
		swap(user, spare);
		hash_add(users, &user->node, __kuid_val(user->uid));
	}
	if (user->instances < READ_ONCE(lmmu_max_user_instances))
		user->instances++;
	else
		user = ERR_PTR(-ENOSPC);
	spin_unlock(&users_lock);

	kfree(spare);
	return user;
}

void lmmu_user_refund(struct lmmu_user *user)
{
	spin_lock(&users_lock);
	if (!--user->instances) {
		hash_del(&user->node);
		kfree(user);
	}
	spin_unlock(&users_lock);
}
