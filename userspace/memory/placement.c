// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Opens the pod and carries a plan out in it: allocates, exports and imports. */
#include "memory/placement.h"

#include <errno.h>
#include <string.h>

#include "config/rules.h"
#include "memory/data.h"
#include "memory/needs.h"
#include "util/units.h"

/* The library's address path for each network of the pod. All placements of a run share them. */
struct address_paths {
	struct linkmmu_pod *of[NETWORKS];
	uint64_t registered_bytes[POD_MAX_GPUS]; /* with each NIC */
};

struct placement {
	const struct graph *graph;
	const struct settings *settings;
	struct address_paths *paths;
	struct placement *next; /* in those */
	struct target *targets;
	struct ranges ranges; /* for strands, or once another graph has been resolved */
	struct data *data; /* or NULL */
};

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

static int open_path(struct linkmmu_pod **pod, const struct settings *settings, uint32_t gpus,
		     enum linkmmu_backend backend, struct error *error)
{
	bool per_source = settings->layout == LAYOUT_PER_SOURCE;
	struct linkmmu_pod_config config = {
		.size = sizeof(config),
		.backend = backend,
		.gpus = gpus,
		.node_gpus = settings->node_gpus,
		.layout = per_source ? LINKMMU_LAYOUT_PER_SOURCE : LINKMMU_LAYOUT_SHARED,
		.stride = per_source ? settings->layout_stride : 0,
		.mmu = &settings->mmu,
	};
	int result = linkmmu_pod_create(&config, pod);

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

static int open_paths(struct placement *placement, const struct placement_request *request,
		      struct error *error)
{
	placement->paths = calloc(1, sizeof(*placement->paths));
	if (!placement->paths)
		return error_no_memory(error);
	for (enum network network = 0; network < placement_networks(placement); network++) {
		struct settings settings =
			settings_of_network(request->mmu_settings ?: request->settings, network);

		if (open_path(&placement->paths->of[network], &settings, placement->graph->gpus,
			      request->backend, error))
			return -1;
	}
	return 0;
}

/* Of the loaded buffer. Gives it memory, unless @memory is NULL. */
static int export_part(const struct placement *placement, const struct plan *plan,
		       struct plan_part *part, enum network network, uint8_t **memory,
		       struct error *error)
{
	struct linkmmu_pod *pod = placement->paths->of[network];
	struct linkmmu_alloc alloc = {
		.size = sizeof(alloc),
		.flags = memory ? 0 : LINKMMU_ALLOC_NO_MEMORY,
		.owner = plan->loaded / BUFFER_COUNT,
		.length = part->end - part->offset,
		.page_size = placement_page_size(placement, network),
	};

	if (linkmmu_pod_alloc(pod, &alloc))
		return memory ? data_explain_refusal(placement->data, error) : pod_failed(error);
	if (linkmmu_pod_export(pod, alloc.buffer, LINKMMU_RIGHTS_ALL, &part->handles[network]))
		return pod_failed(error);
	part->numbers[network] = alloc.buffer;
	if (memory)
		*memory = alloc.memory;
	return 0;
}

static int export_parts(struct placement *placement, struct plan *plan, struct error *error)
{
	bool has_memory = placement->data && !plan_is_sparse(plan);

	array_for_each(part, &plan->parts) {
		uint8_t *memory = NULL;

		if (export_part(placement, plan, part, NETWORK_SCALE_UP,
				has_memory ? &memory : NULL, error) ||
		    (has_memory && data_add_part(placement->data, plan, part, memory, error)))
			return -1;
	}
	return 0;
}

/* A NIC reaches its GPU's memory only through the BAR1 window. */
static int register_part(const struct placement *placement, const struct plan *plan,
			 struct plan_part *part, struct error *error)
{
	const struct nic_settings *nic = &placement->settings->nic;
	uint32_t gpu = plan->loaded / BUFFER_COUNT;
	uint64_t *bytes = &placement->paths->registered_bytes[gpu];

	*bytes += part->end - part->offset;
	if (*bytes > nic->bar1 && nic->path != NIC_BY_HOST)
		return error_bad_input(
			error,
			"GPU %u would register %s with its NIC, but its BAR1 window has %s; use a smaller size or a larger nic.bar1",
			gpu, format_rough_size(*bytes).text, format_rough_size(nic->bar1).text);
	return export_part(placement, plan, part, NETWORK_SCALE_OUT, NULL, error);
}

static int import_parts(struct placement *placement, const struct plan *plan, struct error *error)
{
	struct plan_import pages = {};

	while (plan_next_import(plan, &pages)) {
		struct linkmmu_pod *pod = placement->paths->of[pages.network];
		struct linkmmu_import import = {
			.size = sizeof(import),
			.source = pages.source,
			.offset = pages.offset,
			.length = pages.length,
		};
		bool translated = crosses_nodes(plan->settings, pages.source,
						plan->loaded / BUFFER_COUNT);
		uint64_t base;

		if (pages.network == NETWORK_SCALE_OUT && !pages.part->numbers[NETWORK_SCALE_OUT] &&
		    register_part(placement, plan, pages.part, error))
			return -1;
		import.handle = pages.part->handles[pages.network];
		if (linkmmu_pod_import(pod, &import))
			return pod_failed(error);
		base = (translated ? import.npa : import.va) - pages.part->offset - pages.offset;
		for (size_t i = pages.first_store; i < pages.end_store; i++) {
			const struct plan_store *store = &plan->stores.items[i];

			placement->targets[store->transfer] = (struct target){ base + store->offset,
									       translated };
		}
	}
	return 0;
}

static int place_gpu(struct placement *placement, struct plan *plan, uint32_t gpu,
		     struct error *error)
{
	for (size_t i = buffer_index(gpu, 0); i < buffer_index(gpu + 1, 0); i++) {
		plan_load(plan, i);
		if (export_parts(placement, plan, error) || import_parts(placement, plan, error) ||
		    (placement->data && data_finish_buffer(placement->data, plan, error)))
			return -1;
	}
	for (enum network network = 0; network < placement_networks(placement); network++) {
		struct linkmmu_reset reset = { .size = sizeof(reset) };

		if (linkmmu_reset(placement_mmu_of(placement, gpu, network), &reset))
			return error_failed(error, "cannot reset the Link MMU of GPU %u: %s", gpu,
					    linkmmu_reason_text(reset.reason));
	}
	return 0;
}

static int place(struct placement *placement, struct plan *plan,
		 const struct placement_request *request, struct error *error)
{
	const struct graph *graph = placement->graph;

	if (plan_check(plan, request->backend, error))
		return -1;
	if (!placement->paths && open_paths(placement, request, error))
		return -1;
	placement->targets = calloc(graph->ops.count + 1, sizeof(*placement->targets));
	if (request->with_data)
		placement->data = data_create(plan, placement->paths->of);
	if (!placement->targets || (request->with_data && !placement->data))
		return error_no_memory(error);

	for (uint32_t gpu = 0; gpu < graph->gpus; gpu++)
		if (place_gpu(placement, plan, gpu, error))
			return -1;
	if (request->with_data && !graph->sparse_bytes &&
	    data_provide(placement->data, graph, error))
		return -1;
	return graph->strands.count && !graph->strands.laps ?
		       ranges_init(&placement->ranges, graph, placement->targets, error) :
		       0;
}

struct placement *placement_create(const struct placement_request *request, struct error *error)
{
	struct placement *placement = calloc(1, sizeof(*placement));
	struct plan plan;

	if (!placement) {
		(void)error_no_memory(error);
		return NULL;
	}
	placement->graph = request->graph;
	placement->settings = request->settings;
	if (request->beside) {
		placement->paths = request->beside->paths;
		placement->next = request->beside->next;
		request->beside->next = placement;
	}
	if (plan_init(&plan, request->graph, request->settings, request->with_data, error) ||
	    place(placement, &plan, request, error)) {
		if (!request->beside)
			placement_destroy(placement);
		placement = NULL;
	}
	plan_free(&plan);
	return placement;
}

void placement_destroy(struct placement *placement)
{
	/* A NIC's pins are of memory that the scale-up network's path may own. */
	if (placement && placement->paths) {
		linkmmu_pod_destroy(placement->paths->of[NETWORK_SCALE_OUT]);
		linkmmu_pod_destroy(placement->paths->of[NETWORK_SCALE_UP]);
		free(placement->paths);
	}
	for (struct placement *next; placement; placement = next) {
		next = placement->next;
		data_destroy(placement->data);
		free(placement->targets);
		ranges_free(&placement->ranges);
		free(placement);
	}
}

uint64_t placement_page_size(const struct placement *placement, enum network network)
{
	return mmu_of_network(placement->settings, network)->page_size;
}

const struct target *placement_targets(const struct placement *placement)
{
	return placement->targets;
}

const struct ranges *placement_ranges(const struct placement *placement)
{
	return &placement->ranges;
}

int placement_resolve(struct placement *placement, const struct graph *graph,
		      struct targets *targets, struct error *error)
{
	if (!placement->ranges.first &&
	    ranges_init(&placement->ranges, placement->graph, placement->targets, error))
		return -1;
	if (!array_reserve(targets, graph->ops.count + 1))
		return error_no_memory(error);
	targets->count = graph->ops.count;
	for (size_t i = 0; i < graph->ops.count; i++) {
		targets->items[i] = (struct target){};
		if (op_is_remote(&graph->ops.items[i]) &&
		    ranges_find(&placement->ranges, &graph->ops.items[i], &targets->items[i],
				error))
			return -1;
	}
	if (!placement->data || !placement->graph->sparse_bytes)
		return 0;
	return data_provide(placement->data, graph, error);
}

const struct placement *placement_next(const struct placement *placement)
{
	return placement->next;
}

const struct graph *placement_graph(const struct placement *placement)
{
	return placement->graph;
}

uint32_t placement_gpus(const struct placement *placement)
{
	return placement->graph->gpus;
}

uint32_t placement_networks(const struct placement *placement)
{
	return count_networks(placement->settings, placement->graph->gpus);
}

struct linkmmu *placement_mmu_of(const struct placement *placement, uint32_t gpu,
				 enum network network)
{
	return linkmmu_pod_mmu(placement->paths->of[network], gpu);
}

/* As the sender's own MMU does for each access. It cannot fail: no import is ever withdrawn. */
uint64_t placement_spa(const struct placement *placement, uint32_t sender, uint64_t address)
{
	struct linkmmu_route route = { .size = sizeof(route), .source = sender, .va = address };

	linkmmu_pod_route(placement->paths->of[NETWORK_SCALE_UP], &route);
	return route.address;
}

uint64_t placement_buffer_bytes(const struct placement *placement, uint32_t gpu, enum buffer buffer)
{
	return data_buffer_bytes(placement->data, gpu, buffer);
}

uint8_t *placement_memory(const struct placement *placement, struct location at, uint64_t *bytes)
{
	return data_at(placement->data, at, bytes);
}

void placement_read(const struct placement *placement, struct location from, void *to,
		    uint64_t bytes)
{
	for (uint64_t done = 0, step; done < bytes; done += step, from.offset += step) {
		const uint8_t *memory;

		step = bytes - done;
		memory = placement_memory(placement, from, &step);
		memcpy((uint8_t *)to + done, memory, step);
	}
}

void placement_write(const struct placement *placement, struct location to, const void *from,
		     uint64_t bytes)
{
	for (uint64_t done = 0, step; done < bytes; done += step, to.offset += step) {
		uint8_t *memory;

		step = bytes - done;
		memory = placement_memory(placement, to, &step);
		memcpy(memory, (const uint8_t *)from + done, step);
	}
}
