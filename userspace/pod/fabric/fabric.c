// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sets a run's state up, adds up what the workers found, and takes it down. */
#include <string.h>

#include "pod/fabric/credits.h"
#include "pod/fabric/group.h"
#include "pod/fabric/pretranslate.h"
#include "pod/fabric/workers.h"

/*
 * Long windows make long trains, and bring each GPU's state into the processor's
 * cache less often. These bound the memory that a window takes.
 */
#define WINDOW_BURSTS (1 << 18)
#define MIN_WINDOW_BURSTS_PER_PORT 16
#define MAX_WINDOW_BURSTS_PER_PORT 256

/* A batch should stay in the cache. Each request may need a completion, and room for data. */
#define MAX_BATCH_BURSTS 512
#define MAX_BATCH_REQUESTS (2 * BURST_MAX_REQUESTS)

const char *const warm_names[WARM_MODES] = {
	[WARM_NONE] = "none",
	[WARM_PRETRANSLATE] = "pretranslate",
	[WARM_PREFETCH] = "prefetch",
};

static uint64_t choose_window_ps(const struct fabric *fabric)
{
	uint64_t bursts = WINDOW_BURSTS / count_links(fabric);
	uint64_t first_effect_ps = fabric->network_ps;

	/* Without dependencies and credits, a burst acts on senders only through its tags. */
	if (!fabric->job.schedule->dependencies.count &&
	    fabric->job.settings->fabric.credits == UNLIMITED)
		first_effect_ps += fabric->tags_back_ps;
	bursts = min_u64(max_u64(bursts, MIN_WINDOW_BURSTS_PER_PORT), MAX_WINDOW_BURSTS_PER_PORT);
	return min_u64(min_u64(first_effect_ps, KEY_MAX_TIME_PS),
		       bursts * fabric->burst_requests * fabric->request_ps);
}

static int find_max_batch(struct fabric *fabric, struct error *error)
{
	struct linkmmu_limits limits = { .size = sizeof(limits) };
	int cause = linkmmu_get_limits(placement_mmu(fabric->job.placement, 0), &limits);

	if (cause)
		return error_failed(error, "cannot read the Link MMU's limits: %s",
				    strerror(-cause));
	fabric->max_batch = min_u64(min_u64(limits.max_batch, MAX_BATCH_BURSTS),
				    MAX_BATCH_REQUESTS / fabric->burst_requests);
	return 0;
}

static void derive_constants(struct fabric *fabric)
{
	const struct fabric_settings *settings = &fabric->job.settings->fabric;
	uint64_t burst_bytes = min_u64(settings->burst, fabric->job.settings->mmu.page_size);

	fabric->nr_gpus = fabric->job.schedule->gpus;
	fabric->nr_stations = fabric->job.settings->mmu.stations;
	fabric->job.workers = min_u64(fabric->job.workers, fabric->nr_gpus);
	fabric->burst_requests = min_u64(burst_bytes / settings->request,
					 min_u64(settings->tags, BURST_MAX_REQUESTS));
	if (settings->credits != UNLIMITED)
		fabric->burst_requests = credits_fit_burst(settings, fabric->burst_requests);
	fabric->request_bytes = settings->request;
	fabric->request_ps = serialisation_ps(settings, settings->request);
	fabric->load_ps = max_u64(serialisation_ps(settings, 0), 1);
	fabric->chip_ps = settings->chip_latency_ps;
	fabric->network_ps = fabric_network_ps(settings);
	fabric->store_ps = fabric_store_ps(settings);
	fabric->response_ps = fabric_response_ps(settings);
	fabric->tags_back_ps = fabric->store_ps + fabric->response_ps + fabric->chip_ps;
	/* At time 0 a flush would find nothing. */
	fabric->driver_maps = fabric->job.settings->mmu.flags & LINKMMU_CONFIG_FLUSH_ON_MAP &&
			      !fabric->job.ideal && fabric->job.start_ps;
	fabric->plain = !fabric->job.schedule->has_groups && fabric->job.warm != WARM_PRETRANSLATE;
	fabric->window_length_ps = choose_window_ps(fabric);
}

static int create_gpus(struct fabric *fabric, struct error *error)
{
	size_t links = count_links(fabric);

	fabric->gpus = calloc(fabric->nr_gpus, sizeof(*fabric->gpus));
	fabric->ports = calloc(links, sizeof(*fabric->ports));
	fabric->stations = calloc(links, sizeof(*fabric->stations));
	fabric->backlogs = calloc(links, sizeof(*fabric->backlogs));
	if (!fabric->gpus || !fabric->ports || !fabric->stations || !fabric->backlogs)
		return error_no_memory(error);

	for (uint32_t gpu = 0; gpu < fabric->nr_gpus; gpu++)
		fabric->gpus[gpu].first_free_flow = NO_FLOW;
	for (size_t link = 0; link < links; link++)
		fabric->ports[link] = (struct port){
			.last_serving = NO_FLOW,
			.last_waiting = NO_FLOW,
			.tags.free = fabric->job.settings->fabric.tags,
		};
	return credits_create(fabric, error) ?: groups_create(fabric, error);
}

static void destroy_gpus(struct fabric *fabric)
{
	size_t links = count_links(fabric);

	for (uint32_t gpu = 0; fabric->gpus && gpu < fabric->nr_gpus; gpu++) {
		array_free(&fabric->gpus[gpu].events);
		array_free(&fabric->gpus[gpu].flows);
	}
	for (size_t link = 0; fabric->ports && fabric->backlogs && link < links; link++) {
		array_free(&fabric->ports[link].tags.replies);
		array_free(&fabric->backlogs[link].trains);
	}
	credits_destroy(fabric);
	groups_destroy(fabric);
	free(fabric->gpus);
	free(fabric->ports);
	free(fabric->stations);
	free(fabric->backlogs);
}

static bool has_mail(const struct worker *worker)
{
	return worker->outboxes && worker->replies && worker->refunds && worker->repayments;
}

static int create_workers(struct fabric *fabric, struct error *error)
{
	uint32_t count = fabric->job.workers;

	fabric->workers = aligned_alloc(CACHE_LINE, count * sizeof(*fabric->workers));
	if (!fabric->workers)
		return error_no_memory(error);
	memset(fabric->workers, 0, count * sizeof(*fabric->workers));

	for (uint32_t i = 0; i < count; i++) {
		struct worker *worker = &fabric->workers[i];

		worker->fabric = fabric;
		worker->window_ps = fabric->job.compute_start_ps;
		worker->first_gpu = fabric->nr_gpus * i / count;
		worker->end_gpu = fabric->nr_gpus * (i + 1) / count;
		worker->outboxes = calloc(fabric->nr_gpus, sizeof(*worker->outboxes));
		worker->replies = calloc(fabric->nr_gpus, sizeof(*worker->replies));
		worker->refunds = calloc(fabric->nr_gpus, sizeof(*worker->refunds));
		worker->repayments = calloc(fabric->nr_gpus, sizeof(*worker->repayments));
		if (!has_mail(worker))
			return error_no_memory(error);
	}
	return 0;
}

static void destroy_worker(struct worker *worker)
{
	for (uint32_t gpu = 0; has_mail(worker) && gpu < worker->fabric->nr_gpus; gpu++) {
		array_free(&worker->outboxes[gpu]);
		array_free(&worker->replies[gpu]);
		array_free(&worker->refunds[gpu]);
		array_free(&worker->repayments[gpu]);
	}
	free(worker->outboxes);
	free(worker->replies);
	free(worker->refunds);
	free(worker->repayments);
	array_free(&worker->inbound);
	array_free(&worker->posted[0]);
	array_free(&worker->posted[1]);
	array_free(&worker->arrivals);
	sorter_free(&worker->sorter);
	releases_free(&worker->releases);
	releases_free(&worker->credit_releases);
	array_free(&worker->batch.bursts);
	array_free(&worker->batch.completions);
	array_free(&worker->batch.data);
}

void trip_sums_add(struct trip_sums *sum, const struct trip_sums *part)
{
	sum->requests += part->requests;
	sum->serialisation_ps += part->serialisation_ps;
	sum->switch_queue_ps += part->switch_queue_ps;
	sum->station_ps += part->station_ps;
}

static void add_totals(struct fabric_totals *sum, const struct fabric_totals *part)
{
	sum->end_ps = max_u64(sum->end_ps, part->end_ps);
	sum->waited_for_tags |= part->waited_for_tags;
	for (size_t i = 0; i < ARRAY_SIZE(sum->trips); i++)
		trip_sums_add(&sum->trips[i], &part->trips[i]);
}

/* The workers have seen when the operations end. The stations know of the last response. */
static void find_ends(const struct fabric *fabric, struct fabric_totals *totals)
{
	uint64_t to_sender_ps = fabric->store_ps + fabric->response_ps;

	totals->ideal_end_ps = totals->end_ps;
	for (size_t link = 0; link < count_links(fabric); link++) {
		const struct station *station = &fabric->stations[link];

		if (!station->link_free_at_ps)
			continue;
		totals->end_ps = max_u64(totals->end_ps, station->forwarded_ps + to_sender_ps);
		totals->ideal_end_ps = max_u64(totals->ideal_end_ps, station->link_free_at_ps +
									     fabric->network_ps +
									     to_sender_ps);
	}
	credits_find_waits(fabric, totals);
	if (totals->credit_wait_ps[HOP_TO_SWITCH] || totals->credit_wait_ps[HOP_TO_STATION] ||
	    totals->waited_for_tags || fabric->job.schedule->dependencies.count ||
	    fabric->job.warm == WARM_PRETRANSLATE)
		totals->ideal_end_ps = 0;
}

static int start_warming(struct fabric *fabric, struct error *error)
{
	bool by_station = fabric->job.warm == WARM_PRETRANSLATE ||
			  fabric->job.settings->warm.prefetch_level == PREFETCH_TO_L1;

	if (fabric->job.warm == WARM_NONE)
		return 0;
	if (!fabric->uses->first && page_uses_init(fabric->uses, fabric, by_station, error))
		return -1;
	if (fabric->job.warm == WARM_PRETRANSLATE && pretranslate_start(fabric->workers))
		return error_no_memory(error);
	return 0;
}

int fabric_run(const struct fabric_job *job, struct fabric_totals *totals, struct error *error)
{
	struct page_uses own_uses = {};
	struct fabric fabric = { .job = *job, .uses = job->kept_uses ?: &own_uses };
	bool failed;

	derive_constants(&fabric);
	failed = (!job->ideal && find_max_batch(&fabric, error)) ||
		 graph_init(&fabric.graph, job->schedule, error) || create_gpus(&fabric, error) ||
		 create_workers(&fabric, error) || start_warming(&fabric, error) ||
		 workers_run(&fabric, error);

	*totals = (struct fabric_totals){ .end_ps = job->start_ps };
	for (uint32_t i = 0; fabric.workers && i < fabric.job.workers; i++) {
		add_totals(totals, &fabric.workers[i].totals);
		destroy_worker(&fabric.workers[i]);
	}
	if (!failed)
		find_ends(&fabric, totals);
	free(fabric.workers);
	destroy_gpus(&fabric);
	page_uses_free(&own_uses);
	graph_free(&fabric.graph);
	return failed ? -1 : 0;
}
