// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/translate.h"

#include "fabric/engine.h"
#include "fabric/payload.h"

/* A batch should stay in the cache. Each request may need a completion, and room for data. */
#define BATCH_BURSTS 256
#define BATCH_REQUESTS (2 * MAX_LANE_REQUESTS)

/* Only its page decides how a request fares, so each station gets its share in one piece. */
static int add_packet(struct worker *worker, struct entrance *entrance, const struct packet *packet,
		      char *data)
{
	static const uint8_t ops[] = {
		[PACKET_STORE] = LINKMMU_OP_WRITE,	[PACKET_READ] = LINKMMU_OP_READ,
		[PACKET_ATOMIC] = LINKMMU_OP_FETCH_ADD, [PACKET_PROBE] = LINKMMU_OP_PREFETCH,
		[PACKET_LOAD] = LINKMMU_OP_READ,
	};
	const struct fabric *fabric = worker->fabric;
	uint32_t first_station = fabric->links[packet->inlet].spec.first_station;
	struct stripes stripes = stripes_of(&fabric->links[packet->inlet], packet);
	struct batch *batch = &worker->batch;
	struct linkmmu_burst burst = {
		.time_ps = packet->time_ps,
		.interval_ps = stripes.each_ps,
		.npa = packet->address,
		.bytes = packet->bytes,
		.source = packet->source,
		.op = ops[packet->kind],
	}, *next;
	uint64_t data_step = 0;

	if (unlikely(software_is_active(&entrance->software)) &&
	    software_precede(worker, entrance, packet, &stripes))
		return -1;
	if (!array_reserve(&batch->bursts, batch->bursts.count + stripes.lanes))
		return error_no_memory(&worker->error);
	if (data && packet->kind != PACKET_PROBE) {
		payload_attach(worker, packet, data, &burst);
		data_step = payload_request_bytes(packet);
	}

	entrance->lanes[first_station].submitted_ps =
		burst.time_ps + (stripes_longest(&stripes) - 1) * stripes.each_ps;
	next = &batch->bursts.items[batch->bursts.count];
	for_each_stripe(stripe, &stripes) {
		*next = burst;
		next->station = first_station + stripe.lane;
		next++->count = stripe.requests;
		burst.npa += (uint64_t)stripe.requests * burst.bytes;
		burst.data += stripe.requests * data_step;
	}
	batch->bursts.count = next - batch->bursts.items;
	return 0;
}

/* How many of @packets make a batch. Reserves the room for them, and returns 0 without memory. */
static size_t reserve_batch(struct worker *worker, struct packet *const *packets, size_t count)
{
	const struct fabric *fabric = worker->fabric;
	uint64_t requests = 0, bursts = 0, bytes = 0;
	size_t taken = 0;

	for (; taken < count && bursts < BATCH_BURSTS && requests < BATCH_REQUESTS; taken++) {
		const struct packet *packet = packets[taken];

		requests += packet->requests;
		bursts += min_u64(packet->requests, fabric->links[packet->inlet].spec.lanes);
		bytes += packet->requests * payload_request_bytes(packet);
	}
	if (!array_reserve(&worker->batch.completions, requests) ||
	    (fabric->config.moves_data && !array_reserve(&worker->batch.data, bytes)))
		return 0;
	return taken;
}

ssize_t translate_packets(struct worker *worker, struct entrance *entrance,
			  struct packet *const *packets, size_t count)
{
	const struct fabric_config *config = &worker->fabric->config;
	struct batch *batch = &worker->batch;
	size_t used = 0;

	if (!config->placement)
		return (ssize_t)count;
	count = reserve_batch(worker, packets, count);
	if (!count)
		return error_no_memory(&worker->error);
	batch->bursts.count = batch->completions.count = batch->submitted = 0;

	for (size_t i = 0; i < count; i++) {
		if (!translate_takes(config, packets[i]))
			continue;
		if (add_packet(worker, entrance, packets[i],
			       config->moves_data ? batch->data.items + used : NULL))
			return -1;
		used += packets[i]->requests * payload_request_bytes(packets[i]);
	}
	if (batch_flush(worker, entrance))
		return -1;

	used = 0;
	for (size_t i = 0; config->moves_data && i < count; i++) {
		if (!translate_takes(config, packets[i]))
			continue;
		payload_detach(worker, packets[i], batch->data.items + used);
		used += packets[i]->requests * payload_request_bytes(packets[i]);
	}
	return (ssize_t)count;
}
