/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Flows: their rings, and how they are cut into bursts. */
#ifndef POD_FABRIC_FLOWS_H
#define POD_FABRIC_FLOWS_H

#include "pod/fabric/state.h"

/* Gives each port that the route of @op takes its share of @flow. */
int flows_add_routed(struct worker *worker, const struct op *op, struct flow flow);

int flows_add_transfer(struct worker *worker, uint32_t transfer, uint64_t ready_ps);
int flows_add_probe(struct worker *worker, const struct page_use *use, uint64_t ready_ps);

static inline uint8_t flow_flags(const struct fabric *fabric, uint32_t op, bool translated)
{
	return (translated ? TRAIN_TRANSLATED : 0) |
	       (op_is_awaited(&fabric->graph, op) ? TRAIN_AWAITED : 0);
}

static inline void ring_append(struct flow *flows, uint32_t *last, uint32_t flow)
{
	if (*last == NO_FLOW) {
		flows[flow].next = flow;
	} else {
		flows[flow].next = flows[*last].next;
		flows[*last].next = flow;
	}
	*last = flow;
}

static inline uint32_t ring_take_first(struct flow *flows, uint32_t *last)
{
	uint32_t first = flows[*last].next;

	flows[*last].next = flows[first].next;
	if (first == *last)
		*last = NO_FLOW;
	return first;
}

static inline uint64_t bytes_in_page(const struct fabric *fabric, uint64_t address, uint64_t bytes)
{
	uint64_t page_size = fabric->job.settings->mmu.page_size;

	return min_u64(bytes, page_size - (address & (page_size - 1)));
}

/* A burst has requests of one size, so the ragged ends of a transfer go on their own. */
static inline void cut_requests(const struct fabric *fabric, uint64_t address, uint64_t most,
				struct train *burst)
{
	uint64_t into_request = address & (fabric->request_bytes - 1);
	uint64_t left = bytes_in_page(fabric, address, most);

	if (into_request || left < fabric->request_bytes) {
		burst->requests = 1;
		burst->bytes = min_u64(left, fabric->request_bytes - into_request);
	} else {
		burst->requests = min_u64(left / fabric->request_bytes, fabric->burst_requests);
		burst->bytes = fabric->request_bytes;
	}
}

static inline void cut_burst(const struct fabric *fabric, const struct flow *flow,
			     struct train *burst)
{
	const struct fabric_settings *settings = &fabric->job.settings->fabric;
	uint64_t left = flow->end - flow->address;

	if (settings->route == ROUTE_ADDRESS)
		left = min_u64(left, settings->burst - flow->address % settings->burst);
	cut_requests(fabric, flow->address, left, burst);
}

/* How many bursts from here on cut_burst() would leave full, not counting the flow's last. */
static inline uint32_t count_full_bursts(const struct fabric *fabric, const struct flow *flow)
{
	uint64_t size = fabric->burst_requests * fabric->request_bytes;
	bool tiles_pages = !((fabric->job.settings->mmu.page_size | flow->address) & (size - 1)) &&
			   !(size & (size - 1));
	uint64_t left = flow->end - flow->address;

	if (flow->address & (fabric->request_bytes - 1))
		return 0;
	if (!tiles_pages)
		left = bytes_in_page(fabric, flow->address, left);
	return min_u64((left - 1) / size, UINT32_MAX);
}

#endif /* POD_FABRIC_FLOWS_H */
