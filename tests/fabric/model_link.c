// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Any link: its two virtual channels, its credits and its errors. */
#include <math.h>

#include "fabric/model_state.h"

#define FLIT_SIZE 640
#define CREDIT_SIZE 64

static const enum event_kind looks[CREDIT_HOPS] = { EVENT_PORT_LOOKS, EVENT_OUTPUT_LOOKS };

/* How many flits get through before the next one fails. */
static uint64_t draw_good_flits(const struct pod_model *model, struct model_link *link)
{
	double uniform = (double)((mix(link->dice++ + GOLDEN_RATIO) >> 11) + 1) / 0x1p53;
	double log_of_success = 8 * FLIT_SIZE * log1p(-model->fabric->ber);

	return model->fabric->ber > 0 ? (uint64_t)fmin(log(uniform) / log_of_success, 0x1p50) :
					1ULL << 50;
}

/* The links to the switches are numbered first, then those from them. */
void seed_links(struct pod_model *model)
{
	uint64_t state = model->round->seed;

	for (int hop = 0; hop < CREDIT_HOPS; hop++) {
		for (size_t port = 0; port < port_number(model, model->gpus, 0); port++) {
			struct model_link *link = &model->ports[port].links[hop];

			state += GOLDEN_RATIO;
			link->dice = mix(state);
			link->bad_flit = draw_good_flits(model, link);
		}
	}
}

/* Returns the time that replays take. */
static uint64_t carry(struct pod_model *model, struct model_link *link, uint64_t bytes)
{
	uint64_t lost = 0;

	link->bytes_carried += bytes;
	while (link->bad_flit * FLIT_SIZE < link->bytes_carried) {
		lost += time_for(FLIT_SIZE, model->fabric->bandwidth) +
			2 * model->fabric->link_latency_ps;
		link->bad_flit += draw_good_flits(model, link);
		model->round->replays++;
		hardships[HARD_REPLAY]++;
	}
	return lost;
}

static uint64_t credits_of(const struct pod_model *model, const struct model_burst *burst)
{
	return burst->count * ((data_bytes(model, burst) + CREDIT_SIZE - 1) / CREDIT_SIZE);
}

void join_link(struct pod_model *model, size_t number, enum credit_hop hop)
{
	struct model_burst *burst = &model->bursts.items[number];
	size_t port = port_of(model, burst, hop);

	burst->in_queue_since = model->events.now;
	list_add(&model->ports[port].links[hop].queues[burst->channel].bursts, number);
	if (model->ports[port].links[hop].free_at <= model->events.now)
		happen(model, 0, looks[hop], 0, port);
}

static bool can_start(const struct pod_model *model, const struct model_link *link,
		      enum credit_hop hop, enum virtual_channel channel)
{
	const struct model_queue *queue = &link->queues[channel];
	const struct model_burst *burst;

	if (queue->first == queue->bursts.count)
		return false;
	burst = &model->bursts.items[queue->bursts.items[queue->first]];
	if (model->fabric->credits == UNLIMITED ||
	    queue->credits_taken + credits_of(model, burst) <= model->fabric->credits)
		return true;
	hardships[channel == RESPONSES ? HARD_RESPONSE_CREDIT_STALL :
					 HARD_PORT_CREDIT_STALL + hop]++;
	return false;
}

/* A link that is idle while a burst waits is short of credits. That counts from the graph's start. */
static void count_credit_wait(const struct pod_model *model, struct model_link *link,
			      const struct model_burst *burst)
{
	uint64_t since = max_u64(max_u64(burst->in_queue_since, link->free_at),
				 model->ops.items[burst->op].submission->start_ps);

	link->credit_wait += max_u64(model->events.now, since) - since;
}

static bool reads_wait(const struct pod_model *model, const struct model_link *link)
{
	const struct model_queue *queue = &link->queues[REQUESTS];

	return queue->first < queue->bursts.count &&
	       !data_bytes(model, &model->bursts.items[queue->bursts.items[queue->first]]);
}

bool link_sends(struct pod_model *model, size_t port, enum credit_hop hop, size_t *number,
		uint64_t *late)
{
	struct model_link *link = &model->ports[port].links[hop];
	uint64_t now = model->events.now;
	enum virtual_channel channel = link->favoured;
	struct model_queue *queue;
	struct model_burst *burst;

	if (link->free_at > now)
		return false;
	if (reads_wait(model, link))
		channel = REQUESTS;
	if (can_start(model, link, hop, channel))
		hardships[HARD_CHANNEL_TIE] += can_start(model, link, hop, !channel);
	else if (can_start(model, link, hop, !channel))
		channel = !channel;
	else
		return false;
	link->favoured = !channel;

	queue = &link->queues[channel];
	*number = queue->bursts.items[queue->first++];
	burst = &model->bursts.items[*number];
	queue->credits_taken += credits_of(model, burst);
	count_credit_wait(model, link, burst);

	*late = carry(model, link,
		      burst->count * (data_bytes(model, burst) + model->fabric->overhead));
	burst->queued += *late;
	link->free_at = now + burst->count * link_time(model, burst) + *late;
	happen(model, link->free_at - now, looks[hop], 0, port);
	return true;
}

static void return_credits(struct pod_model *model, size_t number, enum credit_hop hop)
{
	const struct model_burst *burst = &model->bursts.items[number];
	size_t port = port_of(model, burst, hop);
	struct model_queue *queue = &model->ports[port].links[hop].queues[burst->channel];

	queue->credits_taken -= credits_of(model, burst);
	if (queue->first < queue->bursts.count)
		happen(model, 0, looks[hop], 0, port);
}

void credits_at_port(struct pod_model *model, size_t number)
{
	return_credits(model, number, HOP_TO_SWITCH);
}

void credits_at_output(struct pod_model *model, size_t number)
{
	return_credits(model, number, HOP_TO_STATION);
}
