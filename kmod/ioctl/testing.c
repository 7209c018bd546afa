// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ioctls for whoever tests a driver: injections, violations and audits. */
#include "core/checker.h"
#include "ioctl/call.h"

static enum linkmmu_reason check_injection(const struct linkmmu_inject *inject)
{
	u64 value = inject->value;

	if (inject->reserved)
		return LINKMMU_ERR_RESERVED;
	switch (inject->kind) {
	case LINKMMU_INJECT_DROP_INVALIDATION:
	case LINKMMU_INJECT_FAIL_MAP:
		return value ? LINKMMU_ERR_INJECTION : LINKMMU_OK;
	case LINKMMU_INJECT_DELAY_INVALIDATION:
		return value > LMMU_MAX_LATENCY_PS ? LINKMMU_ERR_LATENCY : LINKMMU_OK;
	case LINKMMU_INJECT_FAULT:
		if (value > LINKMMU_CAUSE_RETRY || (inject->count && !value))
			return LINKMMU_ERR_INJECTION;
		return LINKMMU_OK;
	case LINKMMU_INJECT_RESET_PEER:
		if (inject->skip || inject->count)
			return LINKMMU_ERR_INJECTION;
		return value >= LINKMMU_SOURCES ? LINKMMU_ERR_SOURCE : LINKMMU_OK;
	default:
		return LINKMMU_ERR_INJECTION;
	}
}

enum linkmmu_reason lmmu_ioctl_inject(struct lmmu *mmu, struct lmmu_call *call)
{
	const struct linkmmu_inject *inject = &call->args.inject;
	enum linkmmu_reason reason = check_injection(inject) ?: lmmu_reply(call);

	if (reason)
		return reason;
	if (inject->kind == LINKMMU_INJECT_RESET_PEER)
		lmmu_forget_source(mmu, inject->value);
	else
		mmu->injections[array_index_nospec(inject->kind, LMMU_INJECTIONS)] =
			(struct lmmu_injection){ inject->skip, inject->count, inject->value };
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_ioctl_read_violation(struct lmmu *mmu, struct lmmu_call *call)
{
	struct lmmu_violation_queue *queue = &mmu->violations;
	struct lmmu_header header = call->args.header;
	enum linkmmu_reason reason;

	if (!queue->count)
		return LINKMMU_ERR_NO_VIOLATION;
	call->args.violation = queue->ring[queue->oldest];
	call->args.header = header;
	reason = lmmu_reply(call);
	if (reason)
		return reason;
	queue->oldest = (queue->oldest + 1) % LMMU_MAX_VIOLATIONS;
	queue->count--;
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_ioctl_audit(struct lmmu *mmu, struct lmmu_call *call)
{
	const struct linkmmu_audit *audit = &call->args.audit;
	enum linkmmu_reason reason;

	reason = lmmu_check_flags(audit->flags, LINKMMU_AUDIT_FINAL, audit->reserved);
	reason = reason ?: lmmu_reply(call);
	if (!reason)
		lmmu_audit(mmu, audit->buffer, audit->flags & LINKMMU_AUDIT_FINAL);
	return reason;
}
