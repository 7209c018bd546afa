// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a switch does with a burst that enters it: most of that is for multicasts and sums. */
#include "fabric/model_state.h"

static bool is_contribution(const struct pod_model *model, uint32_t number)
{
	return op_of(model, number)->kind == OP_SUM;
}

uint32_t starter_of(const struct op *op)
{
	return op->kind == OP_SUM ? op->to.gpu : op->from.gpu;
}

uint32_t ending_op(const struct pod_model *model, uint32_t number)
{
	while (is_contribution(model, number) &&
	       op_of(model, number)->leg + 1 < op_of(model, number)->legs)
		number++;
	return number;
}

static bool leaves_its_gpu(const struct pod_model *model, uint32_t number)
{
	return op_of(model, number)->from.gpu != op_of(model, number)->to.gpu;
}

struct target first_target(const struct pod_model *model, uint32_t number)
{
	const struct op *op = op_of(model, number);

	/* A sum's contributions follow as many loads. */
	number -= op->leg + (op->kind == OP_SUM ? op->legs : 0);
	while (!leaves_its_gpu(model, number))
		number++;
	return model->ops.items[number].target;
}

static uint64_t address_in_leg(const struct pod_model *model, const struct model_burst *burst,
			       uint32_t leg)
{
	if (!leaves_its_gpu(model, burst->op + leg))
		return burst->address;
	return model->ops.items[burst->op + leg].target.address + burst->address -
	       first_target(model, burst->op).address;
}

void cut_for_legs(const struct pod_model *model, struct model_burst *burst)
{
	uint64_t bytes = burst->count * burst->bytes;

	if (is_contribution(model, burst->op))
		return;
	for (uint32_t leg = 0; leg < op_of(model, burst->op)->legs; leg++)
		cut_at(model, burst, address_in_leg(model, burst, leg));
	hardships[HARD_CUT_FOR_OTHER_LEG] += burst->count * burst->bytes < bytes;
}

static void join_output(struct pod_model *model, size_t number)
{
	struct model_port *port =
		&model->ports[port_of(model, &model->bursts.items[number], HOP_TO_STATION)];

	hardships[HARD_SWITCH_TIE] += port->last_at_switch == model->events.now;
	port->last_at_switch = model->events.now;
	join_link(model, number, HOP_TO_STATION);
}

static void add_to_sum(struct pod_model *model, size_t number)
{
	const struct model_burst *burst = &model->bursts.items[number];
	struct model_op *sum = &model->ops.items[ending_op(model, burst->op)];
	uint64_t request = model->fabric->request;
	uint64_t index = burst->address / request -
			 first_target(model, burst->op).address / request;

	happen(model, link_time(model, burst) + model->fabric->link_latency_ps,
	       EVENT_CREDITS_AT_PORT, 0, number);
	if (!sum->contributions)
		sum->contributions = zeroed(sum->op.bytes / request + 2,
					    sizeof(*sum->contributions));
	hardships[HARD_LATE_CONTRIBUTION] += sum->contributions[index] > 0;
	if (++sum->contributions[index] == sum->op.legs)
		join_output(model, number);
}

static void copy_to_legs(struct pod_model *model, size_t number)
{
	struct model_burst burst = model->bursts.items[number];

	for (uint32_t leg = 0; leg < op_of(model, burst.op)->legs; leg++) {
		struct model_burst copy = burst;

		copy.op += leg;
		copy.address = address_in_leg(model, &burst, leg);
		list_add(&model->bursts, copy);
		join_output(model, model->bursts.count - 1);
	}
}

void burst_enters_switch(struct pod_model *model, size_t number)
{
	struct model_burst *burst = &model->bursts.items[number];
	uint32_t legs = op_of(model, burst->op)->legs;

	burst->legs_in_switch = max_u64(legs, 1);
	burst->legs_unanswered = max_u64(legs, 1);
	if (!legs)
		join_output(model, number);
	else if (is_contribution(model, burst->op))
		add_to_sum(model, number);
	else
		copy_to_legs(model, number);
}
