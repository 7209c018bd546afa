// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The queue of violations, and their wording. */
#include <inttypes.h>
#include <stdio.h>

#include "pod/internal.h"

static const struct {
	const char *name;
	const char *phrase;
} kinds[] = {
	[LINKMMU_MISSED_WITHDRAW] = { "missed_withdraw", "while importers still map it" },
	[LINKMMU_MISSED_UNMAP] = { "missed_unmap", "while the Link MMU still maps it" },
	[LINKMMU_MISSED_INVALIDATE] = { "missed_invalidate", "while TLBs may still hold it" },
	[LINKMMU_MISSED_WAIT] = { "missed_wait", "before its invalidation was known to be done" },
	[LINKMMU_MISSED_RELEASE] = { "missed_release", "with its memory still held" },
	[LINKMMU_MISSED_REUSE] = { "missed_reuse", "with its NPA range still taken" },
	[LINKMMU_STALE_USE] = { "stale_use",
				"a TLB entry that differs from the page table served it" },
	[LINKMMU_USE_AFTER_REVOKE] = { "use_after_revoke", "that buffer is revoked" },
	[LINKMMU_LATE_STORE] = { "late_store", "the NPA now belongs to buffer" },
	[LINKMMU_LATE_LOAD] = { "late_load", "the NPA now belongs to buffer" },
};

const char *linkmmu_violation_name(unsigned int kind)
{
	return kind < ARRAY_SIZE(kinds) ? kinds[kind].name : "unknown";
}

static const char *what_was_done(uint32_t step)
{
	switch (step) {
	case LINKMMU_REVOKE_UNMAP:
		return "was unmapped";
	case LINKMMU_REVOKE_RELEASE:
		return "was released";
	case LINKMMU_REVOKE_REUSE:
		return "gave up its NPA range";
	default:
		return "was left half revoked";
	}
}

static void describe_step(struct linkmmu_violation *violation)
{
	snprintf(violation->text, sizeof(violation->text), "%s: buffer %u of GPU %u %s %s",
		 kinds[violation->kind].name, violation->buffer, violation->owner,
		 what_was_done(violation->step), kinds[violation->kind].phrase);
}

static void describe_access(const struct linkmmu_pod *pod, struct linkmmu_violation *violation)
{
	char other[16] = "";

	if (violation->other_buffer)
		snprintf(other, sizeof(other), " %u", violation->other_buffer);
	snprintf(violation->text, sizeof(violation->text),
		 "%s: GPU %u accessed buffer %u of GPU %u at %s 0x%" PRIx64 ", but %s%s",
		 kinds[violation->kind].name, violation->source, violation->buffer,
		 violation->owner,
		 pod_same_node(pod, violation->source, violation->owner) ? "SPA" : "NPA",
		 violation->address, kinds[violation->kind].phrase, other);
}

void pod_record_violation(struct linkmmu_pod *pod, struct linkmmu_violation *violation)
{
	struct violation_queue *queue = &pod->violations;

	violation->sequence = queue->sequence++;
	if (queue->count == MAX_VIOLATIONS)
		return;
	violation->time_ps = pod->time_ps;
	violation->owner = pod->buffers[violation->buffer - 1].owner;
	if (violation->kind <= LINKMMU_MISSED_REUSE)
		describe_step(violation);
	else
		describe_access(pod, violation);
	queue->ring[(queue->oldest + queue->count++) % MAX_VIOLATIONS] = *violation;
}

int linkmmu_pod_read_violation(struct linkmmu_pod *pod, struct linkmmu_violation *violation)
{
	struct violation_queue *queue = &pod->violations;
	struct linkmmu_violation ignored;
	int error = pod_copy_in(&ignored, violation, text);

	if (error || !queue->count)
		return error;
	pod_copy_out(violation, &queue->ring[queue->oldest]);
	queue->oldest = (queue->oldest + 1) % MAX_VIOLATIONS;
	queue->count--;
	return 1;
}
