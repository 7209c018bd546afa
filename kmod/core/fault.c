// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/fault.h"
#include "trace.h"

static const u8 status_of_cause[] = {
	[LINKMMU_CAUSE_UNMAPPED] = LINKMMU_STATUS_DECODE_ERROR,
	[LINKMMU_CAUSE_SOURCE] = LINKMMU_STATUS_PROTECTION_VIOLATION,
	[LINKMMU_CAUSE_RIGHTS] = LINKMMU_STATUS_PROTECTION_VIOLATION,
	[LINKMMU_CAUSE_NOT_PINNED] = LINKMMU_STATUS_TARGET_ABORT,
	[LINKMMU_CAUSE_RETRY] = LINKMMU_STATUS_RETRY,
};

enum linkmmu_reason lmmu_fault_queue_init(struct lmmu_fault_queue *queue)
{
	init_waitqueue_head(&queue->readers);
	queue->ring = kvmalloc_array(LMMU_MAX_FAULTS, sizeof(*queue->ring), LMMU_GFP);
	return queue->ring ? LINKMMU_OK : LINKMMU_ERR_NO_MEMORY;
}

void lmmu_fault_queue_destroy(struct lmmu_fault_queue *queue)
{
	kvfree(queue->ring);
}

void lmmu_fault_queue_clear(struct lmmu_fault_queue *queue)
{
	WRITE_ONCE(queue->count, 0);
}

void lmmu_fault(struct lmmu *mmu, const struct linkmmu_burst *burst,
		struct linkmmu_completion *done, enum linkmmu_cause cause)
{
	struct lmmu_fault_queue *queue = &mmu->faults;
	u32 queued = min_t(u32, done->count, LMMU_MAX_FAULTS - queue->count);

	done->cause = cause;
	done->status = status_of_cause[cause];

	/* A prefetch is a guess, and a wrong guess is nobody's fault. */
	if (burst->op == LINKMMU_OP_PREFETCH)
		return;
	if (cause == LINKMMU_CAUSE_RETRY) {
		mmu->counters.retries += done->count;
		return;
	}

	for (u32 i = 0; i < queued; i++) {
		u32 slot = (queue->oldest + queue->count + i) % LMMU_MAX_FAULTS;

		queue->ring[slot] = (struct linkmmu_fault){
			.sequence = mmu->counters.faults + i,
			.time_ps = burst->time_ps + i * burst->interval_ps,
			.npa = burst->npa + (u64)i * burst->bytes,
			.station = burst->station,
			.source = burst->source,
			.op = burst->op,
			.status = done->status,
			.cause = cause,
			.flags = done->flags,
		};
	}
	mmu->counters.faults += done->count;
	mmu->counters.faults_dropped += done->count - queued;
	trace_linkmmu_fault(mmu, burst, done);
	lmmu_notify_fault(mmu, burst, done);

	if (queued) {
		WRITE_ONCE(queue->count, queue->count + queued);
		wake_up_interruptible(&queue->readers);
	}
}

ssize_t lmmu_read_faults(struct lmmu *mmu, char __user *buffer, size_t size)
{
	const size_t record = sizeof(struct linkmmu_fault);
	struct lmmu_fault_queue *queue = &mmu->faults;
	ssize_t error = -EAGAIN;
	size_t copied = 0;

	if (size < record)
		return -EINVAL;
	for (; queue->count && size - copied >= record; copied += record) {
		if (copy_to_user(buffer + copied, lmmu_oldest_fault(queue), record)) {
			error = -EFAULT;
			break;
		}
		lmmu_drop_oldest_fault(queue);
	}
	return copied ? (ssize_t)copied : error;
}
