// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <math.h>
#include <string.h>

#include "fabric/engine.h"
#include "graph/protocol.h"
#include "util/mix.h"
#include "util/units.h"

#define BITS_PER_BYTE 8

/* Assumed: a pause ends when a buffer has drained to this part of its size. */
#define PFC_RESUME_PART 4

#define MOST_GOOD_FLITS (INT64_MAX / 2 / FLIT_BYTES)

uint64_t link_wire_ps(const struct link *link, uint64_t bytes)
{
	return max_u64(div_round_up(bytes * PS_PER_SECOND, link->spec.rate), 1);
}

void link_frame(const struct link *link, const struct sender *sender, enum protocol protocol,
		struct packet *packet)
{
	uint32_t bytes = protocol_wire_bytes(protocol, packet_payload(packet)) +
			 link->network->fabric->overhead;

	if (sender->efficiency && link->network->number == NETWORK_SCALE_UP)
		bytes = (bytes * THOUSANDTHS + sender->efficiency / 2) / sender->efficiency;
	packet->wire_bytes = bytes;
}

void link_init(struct link *link, const struct fabric *fabric, const struct link_spec *spec)
{
	const struct network_spec *network = &fabric->networks[tier_network(spec->tier)];

	*link = (struct link){
		.spec = *spec,
		.number = spec - fabric->topology->links.items,
		.network = network,
		.full_wire_bytes = network->fabric->request + network->fabric->overhead,
		.turn_requests = network->burst_requests * spec->lanes,
		.refund_ps = spec->latency_ps +
			     fabric->topology->node_latencies_ps.items[spec->from],
		.last_channel = CHANNEL_RESPONSE,
		.good_bytes = INT64_MAX,
	};
	link->request_ps = link_wire_ps(link, link->full_wire_bytes);
	if (network->number == NETWORK_SCALE_OUT && network->settings->net.flow_control == NET_PFC)
		link->resume_credits = spec->credits - spec->credits / PFC_RESUME_PART;
	for (int channel = 0; channel < CHANNELS; channel++)
		link->queues[channel].credits.free = spec->credits == UNLIMITED ?
							     ALLOWANCE_UNLIMITED :
							     (uint64_t)spec->credits * spec->lanes;
}

void link_free(struct link *link)
{
	for (int channel = 0; channel < CHANNELS; channel++) {
		array_free(&link->queues[channel].packets);
		array_free(&link->queues[channel].credits.refunds);
	}
}

/* Each flit fails by itself, a replayed one too, so the runs of good ones are geometric. */
static int64_t draw_good_bytes(struct link *link, double ber)
{
	double uniform = uniform_of(splitmix64(link->error_rng++, 0));
	double flits = log(uniform) / (FLIT_BYTES * BITS_PER_BYTE * log1p(-ber));

	return (int64_t)fmin(flits, (double)MOST_GOOD_FLITS) * FLIT_BYTES;
}

void link_seed(struct link *link, uint64_t seed)
{
	if (!(link->network->fabric->ber > 0))
		return;
	link->error_rng = splitmix64(seed, link->number);
	link->good_bytes = draw_good_bytes(link, link->network->fabric->ber);
}

/*
 * Go-back-N: a lane loses the bad flit, and all that it sent until it heard of that.
 * Takes that time from the link, and returns by how much @packet is late.
 */
static uint64_t replay(struct link *link, struct link_use *use, double ber)
{
	uint64_t lost_ps = link_wire_ps(link, FLIT_BYTES) + 2 * link->spec.latency_ps;
	uint64_t errors = 0;

	for (; link->good_bytes < 0; errors++)
		link->good_bytes += draw_good_bytes(link, ber);
	use->replays += errors;
	link->free_ps += link_busy_ps(link, errors, lost_ps);
	return div_round_up(errors, link->spec.lanes) * lost_ps;
}

bool link_grow_queue(struct queue *queue)
{
	struct packets *packets = &queue->packets;

	/* Closing the gap only when it is half keeps a long queue cheap. */
	if (!queue->first || 2 * queue->first < packets->count)
		return array_reserve(packets, packets->count + 1);
	packets->count -= queue->first;
	memmove(packets->items, packets->items + queue->first,
		packets->count * sizeof(*packets->items));
	queue->first = 0;
	return true;
}

int link_enqueue(struct worker *worker, struct link *link, const struct packet *packet)
{
	struct packet *last = link_push(link, packet_channel(packet));

	if (!last)
		return error_no_memory(&worker->error);
	*last = *packet;
	return 0;
}

static uint64_t credits_of(const struct link *link, const struct packet *packet)
{
	return (uint64_t)link_requests_held(link, packet) * credits_for(packet_payload(packet));
}

int link_release(struct worker *worker, const struct packet *packet, uint64_t time_ps)
{
	const struct link *inlet = inlet_of(worker, packet);

	if (inlet->spec.credits == UNLIMITED)
		return 0;
	return mail_notify(worker, inlet->spec.site,
			   (struct notice){
				   .time_ps = time_ps + inlet->refund_ps,
				   .subject = packet->inlet,
				   .count = credits_of(inlet, packet),
				   /* The copies of a multicast share the credits of its port. */
				   .join = packet->inlet == packet->port ? packet->join : NO_JOIN,
				   .kind = NOTICE_CREDITS,
				   .channel = packet_channel(packet),
			   });
}

static void count_waits(struct worker *worker, struct link *link, struct packet *packet,
			uint64_t start_ps)
{
	const struct fabric *fabric = worker->fabric;
	uint64_t ready_ps = max_u64(packet->time_ps, link->free_ps);

	worker->now.met_contention = true;
	if (link->spec.stage || packet->kind == PACKET_RESPONSE)
		packet->queued_ps += start_ps - packet->time_ps;
	if (start_ps == ready_ps)
		return;
	tally_of(worker, packet->task)->felt_translation = true;
	fabric->link_uses[link->number].credit_wait_ps += max_u64(start_ps, fabric->count_from_ps) -
							  max_u64(ready_ps, fabric->count_from_ps);
}

static int transmit(struct worker *worker, struct site *site, struct link *link,
		    struct packet *packet, uint64_t start_ps)
{
	const struct fabric *fabric = worker->fabric;
	struct link_use *use = &fabric->link_uses[link->number];
	uint64_t each_ps = link_request_ps(link, packet);
	uint64_t busy_ps = link_busy_ps(link, packet->requests, each_ps), late_ps = 0;

	if (start_ps != packet->time_ps)
		count_waits(worker, link, packet, start_ps);
	link->free_ps = start_ps + busy_ps;
	use->busy_ps += busy_ps;
	link->good_bytes -= (int64_t)packet->requests * packet->wire_bytes;
	if (unlikely(link->good_bytes < 0)) {
		late_ps = replay(link, use, link->network->fabric->ber);
		worker->now.met_contention = true;
	}

	if (packet->inlet != NO_LINK) {
		if (link_release(worker, packet, start_ps + each_ps))
			return -1;
	} else if (!link->spec.stage && packet->kind != PACKET_RESPONSE) {
		packet->left_ps = start_ps;
		if (port_note_sent(worker, site, link, start_ps))
			return -1;
	}
	packet->inlet = link->number;
	packet->queued_ps += late_ps;
	packet->time_ps = start_ps + late_ps + link->spec.latency_ps;
	if (link->spec.to < fabric->topology->gpus)
		return station_expect(worker, site, link, packet, each_ps);
	return switch_forward(worker, link, packet, busy_ps);
}

/* Credits let a link go on as soon as there is room. PFC stops it until there is plenty. */
static uint64_t resume_ps(const struct worker *worker, const struct link *link, struct queue *queue,
			  uint64_t ready_ps, uint64_t credits)
{
	if (!queue->is_paused && ready_ps < worker->end_ps)
		queue->is_paused = allowance_wait(&queue->credits, credits, worker->end_ps) >
				   ready_ps;
	return allowance_wait(&queue->credits,
			      queue->is_paused ? max_u64(credits, link->resume_credits) : credits,
			      worker->end_ps);
}

/* When the first packet of @queue can start. If that is past the window, when to look again. */
static inline uint64_t start_of(const struct worker *worker, const struct link *link,
				struct queue *queue)
{
	const struct packet *packet;
	uint64_t ready_ps, credits;

	if (queue->first == queue->packets.count)
		return NEVER;
	packet = &queue->packets.items[queue->first];
	ready_ps = max_u64(packet->time_ps, link->free_ps);
	credits = credits_of(link, packet);
	return max_u64(ready_ps, unlikely(link->resume_credits) ?
					 resume_ps(worker, link, queue, ready_ps, credits) :
					 allowance_wait(&queue->credits, credits, worker->end_ps));
}

/* Real links alternate by the flit, so bare headers pass a stream of data almost unhindered. */
static bool requests_win_tie(const struct link *link)
{
	const struct queue *requests = &link->queues[CHANNEL_REQUEST];

	return link->last_channel == CHANNEL_RESPONSE ||
	       !packet_payload(&requests->packets.items[requests->first]);
}

int link_serve(struct worker *worker, struct site *site, struct link *link)
{
	for (;;) {
		struct queue *requests = &link->queues[CHANNEL_REQUEST], *queue;
		uint64_t request_ps, response_ps;
		struct packet *packet;

		if (!link->spec.stage && !requests->packets.count && port_offer(worker, site, link))
			return -1;
		request_ps = start_of(worker, link, requests);
		response_ps = start_of(worker, link, &link->queues[CHANNEL_RESPONSE]);
		if (min_u64(request_ps, response_ps) >= worker->end_ps) {
			site_wake(worker, site, link->spec.stage, min_u64(request_ps, response_ps));
			return 0;
		}
		if (request_ps == response_ps ? requests_win_tie(link) : request_ps < response_ps)
			link->last_channel = CHANNEL_REQUEST;
		else
			link->last_channel = CHANNEL_RESPONSE;

		queue = &link->queues[link->last_channel];
		packet = &queue->packets.items[queue->first++];
		if (queue->first == queue->packets.count)
			queue->first = queue->packets.count = 0;
		queue->credits.free -= credits_of(link, packet);
		queue->is_paused = false;
		if (transmit(worker, site, link, packet, min_u64(request_ps, response_ps)))
			return -1;
	}
}
