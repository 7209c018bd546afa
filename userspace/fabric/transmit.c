// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/transmit.h"

#include "fabric/engine.h"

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
		late_ps = link_replay(link, use);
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
	credits = link_credits_held(link, packet);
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

int transmit_due(struct worker *worker, struct site *site, struct link *link)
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
		queue->credits.free -= link_credits_held(link, packet);
		queue->is_paused = false;
		if (transmit(worker, site, link, packet, min_u64(request_ps, response_ps)))
			return -1;
	}
}
