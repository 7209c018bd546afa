// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A group's start and end, and the data that passes no Link MMU. */
#include "pod/fabric/group.h"

#include "pod/fabric/flows.h"
#include "pod/fabric/route.h"
#include "pod/placement/verify.h"

int groups_create(struct fabric *fabric, struct error *error)
{
	if (!fabric->job.schedule->has_groups)
		return 0;
	fabric->groups = calloc(fabric->job.schedule->ops.count, sizeof(struct group *));
	fabric->debts = calloc(count_links(fabric), sizeof(*fabric->debts));
	return fabric->groups && fabric->debts ? 0 : error_no_memory(error);
}

static void group_end(struct fabric *fabric, uint32_t op)
{
	struct group **group = &fabric->groups[schedule_first_leg(fabric->job.schedule, op)];

	free((*group)->contributions);
	free((*group)->terms);
	free(*group);
	*group = NULL;
}

void groups_destroy(struct fabric *fabric)
{
	for (uint32_t op = 0; fabric->groups && op < fabric->job.schedule->ops.count; op++)
		if (fabric->groups[op])
			group_end(fabric, op);
	for (size_t link = 0; fabric->debts && link < count_links(fabric); link++) {
		array_free(&fabric->debts[link].slots);
		array_free(&fabric->debts[link].unused);
	}
	free(fabric->groups);
	free(fabric->debts);
}

static bool prepare_sum(const struct fabric *fabric, const struct op *load, struct group *group)
{
	/* Both ends may be ragged. */
	size_t requests = load->bytes / fabric->request_bytes + 2;

	group->contributions = calloc(requests, sizeof(*group->contributions));
	if (fabric->job.moves_data)
		group->terms = calloc(load->legs, load->bytes);
	return group->contributions && (group->terms || !fabric->job.moves_data);
}

int group_start(struct worker *worker, uint32_t first, uint64_t ready_ps)
{
	struct fabric *fabric = worker->fabric;
	const struct op *legs = fabric_op(fabric, first);
	struct group *group = calloc(1, sizeof(*group) + legs->legs * sizeof(*group->targets));
	struct flow flow = {
		.address = route_guide(fabric, first),
		.ready_ps = ready_ps,
		.transfer = first,
		.destination = legs->from.gpu,
		.train_flags = TRAIN_LEG | (legs->kind == OP_LOAD ? TRAIN_LOAD : 0),
	};

	fabric->groups[first] = group;
	if (!group || (legs->kind == OP_LOAD && !prepare_sum(fabric, legs, group)))
		return error_no_memory(&worker->error);
	group->address = flow.address;
	group->bytes_left = legs->bytes;
	for (uint32_t leg = 0; leg < legs->legs; leg++)
		group->targets[leg] = op_is_remote(&legs[leg]) ?
					      placement_target(fabric->job.placement, first + leg) :
					      (struct target){ .address = group->address };
	flow.end = flow.address + legs->bytes;
	return flows_add_routed(worker, legs, flow);
}

void group_advance(struct fabric *fabric, const struct train *burst)
{
	struct group *group = group_of(fabric, burst->transfer);

	group->bytes_left -= train_burst_bytes(burst);
	if (!group->bytes_left)
		group_end(fabric, burst->transfer);
}

static void move_own_data(const struct fabric *fabric, const struct train *burst)
{
	uint64_t offset = burst->address - route_guide(fabric, burst->transfer);
	uint32_t first = schedule_first_leg(fabric->job.schedule, burst->transfer);
	const struct placement *placement = fabric->job.placement;
	struct op part = *fabric_op(fabric, burst->transfer);

	part.from.offset += offset;
	part.to.offset += offset;
	part.bytes = train_burst_bytes(burst);
	if (part.kind == OP_MULTICAST) {
		verify_local_op(placement, &part);
	} else if (part.kind == OP_LOAD) {
		placement_read(placement, part.to, sum_term(fabric, burst->transfer, offset),
			       part.bytes);
	} else {
		uint8_t *sum = sum_term(fabric, first, offset);

		for (uint32_t leg = 1; leg < part.legs; leg++)
			verify_add_bytes(sum, sum_term(fabric, first + leg, offset), part.bytes);
		placement_write(placement, part.to, sum, part.bytes);
	}
}

void group_deliver(struct fabric *fabric, const struct train *burst)
{
	if (fabric->job.moves_data)
		move_own_data(fabric, burst);
	if (burst->flags & TRAIN_SUM)
		group_advance(fabric, burst);
}
