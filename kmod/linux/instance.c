// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/string_helpers.h>
#include <linux/xarray.h>

#include "core/export.h"
#include "core/lifecycle.h"
#include "instance.h"
#include "pmu.h"
#include "user.h"

/* A netlink request holds up the loading of every other family while it waits. */
#define VISITOR_PATIENCE HZ

/* An instance is here only while its holders have a reference. */
static DEFINE_XARRAY_FLAGS(instances, XA_FLAGS_ACCOUNT);

static void record_owner(struct lmmu_owner *owner)
{
	char comm[TASK_COMM_LEN];

	owner->pid = task_tgid_nr(current);
	owner->uid = from_kuid(&init_user_ns, current_euid());
	owner->memcg = get_mem_cgroup_from_mm(current->mm);

	/* Any user chooses these bytes, and root's tools read them. */
	get_task_comm(comm, current);
	string_escape_str(comm, owner->comm, sizeof(owner->comm) - 1, ESCAPE_HEX | ESCAPE_NAP,
			  NULL);
}

static struct lmmu_instance *create_instance(struct lmmu_user *user)
{
	struct lmmu_instance *instance = kzalloc(sizeof(*instance), LMMU_GFP);

	if (!instance)
		return NULL;
	kref_init(&instance->references);
	sema_init(&instance->turn, 1);
	spin_lock_init(&instance->state_lock);
	record_owner(&instance->owner);
	instance->owner.user = user;

	instance->mmu = lmmu_create();
	if (!instance->mmu)
		goto put;
	instance->id = instance->mmu->id;
	lmmu_instance_publish_config(instance);
	if (!xa_insert(&instances, instance->id, instance, LMMU_GFP))
		return instance;

	lmmu_destroy(instance->mmu);
put:
	lmmu_instance_put(instance);
	return NULL;
}

struct lmmu_instance *lmmu_instance_open(void)
{
	struct lmmu_user *user = lmmu_user_charge();
	struct lmmu_instance *instance;

	if (IS_ERR(user))
		return ERR_CAST(user);
	instance = create_instance(user);
	if (instance)
		return instance;
	lmmu_user_refund(user);
	return ERR_PTR(-ENOMEM);
}

void lmmu_instance_close(struct lmmu_instance *instance)
{
	struct lmmu *mmu = instance->mmu;

	xa_erase(&instances, instance->id);

	/* Only a visitor can have the turn now, and none touches user memory during it. */
	down(&instance->turn);
	instance->mmu = NULL;
	lmmu_instance_leave(instance);
	lmmu_destroy(mmu);
	lmmu_user_refund(instance->owner.user);
}

static struct lmmu_instance *get_first(unsigned long first, unsigned long last)
{
	struct lmmu_instance *instance;

	xa_lock(&instances);
	instance = xa_find(&instances, &first, last, XA_PRESENT);
	if (instance)
		kref_get(&instance->references);
	xa_unlock(&instances);
	return instance;
}

struct lmmu_instance *lmmu_instance_get(u64 id)
{
	return id == (unsigned long)id ? get_first(id, id) : NULL;
}

struct lmmu_instance *lmmu_instance_get_from(unsigned long id)
{
	return get_first(id, ULONG_MAX);
}

static void free_peers(struct lmmu_instance *instance, struct lmmu *mmu)
{
	struct lmmu_peer *peer, *next;

	llist_for_each_entry_safe(peer, next, llist_del_all(&instance->departed), departed) {
		if (mmu)
			lmmu_forget_peer(mmu, peer->id);
		kfree(peer);
	}
}

static void free_instance(struct kref *references)
{
	struct lmmu_instance *instance = container_of(references, struct lmmu_instance, references);

	free_peers(instance, NULL);
	mem_cgroup_put(instance->owner.memcg);
	kfree(instance);
}

void lmmu_instance_put(struct lmmu_instance *instance)
{
	kref_put(&instance->references, free_instance);
}

void lmmu_instance_read_state(struct lmmu_instance *instance, struct lmmu_state *state)
{
	spin_lock(&instance->state_lock);
	*state = instance->state;
	spin_unlock(&instance->state_lock);
}

void lmmu_instance_show(struct lmmu_instance *instance, struct seq_file *text)
{
	struct lmmu_state state;

	lmmu_instance_read_state(instance, &state);
	seq_printf(text, "id:\t%llu\ngpu:\t%u\nnic:\t%u\n", instance->id, state.config.gpu,
		   lmmu_is_nic(&state.config));
}

int lmmu_instance_enter(struct lmmu_instance *instance)
{
	int error = down_killable(&instance->turn);

	if (!error && unlikely(!llist_empty(&instance->departed)))
		free_peers(instance, instance->mmu);
	return error;
}

void lmmu_instance_enter_for_driver(struct lmmu_instance *instance)
{
	down(&instance->turn);
	free_peers(instance, instance->mmu);
}

int lmmu_instance_visit(struct lmmu_instance *instance)
{
	if (down_timeout(&instance->turn, VISITOR_PATIENCE))
		return -EBUSY;
	if (instance->mmu)
		return 0;
	lmmu_instance_leave(instance);
	return -ENOENT;
}

static void update_counters(struct lmmu_instance *instance)
{
	lockdep_assert_held(&instance->state_lock);
	if (lmmu_pmu_is_counting())
		lmmu_pmu_count(instance->mmu, &instance->state.counters);
	lmmu_get_counters(instance->mmu, &instance->state.counters);
}

void lmmu_instance_publish(struct lmmu_instance *instance, unsigned int command, long result)
{
	spin_lock(&instance->state_lock);
	if (command == LINKMMU_SET_CONFIG)
		instance->state.config = instance->mmu->config;
	if (command == LINKMMU_RESET && !result) {
		/* The counters have fallen, which is no news for perf. */
		instance->state.resets++;
		lmmu_get_counters(instance->mmu, &instance->state.counters);
	} else {
		update_counters(instance);
	}
	spin_unlock(&instance->state_lock);
}

void lmmu_instance_publish_config(struct lmmu_instance *instance)
{
	lmmu_instance_publish(instance, LINKMMU_SET_CONFIG, 0);
}
