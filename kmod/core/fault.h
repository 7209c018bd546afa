/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The queue of faults that wait for read(). */
#ifndef LMMU_FAULT_H
#define LMMU_FAULT_H

#include "core/mmu.h"

enum linkmmu_reason lmmu_fault_queue_init(struct lmmu_fault_queue *queue);
void lmmu_fault_queue_destroy(struct lmmu_fault_queue *queue);
void lmmu_fault_queue_clear(struct lmmu_fault_queue *queue);

/* The caller need not be alone for this one. */
static inline bool lmmu_has_faults(const struct lmmu *mmu)
{
	return READ_ONCE(mmu->faults.count);
}

/* These two are for a queue that is not empty. */
static inline const struct linkmmu_fault *lmmu_oldest_fault(const struct lmmu_fault_queue *queue)
{
	return &queue->ring[queue->oldest];
}

static inline void lmmu_drop_oldest_fault(struct lmmu_fault_queue *queue)
{
	queue->oldest = (queue->oldest + 1) % LMMU_MAX_FAULTS;
	WRITE_ONCE(queue->count, queue->count - 1);
}

/* Gives @done its cause and status, and queues a fault for each of its requests. */
void lmmu_fault(struct lmmu *mmu, const struct linkmmu_burst *burst,
		struct linkmmu_completion *done, enum linkmmu_cause cause);

/* As read(), but never waits: -EAGAIN if there are none. */
ssize_t lmmu_read_faults(struct lmmu *mmu, char __user *buffer, size_t size);

#endif /* LMMU_FAULT_H */
