/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * "The fabric" of Documentation/model.rst, as plainly as it can be put: one list of
 * events, no windows, and a step for each request. It shares no code with the fabric.
 */
#ifndef TESTS_FABRIC_MODEL_H
#define TESTS_FABRIC_MODEL_H

#include "fabric/events.h"
#include "fabric/fabric.h"
#include "experiment/run.h"

/* How often each thing that makes a run hard came up. */
struct hardships {
	uint64_t tag_stalls;
	uint64_t credit_stalls[CREDIT_HOPS];
	uint64_t switch_queues;
	uint64_t switch_ties;
	uint64_t ordered_waits;
	uint64_t joins_of_busy_ports;
	uint64_t copy_queues;
	uint64_t late_contributions; /* that came after another to the same sum */
	uint64_t cuts_for_other_legs;
	uint64_t long_bursts; /* that take longer to send than to reach their station */
};

/*
 * What a run must give, with data if the graph keeps expectations. The model has
 * Link MMUs of its own. Adds to @hardships.
 */
void model_run(const struct graph *graph, const struct settings *settings,
	       struct run_result *result, struct hardships *hardships);

/* The rest is between the model's files. */

struct model_op {
	uint32_t unknown_ends; /* of the operations that it waits for */
	uint64_t bytes_to_land;
	ARRAY(uint64_t) contributions; /* the address of each that the switch has had */
};

/* What is left for one port to send of one transfer. */
struct share {
	uint32_t op;
	uint64_t address;
};

/* What a sender knows of the buffer at the other end of its link. */
struct model_credits {
	uint64_t taken;
	bool short_of_them;
	uint64_t short_since;
	uint64_t waited;
};

/* Station k of a GPU: its way out, its switch's output towards it, and its way in. */
struct model_port {
	ARRAY(struct share) turns; /* the first is the one whose turn it is */
	bool sending;
	uint64_t tags_taken;
	struct model_credits credits[CREDIT_HOPS];
	ARRAY(size_t) queue; /* of bursts, at the output */
	uint64_t last_at_switch;
	uint64_t output_free_at;
	uint64_t forwarded_at;
};

struct model_burst {
	uint32_t op;
	uint32_t station;
	uint64_t address;
	uint64_t count;
	uint64_t bytes; /* of each request */
	uint64_t at_switch;
	uint64_t queued; /* time at the switch */
	uint64_t responses;
	/* What the switch copies for the legs of a group counts as theirs. */
	size_t original;
	uint32_t legs_in_switch;
	uint32_t legs_unanswered;
};

struct model_request {
	size_t burst;
	uint64_t translated_at;
};

struct trips {
	uint64_t requests;
	unsigned __int128 ps[TRIP_PARTS];
};

struct pod_model {
	const struct graph *graph;
	const struct settings *settings;
	const struct fabric_settings *fabric;
	const struct placement *placement;
	bool ideal;
	struct hardships *hardships;
	struct events events;
	struct model_op *ops;
	struct model_port *ports; /* at port_number() */
	uint64_t (*engines_free_at)[2]; /* by GPU; to the host, then from it */
	ARRAY(struct model_burst) bursts;
	ARRAY(struct model_request) requests;
	uint64_t ended_at;
	uint64_t credit_wait[CREDIT_HOPS];
	uint64_t bytes_sent;
	struct trips trips[2]; /* by whether they were translated */
};

static inline void happen(struct pod_model *model, uint64_t delay, enum event_kind kind,
			  uint64_t rank, size_t subject)
{
	events_add(&model->events,
		   (struct event){ model->events.now + delay, kind, rank, subject });
}

static inline const struct op *op_of(const struct pod_model *model, uint32_t number)
{
	return &model->graph->ops.items[number];
}

static inline size_t port_number(const struct pod_model *model, uint32_t gpu, uint32_t station)
{
	return (size_t)gpu * model->settings->mmu.stations + station;
}

static inline uint64_t time_for(uint64_t bytes, uint64_t rate)
{
	return ((__uint128_t)bytes * PS_PER_SECOND + rate - 1) / rate;
}

static inline uint64_t serialisation(const struct fabric_settings *fabric, uint64_t bytes)
{
	return time_for(bytes + fabric->overhead, fabric->bandwidth);
}

static inline bool is_load(const struct pod_model *model, const struct model_burst *burst)
{
	return op_of(model, burst->op)->kind == OP_LOAD;
}

/* The time of each of its requests on a link. */
static inline uint64_t link_time(const struct pod_model *model, const struct model_burst *burst)
{
	return max_u64(1, serialisation(model->fabric, is_load(model, burst) ? 0 : burst->bytes));
}

static inline uint64_t network_flight(const struct fabric_settings *fabric)
{
	return fabric->link_latency_ps + fabric->switch_latency_ps + fabric->link_latency_ps;
}

static inline uint64_t response_flight(const struct fabric_settings *fabric)
{
	return fabric->chip_latency_ps + network_flight(fabric) + fabric->chip_latency_ps;
}

/* Takes those of @burst if they are there. */
bool take_credits(struct pod_model *model, struct model_port *port, enum credit_hop hop,
		  const struct model_burst *burst);

static inline uint64_t credits_of(const struct pod_model *model, const struct model_burst *burst)
{
	return is_load(model, burst) ? 0 : burst->count * ((burst->bytes + 63) / 64);
}

/* model_group.c; these take any operation or burst, whether it is of a group or not. */
uint64_t first_address(const struct pod_model *model, uint32_t number);
uint32_t ending_op(const struct pod_model *model, uint32_t number);
uint32_t starter_of(const struct op *op);
void cut_for_legs(const struct pod_model *model, struct model_burst *burst);
void burst_enters_switch(struct pod_model *model, size_t number);

struct model_burst cut_at(const struct pod_model *model, struct model_burst burst, uint64_t address,
			  uint64_t room);
void join_output(struct pod_model *model, size_t number);

/* One for each kind of event, given its subject. */
void transfer_is_ready(struct pod_model *model, size_t number);
void port_looks(struct pod_model *model, size_t number);
void burst_is_sent(struct pod_model *model, size_t number);
void response_returns(struct pod_model *model, size_t number);
void tags_at_port(struct pod_model *model, size_t number);
void credits_at_port(struct pod_model *model, size_t number);
void credits_at_output(struct pod_model *model, size_t number);
void output_looks(struct pod_model *model, size_t number);
void burst_at_station(struct pod_model *model, size_t number);
void request_in_memory(struct pod_model *model, size_t number);

#endif /* TESTS_FABRIC_MODEL_H */
