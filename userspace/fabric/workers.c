// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/workers.h"

#include <string.h>

#include "fabric/transmit.h"

/* Long windows bring each site's state into the processor's cache less often, and take memory. */
#define WINDOW_TURNS (1 << 16)
#define MIN_WINDOW_TURNS_PER_LINK 16

#define WINDOWS_PER_PROGRESS 16

/* The last stage that what crosses @link can reach next. */
static uint32_t last_stage_after(const struct fabric *fabric, const struct link_spec *link,
				 const uint16_t *last_stages)
{
	return link->to < fabric->topology->gpus ? fabric->stations_stage : last_stages[link->to];
}

/* A stage lags by the least time in which anything can reach it, or a later one, from before it. */
static void find_lags(struct fabric *fabric, const uint16_t *last_stages)
{
	const struct topology *topology = fabric->topology;

	for (uint32_t stage = 1; stage <= fabric->stations_stage; stage++)
		fabric->lag_ps[stage] = NEVER;
	array_for_each(link, &topology->links) {
		uint64_t reached_ps = fabric->lag_ps[link->stage] + link->latency_ps +
				      topology->node_latencies_ps.items[link->to];

		for (uint32_t stage = link->stage + 1;
		     stage <= last_stage_after(fabric, link, last_stages); stage++)
			fabric->lag_ps[stage] = min_u64(fabric->lag_ps[stage], reached_ps);
	}
}

bool workers_plan_windows(struct fabric *fabric)
{
	const struct topology *topology = fabric->topology;
	uint64_t turns = max_u64(WINDOW_TURNS / topology->links.count, MIN_WINDOW_TURNS_PER_LINK);
	uint16_t *last_stages = calloc(topology->node_latencies_ps.count, sizeof(*last_stages));
	uint64_t length_ps =
		min_u64(turns * fabric->networks->burst_requests * fabric->links->request_ps,
			MAIL_MAX_WINDOW_PS);

	if (!last_stages)
		return false;
	array_for_each(link, &topology->links)
		last_stages[link->from] = link->stage;
	find_lags(fabric, last_stages);
	free(last_stages);
	for (uint32_t stage = fabric->stations_stage; stage < fabric->stages; stage++)
		fabric->lag_ps[stage] = fabric->lag_ps[fabric->stations_stage];

	for (struct link *link = fabric->links; link < fabric->links + topology->links.count;
	     link++)
		if (link->spec.credits != UNLIMITED)
			length_ps = min_u64(length_ps, fabric->lag_ps[link->spec.stage + 1] -
							       fabric->lag_ps[link->spec.stage] +
							       link->refund_ps);
	fabric->window_length_ps = min_u64(length_ps, fabric->lag_ps[fabric->stations_stage]);
	return true;
}

static int take_notice(struct worker *worker, struct site *site, struct notice *notice)
{
	struct fabric *fabric = worker->fabric;
	struct link *link = &fabric->links[notice->subject];
	struct allowance *allowance;

	if (notice->kind == NOTICE_DEPENDENCY)
		return agenda_tell(worker, task_of(worker, notice->task), notice->subject,
				   notice->time_ps);
	if (notice->kind == NOTICE_CONGESTION) {
		throttle_slow_down(&fabric->ports[notice->subject].throttles[notice->join],
				   link->spec.rate, notice->count);
		return 0;
	}
	if (notice->join != NO_JOIN && !joins_settle(&site->joins, notice))
		return 0;
	allowance = notice->kind == NOTICE_TAGS ? &fabric->ports[notice->subject].tags :
						  &link->queues[notice->channel].credits;
	if (allowance->is_awaited)
		site_wake(worker, site, link->spec.stage, notice->time_ps);
	if (!allowance_refund(allowance, (struct refund){ notice->time_ps, notice->count },
			      worker->window_ps))
		return error_no_memory(&worker->error);
	return 0;
}

static int take_notices(struct worker *worker)
{
	struct fabric *fabric = worker->fabric;

	for (uint32_t i = 0; i < fabric->config.workers; i++) {
		struct notices *notices =
			fabric->workers[i].mailbox.notices[!(worker->windows % 2)];

		for (uint32_t site = worker->first_site; site < worker->end_site; site++) {
			array_for_each(notice, &notices[site])
				if (take_notice(worker, &fabric->sites[site], notice))
					return -1;
			notices[site].count = 0;
		}
	}
	return 0;
}

/* A response takes the link of the stations that its request came to. */
static int admit_response(struct worker *worker, const struct site *site, struct packet *packet)
{
	struct fabric *fabric = worker->fabric;
	uint32_t port = packet->port - fabric->sites[packet->destination].first_link[0];
	struct link *link = &fabric->links[site->first_link[0] + port];

	packet->path = port_choose_path(&fabric->ports[link->number], link, op_of(worker, packet));
	return link_enqueue(worker, link, packet);
}

static int serve_links(struct worker *worker, struct site *site, uint32_t stage)
{
	if (!stage && executor_run(worker, site))
		return -1;
	array_for_each(packet, &worker->mailbox.due)
		if (stage ? switch_admit(worker, *packet) : admit_response(worker, site, *packet))
			return -1;
	for (uint32_t link = site->first_link[stage]; link < site->end_link[stage]; link++)
		if (transmit_due(worker, site, &worker->fabric->links[link]))
			return -1;
	return 0;
}

static uint64_t window_end_ps(const struct worker *worker, uint32_t stage)
{
	return worker->window_ps + worker->fabric->lag_ps[stage] + worker->fabric->window_length_ps;
}

static int serve(struct worker *worker, struct site *site, uint32_t stage)
{
	struct fabric *fabric = worker->fabric;

	worker->end_ps = window_end_ps(worker, stage);
	if (fabric->wake_ps[stage][site->gpu] >= worker->end_ps)
		return 0;
	fabric->wake_ps[stage][site->gpu] = NEVER;
	if (mail_collect(worker, site, stage) ||
	    (stage >= fabric->stations_stage ?
		     stations_serve(worker, &site->entrances[stage - fabric->stations_stage]) :
		     serve_links(worker, site, stage)))
		return -1;
	return mail_discard(worker, site, stage);
}

/* Lists the sites with work in the stages from @first to before @end. Returns how many. */
static uint32_t list_due_sites(const struct worker *worker, uint32_t first, uint32_t end,
			       uint16_t *sites)
{
	bool is_due[POD_MAX_GPUS];
	uint32_t count = 0;

	memset(&is_due[worker->first_site], 0, worker->end_site - worker->first_site);
	for (uint32_t stage = first; stage < end; stage++) {
		const uint64_t *wake_ps = worker->fabric->wake_ps[stage];
		uint64_t end_ps = window_end_ps(worker, stage);

		for (uint32_t site = worker->first_site; site < worker->end_site; site++)
			is_due[site] |= wake_ps[site] < end_ps;
	}
	for (uint32_t site = worker->first_site; site < worker->end_site; site++)
		if (is_due[site])
			sites[count++] = site;
	return count;
}

/* The compiler drops a call that does nothing but prefetch, unless it is inlined first. */
static __always_inline void prefetch_range(const void *start, size_t bytes)
{
	for (size_t at = 0; start && at < bytes; at += CACHE_LINE)
		__builtin_prefetch((const char *)start + at);
}

/* In a large pod, a site has left the processor's cache by its next visit. */
static __always_inline void prefetch_links(const struct worker *worker, const struct site *site,
					   uint32_t stage)
{
	const struct fabric *fabric = worker->fabric;
	uint32_t first = site->first_link[stage];
	uint32_t links = min_u64(site->end_link[stage] - first, NETWORKS);

	prefetch_range(&fabric->links[first], links * sizeof(struct link));
	__builtin_prefetch(site->inbox[stage].items);
	if (stage) {
		prefetch_range(worker->mailbox.packets[stage][site->gpu].items,
			       2 * sizeof(struct packet));
		for (uint32_t i = first; i < first + links; i++)
			__builtin_prefetch(&fabric->link_uses[i]);
		return;
	}
	prefetch_range(&fabric->ports[first], links * sizeof(struct port));
	prefetch_range(site->agenda.items, 2 * CACHE_LINE);
	prefetch_range(site->flows.slots.items, 3 * CACHE_LINE);
}

/* The stations follow their links at once, while the site is in the cache. */
static int serve_stage(struct worker *worker, uint32_t first)
{
	struct fabric *fabric = worker->fabric;
	uint32_t end = first + 1 < fabric->stations_stage ? first + 1 : fabric->stages, count;
	uint16_t due[POD_MAX_GPUS];

	if (!first && take_notices(worker))
		return -1;
	mail_announce(worker, first);
	count = list_due_sites(worker, first, end, due);
	for (uint32_t i = 0; i < count; i++) {
		if (i + 2 < count)
			prefetch_range(&fabric->sites[due[i + 2]], sizeof(struct site));
		if (i + 1 < count)
			prefetch_links(worker, &fabric->sites[due[i + 1]], first);
		for (uint32_t stage = first; stage < end; stage++)
			if (serve(worker, &fabric->sites[due[i]], stage))
				return -1;
	}
	return 0;
}

static void note_wake(struct worker *worker)
{
	const struct fabric *fabric = worker->fabric;

	for (uint32_t stage = 0; stage < fabric->stages && worker->now.wake_ps; stage++) {
		uint64_t wake_ps = NEVER;

		for (uint32_t site = worker->first_site; site < worker->end_site; site++)
			wake_ps = min_u64(wake_ps, fabric->wake_ps[stage][site]);
		if (wake_ps != NEVER)
			wake_ps -= min_u64(wake_ps, fabric->lag_ps[stage]);
		worker->now.wake_ps = min_u64(worker->now.wake_ps, wake_ps);
	}
}

static void wait_for_others(struct fabric *fabric)
{
	if (fabric->config.workers > 1)
		pthread_barrier_wait(&fabric->barrier);
}

static void run_window(struct worker *worker)
{
	struct fabric *fabric = worker->fabric;

	worker->now.wake_ps = NEVER;
	for (uint32_t stage = 0; stage < fabric->stations_stage; stage++) {
		if (stage)
			wait_for_others(fabric);
		worker->now.failed = worker->now.failed || serve_stage(worker, stage);
	}
	note_wake(worker);
	worker->last = worker->now;
	array_for_each(task, &fabric->tasks)
		if (*task)
			(*task)->tallies[worker->number].last_open =
				(*task)->tallies[worker->number].open;
	worker->windows++;
	wait_for_others(fabric);
}

struct task *workers_find_ended(const struct fabric *fabric)
{
	array_for_each(task, &fabric->tasks)
		if (*task && task_has_ended(*task, fabric->config.workers))
			return *task;
	return NULL;
}

/* Every worker comes to the same one. */
static struct verdict common_verdict(const struct fabric *fabric)
{
	struct verdict common = { .wake_ps = NEVER };

	for (uint32_t i = 0; i < fabric->config.workers; i++) {
		const struct verdict *verdict = &fabric->workers[i].last;

		common.wake_ps = min_u64(common.wake_ps, verdict->wake_ps);
		common.arrived_bytes += verdict->arrived_bytes;
		common.met_contention |= verdict->met_contention;
		common.failed |= verdict->failed;
	}
	return common;
}

static void run_windows(struct worker *worker)
{
	const struct fabric *fabric = worker->fabric;

	for (worker->window_ps = fabric->now_ps; worker->window_ps <= LINKMMU_TIME_MAX;) {
		struct verdict verdict;

		run_window(worker);
		verdict = common_verdict(fabric);
		worker->window_ps += fabric->window_length_ps;
		worker->may_merge &= !verdict.met_contention;
		if (verdict.failed || workers_find_ended(fabric))
			return;
		if (!worker->number && fabric->config.progress &&
		    worker->windows % WINDOWS_PER_PROGRESS == 0)
			fabric->config.progress(fabric->config.context, verdict.arrived_bytes);
		worker->window_ps = max_u64(worker->window_ps, verdict.wake_ps);
	}
	error_set(&worker->error, STATUS_FAILED, "%s",
		  worker->window_ps == NEVER ? "the fabric has deadlocked" :
					       linkmmu_reason_text(LINKMMU_ERR_TIME_RANGE));
}

static void *worker_thread(void *argument)
{
	struct worker *worker = argument;

	/* The barrier needs all, so none may go to it before the last has been created. */
	pthread_mutex_lock(&worker->fabric->start_gate);
	pthread_mutex_unlock(&worker->fabric->start_gate);
	if (!worker->fabric->abandoned)
		run_windows(worker);
	return NULL;
}

/* Returns an errno. */
static int run_threads(struct fabric *fabric)
{
	struct worker *workers = fabric->workers;
	uint32_t started = 1;
	int cause = 0;

	pthread_barrier_init(&fabric->barrier, NULL, fabric->config.workers);
	pthread_mutex_init(&fabric->start_gate, NULL);
	pthread_mutex_lock(&fabric->start_gate);
	while (started < fabric->config.workers && !cause) {
		cause = pthread_create(&workers[started].thread, NULL, worker_thread,
				       &workers[started]);
		started += !cause;
	}
	fabric->abandoned = cause;
	pthread_mutex_unlock(&fabric->start_gate);

	worker_thread(&workers[0]);
	for (uint32_t i = 1; i < started; i++)
		pthread_join(workers[i].thread, NULL);
	pthread_mutex_destroy(&fabric->start_gate);
	pthread_barrier_destroy(&fabric->barrier);
	return cause;
}

int workers_run(struct fabric *fabric, struct error *error)
{
	int cause = run_threads(fabric);

	if (cause)
		return error_failed(error, "cannot start %u workers: %s", fabric->config.workers,
				    strerror(cause));
	for (uint32_t i = 0; i < fabric->config.workers; i++) {
		if (fabric->workers[i].error.status) {
			*error = fabric->workers[i].error;
			return -1;
		}
	}
	fabric->now_ps = fabric->workers->window_ps;
	return 0;
}
