// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * As in NVLS: each GPU owns a shard, has the switch sum it over all inputs, and multicasts
 * the result to all outputs. Sums load the links towards the switch and multicasts those
 * from it, so the two overlap, a chunk at a time.
 */
#include <math.h>

#include "graph/comm.h"
#include "util/macros.h"
#include "workloads/builtin/algorithms.h"
#include "workloads/channels.h"

/*
 * In a round a link carries a chunk of each stream. A sum takes two hops, which
 * the others in flight must cover. The last rounds' multicasts overlap with nothing.
 */
#define HOPS_PER_ROUND 3
#define MAX_SUMS_IN_FLIGHT 3
#define MAX_CHUNKS 256

/* Paced sums keep the links evenly busy with short rounds, and wait only if those fall behind. */
#define HOPS_PER_PACED_ROUND 1
#define MAX_PACED_SUMS_IN_FLIGHT 8

/* A load, a contribution and a store. */
#define LEGS_PER_MEMBER 3

/* Large pods get fewer chunks than would be best, to keep their graphs near this. */
#define AFFORDABLE_LEGS (1 << 22)

/* One channel of one GPU's shard. */
struct stream {
	const struct settings *settings;
	struct graph *graph;
	uint64_t chunks;
	uint64_t round_ps; /* between its chunks, or 0 if it is not paced */
	uint32_t sums_in_flight;
	uint32_t owner;
	uint32_t channel;
	uint64_t shard_offset;
	struct span span;
};

/*
 * A stream loads every GPU's link to its switch once, but its owner's twice. So each GPU
 * has one on every switch, unless a switch has so many that one more hardly matters.
 */
static uint32_t count_channels(const struct settings *settings, uint64_t gpus, uint64_t shard_bytes)
{
	uint64_t even = div_round_up((uint64_t)settings->mmu.stations * NEGLIGIBLE_PART, gpus);

	return choose_channels(settings, shard_bytes,
			       min_u64(even, shard_bytes / settings->fabric.request));
}

static uint64_t wanted_chunks(const struct settings *settings, const struct workload *workload)
{
	uint64_t stream_bytes = workload->size / workload->graph.gpus / workload->channels;
	double link_ps = wire_time_ps(settings, workload->size / settings->mmu.stations);
	uint64_t hops = ports_per_gpu(settings) == 1 ? HOPS_PER_PACED_ROUND : HOPS_PER_ROUND;
	double rounds = link_ps / (double)(hops * hop_latency_ps(settings));

	if (settings->collective.chunk != AUTOMATIC)
		return div_round_up(stream_bytes, settings->collective.chunk);
	return min_u64((uint64_t)fmin(ceil(rounds), MAX_CHUNKS),
		       stream_bytes / settings->fabric.request);
}

/* The links from the switch are the busiest, with every GPU's loads and stores, and one's sums. */
static double busy_ps(const struct settings *settings, const struct workload *workload)
{
	double stores_ps = wire_time_ps(settings, workload->size) / settings->mmu.stations;
	double loads_ps = stores_ps * (double)settings->fabric.overhead /
			  (double)(settings->fabric.request + settings->fabric.overhead);

	return fmin(loads_ps + stores_ps + stores_ps / workload->graph.gpus, LINKMMU_TIME_MAX);
}

/* Fewer chunks than wanted are long ones, of which two hide the latency. */
static void choose_chunks(const struct workload *workload, struct stream *stream)
{
	uint64_t gpus = workload->graph.gpus, wanted = wanted_chunks(stream->settings, workload);
	uint64_t affordable = AFFORDABLE_LEGS /
			      (gpus * workload->channels * gpus * LEGS_PER_MEMBER);
	bool limited = stream->settings->collective.chunk == AUTOMATIC && affordable < wanted;

	stream->chunks = max_u64(1, limited ? affordable : wanted);
	stream->sums_in_flight = limited ? 2 : MAX_SUMS_IN_FLIGHT;
	/*
	 * Where all streams meet they would fall into step, with all sums and then all multicasts
	 * at once, and any small delay would change the time by a tenth. So they go by the clock.
	 */
	if (ports_per_gpu(stream->settings) == 1) {
		stream->sums_in_flight = MAX_PACED_SUMS_IN_FLIGHT;
		stream->round_ps = (uint64_t)busy_ps(stream->settings, workload) / stream->chunks;
	}
}

/* Returns the sum. */
static uint32_t add_chunk(const struct stream *stream, struct span chunk, uint32_t after,
			  uint64_t due_ps)
{
	struct graph *graph = stream->graph;
	struct location result = location_at(stream->owner, BUFFER_SCRATCH,
					     chunk.offset - stream->shard_offset);
	struct location members[POD_MAX_GPUS];
	uint32_t timer = due_ps ? graph_wait(graph, stream->owner, due_ps) : NO_OP, sum;

	for (uint32_t gpu = 0; gpu < graph->gpus; gpu++)
		members[gpu] = location_at(gpu, BUFFER_INPUT, chunk.offset);
	sum = graph_switch_sum(graph, members, graph->gpus, result, chunk.bytes, stream->channel);
	if (after != NO_OP)
		graph_depend(graph, after, sum);
	if (timer != NO_OP)
		graph_depend(graph, timer, sum);

	for (uint32_t gpu = 0; gpu < graph->gpus; gpu++)
		members[gpu].buffer = BUFFER_OUTPUT;
	graph_depend(graph, sum,
		     graph_multicast(graph, result, members, graph->gpus, chunk.bytes,
				     stream->channel));
	return sum;
}

static void add_stream(const struct stream *stream)
{
	uint32_t sums[MAX_PACED_SUMS_IN_FLIGHT];
	uint64_t first_ps = stream->round_ps / stream->graph->gpus * stream->owner;

	for (uint32_t i = 0; i < stream->sums_in_flight; i++)
		sums[i] = NO_OP;
	for (uint32_t i = 0; i < stream->chunks; i++) {
		struct span chunk = span_part(stream->settings, stream->span, i, stream->chunks);
		uint32_t *lane = &sums[i % stream->sums_in_flight];

		if (chunk.bytes)
			*lane = add_chunk(stream, chunk, *lane, first_ps + i * stream->round_ps);
	}
}

static int check_switches(const struct workload_request *request, struct error *error)
{
	struct comm comm;

	comm_init(&comm, request->settings, request->rank_gpus, request->gpus);
	if (comm.nodes > 1 && comm.ranks > comm.nodes)
		return error_bad_input(
			error,
			"--algo switch sums in one network, and these ranks need both; use --set runtime=nccl, which sums in one after the other");
	return comm_check_sums(&comm, true, error);
}

int switch_allreduce(const struct collective *collective, const struct workload_request *request,
		     struct workload *workload, struct error *error)
{
	const struct settings *settings = request->settings;
	struct stream stream = { .settings = settings, .graph = &workload->graph };
	uint64_t gpus = request->gpus, pieces;

	if (check_switches(request, error))
		return -1;
	workload->channels = count_channels(settings, gpus, workload->size / gpus);
	choose_chunks(workload, &stream);
	pieces = min_u64(gpus * workload->channels * stream.chunks, workload->size);
	if (workload_check_transfers(workload, pieces * gpus * LEGS_PER_MEMBER, error))
		return -1;
	workload->chunks = stream.chunks;

	for (stream.owner = 0; stream.owner < gpus; stream.owner++) {
		struct span shard = span_of_gpu(settings, workload, stream.owner);

		stream.shard_offset = shard.offset;
		for (uint32_t i = 0; i < workload->channels; i++) {
			stream.span = span_part(settings, shard, i, workload->channels);
			stream.channel = channel_by_station(settings, stream.owner, 0,
							    stream.owner * workload->channels + i);
			add_stream(&stream);
		}
	}
	return 0;
}
