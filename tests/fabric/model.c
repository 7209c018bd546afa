// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Operations and their order, the loop over the events, and the result. */
#include "fabric/model.h"

#include "support/abi.h"
#include "support/support.h"

static void start_op(struct pod_model *model, uint32_t number)
{
	const struct op *op = op_of(model, number);
	uint32_t gpus = model->graph->gpus;
	uint32_t ranks_up = (op->to.gpu + gpus - op->from.gpu) % gpus;

	if (op->leg && op->kind != OP_SUM)
		return;
	if (op->kind == OP_TRANSFER || op->legs) {
		happen(model, model->fabric->chip_latency_ps, EVENT_TRANSFER_IS_READY, ranks_up,
		       number);
	} else if (op->kind == OP_TO_HOST || op->kind == OP_FROM_HOST) {
		happen(model, 0, EVENT_COPY_IS_READY, 0, number);
	} else {
		happen(model, op->kind == OP_WAIT ? op->duration_ps : 0, EVENT_OP_ENDS, 0, number);
	}
}

static void copy_is_ready(struct pod_model *model, size_t number)
{
	const struct op *op = op_of(model, number);
	uint64_t *free_at = &model->engines_free_at[op->from.gpu][op->kind != OP_TO_HOST];
	uint64_t now = model->events.now;

	model->hardships->copy_queues += *free_at > now;
	*free_at = max_u64(*free_at, now);
	if (model->fabric->copy_bandwidth != UNLIMITED)
		*free_at += time_for(op->bytes, model->fabric->copy_bandwidth);
	happen(model, *free_at - now + model->fabric->copy_latency_ps, EVENT_OP_ENDS, 0, number);
}

static void op_ends(struct pod_model *model, size_t number)
{
	model->ended_at = model->events.now;
	for (size_t i = 0; i < model->graph->dependencies.count; i++) {
		const struct dependency *dependency = &model->graph->dependencies.items[i];
		bool here = op_of(model, dependency->after)->from.gpu ==
			    op_of(model, number)->to.gpu;

		if (dependency->before == number)
			happen(model, here ? 0 : response_flight(model->fabric), EVENT_END_IS_KNOWN,
			       0, dependency->after);
	}
}

static void end_is_known(struct pod_model *model, size_t number)
{
	if (!--model->ops[number].unknown_ends)
		start_op(model, number);
}

static void (*const handlers[])(struct pod_model *model, size_t subject) = {
	[EVENT_OP_ENDS] = op_ends,
	[EVENT_END_IS_KNOWN] = end_is_known,
	[EVENT_COPY_IS_READY] = copy_is_ready,
	[EVENT_TRANSFER_IS_READY] = transfer_is_ready,
	[EVENT_RESPONSE] = response_returns,
	[EVENT_TAGS_AT_PORT] = tags_at_port,
	[EVENT_CREDITS_AT_PORT] = credits_at_port,
	[EVENT_BURST_IS_SENT] = burst_is_sent,
	[EVENT_PORT_LOOKS] = port_looks,
	[EVENT_BURST_AT_SWITCH] = burst_enters_switch,
	[EVENT_CREDITS_AT_OUTPUT] = credits_at_output,
	[EVENT_OUTPUT_LOOKS] = output_looks,
	[EVENT_BURST_AT_STATION] = burst_at_station,
	[EVENT_REQUEST_IN_MEMORY] = request_in_memory,
};

/* Returns when the run ends. Only the sums in @model are of use afterwards. */
static uint64_t simulate(struct pod_model *model)
{
	const struct graph *graph = model->graph;
	size_t ports = port_number(model, graph->gpus, 0);
	struct event event;

	model->ops = zeroed(graph->ops.count, sizeof(*model->ops));
	model->ports = zeroed(ports, sizeof(*model->ports));
	model->engines_free_at = zeroed(graph->gpus, sizeof(*model->engines_free_at));
	model->events.now += model->fabric->launch_ps;
	for (size_t i = 0; i < graph->ops.count; i++)
		model->ops[i].bytes_to_land = op_of(model, i)->bytes;
	for (size_t i = 0; i < graph->dependencies.count; i++)
		model->ops[graph->dependencies.items[i].after].unknown_ends++;
	for (uint32_t number = 0; number < graph->ops.count; number++)
		if (!model->ops[number].unknown_ends)
			start_op(model, number);

	while (events_next(&model->events, &event))
		handlers[event.kind](model, event.subject);

	for (size_t port = 0; port < ports; port++) {
		for (int hop = 0; hop < CREDIT_HOPS; hop++)
			model->credit_wait[hop] = max_u64(model->credit_wait[hop],
							  model->ports[port].credits[hop].waited);
		array_free(&model->ports[port].turns);
		array_free(&model->ports[port].queue);
	}
	for (size_t i = 0; i < graph->ops.count; i++)
		array_free(&model->ops[i].contributions);
	array_free(&model->events.heap);
	array_free(&model->bursts);
	array_free(&model->requests);
	free(model->engines_free_at);
	free(model->ports);
	free(model->ops);
	return model->ended_at;
}

static void average_trips(const struct pod_model *model, struct run_result *result)
{
	const struct trips *trips = &model->trips[model->trips[true].requests > 0];
	unsigned __int128 whole = 0;

	if (!trips->requests)
		return;
	for (int part = 0; part < TRIP_PARTS; part++) {
		result->trip_ps[part] = (double)trips->ps[part] / trips->requests;
		whole += trips->ps[part];
	}
	result->translation_share = (double)trips->ps[TRIP_TRANSLATION] / whole;
}

static void sum_counters(const struct placement *placement, struct linkmmu_counters *sum)
{
	for (uint32_t gpu = 0; gpu < placement_gpus(placement); gpu++) {
		struct linkmmu_counters counters = { .size = sizeof(counters) };

		assert_int_equal(linkmmu_get_counters(placement_mmu(placement, gpu), &counters), 0);
		for (size_t i = 0; i < abi_counter_count; i++)
			*(__u64 *)((char *)sum + abi_counters[i].offset) += abi_counter(&counters,
											i);
	}
	sum->clock_ps = 0;
}

void model_run(const struct graph *graph, const struct settings *settings,
	       struct run_result *result, struct hardships *hardships)
{
	struct pod_model real = { graph, settings, &settings->fabric, .hardships = hardships };
	bool with_data = graph->keeps_expectations;
	struct hardships ignored = {};
	struct placement *placement;
	struct pod_model ideal;
	struct error error;

	/* Always the local backend: it is faster, and the kernel's must give the same. */
	placement = placement_create(
		&(struct placement_request){ graph, settings, LINKMMU_BACKEND_LOCAL, with_data, 0 },
		&error);
	if (!placement)
		fail_msg("the model has no placement: %s", error.message);
	real.placement = placement;
	ideal = real;
	ideal.ideal = true;
	ideal.hardships = &ignored;

	*result = (struct run_result){ .ideal_time_ps = simulate(&ideal) };
	result->time_ps = simulate(&real);
	result->bytes_sent = real.bytes_sent;
	result->requests_sent = real.trips[false].requests + real.trips[true].requests;
	for (int hop = 0; hop < CREDIT_HOPS; hop++)
		result->credit_wait_ps[hop] = real.credit_wait[hop];
	average_trips(&real, result);
	sum_counters(placement, &result->counters);
	/* Data inside a node passes the device, but must leave no trace there except this. */
	result->counters.untranslated = with_data ? real.trips[false].requests : 0;
	placement_destroy(placement);
}
