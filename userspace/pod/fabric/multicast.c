// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A burst that the switch copies to several GPUs, as its port sees it. */
#include "pod/fabric/credits.h"
#include "pod/fabric/flows.h"
#include "pod/fabric/group.h"

void multicast_cut(const struct fabric *fabric, const struct flow *flow, struct train *burst)
{
	const struct group *group = fabric->groups[flow->transfer];
	uint64_t offset = flow->address - group->address;

	for (uint32_t leg = 0; leg < fabric_op(fabric, flow->transfer)->legs; leg++)
		cut_requests(fabric, group->targets[leg].address + offset, train_burst_bytes(burst),
			     burst);
}

static struct debts *debts_of(const struct fabric *fabric, uint32_t gpu, uint32_t station)
{
	return &fabric->debts[link_index(fabric, gpu, station)];
}

static bool open_debt(const struct fabric *fabric, struct train *burst, uint16_t legs)
{
	struct debts *debts = debts_of(fabric, burst->source, burst->station);

	if (debts->unused.count)
		burst->debt = debts->unused.items[--debts->unused.count];
	else if (array_push(&debts->slots))
		burst->debt = debts->slots.count - 1;
	else
		return false;
	debts->slots.items[burst->debt] = (struct debt){ .legs_left = { legs, legs } };
	return true;
}

static bool send_leg(struct worker *worker, const struct train *burst, uint32_t leg)
{
	const struct fabric *fabric = worker->fabric;
	const struct group *group = fabric->groups[burst->transfer];
	const struct op *op = fabric_op(fabric, burst->transfer + leg);
	struct target target = group->targets[leg];
	struct trip_sums *sums = &worker->totals.trips[target.translated];
	struct train copy = *burst;

	copy.address += target.address - group->address;
	copy.transfer += leg;
	copy.flags |= flow_flags(fabric, copy.transfer, target.translated);
	if (op_is_remote(op)) {
		sums->requests += burst->requests;
		sums->serialisation_ps += (__uint128_t)burst->requests *
					  train_request_ps(fabric, burst);
	} else {
		copy.flags |= TRAIN_OWN;
	}
	return array_append(&worker->outboxes[op->to.gpu], copy);
}

bool multicast_send(struct worker *worker, const struct train *burst)
{
	struct fabric *fabric = worker->fabric;
	const struct op *op = fabric_op(fabric, burst->transfer);
	struct train owing = *burst;

	if (!open_debt(fabric, &owing, op->legs))
		return false;
	for (uint32_t leg = 0; leg < op->legs; leg++)
		if (!send_leg(worker, &owing, leg))
			return false;
	if (op->kind == OP_MULTICAST)
		group_advance(fabric, burst);
	return true;
}

bool multicast_repay(struct worker *worker, const struct train *leg, enum loan loan,
		     uint64_t time_ps)
{
	struct repayment repayment = {
		.time_ps = time_ps,
		.debt = leg->debt,
		.count = loan == LOAN_TAGS ? leg->requests : burst_credits(leg),
		.station = leg->station,
		.loan = loan,
	};

	return array_append(&worker->repayments[leg->source], repayment);
}

/* A leg repays its credits before its tags, so the last tags close a debt. */
static bool settle(const struct fabric *fabric, uint32_t gpu, const struct repayment *repayment)
{
	struct debts *debts = debts_of(fabric, gpu, repayment->station);
	struct debt *debt = &debts->slots.items[repayment->debt];
	uint64_t *last_ps = &debt->last_ps[repayment->loan];
	struct reply reply = { .bursts = 1, .tags = repayment->count };
	struct tags *pool;

	*last_ps = max_u64(*last_ps, repayment->time_ps);
	if (--debt->legs_left[repayment->loan])
		return true;
	reply.time_ps = *last_ps;
	if (repayment->loan == LOAN_CREDITS) {
		pool = &link_credits(fabric, gpu, repayment->station)->hops[HOP_TO_SWITCH].pool;
		return array_append(&pool->replies, reply);
	}
	pool = &fabric->ports[link_index(fabric, gpu, repayment->station)].tags;
	return array_append(&pool->replies, reply) && array_append(&debts->unused, repayment->debt);
}

int multicast_collect(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;

	for (uint32_t i = 0; i < fabric->job.workers; i++) {
		struct repayment_array *repayments = &fabric->workers[i].repayments[gpu];

		array_for_each(repayment, repayments)
			if (!settle(fabric, gpu, repayment))
				return error_no_memory(&worker->error);
		repayments->count = 0;
	}
	return 0;
}
