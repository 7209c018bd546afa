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
	uint64_t import_id; /* likewise */
	struct pod_occasion occasion;
};

static int unmapped(const struct linkmmu_route *route)
{
	return pod_fail(-EFAULT, "GPU %u maps nothing at VA %#" PRIx64, route->source, route->va);
}

static int look_up(const struct linkmmu_pod *pod, struct linkmmu_route *route)
{
	struct source_entry entry;

	if (route->va >= LINKMMU_WHOLE_SPACE ||
	    !source_table_lookup(pod->gpus[route->source].table, route->va, &entry))
		return unmapped(route);
	route->address = entry.address;
	route->owner = entry.owner;
	route->rights = entry.rights;
	route->flags = pod_same_node(pod, route->source, entry.owner) ? LINKMMU_ROUTE_PHYSICAL : 0;
	return 0;
}

static const struct space_range *import_of(const struct linkmmu_pod *pod,
					   const struct linkmmu_route *route)
{
	return space_find(&pod->gpus[route->source].imports, route->va);
}

int linkmmu_pod_route(const struct linkmmu_pod *pod, struct linkmmu_route *given)
{
	struct linkmmu_route route;
	int error = pod_copy_in(&route, given, flags) ?: pod_check_gpu(pod, route.source);

	error = error ?: look_up(pod, &route);
	if (error)
		return error;
	if (pod->buffers[import_of(pod, &route)->buffer - 1].notified)
		return unmapped(&route);
	pod_copy_out(given, &route);
	return 0;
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
		.import_id = progress->import_id,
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

		if (submit.reason == LINKMMU_ERR_NO_IMPORT)
			return unmapped(route);
		if (error)
			return pod_refused(error, route->owner, "take a request", submit.reason);
	}
	for (uint32_t i = 0; i < submit.completions_done; i++)
		add_completion(progress->access, &completions[i],
			       !i && route->va == progress->access->va);
	return 0;
}

/* The checker must know the import, and the buffer that has its NPA now, which may be another. */
static int enter_route(struct linkmmu_pod *pod, struct progress *progress)
{
	const struct linkmmu_route *route = &progress->route;
	const struct space_range *import = import_of(pod, route), *window = NULL;
	int error = pod_enter_import(pod, route->source, import, &progress->import_id);

	progress->occasion.buffer = import->buffer;
	if (!(route->flags & LINKMMU_ROUTE_PHYSICAL))
		window = space_find(&pod->gpus[route->owner].windows, route->address);
	if (error || !window || window->buffer == import->buffer)
		return error;
	return pod_enter_window(pod, window);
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
		error = enter_route(pod, &progress) ?: send_burst(pod, &progress, &burst);
		if (error)
			return error;
		pod_collect_violations(pod, route->owner, &progress.occasion);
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
