// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Loads, stores and atomics by virtual address. */
#include <inttypes.h>

#include "core/memory.h"
#include "pod/internal.h"

#define REQUEST_BYTES 256
#define BURST_REQUESTS (LINKMMU_PAGE_4K / REQUEST_BYTES)

/* An access on its way, one burst at a time. */
struct progress {
	struct linkmmu_access *access;
	struct linkmmu_route route; /* of the burst */
	uint32_t kinds_reported; /* a bit for each, since once is enough for one access */
};

static int look_up(const struct linkmmu_pod *pod, struct linkmmu_route *route)
{
	struct source_entry entry;

	if (route->va >= LINKMMU_WHOLE_SPACE ||
	    !source_table_lookup(pod->gpus[route->source].table, route->va, &entry))
		return pod_fail(-EFAULT, "GPU %u maps nothing at VA %#" PRIx64, route->source,
				route->va);
	route->address = entry.address;
	route->owner = entry.owner;
	route->rights = entry.rights;
	route->flags = pod_same_node(pod, route->source, entry.owner) ? LINKMMU_ROUTE_PHYSICAL : 0;
	return 0;
}

int linkmmu_pod_route(const struct linkmmu_pod *pod, struct linkmmu_route *given)
{
	struct linkmmu_route route;
	int error = pod_copy_in(&route, given, flags) ?: pod_check_gpu(pod, route.source);

	error = error ?: look_up(pod, &route);
	if (!error)
		pod_copy_out(given, &route);
	return error;
}

static int check_mapped(const struct linkmmu_pod *pod, const struct linkmmu_access *access)
{
	struct linkmmu_route route = { .source = access->source, .va = access->va };
	int error = 0;

	while (!error && route.va - access->va < access->length) {
		error = look_up(pod, &route);
		route.va = pod_round_up(route.va + 1, LINKMMU_PAGE_4K);
	}
	return error;
}

static int check_access(const struct linkmmu_pod *pod, const struct linkmmu_access *access)
{
	int error = pod_check_flags(access->flags, LINKMMU_ACCESS_POSTED, access->reserved);

	error = error ?: pod_check_gpu(pod, access->source);
	if (error)
		return error;
	if (access->op > LINKMMU_OP_COMPARE_SWAP)
		return pod_fail(-EOPNOTSUPP, "operation %u is no load, store or atomic",
				access->op);
	if (!access->length)
		return pod_fail(-EINVAL, "an access needs at least one byte");
	if (lmmu_op_is_atomic(access->op) &&
	    ((access->length != 4 && access->length != 8) || access->va % access->length))
		return pod_fail(-EINVAL, "%s", linkmmu_reason_text(LINKMMU_ERR_ATOMIC));
	return check_mapped(pod, access);
}

/* One partial request, or whole ones up to the next multiple of 4 KiB. */
static struct linkmmu_burst next_burst(const struct linkmmu_pod *pod,
				       const struct progress *progress)
{
	const struct linkmmu_access *access = progress->access;
	const struct linkmmu_route *route = &progress->route;
	uint64_t done = route->va - access->va;
	uint64_t unit = route->va % REQUEST_BYTES ? REQUEST_BYTES : LINKMMU_PAGE_4K;
	uint64_t bytes = min(unit - route->va % unit, access->length - done);

	return (struct linkmmu_burst){
		.time_ps = pod->time_ps,
		.npa = route->address,
		.data = access->data ? (uintptr_t)access->data + done : 0,
		.count = bytes / REQUEST_BYTES ?: 1,
		.bytes = min(bytes, REQUEST_BYTES),
		.station = access->station,
		.source = access->source,
		.op = access->op,
		.flags = route->flags & LINKMMU_ROUTE_PHYSICAL ? LINKMMU_BURST_PHYSICAL : 0,
	};
}

static void add_completion(struct linkmmu_access *access, const struct linkmmu_completion *done,
			   bool is_first)
{
	if (is_first)
		access->outcome = done->outcome;
	access->done_ps = max(access->done_ps, done->done_ps);
	if (access->status == LINKMMU_STATUS_OKAY) {
		access->status = done->status;
		access->cause = done->cause;
	}
	access->completion_flags |= done->flags;
}

static int send_burst(struct linkmmu_pod *pod, const struct progress *progress,
		      const struct linkmmu_burst *burst)
{
	const struct linkmmu_route *route = &progress->route;
	struct linkmmu_completion completions[BURST_REQUESTS];
	struct linkmmu_submit submit = {
		.size = sizeof(submit),
		.burst_size = sizeof(*burst),
		.completion_size = sizeof(*completions),
		.bursts = (uintptr_t)burst,
		.completions = (uintptr_t)completions,
		.nr_bursts = 1,
		.nr_completions = BURST_REQUESTS,
	};

	/* Inside a node, the source's table is the only guard that there is. */
	if (route->flags & LINKMMU_ROUTE_PHYSICAL &&
	    !(route->rights & BIT(lmmu_right_bit(burst->op)))) {
		completions[submit.completions_done++] = (struct linkmmu_completion){
			.outcome = LINKMMU_UNTRANSLATED,
			.status = LINKMMU_STATUS_PROTECTION_VIOLATION,
			.cause = LINKMMU_CAUSE_RIGHTS,
		};
	} else {
		int error = linkmmu_submit(pod->gpus[route->owner].mmu, &submit);

		if (error)
			return pod_refused(error, route->owner, "take a request", submit.reason);
	}
	for (uint32_t i = 0; i < submit.completions_done; i++)
		add_completion(progress->access, &completions[i],
			       !i && route->va == progress->access->va);
	return 0;
}

static void report(struct linkmmu_pod *pod, struct progress *progress,
		   enum linkmmu_violation_kind kind, uint32_t buffer, uint32_t other_buffer)
{
	if (progress->kinds_reported & 1U << kind)
		return;
	progress->kinds_reported |= 1U << kind;
	pod_record_violation(pod, &(struct linkmmu_violation){
					  .kind = kind,
					  .address = progress->route.address,
					  .source = progress->route.source,
					  .buffer = buffer,
					  .other_buffer = other_buffer,
				  });
}

/* Holds the buffer that the source imported against the one that has the NPA now. */
static void judge_burst(struct linkmmu_pod *pod, struct progress *progress)
{
	const struct linkmmu_route *route = &progress->route;
	uint32_t meant = space_owner(&pod->gpus[route->source].imports, route->va);
	bool is_load = progress->access->op == LINKMMU_OP_READ;
	uint32_t reached = meant;

	if (!(route->flags & LINKMMU_ROUTE_PHYSICAL))
		reached = space_owner(&pod->gpus[route->owner].windows, route->address);

	if (progress->access->completion_flags & LINKMMU_COMPLETION_STALE)
		report(pod, progress, LINKMMU_STALE_USE, meant, 0);
	if (reached && reached != meant)
		report(pod, progress, is_load ? LINKMMU_LATE_LOAD : LINKMMU_LATE_STORE, meant,
		       reached);
	else if (pod->buffers[meant - 1].unreachable)
		report(pod, progress, LINKMMU_USE_AFTER_REVOKE, meant, 0);
}

static int carry_out(struct linkmmu_pod *pod, struct linkmmu_access *access)
{
	struct progress progress = { .access = access };
	struct linkmmu_route *route = &progress.route;
	int error = check_access(pod, access);

	if (error)
		return error;
	access->done_ps = pod->time_ps;
	access->status = LINKMMU_STATUS_OKAY;
	access->completion_flags = 0;

	route->source = access->source;
	route->va = access->va;
	while (route->va - access->va < access->length) {
		struct linkmmu_burst burst;

		look_up(pod, route);
		burst = next_burst(pod, &progress);
		error = send_burst(pod, &progress, &burst);
		if (error)
			return error;
		judge_burst(pod, &progress);
		route->va += (uint64_t)burst.count * burst.bytes;
	}
	return access->flags & LINKMMU_ACCESS_POSTED ? 0 : linkmmu_pod_wait(pod, access->done_ps);
}

int linkmmu_pod_access(struct linkmmu_pod *pod, struct linkmmu_access *given)
{
	struct linkmmu_access access;
	int error = pod_copy_in(&access, given, reserved) ?: carry_out(pod, &access);

	if (!error)
		pod_copy_out(given, &access);
	return error;
}
