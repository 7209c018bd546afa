// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/credits.h"

#include "pod/fabric/group.h"

/* A buffer that holds only whole bursts may leave one in this many of its credits unused. */
#define CREDITS_PER_UNUSED 50

uint32_t credits_fit_burst(const struct fabric_settings *settings, uint32_t requests)
{
	uint32_t room = settings->credits / credits_for(settings->request);

	while (room % requests * CREDITS_PER_UNUSED > room)
		requests /= 2;
	return requests;
}

int credits_create(struct fabric *fabric, struct error *error)
{
	struct credits full = {
		.pool.free = fabric->job.settings->fabric.credits,
		.short_since_ps = NEVER,
	};

	if (full.pool.free == UNLIMITED)
		return 0;
	fabric->credits = calloc(count_links(fabric), sizeof(*fabric->credits));
	if (!fabric->credits)
		return error_no_memory(error);
	for (size_t link = 0; link < count_links(fabric); link++)
		for (int hop = 0; hop < CREDIT_HOPS; hop++)
			fabric->credits[link].hops[hop] = full;
	return 0;
}

void credits_destroy(struct fabric *fabric)
{
	for (size_t link = 0; fabric->credits && link < count_links(fabric); link++) {
		for (int hop = 0; hop < CREDIT_HOPS; hop++)
			array_free(&fabric->credits[link].hops[hop].pool.replies);
		array_free(&fabric->credits[link].queue.trains);
	}
	free(fabric->credits);
}

void credits_find_waits(const struct fabric *fabric, struct fabric_totals *totals)
{
	for (size_t link = 0; fabric->credits && link < count_links(fabric); link++)
		for (int hop = 0; hop < CREDIT_HOPS; hop++)
			totals->credit_wait_ps[hop] =
				max_u64(totals->credit_wait_ps[hop],
					fabric->credits[link].hops[hop].waited_ps);
}

bool credits_take(struct worker *worker, struct credits *credits, const struct train *burst,
		  uint64_t *time_ps)
{
	struct releases *releases = &worker->credit_releases;
	uint64_t start_ps = worker->fabric->job.start_ps;

	credits->short_since_ps = min_u64(credits->short_since_ps, *time_ps);
	if (!tags_wait(&credits->pool, releases, burst_credits(burst), worker->window_end_ps,
		       time_ps))
		return false;
	if (*time_ps == NEVER) {
		*time_ps = releases->first_later_ps;
		return true;
	}
	credits->pool.free -= burst_credits(burst);
	/* What probes wait during the compute time is no part of the collective. */
	credits->waited_ps += max_u64(*time_ps, start_ps) -
			      max_u64(credits->short_since_ps, start_ps);
	credits->short_since_ps = NEVER;
	return true;
}

/* Whoever waits for these has not seen yet when it will have them. */
static struct reply announce(struct worker *worker, const struct train *burst, uint64_t time_ps)
{
	wake_at(worker, time_ps);
	return (struct reply){
		.time_ps = time_ps,
		.station = burst->station,
		.bursts = 1,
		.tags = burst_credits(burst),
	};
}

bool credits_leave_switch(struct worker *worker, const struct train *burst, uint64_t time_ps)
{
	struct reply refund = announce(worker, burst, time_ps + worker->fabric->network_ps);

	if (burst->flags & TRAIN_LEG)
		return multicast_repay(worker, burst, LOAN_CREDITS, refund.time_ps);
	return array_append(&worker->refunds[burst->source], refund);
}

/* The switch's times leave out a link and the switch, which is just what the way back takes. */
bool credits_leave_station(struct worker *worker, uint32_t gpu, const struct train *burst,
			   uint64_t time_ps)
{
	struct link_credits *link = link_credits(worker->fabric, gpu, burst->station);

	return array_append(&link->hops[HOP_TO_STATION].pool.replies,
			    announce(worker, burst, time_ps));
}

int credits_collect(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;

	for (uint32_t i = 0; i < fabric->job.workers; i++) {
		struct reply_array *refunds = &fabric->workers[i].refunds[gpu];

		array_for_each(refund, refunds) {
			struct link_credits *link = link_credits(fabric, gpu, refund->station);

			if (!array_append(&link->hops[HOP_TO_SWITCH].pool.replies, *refund))
				return error_no_memory(&worker->error);
		}
		refunds->count = 0;
	}
	return 0;
}
