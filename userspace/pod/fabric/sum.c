// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The way back of a sum, from the members' ports to the memory of the GPU that asked. */
#include "pod/fabric/credits.h"
#include "pod/fabric/flows.h"
#include "pod/fabric/group.h"

/* All contributions travel under the number of the last, and are cut alike. */
int sum_contribute(struct worker *worker, uint32_t number, uint64_t ready_ps)
{
	const struct fabric *fabric = worker->fabric;
	const struct op *op = fabric_op(fabric, number);
	uint64_t address = group_of(fabric, number)->address;
	uint32_t last = schedule_last_leg(fabric->job.schedule, number);
	struct flow flow = {
		.address = address,
		.end = address + op->bytes,
		.ready_ps = ready_ps,
		.transfer = last,
		.destination = op->to.gpu,
		.train_flags = TRAIN_SUM | TRAIN_OWN | flow_flags(fabric, last, false),
	};

	return flows_add_routed(worker, op, flow);
}

static bool completes_sum(const struct fabric *fabric, const struct train *burst)
{
	struct group *group = group_of(fabric, burst->transfer);
	uint64_t request = burst->address / fabric->request_bytes -
			   group->address / fabric->request_bytes;

	return ++group->contributions[request] == fabric_op(fabric, burst->transfer)->legs;
}

/* One that kept its credits until the sum left could starve another that the sum needs. */
bool sums_absorb(struct worker *worker)
{
	const struct fabric *fabric = worker->fabric;
	size_t kept = 0;

	array_for_each(key, &worker->arrivals) {
		const struct inbound *inbound = &worker->inbound.items[key_train(*key)];
		const struct train *burst = &inbound->train;

		if (burst->flags & TRAIN_SUM) {
			if (fabric->credits &&
			    !credits_leave_switch(worker, burst,
						  burst->time_ps + inbound->request_ps))
				return false;
			if (!completes_sum(fabric, burst))
				continue;
		}
		worker->arrivals.items[kept++] = *key;
	}
	worker->arrivals.count = kept;
	return true;
}

uint8_t *sum_term(const struct fabric *fabric, uint32_t op, uint64_t offset)
{
	const struct op *load = fabric_op(fabric, op);

	return group_of(fabric, op)->terms + load->leg * load->bytes + offset;
}
