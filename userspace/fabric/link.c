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
static int64_t draw_good_bytes(struct link *link)
{
	double ber = link->network->fabric->ber;
	double uniform = uniform_of(splitmix64(link->error_rng++, 0));
	double flits = log(uniform) / (FLIT_BYTES * BITS_PER_BYTE * log1p(-ber));

	return (int64_t)fmin(flits, (double)MOST_GOOD_FLITS) * FLIT_BYTES;
}

void link_seed(struct link *link, uint64_t seed)
{
	if (!(link->network->fabric->ber > 0))
		return;
	link->error_rng = splitmix64(seed, link->number);
	link->good_bytes = draw_good_bytes(link);
}

/* Go-back-N: a lane loses the bad flit, and all that it sent until it heard of that. */
uint64_t link_replay(struct link *link, struct link_use *use)
{
	uint64_t lost_ps = link_wire_ps(link, FLIT_BYTES) + 2 * link->spec.latency_ps;
	uint64_t errors = 0;

	for (; link->good_bytes < 0; errors++)
		link->good_bytes += draw_good_bytes(link);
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

int link_release(struct worker *worker, const struct packet *packet, uint64_t time_ps)
{
	const struct link *inlet = inlet_of(worker, packet);

	if (inlet->spec.credits == UNLIMITED)
		return 0;
	return mail_notify(worker, inlet->spec.site,
			   (struct notice){
				   .time_ps = time_ps + inlet->refund_ps,
				   .subject = packet->inlet,
				   .count = link_credits_held(inlet, packet),
				   /* The copies of a multicast share the credits of its port. */
				   .join = packet->inlet == packet->port ? packet->join : NO_JOIN,
				   .kind = NOTICE_CREDITS,
				   .channel = packet_channel(packet),
			   });
}
