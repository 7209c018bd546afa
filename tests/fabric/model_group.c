// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Multicasts and sums. */
#include "fabric/model.h"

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

uint64_t first_address(const struct pod_model *model, uint32_t number)
{
	while (op_of(model, number)->leg || is_contribution(model, number))
		number--;
	while (!leaves_its_gpu(model, number))
		number++;
	return placement_targets(model->placement)[number].address;
}

static uint64_t address_in_leg(const struct pod_model *model, const struct model_burst *burst,
			       uint32_t leg)
{
	if (!leaves_its_gpu(model, burst->op + leg))
		return burst->address;
	return placement_targets(model->placement)[burst->op + leg].address + burst->address -
	       first_address(model, burst->op);
}

void cut_for_legs(const struct pod_model *model, struct model_burst *burst)
{
	uint64_t bytes = burst->count * burst->bytes;

	if (is_contribution(model, burst->op))
		return;
	for (uint32_t leg = 0; leg < op_of(model, burst->op)->legs; leg++)
		*burst = cut_at(model, *burst, address_in_leg(model, burst, leg),
				burst->count * burst->bytes);
	model->hardships->cuts_for_other_legs += burst->count * burst->bytes < bytes;
}

static void add_to_sum(struct pod_model *model, size_t number)
{
	const struct model_burst *burst = &model->bursts.items[number];
	struct model_op *sum = &model->ops[ending_op(model, burst->op)];
	uint32_t so_far = 0;

	happen(model, link_time(model, burst) + model->fabric->link_latency_ps,
	       EVENT_CREDITS_AT_PORT, 0, number);
	list_add(&sum->contributions, burst->address);
	array_for_each(address, &sum->contributions)
		so_far += *address == burst->address;
	model->hardships->late_contributions += so_far > 1;
	if (so_far == op_of(model, burst->op)->legs)
		join_output(model, number);
}

static void copy_to_legs(struct pod_model *model, size_t number)
{
	struct model_burst burst = model->bursts.items[number];
	uint32_t legs = max_u64(op_of(model, burst.op)->legs, 1);

	model->bursts.items[number].legs_in_switch = legs;
	model->bursts.items[number].legs_unanswered = legs;
	for (uint32_t leg = 0; leg < legs; leg++) {
		struct model_burst copy = burst;

		copy.op += leg;
		copy.address = address_in_leg(model, &burst, leg);
		list_add(&model->bursts, copy);
		join_output(model, model->bursts.count - 1);
	}
}

void burst_enters_switch(struct pod_model *model, size_t number)
{
	if (is_contribution(model, model->bursts.items[number].op))
		add_to_sum(model, number);
	else
		copy_to_legs(model, number);
}
