// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory/plan.h"

#include "util/macros.h"

static struct plan_buffer *buffer_at(const struct plan *plan, struct location at)
{
	return &plan->buffers[buffer_index(at.gpu, at.buffer)];
}

static void extend_buffer(struct plan *plan, struct location at, uint64_t bytes, bool used)
{
	struct plan_buffer *buffer = buffer_at(plan, at);

	buffer->bytes = max_u64(buffer->bytes, at.offset + bytes);
	if (used)
		buffer->used_bytes = max_u64(buffer->used_bytes, at.offset + bytes);
}

static void measure_buffers(struct plan *plan)
{
	const struct graph *graph = plan->graph;

	for (size_t i = 0; i < graph->ops.count; i++) {
		const struct op *op = &graph->ops.items[i];

		if (op->kind == OP_WAIT)
			continue;
		if (op->kind != OP_IMPORT)
			extend_buffer(plan, op->from, op->bytes, true);
		extend_buffer(plan, op->to, op->bytes, true);
		buffer_at(plan, op->to)->transfer_count += op_is_remote(op);
	}
	for (size_t i = 0; i < graph->expectations.count; i++) {
		const struct expectation *expectation = &graph->expectations.items[i];

		extend_buffer(plan, expectation->at, expectation->bytes, false);
		extend_buffer(plan, expectation->from, expectation->bytes, false);
	}
}

/* A counting sort. Returns the size of the largest group. */
static size_t group_transfers(struct plan *plan)
{
	const struct graph *graph = plan->graph;
	uint32_t end = 0, most = 0;

	for (size_t i = 0; i < count_buffers(graph); i++) {
		end += plan->buffers[i].transfer_count;
		plan->buffers[i].first_transfer = end;
		most = max_u64(most, plan->buffers[i].transfer_count);
	}
	for (size_t i = graph->ops.count; i--;) {
		const struct op *op = &graph->ops.items[i];

		if (op_is_remote(op))
			plan->transfers[--buffer_at(plan, op->to)->first_transfer] = i;
	}
	return most;
}

int plan_init(struct plan *plan, const struct graph *graph, const struct settings *settings,
	      bool with_data, struct error *error)
{
	size_t most_stores;

	*plan = (struct plan){
		.graph = graph,
		.settings = settings,
		.with_data = with_data,
		.buffers = calloc(count_buffers(graph), sizeof(*plan->buffers)),
		.transfers = calloc(graph->ops.count + 1, sizeof(*plan->transfers)),
	};
	if (!plan->buffers || !plan->transfers)
		return error_no_memory(error);
	measure_buffers(plan);
	most_stores = group_transfers(plan);
	if (!array_reserve(&plan->stores, most_stores) || !array_reserve(&plan->parts, most_stores))
		return error_no_memory(error);
	return 0;
}

void plan_free(struct plan *plan)
{
	free(plan->buffers);
	free(plan->transfers);
	array_free(&plan->stores);
	array_free(&plan->parts);
}

static int compare_stores(const void *left, const void *right)
{
	const struct plan_store *a = left, *b = right;

	return compare_u64(a->source, b->source) ?: compare_u64(a->offset, b->offset);
}

static int compare_parts(const void *left, const void *right)
{
	const struct plan_part *a = left, *b = right;

	return compare_u64(a->offset, b->offset);
}

static void load_stores(struct plan *plan, const struct plan_buffer *buffer)
{
	plan->stores.count = buffer->transfer_count;
	for (size_t i = 0; i < plan->stores.count; i++) {
		uint32_t transfer = plan->transfers[buffer->first_transfer + i];
		const struct op *op = &plan->graph->ops.items[transfer];

		plan->stores.items[i] = (struct plan_store){
			.offset = op->to.offset,
			.end = op->to.offset + op->bytes,
			.source = op->from.gpu,
			.transfer = transfer,
		};
	}
	array_sort(&plan->stores, compare_stores);
}

static bool holds_rings(enum buffer buffer)
{
	return buffer == BUFFER_RING || buffer == BUFFER_FIFO;
}

static bool starts_part(const struct plan *plan, size_t index)
{
	const struct plan_store *store = &plan->stores.items[index];
	const struct op *ops = plan->graph->ops.items, *op = &ops[store->transfer];

	if (store->source != store[-1].source)
		return true;
	if (op->to.buffer == BUFFER_FIFO &&
	    store->offset / GRAPH_FIFO_REGION != store[-1].offset / GRAPH_FIFO_REGION)
		return true;
	return holds_rings(op->to.buffer) && op->channel != ops[store[-1].transfer].channel;
}

static bool absorb_part(void *kept, const void *item)
{
	const struct plan_part *next = item;
	struct plan_part *part = kept;

	if (next->offset >= part->end)
		return false;
	part->end = max_u64(part->end, next->end);
	return true;
}

static void find_per_source_parts(struct plan *plan)
{
	const struct plan_store *stores = plan->stores.items;
	struct plan_part *part = NULL;

	for (size_t i = 0; i < plan->stores.count; i++) {
		if (!part || starts_part(plan, i)) {
			part = &plan->parts.items[plan->parts.count++];
			*part = (struct plan_part){ .offset = stores[i].offset };
		}
		part->end = max_u64(part->end, stores[i].end);
	}
	array_join(&plan->parts, compare_parts, absorb_part);
}

void plan_load(struct plan *plan, size_t index)
{
	const struct plan_buffer *buffer = &plan->buffers[index];

	plan->loaded = index;
	load_stores(plan, buffer);
	plan->parts.count = 0;
	if (!plan->stores.count)
		return;
	if (plan->settings->layout == LAYOUT_PER_SOURCE || holds_rings(index % BUFFER_COUNT))
		find_per_source_parts(plan);
	else
		plan->parts.items[plan->parts.count++] =
			(struct plan_part){ .end = buffer->used_bytes };
}

static int compare_offset_to_part(const void *key, const void *item)
{
	const uint64_t *offset = key;
	const struct plan_part *part = item;

	return (*offset >= part->end) - (*offset < part->offset);
}

/*
 * A GPU's own table for a vast range can take more than the rest of a run. Its first page
 * tells all if the owner maps the range whole for everyone, or if no SPA is ever needed.
 */
static bool first_page_is_enough(const struct plan *plan, const struct plan_import *import)
{
	const struct plan_store *store = &plan->stores.items[import->first_store];

	if (import->network == NETWORK_SCALE_OUT)
		return true;
	if (plan->graph->ops.items[store->transfer].kind != OP_IMPORT)
		return false;
	if (crosses_nodes(plan->settings, store->source, plan->loaded / BUFFER_COUNT))
		return plan->settings->layout == LAYOUT_SHARED;
	return !plan->with_data;
}

bool plan_next_import(const struct plan *plan, struct plan_import *import)
{
	const struct plan_store *stores = plan->stores.items;
	size_t i = import->end_store;
	uint64_t in_page, base, end;

	if (i == plan->stores.count)
		return false;
	import->first_store = i;
	import->source = stores[i].source;
	import->network = network_between(plan->settings, import->source,
					  plan->loaded / BUFFER_COUNT);
	in_page = mmu_of_network(plan->settings, import->network)->page_size - 1;
	import->part = bsearch(&stores[i].offset, plan->parts.items, plan->parts.count,
			       sizeof(*import->part), compare_offset_to_part);
	base = import->part->offset;
	import->offset = (stores[i].offset - base) & ~in_page;

	for (end = import->offset; i < plan->stores.count; i++) {
		if (stores[i].source != import->source || stores[i].offset >= import->part->end ||
		    ((stores[i].offset - base) & ~in_page) > end)
			break;
		end = max_u64(end, (stores[i].end - base + in_page) & ~in_page);
	}
	import->length = first_page_is_enough(plan, import) ? in_page + 1 : end - import->offset;
	import->end_store = i;
	return true;
}
