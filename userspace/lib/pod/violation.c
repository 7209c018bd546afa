// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The Link MMUs' violations in the pod's terms: one queue, and a line of text for each. */
#include <inttypes.h>
#include <stdio.h>

#include "pod/internal.h"

#define ACCESS_KINDS                                                                        \
	(BIT(LINKMMU_STALE_USE) | BIT(LINKMMU_USE_AFTER_REVOKE) | BIT(LINKMMU_LATE_STORE) | \
	 BIT(LINKMMU_LATE_LOAD))

static const char *const phrases[] = {
	[LINKMMU_MISSED_WITHDRAW] = "while importers still map it",
	[LINKMMU_MISSED_UNMAP] = "while the Link MMU still maps it",
	[LINKMMU_MISSED_INVALIDATE] = "while TLBs may still hold it",
	[LINKMMU_MISSED_WAIT] = "before its invalidation was known to be done",
	[LINKMMU_MISSED_RELEASE] = "with its memory still held",
	[LINKMMU_MISSED_REUSE] = "with its NPA range still taken",
	[LINKMMU_STALE_USE] = "a TLB entry that differs from the page table served it",
	[LINKMMU_USE_AFTER_REVOKE] = "that buffer is revoked",
	[LINKMMU_LATE_STORE] = "the NPA now belongs to buffer",
	[LINKMMU_LATE_LOAD] = "the NPA now belongs to buffer",
	[LINKMMU_MISSED_SHOOTDOWN] = "while an importer's TLB still holds it",
	[LINKMMU_MISSED_RETRY] = "while an importer's TLB holds it again",
	[LINKMMU_DOUBLE_RELEASE] = "a second time",
	[LINKMMU_NEVER_REVOKED] = "and never revoked",
};

static const char *what_was_done(const struct linkmmu_violation *violation)
{
	if (violation->step == LINKMMU_REVOKE_RELEASE)
		return "was released";
	if (violation->step == LINKMMU_REVOKE_REUSE)
		return "gave up its NPA range";
	return violation->kind == LINKMMU_NEVER_REVOKED ? "was exported" : "was left half revoked";
}

static void describe(const struct linkmmu_pod *pod, struct linkmmu_violation *violation)
{
	const char *name = linkmmu_violation_name(violation->kind);
	size_t room = sizeof(violation->text);
	char other[16] = "";

	if (violation->other_buffer)
		snprintf(other, sizeof(other), " %u", violation->other_buffer);
	if (!violation->buffer || violation->kind >= ARRAY_SIZE(phrases))
		snprintf(violation->text, room, "%s: in the Link MMU of GPU %u", name,
			 violation->owner);
	else if (BIT(violation->kind) & ACCESS_KINDS)
		snprintf(violation->text, room,
			 "%s: GPU %u accessed buffer %u of GPU %u at %s 0x%" PRIx64 ", but %s%s",
			 name, violation->source, violation->buffer, violation->owner,
			 pod_same_node(pod, violation->source, violation->owner) ? "SPA" : "NPA",
			 violation->address, phrases[violation->kind], other);
	else
		snprintf(violation->text, room, "%s: buffer %u of GPU %u %s %s", name,
			 violation->buffer, violation->owner, what_was_done(violation),
			 phrases[violation->kind]);
}

static void enqueue(struct linkmmu_pod *pod, struct linkmmu_violation *violation)
{
	struct violation_queue *queue = &pod->violations;

	violation->sequence = queue->sequence++;
	if (queue->count == MAX_VIOLATIONS)
		return;
	describe(pod, violation);
	queue->ring[(queue->oldest + queue->count++) % MAX_VIOLATIONS] = *violation;
}

/* A Link MMU sees one mistake again at each page and each later step. True the first time. */
static bool is_news(uint32_t *kinds_reported, uint32_t kind)
{
	bool known = *kinds_reported & BIT(kind);

	*kinds_reported |= BIT(kind);
	return !known || kind == LINKMMU_DOUBLE_RELEASE;
}

static void translate(struct linkmmu_pod *pod, uint32_t gpu,
		      const struct linkmmu_violation_record *record, struct pod_occasion *occasion)
{
	struct linkmmu_violation violation = {
		.kind = record->kind,
		.time_ps = pod->time_ps,
		.owner = gpu,
		.buffer = record->buffer <= pod->buffer_count ? record->buffer : 0,
		.other_buffer = record->other_buffer,
	};
	uint32_t *kinds_reported = &occasion->kinds_reported;

	if (BIT(record->kind) & ACCESS_KINDS) {
		violation.source = record->source;
		violation.address = pod_same_node(pod, record->source, gpu) ? record->spa :
									      record->npa;
		if (!violation.buffer && !occasion->step)
			violation.buffer = occasion->buffer;
	} else if (violation.buffer) {
		kinds_reported = &pod->buffers[violation.buffer - 1].kinds_reported;
		violation.step = violation.buffer == occasion->buffer ? occasion->step : 0;
	}
	if (is_news(kinds_reported, record->kind))
		enqueue(pod, &violation);
}

void pod_collect_violations(struct linkmmu_pod *pod, uint32_t gpu, struct pod_occasion *occasion)
{
	struct linkmmu_violation_record record = { .size = sizeof(record) };

	while (!linkmmu_read_violation(pod->gpus[gpu].mmu, &record))
		translate(pod, gpu, &record, occasion);
}

int linkmmu_pod_read_violation(struct linkmmu_pod *pod, struct linkmmu_violation *violation)
{
	struct violation_queue *queue = &pod->violations;
	struct linkmmu_violation ignored;
	int error = pod_copy_in(&ignored, violation, text);

	if (error)
		return error;
	for (uint32_t gpu = 0; !queue->count && gpu < pod->gpu_count; gpu++)
		pod_collect_violations(pod, gpu, &(struct pod_occasion){});
	if (!queue->count)
		return 0;
	pod_copy_out(violation, &queue->ring[queue->oldest]);
	queue->oldest = (queue->oldest + 1) % MAX_VIOLATIONS;
	queue->count--;
	return 1;
}
