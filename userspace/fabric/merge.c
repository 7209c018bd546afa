// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/merge.h"

#include <math.h>

#include "fabric/engine.h"

/* A strand's next step may meet a merged round, which so must be a small part of all. */
#define ROUNDS_PER_JOB 256

/* With more, a gang's sums wait for its loads and its pipeline stalls. */
#define GANG_TURNS 8

/* Rounds grow step by step, so that contention which is there from the start shows in time. */
#define ROUNDS_SO_FAR 2

/* A page has 9 more bits at each level, and a walk one read less. */
#define LEVEL_BITS 9

static uint64_t cold_miss_ps(const struct linkmmu_config *mmu)
{
	uint64_t reads = LINKMMU_WALK_CACHES + 1 -
			 __builtin_ctzll(mmu->page_size / LINKMMU_PAGE_4K) / LEVEL_BITS;

	return mmu->l1.latency_ps + mmu->l2.latency_ps + mmu->pwc_latency_ps +
	       reads * mmu->read_latency_ps;
}

/* How long @count requests keep @link busy, less a turn and @loop_ps. */
static int64_t time_to_spare_ps(const struct link *link, uint64_t count, uint64_t loop_ps)
{
	return (int64_t)((count - link->network->burst_requests) * link->request_ps - loop_ps);
}

/* The longest translation with which tags and credits never run short. It may be negative. */
static int64_t covered_ps(const struct link *link)
{
	const struct fabric_settings *settings = link->network->fabric;
	uint64_t trip_ps = 2 * fabric_network_ps(settings) + 3 * settings->chip_latency_ps +
			   fabric_store_ps(settings);
	int64_t by_tags = time_to_spare_ps(link, settings->tags, trip_ps), by_credits;

	if (settings->credits == UNLIMITED)
		return by_tags;
	by_credits = time_to_spare_ps(link, settings->credits / credits_for(settings->request),
				      fabric_network_ps(settings));
	return by_credits < by_tags ? by_credits : by_tags;
}

static bool never_runs_short(const struct link *link, uint64_t miss_ps)
{
	return (int64_t)miss_ps <= covered_ps(link);
}

/* That merging allows for. With few walkers or MSHRs, the sources' misses wait for each other. */
static uint64_t slowest_miss_ps(const struct fabric *fabric)
{
	const struct linkmmu_config *mmu = &fabric->config.settings->mmu;
	uint64_t at_once =
		min_u64(min_u64(mmu->walkers, mmu->l2.mshrs),
			(uint64_t)mmu->l1.mshrs * ports_per_gpu(fabric->config.settings));

	return min_u64(cold_miss_ps(mmu) * div_round_up(fabric->topology->gpus, at_once),
		       covered_ps(fabric->links));
}

/* Whether all transfers, or all of a wave, start, end and reach a new page together. */
static bool is_in_step(const struct fabric *fabric, const struct submission *submission)
{
	uint64_t each = 0;

	for (size_t i = 0; i < submission->graph->ops.count; i++) {
		const struct op *op = &submission->graph->ops.items[i];
		uint64_t into_page = submission->targets[i].address &
				     (fabric->networks->page_size - 1);

		if (!op_is_remote(op))
			continue;
		each = each ?: op->bytes;
		if (op->bytes != each || op->in_order ||
		    (into_page && into_page + each > fabric->networks->page_size))
			return false;
	}
	return !submission->graph->dependencies.count || submission->graph->goes_in_waves;
}

static uint64_t longest_round_ps(const struct settings *settings, const struct graph *graph)
{
	double bytes = (double)graph_bytes_sent(graph) /
		       ((double)graph->gpus * settings->mmu.stations * ROUNDS_PER_JOB);

	return (uint64_t)fmin(bytes * PS_PER_SECOND / (double)settings->fabric.bandwidth,
			      (double)LINKMMU_TIME_MAX);
}

/* No more than a Link MMU takes at once. */
static uint32_t limit_turns(const struct network_spec *network, uint64_t turns)
{
	uint64_t most_requests = min_u64(MAX_LANE_REQUESTS,
					 MAX_LANE_BYTES / network->fabric->request);

	return min_u64(turns, most_requests / network->burst_requests);
}

/* The L2 keeps all of the gangs' buffers, so large pages walk only at the very start. */
static uint64_t usual_miss_ps(const struct linkmmu_config *mmu)
{
	if (mmu->page_size < LINKMMU_PAGE_2M)
		return cold_miss_ps(mmu);
	return mmu->l1.latency_ps + mmu->l2.latency_ps;
}

/* The same with Link MMUs and without, so that the two runs differ in nothing else. */
static uint32_t count_gang_turns(const struct fabric *fabric, const struct graph *graph)
{
	const struct settings *settings = fabric->config.settings;
	uint64_t turn_bytes = settings->fabric.burst * settings->mmu.stations;
	uint64_t turns = min_u64(GANG_TURNS, graph->sender.gang_slice_bytes / 2 / turn_bytes);

	if (!settings->mmu.l1.entries ||
	    !never_runs_short(fabric->links, usual_miss_ps(&settings->mmu)))
		return 1;
	/* A sum that goes on to other nodes has the time to wait longer. */
	if (graph->sender.merges_nic_turns)
		turns *= 2;
	return max_u64(1, limit_turns(fabric->networks, turns));
}

/* ECN goes by the length of a queue, which longer packets would change. */
static uint32_t count_nic_turns(const struct fabric *fabric)
{
	const struct link *nic =
		&fabric->links[topology_port(fabric->topology, 0, NETWORK_SCALE_OUT, 0)];
	const struct linkmmu_config *mmu = &nic->network->settings->mmu;

	if (nic->network->marks || mmu->page_size < LINKMMU_PAGE_2M ||
	    !never_runs_short(nic, cold_miss_ps(mmu)))
		return 0;
	return limit_turns(nic->network, GANG_TURNS);
}

bool merge_prepare(const struct fabric *fabric, struct task *task)
{
	const struct settings *settings = fabric->config.settings;
	const struct submission *submission = task->submission;
	const struct observer *observer = fabric->config.observer;
	const struct graph *graph = submission->graph;

	if (!settings->fabric.merge || !submission->runs_alone || settings->fabric.ber > 0 ||
	    (observer && !observer->allows_merging) ||
	    software_map_period_ps(&fabric->config, NETWORK_SCALE_UP))
		return false;
	/* What follows goes by the Link MMUs' own page size. */
	if (task->page_sizes[NETWORK_SCALE_UP] != fabric->networks->page_size)
		return false;
	if (graph->sender.has_gangs)
		task->gang_turns[NETWORK_SCALE_UP] = count_gang_turns(fabric, graph);
	if (graph->sender.merges_nic_turns)
		task->gang_turns[NETWORK_SCALE_OUT] = count_nic_turns(fabric);
	if (graph->sender.is_staged || graph->sender.efficiency || graph->sender.protocol ||
	    fabric->topology->networks > 1)
		return false;
	/* In any other graph, transfers may first meet when long packets are under way. */
	if (!graph->strands.count && !is_in_step(fabric, submission))
		return false;
	task->longest_round_ps = graph->strands.count ? longest_round_ps(settings, graph) : NEVER;
	task->slowest_miss_ps = slowest_miss_ps(fabric);
	return never_runs_short(fabric->links,
				fabric->config.placement ?
					cold_miss_ps(&settings->mmu) :
					submission->translation_ps[NETWORK_SCALE_UP]);
}

/* What operation @op has sent to the page of @address, before that. */
static uint64_t bytes_into_page(const struct fabric *fabric, const struct task *task, uint32_t op,
				uint64_t address)
{
	return min_u64(address - task_address(task, op),
		       address & (fabric->networks->page_size - 1));
}

/* The most bytes of @flow that may go as one. The first @head_bytes of a page may not. */
static uint64_t mergeable_bytes(const struct fabric *fabric, const struct task *task,
				const struct flow *flow, uint64_t head_bytes)
{
	if (flow->kind != PACKET_STORE || flow->flags & PACKET_MULTICAST ||
	    flow->address & (flow->request - 1) ||
	    bytes_into_page(fabric, task, flow->op, flow->address) < head_bytes)
		return 0;
	/* The last turns stay apart, so that flows end when they would. */
	return min_u64((flow->end - flow->address) / 2,
		       fabric->networks->page_size -
			       (flow->address & (fabric->networks->page_size - 1)));
}

uint32_t merge_turns(const struct worker *worker, const struct site *site, const struct link *link,
		     uint64_t time_ps)
{
	const struct fabric *fabric = worker->fabric;
	const struct port *port = &fabric->ports[link->number];
	const struct flow *flows = site->flows.slots.items, *flow = &flows[port->last_serving];
	const struct task *task = task_of(worker, flow->task);
	uint64_t burst_bytes = link->network->burst_requests * link->network->fabric->request;
	uint64_t turn_bytes = burst_bytes * link->spec.lanes, head_bytes = 0, turns;
	uint64_t round_ps = link->network->burst_requests * link->request_ps * port->nr_serving;
	uint64_t since_ps = time_ps - min_u64(time_ps, task->launched_ps);

	turns = min_u64(task->longest_round_ps, since_ps / ROUNDS_SO_FAR) / round_ps;
	if (turns < 2 || (port->nr_serving > 1 && task->strands.ops))
		return 1;
	turns = limit_turns(link->network, turns);

	/* While a new page may be on its way, the turns decide how many requests wait for it. */
	if (port->nr_serving > 1 && fabric->config.placement)
		head_bytes = (task->slowest_miss_ps / round_ps + 2) * turn_bytes;
	for (uint32_t i = 0; i < port->nr_serving && turns > 1; i++, flow = &flows[flow->next])
		turns = min_u64(turns,
				mergeable_bytes(fabric, task, flow, head_bytes) / turn_bytes);
	return max_u64(turns, 1);
}

uint32_t merge_gang_turns(const struct worker *worker, const struct link *link,
			  const struct flow *flow)
{
	const struct topology *topology = worker->fabric->topology;
	uint32_t turns = task_of(worker, flow->task)->gang_turns[link->network->number];

	if (turns && link->network->number == NETWORK_SCALE_OUT &&
	    (flow->kind != PACKET_STORE || flow->flags & PACKET_MULTICAST ||
	     topology_leaf(topology, link->spec.from) !=
		     topology_leaf(topology, flow->destination)))
		return 1;
	return turns;
}

void merge_note_miss(struct worker *worker, const struct packet *packet, uint64_t latency_ps)
{
	const struct fabric *fabric = worker->fabric;
	const struct task *task = task_of(worker, packet->task);
	uint64_t stripe = fabric->links[packet->inlet].spec.lanes *
			  fabric->networks->fabric->request;

	if (latency_ps > task->slowest_miss_ps ||
	    (packet->kind == PACKET_STORE &&
	     bytes_into_page(fabric, task, packet->op, packet->address) >= stripe))
		worker->now.met_contention = true;
}
