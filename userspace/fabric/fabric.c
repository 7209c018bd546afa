// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Builds a fabric from its topology, takes submissions in, and gives them back. */
#include <string.h>

#include "fabric/merge.h"
#include "fabric/workers.h"

/* A buffer that holds only whole bursts may leave one in this many of its credits unused. */
#define CREDITS_PER_UNUSED 50

#define MAX_TASKS UINT16_MAX

static uint32_t count_burst_requests(const struct settings *settings)
{
	const struct fabric_settings *fabric = &settings->fabric;
	uint32_t requests = min_u64(min_u64(fabric->burst / fabric->request, fabric->tags),
				    MAX_LANE_REQUESTS);
	uint32_t room = fabric->credits / credits_for(fabric->request);

	/* A lone lane's turn ends with its page. */
	if (lanes_per_port(settings) == 1)
		requests = min_u64(requests, settings->mmu.page_size / fabric->request);
	while (fabric->credits != UNLIMITED && room % requests * CREDITS_PER_UNUSED > room)
		requests /= 2;
	return requests;
}

static void describe_networks(struct fabric *fabric)
{
	const struct topology *topology = fabric->topology;

	fabric->stations_stage = topology->stages;
	fabric->stages = topology->stages + topology->networks;
	for (enum network network = 0; network < topology->networks; network++) {
		const struct settings *settings = &topology->settings[network];

		fabric->networks[network] = (struct network_spec){
			.settings = settings,
			.fabric = &settings->fabric,
			.page_size = settings->mmu.page_size,
			.burst_requests = count_burst_requests(settings),
			.stations_stage = topology->stages + network,
			.paths = network == NETWORK_SCALE_OUT ? topology->leaves.spines ?: 1 : 1,
			.number = network,
			.marks = network == NETWORK_SCALE_OUT && settings->net.ecn,
		};
	}
}

static int find_max_batch(struct fabric *fabric, struct error *error)
{
	struct linkmmu_limits limits = { .size = sizeof(limits) };
	int cause = linkmmu_get_limits(placement_mmu(fabric->config.placement, 0), &limits);

	if (cause)
		return error_failed(error, "cannot read the Link MMU's limits: %s",
				    strerror(-cause));
	fabric->max_batch = limits.max_batch;
	return 0;
}

static size_t count_ports(const struct topology *topology)
{
	size_t count = 0;

	while (count < topology->links.count && !topology->links.items[count].stage)
		count++;
	return count;
}

static bool site_init(struct site *site, const struct fabric *fabric, uint32_t gpu)
{
	site->gpu = gpu;
	site->flows.first_unused = NO_FLOW;
	for (enum network network = 0; network < fabric->topology->networks; network++) {
		struct entrance *entrance = &site->entrances[network];

		entrance->network = &fabric->networks[network];
		entrance->site = site;
		entrance->lanes = calloc(entrance->network->settings->mmu.stations,
					 sizeof(*entrance->lanes));
		if (!entrance->lanes)
			return false;
		software_init(entrance, &fabric->config);
	}
	return true;
}

static bool create_sites(struct fabric *fabric)
{
	fabric->sites = calloc(fabric->topology->gpus, sizeof(*fabric->sites));
	for (uint32_t gpu = 0; fabric->sites && gpu < fabric->topology->gpus; gpu++)
		if (!site_init(&fabric->sites[gpu], fabric, gpu))
			return false;
	return fabric->sites;
}

static void site_free(struct site *site)
{
	for (int stage = 0; stage < MAX_STAGES; stage++)
		array_free(&site->inbox[stage]);
	array_free(&site->agenda);
	array_free(&site->flows.slots);
	array_free(&site->joins.slots);
	array_free(&site->joins.unused);
	for (int network = 0; network < NETWORKS; network++) {
		array_free(&site->entrances[network].software.chores);
		free(site->entrances[network].lanes);
	}
}

static bool create_links(struct fabric *fabric)
{
	const struct topology *topology = fabric->topology;

	fabric->links = calloc(topology->links.count, sizeof(*fabric->links));
	fabric->link_uses = calloc(topology->links.count, sizeof(*fabric->link_uses));
	fabric->ports = calloc(count_ports(topology) + 1, sizeof(*fabric->ports));
	if (!fabric->links || !fabric->link_uses || !fabric->ports)
		return false;
	for (uint32_t i = 0; i < topology->links.count; i++) {
		const struct link_spec *spec = &topology->links.items[i];
		struct site *site = &fabric->sites[spec->site];

		link_init(&fabric->links[i], fabric, spec);
		if (!spec->stage && !port_init(&fabric->ports[i], fabric, &fabric->links[i]))
			return false;
		if (!site->end_link[spec->stage])
			site->first_link[spec->stage] = i;
		site->end_link[spec->stage] = i + 1;
	}
	return true;
}

static bool create_workers(struct fabric *fabric)
{
	uint32_t count = fabric->config.workers, gpus = fabric->topology->gpus;

	fabric->workers = aligned_alloc(CACHE_LINE, count * sizeof(*fabric->workers));
	if (!fabric->workers)
		return false;
	for (uint32_t i = 0; i < count; i++)
		fabric->workers[i] = (struct worker){
			.fabric = fabric,
			.number = i,
			.first_site = gpus * i / count,
			.end_site = gpus * (i + 1) / count,
		};
	for (uint32_t i = 0; i < count; i++)
		if (!mailbox_init(&fabric->workers[i].mailbox, fabric->topology))
			return false;
	return true;
}

struct fabric *fabric_create(const struct fabric_config *config, struct error *error)
{
	struct fabric *fabric = calloc(1, sizeof(*fabric));

	if (!fabric) {
		(void)error_no_memory(error);
		return NULL;
	}
	fabric->config = *config;
	fabric->config.workers = min_u64(config->workers, config->topology->gpus);
	fabric->topology = config->topology;
	memset(fabric->wake_ps, NEVER_BYTE, sizeof(fabric->wake_ps));
	describe_networks(fabric);

	if (!create_sites(fabric) || !create_links(fabric) || !create_workers(fabric) ||
	    !workers_plan_windows(fabric))
		(void)error_no_memory(error);
	else if (!config->placement || !find_max_batch(fabric, error))
		return fabric;
	fabric_destroy(fabric);
	return NULL;
}

void fabric_destroy(struct fabric *fabric)
{
	if (!fabric)
		return;
	array_for_each(task, &fabric->tasks)
		if (*task)
			task_destroy(*task, fabric->config.workers);
	for (uint32_t i = 0; fabric->workers && i < fabric->config.workers; i++) {
		mailbox_free(&fabric->workers[i].mailbox, fabric->topology);
		batch_release(&fabric->workers[i].batch);
	}
	for (size_t i = 0; fabric->links && i < fabric->topology->links.count; i++)
		link_free(&fabric->links[i]);
	for (size_t i = fabric->ports ? count_ports(fabric->topology) : 0; i--;)
		port_free(&fabric->ports[i]);
	for (uint32_t gpu = 0; fabric->sites && gpu < fabric->topology->gpus; gpu++)
		site_free(&fabric->sites[gpu]);
	array_free(&fabric->tasks);
	free(fabric->workers);
	free(fabric->ports);
	free(fabric->link_uses);
	free(fabric->links);
	free(fabric->sites);
	free(fabric);
}

uint64_t fabric_now_ps(const struct fabric *fabric)
{
	return fabric->now_ps;
}

static int add_task(struct fabric *fabric, struct submission *submission, struct task **task,
		    struct error *error)
{
	size_t number = 0;

	while (number < fabric->tasks.count && fabric->tasks.items[number])
		number++;
	if (number == MAX_TASKS)
		return error_failed(error, "a fabric runs up to %u graphs at once", MAX_TASKS);
	if (number == fabric->tasks.count && !array_append(&fabric->tasks, NULL))
		return error_no_memory(error);
	*task = task_create(submission, &fabric->config);
	if (!*task)
		return error_no_memory(error);
	(*task)->number = number;
	(*task)->prepared_ps = max_u64(submission->prepare_ps, fabric->now_ps);
	(*task)->launched_ps = max_u64((*task)->launched_ps, fabric->now_ps);
	(*task)->ops_before = fabric->ops_submitted;
	fabric->ops_submitted += submission->graph->ops.count;
	fabric->tasks.items[number] = *task;
	fabric->running++;
	return 0;
}

int fabric_submit(struct fabric *fabric, struct submission *submission, struct error *error)
{
	const struct observer *observer = fabric->config.observer;
	struct worker *worker = fabric->workers;
	struct task *task;
	bool may_merge;

	if (submission->uses && submission->graph->strands.count)
		return error_failed(error, "strands must be written out to be warmed");
	if (observer && observer->submitted &&
	    observer->submitted(observer->context, submission, error))
		return -1;
	if (add_task(fabric, submission, &task, error))
		return -1;

	may_merge = fabric->running == 1 && merge_prepare(fabric, task);
	if (fabric->running == 1)
		fabric->count_from_ps = submission->start_ps;
	fabric->count_from_ps = min_u64(fabric->count_from_ps, submission->start_ps);
	for (uint32_t i = 0; i < fabric->config.workers; i++) {
		fabric->workers[i].may_merge = may_merge;
		fabric->workers[i].now.met_contention = false;
		fabric->workers[i].now.arrived_bytes = 0;
	}
	for (size_t i = 0; fabric->networks->fabric->ber > 0 && i < fabric->topology->links.count;
	     i++)
		link_seed(&fabric->links[i], submission->seed);
	if (executor_launch(worker, task) || software_launch(worker, task)) {
		*error = worker->error;
		return -1;
	}
	task->tallies->last_open = task->tallies->open;
	return 0;
}

struct submission *fabric_wait(struct fabric *fabric, struct error *error)
{
	struct task *task;
	struct submission *submission;

	if (!workers_find_ended(fabric) && workers_run(fabric, error))
		return NULL;
	task = workers_find_ended(fabric);
	submission = task->submission;
	if (!task_conclude(task, fabric->config.workers)) {
		(void)error_no_memory(error);
		return NULL;
	}
	fabric->tasks.items[task->number] = NULL;
	task_destroy(task, fabric->config.workers);

	/* With nothing under way, the rest of the last window is still free to use. */
	fabric->last_end_ps = max_u64(fabric->last_end_ps, submission->end_ps);
	if (!--fabric->running)
		fabric->now_ps = min_u64(max_u64(fabric->now_ps, submission->end_ps),
					 fabric->last_end_ps);
	return submission;
}

struct link_use *fabric_link_uses(const struct fabric *fabric)
{
	return fabric->link_uses;
}
