// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Opens the pod and carries a plan out in it: allocates, exports and imports. */
#include "pod/placement/placement.h"

#include <errno.h>

#include "pod/placement/frames.h"
#include "pod/placement/state.h"

static int pod_failed(struct error *error)
{
	return error_failed(error, "%s", linkmmu_pod_error());
}

/* The library cannot name keys, so a Link MMU of its own is asked again. */
static void name_refused_key(const struct settings *settings, enum linkmmu_backend backend,
			     struct error *error)
{
	struct linkmmu *mmu;

	if (linkmmu_open(backend, &mmu))
		return;
	settings_apply(settings, mmu, 0, error);
	linkmmu_close(mmu);
}

static int open_pod(struct placement *placement, const struct settings *settings,
		    enum linkmmu_backend backend, struct error *error)
{
	bool per_source = settings->layout == LAYOUT_PER_SOURCE;
	struct linkmmu_pod_config config = {
		.size = sizeof(config),
		.backend = backend,
		.gpus = placement->schedule->gpus,
		.node_gpus = settings->node_gpus,
		.layout = per_source ? LINKMMU_LAYOUT_PER_SOURCE : LINKMMU_LAYOUT_SHARED,
		.stride = per_source ? settings->layout_stride : 0,
		.mmu = &settings->mmu,
	};
	int result = linkmmu_pod_create(&config, &placement->pod);

	if (!result)
		return 0;
	if (result == -EMFILE)
		return error_failed(error, "%s; raise the open-file limit (ulimit -n)",
				    linkmmu_pod_error());
	if (result == -EINVAL || result == -EOVERFLOW)
		error_set(error, STATUS_BAD_INPUT, "%s", linkmmu_pod_error());
	else
		pod_failed(error);
	name_refused_key(settings, backend, error);
	return -1;
}

static int alloc_failed(const struct plan *plan, struct error *error)
{
	if (linkmmu_pod_reason() == LINKMMU_ERR_MEMLOCK)
		return plan_lock_limit_is_shared(plan, error);
	return pod_failed(error);
}

static int export_parts(struct placement *placement, struct plan *plan, size_t index,
			struct error *error)
{
	bool whole = placement->buffers && !plan_is_sparse(plan);
	struct pieces *pieces = whole ? &placement->buffers[index] : NULL;

	for (size_t i = 0; i < plan->parts.count; i++) {
		struct plan_part *part = &plan->parts.items[i];
		struct linkmmu_alloc alloc = {
			.size = sizeof(alloc),
			.flags = pieces ? 0 : LINKMMU_ALLOC_NO_MEMORY,
			.owner = index / BUFFER_COUNT,
			.length = part->end - part->offset,
		};

		if (linkmmu_pod_alloc(placement->pod, &alloc))
			return alloc_failed(plan, error);
		if (linkmmu_pod_export(placement->pod, alloc.buffer, LINKMMU_RIGHTS_ALL,
				       &part->handle))
			return pod_failed(error);
		if (pieces && (pieces_add(pieces, part->offset, NULL, error) ||
			       pieces_add(pieces, part->end, alloc.memory, error)))
			return -1;
	}
	return pieces ? pieces_add(pieces, plan->buffers[index].bytes, NULL, error) : 0;
}

static int import_parts(struct placement *placement, const struct plan *plan, struct error *error)
{
	struct plan_import pages = {};

	while (plan_next_import(plan, &pages)) {
		uint64_t first_byte = pages.part->offset + pages.offset;
		struct linkmmu_import import = {
			.size = sizeof(import),
			.source = pages.source,
			.handle = pages.part->handle,
			.offset = pages.offset,
			.length = pages.length,
		};

		if (linkmmu_pod_import(placement->pod, &import))
			return pod_failed(error);
		for (size_t i = pages.first_store; i < pages.end_store; i++) {
			const struct plan_store *store = &plan->stores.items[i];

			placement->addresses[store->transfer] = import.va + store->offset -
								first_byte;
		}
	}
	return 0;
}

static int back_sparsely(struct placement *placement, const struct plan *plan, size_t index,
			 struct error *error)
{
	struct pieces *pieces = &placement->buffers[index];
	uint32_t gpu = index / BUFFER_COUNT;
	struct frames frames = {};
	bool failed;

	failed = frames_find(&frames, placement, plan, gpu, error) ||
		 pieces_add_frames(pieces, &frames, error) ||
		 frames_pin(&frames, plan, placement_mmu(placement, gpu), pieces->frames, error);
	array_free(&frames);
	return failed ? -1 : 0;
}

static int place_gpu(struct placement *placement, struct plan *plan, uint32_t gpu,
		     struct error *error)
{
	struct linkmmu_reset reset = { .size = sizeof(reset) };

	for (size_t i = buffer_index(gpu, 0); i < buffer_index(gpu + 1, 0); i++) {
		plan_load(plan, i);
		if (export_parts(placement, plan, i, error) || import_parts(placement, plan, error))
			return -1;
		if (placement->buffers && plan_is_sparse(plan) &&
		    back_sparsely(placement, plan, i, error))
			return -1;
	}
	if (linkmmu_reset(placement_mmu(placement, gpu), &reset))
		return error_failed(error, "cannot reset the Link MMU of GPU %u: %s", gpu,
				    linkmmu_reason_text(reset.reason));
	return 0;
}

static int place(struct placement *placement, struct plan *plan, enum linkmmu_backend backend,
		 bool with_data, struct error *error)
{
	const struct schedule *schedule = placement->schedule;

	placement->addresses = calloc(schedule->ops.count + 1, sizeof(*placement->addresses));
	if (with_data)
		placement->buffers = calloc(count_buffers(schedule), sizeof(*placement->buffers));
	if (!placement->addresses || (with_data && !placement->buffers))
		return error_no_memory(error);

	if (plan_check(plan, backend, with_data, error) ||
	    open_pod(placement, plan->settings, backend, error))
		return -1;
	for (uint32_t gpu = 0; gpu < schedule->gpus; gpu++)
		if (place_gpu(placement, plan, gpu, error))
			return -1;
	return 0;
}

struct placement *placement_create(const struct schedule *schedule, const struct settings *settings,
				   enum linkmmu_backend backend, bool with_data,
				   struct error *error)
{
	struct placement *placement = calloc(1, sizeof(*placement));
	struct plan plan;

	if (!placement) {
		(void)error_no_memory(error);
		return NULL;
	}
	placement->schedule = schedule;
	placement->selected = schedule;
	if (plan_init(&plan, schedule, settings, error) ||
	    place(placement, &plan, backend, with_data, error)) {
		placement_destroy(placement);
		placement = NULL;
	}
	plan_free(&plan);
	return placement;
}

void placement_destroy(struct placement *placement)
{
	if (!placement)
		return;
	linkmmu_pod_destroy(placement->pod);
	for (size_t i = 0; placement->buffers && i < count_buffers(placement->schedule); i++)
		pieces_free(&placement->buffers[i]);
	free(placement->buffers);
	free(placement->addresses);
	transfer_index_free(&placement->index);
	array_free(&placement->selected_addresses);
	free(placement);
}

uint32_t placement_gpus(const struct placement *placement)
{
	return placement->schedule->gpus;
}

struct linkmmu *placement_mmu(const struct placement *placement, uint32_t gpu)
{
	return linkmmu_pod_mmu(placement->pod, gpu);
}
