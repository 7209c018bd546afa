// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/uses.h"

#include "fabric/lanes.h"
#include "util/units.h"

const char *const warm_names[WARM_MODES] = {
	[WARM_NONE] = "none",
	[WARM_PRETRANSLATE] = "pretranslate",
	[WARM_PREFETCH] = "prefetch",
};

struct lister {
	struct page_uses *uses;
	const struct graph *graph;
	const struct target *targets;
	const struct topology *topology;
	const struct settings *settings; /* the submission's, for its page sizes */
};

static int compare_streams(const struct page_use *a, const struct page_use *b)
{
	return compare_u64(a->destination, b->destination) ?:
		       compare_u64(a->source, b->source)   ?:
							     compare_u64(a->station, b->station);
}

static int compare_pages(const struct page_use *a, const struct page_use *b)
{
	return compare_streams(a, b) ?: compare_u64(a->npa, b->npa);
}

static int by_page_then_op(const void *left, const void *right)
{
	const struct page_use *a = left, *b = right;

	return compare_pages(a, b) ?: compare_u64(a->op, b->op);
}

static int by_first_use(const void *left, const void *right)
{
	const struct page_use *a = left, *b = right;

	return compare_streams(a, b) ?: compare_u64(a->op, b->op) ?: compare_u64(a->npa, b->npa);
}

static uint32_t ranks_up(const struct page_use *use)
{
	return (uint32_t)(use->destination - use->source) % POD_MAX_GPUS;
}

/* As the requests will go: every stream's first page before any second, from the next rank up. */
static int by_source_then_turn(const void *left, const void *right)
{
	const struct page_use *a = left, *b = right;

	return compare_u64(a->source, b->source)	     ?:
		       compare_u64(a->place, b->place)	     ?:
		       compare_u64(ranks_up(a), ranks_up(b)) ?:
							       compare_u64(a->station, b->station);
}

static int drop_repeats(struct page_uses *uses, struct error *error)
{
	struct page_use *all = uses->all.items;
	size_t kept = 0;

	array_sort(&uses->all, by_page_then_op);
	array_for_each(use, &uses->all)
		if (!kept || compare_pages(&all[kept - 1], use))
			all[kept++] = *use;
	uses->all.count = kept;
	if (kept > MAX_PAGE_USES)
		return error_bad_input(
			error,
			"--warm follows up to %s pages, counted for each source and station that uses them; use a smaller size or a larger page_size",
			format_grouped(MAX_PAGE_USES).text);
	return 0;
}

static int add_use(struct page_uses *uses, struct page_use use, struct error *error)
{
	/* A ring names the same few pages over and over. */
	if (uses->all.count == uses->all.room) {
		if (drop_repeats(uses, error))
			return -1;
		if (!array_reserve(&uses->all, 2 * uses->all.count + 1))
			return error_no_memory(error);
	}
	uses->all.items[uses->all.count++] = use;
	return 0;
}

static const struct link_spec *first_link(const struct lister *lister, uint32_t number)
{
	return &lister->topology->links.items[op_first_link(lister->topology, lister->graph, number,
							    &lister->graph->ops.items[number])];
}

/* For the bytes of operation @number from @offset up to @end, which lie in one page. */
static int add_page(const struct lister *lister, uint32_t number, uint64_t offset, uint64_t end,
		    struct error *error)
{
	const struct op *op = &lister->graph->ops.items[number];
	const struct link_spec *link = first_link(lister, number);
	const struct settings *settings = &lister->topology->settings[tier_network(link->tier)];
	uint64_t page_size = mmu_of_network(lister->settings, tier_network(link->tier))->page_size;
	uint64_t address = lister->targets[number].address;
	uint64_t request = op_request_bytes(op, &settings->fabric);
	uint64_t requests = (address + end - 1) / request - (address + offset) / request + 1;
	struct target first = { address + offset, true };
	uint32_t lane = lane_of(page_size, link->lanes, op->to.gpu, first, request);
	uint32_t stations = lister->uses->by_station ? min_u64(requests, link->lanes) : 1;
	struct page_use use = {
		.npa = first.address & -page_size,
		.op = number,
		.source = op->from.gpu,
		.destination = op->to.gpu,
		.network = tier_network(link->tier),
	};

	for (uint32_t i = 0; i < stations; i++) {
		if (lister->uses->by_station)
			use.station = link->first_station + (lane + i) % link->lanes;
		if (add_use(lister->uses, use, error))
			return -1;
	}
	return 0;
}

static int add_ops(const struct lister *lister, struct error *error)
{
	for (uint32_t number = 0; number < lister->graph->ops.count; number++) {
		const struct op *op = &lister->graph->ops.items[number];
		struct target target = lister->targets[number];
		enum network network = topology_network(lister->topology, op->from.gpu, op->to.gpu);
		uint64_t page_size = mmu_of_network(lister->settings, network)->page_size;

		if (!op_is_remote(op) || !target.translated)
			continue;
		for (uint64_t offset = 0, end; offset < op->bytes; offset = end) {
			end = min_u64(op->bytes,
				      offset + page_size - (target.address + offset) % page_size);
			if (add_page(lister, number, offset, end, error))
				return -1;
		}
	}
	return drop_repeats(lister->uses, error);
}

/* Each use's place holds its index in the order of addresses, until this gives it its own. */
static void number_places(struct page_uses *uses)
{
	struct page_use *all = uses->all.items;

	for (size_t i = 0; i < uses->all.count; i++)
		all[i].place = i;
	array_sort(&uses->all, by_first_use);
	for (size_t i = 0; i < uses->all.count; i++) {
		uses->by_npa[all[i].place] = i;
		all[i].place = i && !compare_streams(&all[i - 1], &all[i]) ? all[i - 1].place + 1 :
									     0;
	}
}

int page_uses_init(struct page_uses *uses, enum warm warm, const struct graph *graph,
		   const struct target *targets, const struct topology *topology,
		   const struct settings *settings, struct error *error)
{
	struct lister lister = { uses, graph, targets, topology, settings };
	bool probes = warm == WARM_PRETRANSLATE;

	*uses = (struct page_uses){
		.warm = warm,
		.by_station = probes || settings->warm.prefetch_level == PREFETCH_TO_L1,
	};
	if (add_ops(&lister, error))
		return -1;
	uses->by_npa = calloc(uses->all.count + 1, sizeof(*uses->by_npa));
	uses->first = calloc(graph->gpus + 1, sizeof(*uses->first));
	if (!uses->by_npa || !uses->first)
		return error_no_memory(error);

	number_places(uses);
	if (probes)
		array_sort(&uses->all, by_source_then_turn);
	array_for_each(use, &uses->all)
		uses->first[(probes ? use->source : use->destination) + 1]++;
	for (uint32_t gpu = 0; gpu < graph->gpus; gpu++)
		uses->first[gpu + 1] += uses->first[gpu];
	return 0;
}

void page_uses_free(struct page_uses *uses)
{
	array_free(&uses->all);
	free(uses->by_npa);
	free(uses->first);
	*uses = (struct page_uses){};
}

uint32_t page_uses_find(const struct page_uses *uses, struct page_use wanted)
{
	uint32_t low = uses->first[wanted.destination], high = uses->first[wanted.destination + 1];

	if (!uses->by_station)
		wanted.station = 0;
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (compare_pages(&uses->all.items[uses->by_npa[middle]], &wanted) > 0)
			high = middle;
		else
			low = middle;
	}
	return uses->by_npa[low];
}
