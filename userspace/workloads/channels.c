// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/channels.h"

#include <math.h>

#include "util/macros.h"

struct span span_part(const struct settings *settings, struct span whole, uint64_t index,
		      uint64_t parts)
{
	uint64_t grain = whole.bytes / parts < settings->fabric.request ? 1 :
									  settings->fabric.request;
	__uint128_t grains = whole.bytes / grain;
	uint64_t start = grains * index / parts * grain;
	uint64_t end = index + 1 == parts ? whole.bytes : grains * (index + 1) / parts * grain;

	return (struct span){ whole.offset + start, end - start };
}

struct span span_of_gpu(const struct settings *settings, const struct workload *workload,
			uint32_t gpu)
{
	uint64_t share = workload->size / workload->shares;

	if (workload->shares > 1)
		return (struct span){ gpu * share, share };
	return span_part(settings, (struct span){ 0, workload->size }, gpu, workload->graph.gpus);
}

double wire_time_ps(const struct settings *settings, uint64_t bytes)
{
	const struct fabric_settings *fabric = &settings->fabric;

	return (double)bytes * (double)(fabric->request + fabric->overhead) /
	       (double)fabric->request * PS_PER_SECOND / (double)fabric->bandwidth;
}

uint32_t choose_channels(const struct settings *settings, uint64_t bytes, uint64_t useful)
{
	uint64_t channels = min_u64(useful, settings->mmu.stations);

	if (settings->collective.channels != AUTOMATIC)
		channels = settings->collective.channels;
	else if (settings->fabric.route == ROUTE_ADDRESS)
		channels = 1; /* That route spreads each transfer by itself. */
	return max_u64(1, min_u64(channels, bytes));
}

uint32_t channels_for_hop(const struct settings *settings, uint64_t bytes)
{
	double negligible_ps = (double)hop_latency_ps(settings) / NEGLIGIBLE_PART;
	double useful = ceil(wire_time_ps(settings, bytes) / negligible_ps);

	return choose_channels(settings, bytes, (uint64_t)fmin(useful, UINT32_MAX));
}

uint32_t transfer_after(struct graph *graph, uint32_t after, struct location from,
			struct location to, uint64_t bytes, uint32_t channel)
{
	uint32_t op = graph_transfer(graph, from, to, bytes, channel);

	if (after != NO_OP)
		graph_depend(graph, after, op);
	return op;
}

uint32_t reduce_after(struct graph *graph, uint32_t after, struct location from, struct location to,
		      uint64_t bytes)
{
	uint32_t op;

	if (!graph->keeps_expectations)
		return after;
	op = graph_reduce(graph, from, to, bytes);
	graph_depend(graph, after, op);
	return op;
}
