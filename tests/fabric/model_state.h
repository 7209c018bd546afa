/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What is between the model's files. */
#ifndef TESTS_FABRIC_MODEL_STATE_H
#define TESTS_FABRIC_MODEL_STATE_H

#include "fabric/events.h"
#include "fabric/model.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15
#define PROBE_SIZE 4

/* Those of all submissions are numbered in one row. A probe is one too, of no graph. */
struct model_op {
	struct op op;
	struct target target;
	struct model_submission *submission;
	bool is_probe;
	uint32_t unknown_ends; /* of the operations that it waits for */
	uint64_t bytes_to_land;
	ARRAY(uint32_t) dependents;
	uint32_t *contributions; /* how many the switch has had, by their first request */
};

/* What is left for one port to send of one operation. */
struct share {
	uint32_t op;
	uint64_t address;
	uint64_t sent_in_turn;
};

enum virtual_channel {
	REQUESTS,
	RESPONSES,
	VIRTUAL_CHANNELS,
};

struct model_queue {
	ARRAY(size_t) bursts;
	size_t first;
	uint64_t credits_taken;
};

struct model_link {
	struct model_queue queues[VIRTUAL_CHANNELS];
	enum virtual_channel favoured; /* in the next tie */
	uint64_t free_at;
	uint64_t credit_wait;
	uint64_t bytes_carried;
	uint64_t bad_flit;
	uint64_t dice;
};

/* Station k of a GPU: its way out, its switch's output towards it, and its way in. */
struct model_port {
	ARRAY(struct share) turns; /* the first is the one whose turn it is */
	ARRAY(struct share) behind; /* wait for one to their destination, to keep its order */
	uint64_t tags_taken;
	struct model_link links[CREDIT_HOPS];
	uint64_t last_at_switch;
	uint64_t forwarded_at;
};

/* Requests of one size in one page that follow each other on a link, or the responses to them. */
struct model_burst {
	uint32_t op;
	uint32_t station;
	enum virtual_channel channel;
	uint64_t address;
	uint64_t count;
	uint64_t bytes; /* of each request */
	uint64_t left_at; /* when its first request started to leave its port */
	uint64_t in_queue_since;
	uint64_t queued; /* time at the switch and in replays */
	/* What the switch copies for the legs of a group counts as theirs. */
	size_t original;
	uint32_t legs_in_switch;
	uint32_t legs_unanswered;
};

struct stream_page {
	uint64_t npa;
	bool is_asked_for;
	bool is_reached;
};

struct stream {
	ARRAY(struct stream_page) pages;
};

struct pod_model {
	struct model_round *round;
	const struct settings *settings;
	const struct fabric_settings *fabric;
	uint32_t gpus;
	struct events events;
	ARRAY(struct model_op) ops;
	struct model_port *ports; /* at port_number() */
	uint64_t (*engines_free_at)[2]; /* by GPU; to the host, then from it */
	ARRAY(struct model_burst) bursts;
	struct samples done_at; /* for each request of the burst at hand */
	ARRAY(struct stream)
	streams; /* by submission, destination, source and station; if any submission warms */
};

static inline void happen(struct pod_model *model, uint64_t delay, enum event_kind kind,
			  uint64_t rank, size_t subject)
{
	events_add(&model->events,
		   (struct event){ model->events.now + delay, kind, rank, subject });
}

static inline const struct op *op_of(const struct pod_model *model, uint32_t number)
{
	return &model->ops.items[number].op;
}

static inline size_t port_number(const struct pod_model *model, uint32_t gpu, uint32_t station)
{
	return (size_t)gpu * model->settings->mmu.stations + station;
}

/* The port at which @burst enters the network (HOP_TO_SWITCH), or the one at which it leaves. */
static inline size_t port_of(const struct pod_model *model, const struct model_burst *burst,
			     enum credit_hop hop)
{
	const struct op *op = op_of(model, burst->op);
	bool at_sender = (hop == HOP_TO_SWITCH) == (burst->channel == REQUESTS);

	return port_number(model, at_sender ? op->from.gpu : op->to.gpu, burst->station);
}

static inline uint64_t time_for(uint64_t bytes, uint64_t rate)
{
	return ((__uint128_t)bytes * PS_PER_SECOND + rate - 1) / rate;
}

static inline bool data_comes_back(const struct op *op)
{
	return op->kind == OP_READ || op->kind == OP_ATOMIC;
}

/* What each of its requests or responses carries. */
static inline uint64_t data_bytes(const struct pod_model *model, const struct model_burst *burst)
{
	enum op_kind kind = op_of(model, burst->op)->kind;

	return burst->channel == REQUESTS && (kind == OP_LOAD || kind == OP_READ) ? 0 :
										    burst->bytes;
}

/* The time of each of those on a link. */
static inline uint64_t link_time(const struct pod_model *model, const struct model_burst *burst)
{
	return max_u64(1, time_for(data_bytes(model, burst) + model->fabric->overhead,
				   model->fabric->bandwidth));
}

static inline uint64_t network_flight(const struct fabric_settings *fabric)
{
	return fabric->link_latency_ps + fabric->switch_latency_ps + fabric->link_latency_ps;
}

static inline uint64_t response_flight(const struct fabric_settings *fabric)
{
	return fabric->chip_latency_ps + network_flight(fabric) + fabric->chip_latency_ps;
}

static inline bool crosses_a_node(const struct pod_model *model, const struct op *op)
{
	uint32_t node_gpus = model->settings->node_gpus;

	return op->kind != OP_SUM && op->from.gpu / node_gpus != op->to.gpu / node_gpus;
}

/* model_group.c; these take any operation or burst, whether it is of a group or not. */
struct target first_target(const struct pod_model *model, uint32_t number);
uint32_t ending_op(const struct pod_model *model, uint32_t number);
uint32_t starter_of(const struct op *op);
void cut_for_legs(const struct pod_model *model, struct model_burst *burst);

/* model_send.c */
uint64_t next_on_station(const struct pod_model *model, uint32_t number, uint32_t station,
			 uint64_t address);
uint64_t burst_span(const struct pod_model *model, const struct model_burst *burst);
void cut_at(const struct pod_model *model, struct model_burst *burst, uint64_t address);
void join_port(struct pod_model *model, uint32_t station, struct share share);

/* model_link.c */
void seed_links(struct pod_model *model);
void join_link(struct pod_model *model, size_t number, enum credit_hop hop);
/* Starts a burst onto the link if one can start, and says which, and how late errors make it. */
bool link_sends(struct pod_model *model, size_t port, enum credit_hop hop, size_t *number,
		uint64_t *late);

/* model_warm.c */
void plan_warming(struct pod_model *model, size_t submission);
void prefetch_beyond(struct pod_model *model, const struct model_burst *burst);

/* One for each kind of event, given its subject. */
void map_unrelated_page(struct pod_model *model, size_t submission);
void prefetch_first_pages(struct pod_model *model, size_t submission);
void probes_are_ready(struct pod_model *model, size_t submission);
void transfer_is_ready(struct pod_model *model, size_t number);
void response_is_ready(struct pod_model *model, size_t number);
void port_looks(struct pod_model *model, size_t number);
void tags_at_port(struct pod_model *model, size_t number);
void credits_at_port(struct pod_model *model, size_t number);
void burst_enters_switch(struct pod_model *model, size_t number);
void credits_at_output(struct pod_model *model, size_t number);
void output_looks(struct pod_model *model, size_t number);
void burst_at_station(struct pod_model *model, size_t number);
void burst_lands(struct pod_model *model, size_t number);

#endif /* TESTS_FABRIC_MODEL_STATE_H */
