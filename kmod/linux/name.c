// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/stringhash.h>

#include "ioctl/call.h"
#include "name.h"

struct lmmu_name {
	struct hlist_node node;
	struct lmmu_instance *instance;
	kuid_t uid;
	kgid_t gid; /* that it admits, or INVALID_GID */
	bool published;
	char text[LINKMMU_MMU_NAME_SIZE];
};

/* Also covers each instance's pointer to its name. */
static DEFINE_MUTEX(names_lock);
static DEFINE_HASHTABLE(names, 10);

static u32 key_of(kuid_t uid, const char *text)
{
	return full_name_hash(NULL, text, strlen(text)) ^ __kuid_val(uid);
}

static struct lmmu_name *look_up(kuid_t uid, const char *text)
{
	struct lmmu_name *name;

	lockdep_assert_held(&names_lock);
	hash_for_each_possible(names, name, node, key_of(uid, text)) {
		if (uid_eq(name->uid, uid) && !strcmp(name->text, text))
			return name;
	}
	return NULL;
}

enum linkmmu_reason lmmu_name_check(const struct linkmmu_name *args, u32 flags)
{
	enum linkmmu_reason reason = lmmu_check_flags(args->flags, flags, args->reserved);
	size_t length = strnlen(args->name, sizeof(args->name));

	if (reason)
		return reason;
	if (args->uid && !(args->flags & LINKMMU_NAME_UID))
		return LINKMMU_ERR_FLAG_CONFLICT;
	if (!length || length == sizeof(args->name))
		return LINKMMU_ERR_NAME;
	while (length--)
		if (!isascii(args->name[length]) || !isprint(args->name[length]))
			return LINKMMU_ERR_NAME;
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_name_reserve(struct lmmu_instance *instance,
				      const struct linkmmu_name *args)
{
	struct lmmu_name *name = kzalloc(sizeof(*name), LMMU_GFP);
	bool taken;

	if (!name)
		return LINKMMU_ERR_NO_MEMORY;
	name->instance = instance;
	name->uid = current_euid();
	name->gid = args->flags & LINKMMU_NAME_GROUP ? current_egid() : INVALID_GID;
	strscpy(name->text, args->name, sizeof(name->text));

	mutex_lock(&names_lock);
	taken = instance->name || look_up(name->uid, name->text);
	if (!taken) {
		hash_add(names, &name->node, key_of(name->uid, name->text));
		instance->name = name;
	}
	mutex_unlock(&names_lock);
	if (!taken)
		return LINKMMU_OK;
	kfree(name);
	return LINKMMU_ERR_NAME_TAKEN;
}

void lmmu_name_publish(struct lmmu_instance *instance)
{
	mutex_lock(&names_lock);
	instance->name->published = true;
	mutex_unlock(&names_lock);
}

void lmmu_name_remove(struct lmmu_instance *instance)
{
	mutex_lock(&names_lock);
	if (instance->name)
		hash_del(&instance->name->node);
	kfree(instance->name);
	instance->name = NULL;
	mutex_unlock(&names_lock);
}

static bool admits_current(const struct lmmu_name *name)
{
	return uid_eq(name->uid, current_euid()) ||
	       (gid_valid(name->gid) && in_egroup_p(name->gid)) || capable(CAP_IPC_OWNER);
}

enum linkmmu_reason lmmu_name_find(const struct linkmmu_name *args, struct lmmu_instance **found)
{
	enum linkmmu_reason reason = LINKMMU_OK;
	kuid_t uid = current_euid();
	struct lmmu_name *name;

	if (args->flags & LINKMMU_NAME_UID)
		uid = make_kuid(current_user_ns(), args->uid);

	mutex_lock(&names_lock);
	name = look_up(uid, args->name);
	if (!name || !name->published) {
		reason = LINKMMU_ERR_NO_SUCH_NAME;
	} else if (!admits_current(name)) {
		reason = LINKMMU_ERR_NOT_PERMITTED;
	} else {
		*found = name->instance;
		kref_get(&name->instance->references);
	}
	mutex_unlock(&names_lock);
	return reason;
}
