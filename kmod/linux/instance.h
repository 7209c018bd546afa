/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The registry of open Link MMUs, through which others than the owner reach one.
 *
 * An owner can stall for ever in a user copy, inside its Link MMU. So those who only
 * look get the state that its last call published, and never wait. Those who must go
 * in wait for a limited time.
 */
#ifndef LMMU_INSTANCE_H
#define LMMU_INSTANCE_H

#include <linux/kref.h>
#include <linux/llist.h>
#include <linux/semaphore.h>
#include <linux/seq_file.h>
#include <linux/spinlock.h>

#include "core/mmu.h"

/* The process that opened the file. It may have passed it on, or be gone. */
struct lmmu_owner {
	pid_t pid;
	uid_t uid;
	char comm[4 * TASK_COMM_LEN]; /* escaped */
	struct mem_cgroup *memcg;
	struct lmmu_user *user; /* until the Link MMU is closed */
};

struct lmmu_state {
	struct linkmmu_config config;
	struct linkmmu_counters counters;
	u64 resets;
};

/* A file that was opened by name. */
struct lmmu_peer {
	struct lmmu_instance *instance;
	u64 id;
	bool has_imported;
	struct llist_node departed;
};

/* Lock order: turn, state_lock, the PMU's lock. User copies take mmap_lock inside the turn. */
struct lmmu_instance {
	struct kref references;
	u64 id;
	struct lmmu_owner owner;
	struct dentry *debugfs;
	struct lmmu_name *name; /* see name.c */
	atomic_t holders; /* see holder.h */
	refcount_t users;
	/* A close must not wait for the turn. Whoever takes it next ends these peers' imports. */
	struct llist_head departed;

	/*
	 * Whoever has the turn is alone in the Link MMU. Unlike a mutex, a semaphore
	 * can be waited for with a time limit, and a busy owner cannot jump its queue.
	 */
	struct semaphore turn;
	struct lmmu *mmu; /* NULL once it is closed */
	const struct linkmmu_driver_ops *driver; /* NULL unless one holds it */

	spinlock_t state_lock; /* to write the state, have the turn as well */
	struct lmmu_state state;
};

/* Creates a Link MMU for the current process, with one reference, or an ERR_PTR(). */
struct lmmu_instance *lmmu_instance_open(void);

/* Frees the Link MMU at once. Its last state stays for as long as there are references. */
void lmmu_instance_close(struct lmmu_instance *instance);

/* These give a reference, or NULL. The second finds the lowest id from @id on. */
struct lmmu_instance *lmmu_instance_get(u64 id);
struct lmmu_instance *lmmu_instance_get_from(unsigned long id);
void lmmu_instance_put(struct lmmu_instance *instance);

void lmmu_instance_read_state(struct lmmu_instance *instance, struct lmmu_state *state);

/* Says which Link MMU it is, for fdinfo and debugfs. */
void lmmu_instance_show(struct lmmu_instance *instance, struct seq_file *text);

/* These take the turn for a file and for a driver, whose calls a signal must not fail. */
int lmmu_instance_enter(struct lmmu_instance *instance);
void lmmu_instance_enter_for_driver(struct lmmu_instance *instance);

/* Takes it for anyone else: -EBUSY if that takes too long, -ENOENT if the file is closed. */
int lmmu_instance_visit(struct lmmu_instance *instance);

static inline void lmmu_instance_leave(struct lmmu_instance *instance)
{
	up(&instance->turn);
}

/* Before leaving, publish what may have changed. Each of these includes the counters. */
void lmmu_instance_publish_config(struct lmmu_instance *instance);
void lmmu_instance_publish(struct lmmu_instance *instance, unsigned int command, long result);

#endif /* LMMU_INSTANCE_H */
