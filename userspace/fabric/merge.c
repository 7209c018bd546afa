// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/merge.h"

#include "fabric/engine.h"

/* The first sign of contention comes too late for one round, which so must be this small a part. */
#define ROUNDS_PER_JOB 64

/* Rounds grow slowly at first, so that contention which is there from the start shows in time. */
#define ROUNDS_SO_FAR 4

/* A packet must fit the far buffers beside what is in flight, and a miss's backlog. */
#define PACKETS_PER_BUFFER 8

static uint64_t cold_miss_ps(const struct linkmmu_config *mmu)
{
	return mmu->l1.latency_ps + mmu->l2.latency_ps + mmu->pwc_latency_ps +
	       (LINKMMU_WALK_CACHES + 1) * mmu->read_latency_ps;
}

/* What operation @op has sent to the page of @address, before that. */
static uint64_t bytes_into_page(const struct fabric *fabric, const struct task *task, uint32_t op,
				uint64_t address)
{
	return min_u64(address - task_address(task, op), address & (fabric->page_size - 1));
}

/* The most bytes of @flow that may go as one, if the port has @others too. */
static uint64_t mergeable_bytes(const struct worker *worker, const struct flow *flow, bool others,
				uint64_t head_bytes)
{
	const struct fabric *fabric = worker->fabric;
	const struct task *task = task_of(worker, flow->task);
	/* The last turns stay apart, so that flows end when they would. */
	uint64_t bytes = (flow->end - flow->address) / 2;

	if (flow->kind != PACKET_STORE || flow->flags & PACKET_MULTICAST ||
	    flow->address & (flow->request - 1))
		return 0;
	if (others && (!task->is_in_step ||
		       bytes_into_page(fabric, task, flow->op, flow->address) < head_bytes))
		return 0;
	return min_u64(bytes, fabric->page_size - (flow->address & (fabric->page_size - 1)));
}

uint32_t merge_turns(const struct worker *worker, const struct site *site, const struct link *link,
		     uint64_t time_ps)
{
	const struct fabric *fabric = worker->fabric;
	const struct port *port = &fabric->ports[link->number];
	const struct flow *flows = site->flows.slots.items, *flow = &flows[port->last_serving];
	const struct task *task = task_of(worker, flow->task);
	uint64_t turn_bytes = fabric->burst_requests * fabric->settings->request * link->spec.lanes;
	uint64_t round_ps = fabric->burst_requests * link->request_ps * port->nr_serving;
	uint64_t since_ps = time_ps - min_u64(time_ps, task->launched_ps);
	uint64_t most_ps = min_u64(task->least_ps / ROUNDS_PER_JOB, since_ps / ROUNDS_SO_FAR);
	uint64_t turns, bytes, head_bytes = 0;

	if (most_ps < 2 * round_ps)
		return 1;
	turns = min_u64(most_ps / round_ps, MAX_LANE_REQUESTS / fabric->burst_requests);
	if (link->spec.credits != UNLIMITED)
		turns = min_u64(turns, link->spec.credits / PACKETS_PER_BUFFER /
					       credits_for(fabric->settings->request) /
					       fabric->burst_requests);

	/* While a new page may be on its way, the turns decide how many requests wait for it. */
	if (fabric->config.placement)
		head_bytes = div_round_up(cold_miss_ps(&fabric->config.settings->mmu), round_ps) *
			     turn_bytes;
	bytes = turns * turn_bytes;
	for (uint32_t i = 0; i < port->nr_serving && bytes; i++, flow = &flows[flow->next])
		bytes = min_u64(bytes,
				mergeable_bytes(worker, flow, port->nr_serving > 1, head_bytes));

	/* With powers of two, ports that have the same work keep in step. */
	return bytes < 2 * turn_bytes ? 1 : BIT(63 - __builtin_clzll(bytes / turn_bytes));
}

void merge_note_miss(struct worker *worker, const struct packet *packet)
{
	const struct fabric *fabric = worker->fabric;
	uint64_t stripe = fabric->links[packet->inlet].spec.lanes * fabric->settings->request;

	if (packet->kind == PACKET_STORE)
		worker->now.met_contention |= bytes_into_page(fabric, task_of(worker, packet->task),
							      packet->op,
							      packet->address) >= stripe;
}
