// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/builtin/pipeline.h"

#include <math.h>

#include "util/macros.h"

/* Beyond these, chunks grow rather than multiply. */
#define USUAL_MAX_TRANSFERS (1 << 22)
#define MAX_TRANSFERS_FOR_ROOM (1 << 24)

/* Room for a chunk that is being sent and one that waits, and for a slow response. */
#define SPARE_CHUNKS 2
#define WINDOW_HOPS 4

/* The least time that a link needs for @bytes: by its rate, or its tags' or credits' round trips. */
static double link_time_ps(const struct settings *settings, uint64_t bytes)
{
	const struct fabric_settings *fabric = &settings->fabric;
	double credit_trip_ps = (double)fabric_network_ps(fabric);
	double tag_trip_ps = (double)(2 * hop_latency_ps(settings) - fabric->memory_latency_ps);
	double requests = (double)bytes / (double)fabric->request;
	double time_ps = fmax(wire_time_ps(settings, bytes), requests / fabric->tags * tag_trip_ps);

	if (fabric->credits == UNLIMITED)
		return time_ps;
	return fmax(time_ps,
		    requests * credits_for(fabric->request) / fabric->credits * credit_trip_ps);
}

/* What a link can have under way. Its credits are shared with what the other tree sends. */
static uint64_t link_room(const struct fabric_settings *fabric)
{
	uint64_t requests = fabric->tags;

	if (fabric->credits != UNLIMITED)
		requests = min_u64(requests, fabric->credits / credits_for(fabric->request) / 2);
	return max_u64(requests, 1) * fabric->request;
}

/*
 * Chunks that converge on a station queue there, and hold their tags and credits meanwhile. If
 * together they are more than a port has room for, the senders' other edges stop too.
 */
static uint64_t chunks_for_room(const struct pipeline *pipeline, const struct pipeline_paths *paths)
{
	const struct fabric_settings *fabric = &pipeline->settings->fabric;
	uint64_t room = lanes_per_port(pipeline->settings) * link_room(fabric) * pipeline->channels;

	if (paths->converging < 2)
		return 1;
	return min_u64(div_round_up(paths->converging * paths->bytes, room),
		       MAX_TRANSFERS_FOR_ROOM / paths->edges / pipeline->channels);
}

/* The fewest that make filling the pipeline, a chunk for each hop, a negligible part. */
static uint64_t count_chunks(const struct pipeline *pipeline, const struct pipeline_paths *paths,
			     double stream_ps)
{
	const struct settings *settings = pipeline->settings;
	double total_ps = (double)paths->hops * (double)hop_latency_ps(settings) + stream_ps;
	uint64_t chunks = (uint64_t)ceil(NEGLIGIBLE_PART * paths->hops * stream_ps / total_ps);
	uint64_t bytes = paths->bytes / pipeline->channels, asked = settings->collective.chunk;

	if (asked != AUTOMATIC)
		return div_round_up(bytes, asked);
	chunks = min_u64(chunks, USUAL_MAX_TRANSFERS / paths->edges / pipeline->channels);
	chunks = max_u64(chunks, chunks_for_room(pipeline, paths));
	return max_u64(1, min_u64(chunks, bytes / settings->fabric.request));
}

int pipeline_init(struct pipeline *pipeline, const struct pipeline_paths *paths,
		  const struct settings *settings, struct workload *workload, struct error *error)
{
	uint32_t stations = settings->mmu.stations;
	double stream_ps, window;
	uint64_t chunks;

	*pipeline = (struct pipeline){ .settings = settings, .graph = &workload->graph };
	pipeline->channels = choose_channels(settings, paths->bytes,
					     paths->bytes / settings->fabric.request);
	if (settings->fabric.route == ROUTE_PAIR)
		stations = min_u64(stations, pipeline->channels);
	stream_ps = paths->load * link_time_ps(settings, paths->bytes) / stations;
	chunks = count_chunks(pipeline, paths, stream_ps);

	workload->channels = pipeline->channels;
	if (workload_check_transfers(workload, chunks * pipeline->channels * paths->edges, error))
		return -1;
	workload->chunks = chunks;
	pipeline->chunks = chunks;
	pipeline->period_ps = stream_ps / pipeline->chunks;
	window = WINDOW_HOPS * (double)hop_latency_ps(settings) / pipeline->period_ps;
	pipeline->window = (uint32_t)fmin(ceil(window) + SPARE_CHUNKS, pipeline->chunks);
	return 0;
}

struct span pipeline_chunk(const struct pipeline *pipeline, struct span whole, uint32_t channel,
			   uint32_t chunk)
{
	return span_part(pipeline->settings, whole, (uint64_t)channel * pipeline->chunks + chunk,
			 (uint64_t)pipeline->channels * pipeline->chunks);
}

uint32_t pipeline_forward(const struct pipeline *pipeline, uint32_t after, struct location from,
			  struct location to, uint64_t bytes, uint32_t channel)
{
	uint32_t op =
		transfer_after(pipeline->graph, after, from, to, bytes,
			       channel_by_station(pipeline->settings, from.gpu, to.gpu, channel));

	/* Chunks that took turns would all end late, and how late would depend on the burst. */
	if (ports_per_gpu(pipeline->settings) == 1)
		graph_keep_order(pipeline->graph, op);
	return op;
}

/* One for each chunk, which ends when that is due. Returns the first. */
static uint32_t add_timers(const struct pipeline *pipeline, uint32_t source)
{
	uint64_t period_ps = (uint64_t)fmin(pipeline->period_ps, LINKMMU_TIME_MAX);
	uint32_t first = graph_wait(pipeline->graph, source, 0);

	for (uint32_t last = first; last + 1 < first + pipeline->chunks; last++)
		graph_depend(pipeline->graph, last, graph_wait(pipeline->graph, source, period_ps));
	return first;
}

uint32_t pipeline_feed(const struct pipeline *pipeline, struct span whole, uint32_t source,
		       struct location to)
{
	struct graph *graph = pipeline->graph;
	uint32_t first_timer = add_timers(pipeline, source);
	uint32_t first = first_timer + pipeline->chunks;

	for (uint32_t chunk = 0; chunk < pipeline->chunks; chunk++) {
		for (uint32_t channel = 0; channel < pipeline->channels; channel++) {
			struct span span = pipeline_chunk(pipeline, whole, channel, chunk);
			uint32_t op =
				pipeline_forward(pipeline, first_timer + chunk,
						 location_at(source, BUFFER_INPUT, span.offset),
						 location_after(to, span.offset - whole.offset),
						 span.bytes, channel);

			if (chunk >= pipeline->window)
				graph_depend(graph, op - pipeline->window * pipeline->channels, op);
		}
	}
	return first;
}
