// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/engine.h"
#include "util/heap.h"
#include "util/mix.h"

/* Of maps with no request between them, only the last changes anything. */
#define MAX_IDLE_MAPS 256

enum use_state {
	USE_PREFETCHED = 1 << 0,
	USE_REACHED = 1 << 1,
};

static bool chore_before(const struct chore *a, const struct chore *b)
{
	return (compare_u64(a->time_ps, b->time_ps)   ?:
			compare_u64(a->kind, b->kind) ?:
							compare_u64(a->use, b->use)) < 0;
}

/* GPUs do not register in step with each other. */
void software_init(struct entrance *entrance, const struct fabric_config *config)
{
	uint64_t period_ps = software_map_period_ps(config, entrance->network->number);

	entrance->software.map_period_ps = period_ps;
	if (period_ps)
		entrance->software.next_map_ps =
			1 + splitmix64(config->settings->mmu.seed, entrance->site->gpu) % period_ps;
}

static int plan_chore(struct worker *worker, struct entrance *entrance, struct chore chore)
{
	if (!heap_push(&entrance->software.chores, chore, chore_before))
		return error_no_memory(&worker->error);
	entrance->software.prefetches |= chore.kind == CHORE_FIRST_PREFETCHES;
	site_wake(worker, entrance->site, entrance->network->stations_stage, chore.time_ps);
	tally_of(worker, chore.task)->open++;
	return 0;
}

static int plan_everywhere(struct worker *worker, enum network network, struct chore chore)
{
	const struct graph *graph = task_of(worker, chore.task)->submission->graph;
	const struct fabric *fabric = worker->fabric;
	uint64_t earliest_ps = fabric->now_ps;

	/* The stations are ahead of the ports, and may have served another submission by then. */
	if (fabric->running > 1 || fabric->last_end_ps > fabric->now_ps)
		earliest_ps += fabric->lag_ps[fabric->stations_stage];
	chore.time_ps = max_u64(chore.time_ps, earliest_ps);
	for (uint32_t i = 0; i < (graph->members.count ?: graph->gpus); i++) {
		uint32_t gpu = graph->members.count ? graph->members.items[i] : i;

		if (plan_chore(worker, &fabric->sites[gpu].entrances[network], chore))
			return -1;
	}
	return 0;
}

static bool prefetches(const struct submission *submission)
{
	return submission->uses && submission->uses->warm == WARM_PREFETCH;
}

int software_launch(struct worker *worker, const struct task *task)
{
	const struct fabric_config *config = &worker->fabric->config;
	const struct submission *submission = task->submission;
	uint64_t lead_ps = min_u64(config->settings->warm.map_lead_ps,
				   submission->start_ps - submission->prepare_ps);
	struct chore map = { submission->start_ps - lead_ps, CHORE_MAP, task->number, 0 };
	struct chore first = { submission->prepare_ps, CHORE_FIRST_PREFETCHES, task->number, 0 };
	/* At time 0 a flush would find nothing. */
	bool maps = config->placement && !config->settings->warm.map_rate && submission->start_ps;

	for (enum network network = 0; network < config->topology->networks; network++) {
		uint32_t flags = config->topology->settings[network].mmu.flags;

		if (maps && flags & LINKMMU_CONFIG_FLUSH_ON_MAP &&
		    plan_everywhere(worker, network, map))
			return -1;
		if (prefetches(submission) && plan_everywhere(worker, network, first))
			return -1;
	}
	return 0;
}

/* The first request of the page that takes the station of @use. */
static uint64_t probe_address(const struct task *task, const struct link *link,
			      const struct page_use *use)
{
	uint32_t lanes = link->spec.lanes, wanted = use->station - link->spec.first_station;
	uint32_t lane = lane_of(task->page_sizes[use->network], lanes, use->destination,
				(struct target){ use->npa, true }, PROBE_BYTES);

	return use->npa + (uint64_t)((wanted + lanes - lane) % lanes) * PROBE_BYTES;
}

int software_send_probes(struct worker *worker, struct site *site, const struct task *task)
{
	const struct fabric *fabric = worker->fabric;
	const struct page_uses *uses = task->submission->uses;
	uint32_t most = fabric->config.settings->warm.pretranslate_pages;

	for (uint32_t i = uses->first[site->gpu]; i < uses->first[site->gpu + 1]; i++) {
		const struct page_use *use = &uses->all.items[i];
		uint32_t port = op_first_link(fabric->topology, task->submission->graph, use->op,
					      &task->ops[use->op]);
		uint64_t address = probe_address(task, &fabric->links[port], use);
		struct flow flow = {
			.address = address,
			.end = address + PROBE_BYTES,
			.ready_ps = task->prepared_ps +
				    fabric->links[port].network->fabric->chip_latency_ps,
			.op = use->op,
			.request = PROBE_BYTES,
			.destination = use->destination,
			.task = task->number,
			.kind = PACKET_PROBE,
			.flags = PACKET_TRANSLATED,
		};

		if ((most == UNLIMITED || use->place < most) &&
		    port_add_flow(worker, site, &fabric->ports[port], flow))
			return -1;
	}
	return 0;
}

/* An import that comes and goes, in the last page, far from every buffer. */
static int map_unrelated_page(struct worker *worker, const struct entrance *entrance,
			      uint64_t time_ps)
{
	struct linkmmu *mmu = entrance_mmu(worker, entrance);
	struct linkmmu_map map = {
		.size = sizeof(map),
		.rights = LINKMMU_RIGHTS_ALL,
		.source = LINKMMU_ANY_SOURCE,
		.time_ps = time_ps,
		.npa = LINKMMU_WHOLE_SPACE - entrance->network->page_size,
		.length = entrance->network->page_size,
	};
	struct linkmmu_unmap unmap = {
		.size = sizeof(unmap),
		.time_ps = time_ps,
		.npa = map.npa,
		.length = map.length,
	};

	if (linkmmu_map(mmu, &map) || linkmmu_unmap(mmu, &unmap))
		return error_failed(&worker->error, "GPU %u cannot map an unrelated page: %s",
				    entrance->site->gpu,
				    linkmmu_reason_text(map.reason ?: unmap.reason));
	return batch_show(worker, entrance, (struct observed_batch){ .passing_map = &map });
}

static int prefetch(struct worker *worker, const struct entrance *entrance,
		    const struct page_uses *uses, const struct page_use *use, uint32_t station,
		    uint64_t time_ps)
{
	struct linkmmu_burst burst = {
		.time_ps = time_ps,
		.npa = use->npa,
		.count = 1,
		.bytes = PROBE_BYTES,
		.station = station,
		.source = use->source,
		.op = LINKMMU_OP_PREFETCH,
		.flags = uses->by_station ? 0 : LINKMMU_BURST_SKIP_L1,
	};

	return batch_flush(worker, entrance) ?: batch_submit_aside(worker, entrance, &burst);
}

static int compare_entries(const struct page_use *a, const struct page_use *b)
{
	return compare_u64(a->npa, b->npa) ?: compare_u64(a->station, b->station);
}

static int by_place_then_entry(const void *left, const void *right)
{
	const struct page_use *const *a = left, *const *b = right;

	return compare_u64((*a)->place, (*b)->place) ?:
		       compare_entries(*a, *b)	     ?:
						       compare_u64((*a)->source, (*b)->source);
}

/* A station takes its requests in order, so this waits if another submission's burst is arriving. */
static int prefetch_first(struct worker *worker, struct entrance *entrance, struct chore chore)
{
	const struct page_uses *uses = task_of(worker, chore.task)->submission->uses;
	const struct page_use *use = &uses->all.items[chore.use];
	uint32_t first_lane = use->station -
			      use->station % lanes_per_port(entrance->network->settings);

	if (entrance->lanes[first_lane].submitted_ps <= chore.time_ps)
		return prefetch(worker, entrance, uses, use, use->station, chore.time_ps);
	chore.time_ps = entrance->lanes[first_lane].submitted_ps;
	chore.kind = CHORE_PREFETCH;
	return plan_chore(worker, entrance, chore);
}

ARRAY_STRUCT(page_use_list, const struct page_use *);

/* Every stream's first page comes before any second. Streams that share an entry ask once. */
static int prefetch_first_pages(struct worker *worker, struct entrance *entrance,
				struct chore chore)
{
	const struct task *task = task_of(worker, chore.task);
	const struct page_uses *uses = task->submission->uses;
	struct page_use_list first = {};
	int result = 0;

	for (uint32_t i = uses->first[entrance->site->gpu];
	     !result && i < uses->first[entrance->site->gpu + 1]; i++) {
		if (uses->all.items[i].network != entrance->network->number ||
		    uses->all.items[i].place >=
			    worker->fabric->config.settings->warm.prefetch_distance)
			continue;
		task->use_states[i] |= USE_PREFETCHED;
		if (!array_append(&first, &uses->all.items[i]))
			result = error_no_memory(&worker->error);
	}
	sort_items(first.items, first.count, sizeof(struct page_use *), by_place_then_entry);
	for (size_t i = 0; !result && i < first.count; i++) {
		chore.use = first.items[i] - uses->all.items;
		if (!i || compare_entries(first.items[i - 1], first.items[i]))
			result = prefetch_first(worker, entrance, chore);
	}
	array_free(&first);
	return result;
}

static int map_at_rate(struct worker *worker, struct entrance *entrance, uint64_t time_ps)
{
	uint64_t *next_ps = &entrance->software.next_map_ps, count;
	uint64_t period_ps = entrance->software.map_period_ps;

	if (!period_ps || *next_ps > time_ps)
		return 0;
	count = (time_ps - *next_ps) / period_ps + 1;
	*next_ps += (count - min_u64(count, MAX_IDLE_MAPS)) * period_ps;
	for (; *next_ps <= time_ps; *next_ps += period_ps)
		if (batch_flush(worker, entrance) || map_unrelated_page(worker, entrance, *next_ps))
			return -1;
	return 0;
}

static int do_chore(struct worker *worker, struct entrance *entrance, struct chore chore)
{
	if (map_at_rate(worker, entrance, chore.time_ps) || batch_flush(worker, entrance))
		return -1;
	if (chore.kind == CHORE_MAP)
		return map_unrelated_page(worker, entrance, chore.time_ps);
	return chore.kind == CHORE_PREFETCH ? prefetch_first(worker, entrance, chore) :
					      prefetch_first_pages(worker, entrance, chore);
}

int software_catch_up(struct worker *worker, struct entrance *entrance, uint64_t time_ps)
{
	typeof(entrance->software.chores) *chores = &entrance->software.chores;

	while (chores->count && chores->items[0].time_ps <= time_ps) {
		struct chore chore = chores->items[0];

		heap_drop_first(chores, chore_before);
		tally_of(worker, chore.task)->open--;
		if (do_chore(worker, entrance, chore))
			return -1;
	}
	if (chores->count)
		site_wake(worker, entrance->site, entrance->network->stations_stage,
			  chores->items[0].time_ps);
	return 0;
}

/* When a stream reaches a page for the first time, the next ones are asked for. */
static int prefetch_beyond(struct worker *worker, const struct entrance *entrance,
			   const struct packet *packet, uint32_t station)
{
	const struct task *task = task_of(worker, packet->task);
	const struct page_uses *uses = task->submission->uses;
	uint32_t distance = worker->fabric->config.settings->warm.prefetch_distance;
	uint64_t page_size = task->page_sizes[entrance->network->number];
	uint32_t reached = page_uses_find(uses, (struct page_use){
							.npa = packet->address & -page_size,
							.source = packet->source,
							.destination = entrance->site->gpu,
							.station = station,
						});

	if (task->use_states[reached] & USE_REACHED)
		return 0;
	task->use_states[reached] |= USE_REACHED;
	for (uint32_t i = reached + 1;
	     i < uses->all.count && uses->all.items[i].place && i - reached <= distance; i++) {
		if (task->use_states[i])
			continue;
		task->use_states[i] = USE_PREFETCHED;
		if (prefetch(worker, entrance, uses, &uses->all.items[i], station, packet->time_ps))
			return -1;
	}
	return 0;
}

int software_precede(struct worker *worker, struct entrance *entrance, const struct packet *packet,
		     const struct stripes *stripes)
{
	uint32_t first_station = worker->fabric->links[packet->inlet].spec.first_station;

	if (software_catch_up(worker, entrance, packet->time_ps) ||
	    map_at_rate(worker, entrance, packet->time_ps))
		return -1;
	if (!prefetches(task_of(worker, packet->task)->submission) ||
	    !(packet->flags & PACKET_TRANSLATED))
		return 0;
	for_each_stripe(stripe, stripes)
		if (prefetch_beyond(worker, entrance, packet, first_station + stripe.lane))
			return -1;
	return 0;
}
