// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Registered buffers lie where the job had them. A Link MMU sees only the pages that are imported,
 * so the gaps between those are closed. Two calls then share a page if they did in the job.
 */
#include "graph/move.h"
#include "workloads/trace/trace.h"

/* No machine has wider addresses, and sums of these cannot wrap. */
#define ADDRESS_MASK (BIT(57) - 1)

/* What CUDA aligns its allocations to. */
#define CUDA_PAGE_BYTES (2ULL << 20)

static uint32_t owner_of(const struct traced_job *trace, const struct pattern *pattern,
			 uint32_t place)
{
	return trace->stands_in ? 0 : pattern_members(trace, pattern).ranks[place];
}

static struct pattern_addresses addresses_of(const struct traced_job *trace,
					     const struct pattern *pattern, uint32_t place)
{
	const struct pattern_addresses *all = interned(&trace->capture.lists, pattern->addresses);
	const struct pattern_addresses *own = &all[trace->stands_in ? 0 : place];

	return (struct pattern_addresses){ own->input & ADDRESS_MASK, own->output & ADDRESS_MASK };
}

static int compare_runs(const void *left, const void *right)
{
	const struct address_run *a = left, *b = right;

	return compare_u64(a->rank, b->rank) ?: compare_u64(a->start, b->start);
}

static bool absorb_run(void *kept, const void *item)
{
	const struct address_run *next = item;
	struct address_run *run = kept;

	if (next->rank != run->rank || next->start > run->end)
		return false;
	run->end = max_u64(run->end, next->end);
	return true;
}

static bool add_run(struct traced_job *trace, uint32_t rank, uint64_t address, uint64_t bytes)
{
	uint64_t page = max_u64(trace->request.settings->mmu.page_size, CUDA_PAGE_BYTES);
	struct address_run run = { address - address % page,
				   div_round_up(address + bytes, page) * page, .rank = rank };

	return array_append(&trace->runs, run);
}

int trace_pack_addresses(struct traced_job *trace, struct error *error)
{
	for (uint32_t number = 0; number < intern_count(&trace->patterns); number++) {
		const struct pattern *pattern = trace_pattern(trace, number);
		uint32_t count = trace->stands_in ? 1 : pattern_members(trace, pattern).count;

		for (uint32_t place = 0; place < count; place++) {
			struct pattern_addresses addresses = addresses_of(trace, pattern, place);
			uint32_t rank = owner_of(trace, pattern, place);

			if (!add_run(trace, rank, addresses.input, pattern->bytes) ||
			    !add_run(trace, rank, addresses.output, pattern->bytes))
				return error_no_memory(error);
		}
	}
	array_join(&trace->runs, compare_runs, absorb_run);
	array_for_each(run, &trace->runs)
		if (run != trace->runs.items && run[-1].rank == run->rank)
			run->offset = run[-1].offset + run[-1].end - run[-1].start;
	return 0;
}

static int compare_with_run(const void *left, const void *right)
{
	const struct address_run *key = left, *run = right;

	return compare_u64(key->rank, run->rank) ?:
		       (key->start >= run->end) - (key->start < run->start);
}

static uint64_t offset_of(const struct traced_job *trace, uint32_t rank, uint64_t address)
{
	struct address_run key = { address, .rank = rank };
	const struct address_run *run = bsearch(&key, trace->runs.items, trace->runs.count,
						sizeof(key), compare_with_run);

	return run->offset + address - run->start;
}

void trace_place_buffers(const struct traced_job *trace, const struct pattern *pattern,
			 struct members among, struct graph *graph)
{
	uint64_t inputs[POD_MAX_GPUS] = {}, outputs[POD_MAX_GPUS] = {};
	struct members members = pattern_members(trace, pattern);

	for (uint32_t place = 0; place < members.count; place++) {
		uint32_t at = pattern->communicator == NOT_KNOWN ?
				      place :
				      members_find(among, members.ranks[place]);
		struct pattern_addresses addresses = addresses_of(trace, pattern, place);
		uint32_t rank = owner_of(trace, pattern, place);

		inputs[at] = offset_of(trace, rank, addresses.input);
		outputs[at] = offset_of(trace, rank, addresses.output);
	}
	graph_shift(graph, BUFFER_INPUT, inputs);
	graph_shift(graph, BUFFER_OUTPUT, outputs);
}
