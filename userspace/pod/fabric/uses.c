// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/uses.h"

#include "pod/fabric/route.h"
#include "util/units.h"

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

static int by_page_then_transfer(const void *left, const void *right)
{
	const struct page_use *a = left, *b = right;

	return compare_pages(a, b) ?: compare_u64(a->transfer, b->transfer);
}

static int by_first_use(const void *left, const void *right)
{
	const struct page_use *a = left, *b = right;

	return compare_streams(a, b)			     ?:
		       compare_u64(a->transfer, b->transfer) ?:
							       compare_u64(a->npa, b->npa);
}

static int drop_repeats(struct page_uses *uses, struct error *error)
{
	struct page_use *all = uses->all.items;
	size_t kept = 0;

	array_sort(&uses->all, by_page_then_transfer);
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

static int add_transfer(struct page_uses *uses, const struct fabric *fabric, uint32_t transfer,
			struct error *error)
{
	const struct op *op = fabric_op(fabric, transfer);
	struct target target = placement_target(fabric->job.placement, transfer);
	bool spreads = uses->by_station && fabric->job.settings->fabric.route == ROUTE_ADDRESS;
	uint64_t page_size = fabric->job.settings->mmu.page_size, end = target.address + op->bytes;
	uint64_t shift = op->legs ? target.address - route_guide(fabric, transfer) : 0;
	struct page_use use = {
		.transfer = transfer,
		.source = op->from.gpu,
		.destination = op->to.gpu,
		.station = uses->by_station ? route_by_pair(fabric, op) : 0,
	};

	if (!target.translated)
		return 0;
	for (uint32_t station = 0; station < (spreads ? fabric->nr_stations : 1); station++) {
		for (uint64_t npa = target.address; npa < end; npa = use.npa + page_size) {
			if (spreads) {
				use.station = station;
				npa = shift + route_next_address(fabric, route_destination(op),
								 npa - shift, station);
			}
			use.npa = npa & -page_size;
			if (npa < end && add_use(uses, use, error))
				return -1;
		}
	}
	return 0;
}

/* Each use's place holds its index in the order of addresses, until this gives it its own. */
static void index_streams(struct page_uses *uses, uint32_t gpus)
{
	struct page_use *all = uses->all.items;

	for (size_t i = 0; i < uses->all.count; i++)
		all[i].place = i;
	array_sort(&uses->all, by_first_use);

	for (size_t i = 0; i < uses->all.count; i++) {
		bool follows = i && !compare_streams(&all[i - 1], &all[i]);

		uses->by_npa[all[i].place] = i;
		all[i].place = follows ? all[i - 1].place + 1 : 0;
		uses->first[all[i].destination + 1]++;
	}
	for (uint32_t gpu = 0; gpu < gpus; gpu++)
		uses->first[gpu + 1] += uses->first[gpu];
}

int page_uses_init(struct page_uses *uses, const struct fabric *fabric, bool by_station,
		   struct error *error)
{
	const struct schedule *schedule = fabric->job.schedule;

	*uses = (struct page_uses){ .by_station = by_station };
	for (uint32_t op = 0; op < schedule->ops.count; op++)
		if (op_is_remote(&schedule->ops.items[op]) && add_transfer(uses, fabric, op, error))
			return -1;
	if (drop_repeats(uses, error))
		return -1;

	uses->by_npa = calloc(uses->all.count + 1, sizeof(*uses->by_npa));
	uses->first = calloc(schedule->gpus + 1, sizeof(*uses->first));
	if (!uses->by_npa || !uses->first)
		return error_no_memory(error);
	index_streams(uses, schedule->gpus);
	return 0;
}

void page_uses_free(struct page_uses *uses)
{
	array_free(&uses->all);
	free(uses->by_npa);
	free(uses->first);
}

struct page_use *page_uses_find(const struct page_uses *uses, struct page_use wanted)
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
	return &uses->all.items[uses->by_npa[low]];
}
