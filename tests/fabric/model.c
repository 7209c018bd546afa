// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Operations and their order, and the loop over the events. */
#include "fabric/model_state.h"

uint64_t hardships[HARDSHIPS];

static void start_op(struct pod_model *model, uint32_t number)
{
	const struct op *op = op_of(model, number);
	uint32_t ranks_up = (op->to.gpu + model->gpus - op->from.gpu) % model->gpus;

	if (op->leg && op->kind != OP_SUM)
		return;
	if (op->kind == OP_TRANSFER || data_comes_back(op) || op->legs) {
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

	hardships[HARD_COPY_QUEUE] += *free_at > now;
	*free_at = max_u64(*free_at, now);
	if (model->fabric->copy_bandwidth != UNLIMITED)
		*free_at += time_for(op->bytes, model->fabric->copy_bandwidth);
	happen(model, *free_at - now + model->fabric->copy_latency_ps, EVENT_OP_ENDS, 0, number);
}

static void op_ends(struct pod_model *model, size_t number)
{
	const struct model_op *ended = &model->ops.items[number];
	uint32_t here = data_comes_back(&ended->op) ? ended->op.from.gpu : ended->op.to.gpu;

	ended->submission->end_ps = max_u64(ended->submission->end_ps, model->events.now);
	array_for_each(after, &ended->dependents)
		happen(model,
		       op_of(model, *after)->from.gpu == here ? 0 : response_flight(model->fabric),
		       EVENT_END_IS_KNOWN, 0, *after);
}

static void end_is_known(struct pod_model *model, size_t number)
{
	if (!--model->ops.items[number].unknown_ends)
		start_op(model, number);
}

static void (*const handlers[])(struct pod_model *model, size_t subject) = {
	[EVENT_UNRELATED_MAP] = map_unrelated_page,
	[EVENT_FIRST_PREFETCHES] = prefetch_first_pages,
	[EVENT_BURST_AT_SWITCH] = burst_enters_switch,
	[EVENT_CREDITS_AT_OUTPUT] = credits_at_output,
	[EVENT_OUTPUT_LOOKS] = output_looks,
	[EVENT_BURST_AT_STATION] = burst_at_station,
	[EVENT_BURST_LANDS] = burst_lands,
	[EVENT_OP_ENDS] = op_ends,
	[EVENT_END_IS_KNOWN] = end_is_known,
	[EVENT_COPY_IS_READY] = copy_is_ready,
	[EVENT_PROBES_ARE_READY] = probes_are_ready,
	[EVENT_TRANSFER_IS_READY] = transfer_is_ready,
	[EVENT_RESPONSE_IS_READY] = response_is_ready,
	[EVENT_TAGS_AT_PORT] = tags_at_port,
	[EVENT_CREDITS_AT_PORT] = credits_at_port,
	[EVENT_PORT_LOOKS] = port_looks,
};

/* What waits for nothing else waits for the launch. */
static void add_submission(struct pod_model *model, struct model_submission *submission)
{
	const struct graph *graph = submission->graph;
	size_t first = model->ops.count;

	submission->end_ps = submission->start_ps;
	for (size_t i = 0; i < graph->ops.count; i++) {
		struct model_op op = {
			.op = graph->ops.items[i],
			.target = submission->targets[i],
			.submission = submission,
			.bytes_to_land = graph->ops.items[i].bytes,
		};

		list_add(&model->ops, op);
	}
	array_for_each(dependency, &graph->dependencies) {
		model->ops.items[first + dependency->after].unknown_ends++;
		list_add(&model->ops.items[first + dependency->before].dependents,
			 first + dependency->after);
	}
	for (size_t number = first; number < model->ops.count; number++) {
		if (model->ops.items[number].unknown_ends)
			continue;
		model->ops.items[number].unknown_ends = 1;
		happen(model, submission->start_ps + model->fabric->launch_ps, EVENT_END_IS_KNOWN,
		       0, number);
	}
}

static void take_apart(struct pod_model *model)
{
	for (size_t port = 0; port < port_number(model, model->gpus, 0); port++) {
		for (int hop = 0; hop < CREDIT_HOPS; hop++) {
			struct model_link *link = &model->ports[port].links[hop];
			uint64_t *most = &model->round->credit_wait_ps[hop];

			*most = max_u64(*most, link->credit_wait);
			array_free(&link->queues[REQUESTS].bursts);
			array_free(&link->queues[RESPONSES].bursts);
		}
		array_free(&model->ports[port].turns);
		array_free(&model->ports[port].behind);
	}
	array_for_each(op, &model->ops) {
		array_free(&op->dependents);
		free(op->contributions);
	}
	array_for_each(stream, &model->streams)
		array_free(&stream->pages);
	array_free(&model->streams);
	array_free(&model->events.heap);
	array_free(&model->bursts);
	array_free(&model->done_at);
	array_free(&model->ops);
	free(model->engines_free_at);
	free(model->ports);
}

void model_play(struct model_round *round)
{
	struct pod_model model = {
		.round = round,
		.settings = round->settings,
		.fabric = &round->settings->fabric,
		.gpus = round->submissions->graph->gpus,
	};
	struct event event;

	model.ports = zeroed(port_number(&model, model.gpus, 0), sizeof(*model.ports));
	model.engines_free_at = zeroed(model.gpus, sizeof(*model.engines_free_at));
	seed_links(&model);
	for (size_t submission = 0; submission < round->nr_submissions; submission++) {
		add_submission(&model, &round->submissions[submission]);
		plan_warming(&model, submission);
	}
	while (events_next(&model.events, &event))
		handlers[event.kind](&model, event.subject);
	take_apart(&model);
}
