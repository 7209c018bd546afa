// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Translation delays what comes later in two ways. After a pause, the senders have waited for all
 * that came before. And a wait that tags or credits cannot cover stops them, in each round trip.
 */
#include "experiment/sizing/playback.h"

#include <string.h>

#define BATCH_VISITS 512

/* The fabric ends merging a little before a sender has to wait. */
#define COVER_PER_MARGIN 16

struct playback {
	struct linkmmu *mmu;
	const struct settings *settings;
	uint64_t trip_ps;
	uint64_t loop_ps; /* of the tags or the credits, whichever run out first */
	uint64_t cover_ps; /* the wait that those allow */
	uint64_t *forwarded_ps; /* by station */
	uint64_t delay_ps; /* against the recording */
	uint64_t arrived_ps; /* the last, as recorded */
	uint64_t end_ps; /* when all so far have been forwarded */
	uint64_t loop_end_ps; /* as recorded */
	uint64_t longest_wait_ps; /* in that loop */

	/* In the state at hand. */
	double busy_ps;
	double waits_ps;
	double requests;
	bool ends_merging;
	struct histogram latencies;
};

static int refused(uint32_t reason, int cause, struct error *error)
{
	return error_failed(error, "cannot replay a Link MMU's requests: %s",
			    reason ? linkmmu_reason_text(reason) : strerror(-cause));
}

/* Each of @pages is an address and, in its low bits, a shift. To be quick, it maps gaps too. */
static int map_pages(struct linkmmu *mmu, const uint64_t *pages, size_t count, struct error *error)
{
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		uint64_t shift = pages[first] % LINKMMU_PAGE_4K;
		struct linkmmu_map map = {
			.size = sizeof(map),
			.flags = LINKMMU_MAP_SPARSE,
			.rights = LINKMMU_RIGHTS_ALL,
			.source = LINKMMU_ANY_SOURCE,
			.npa = pages[first] - shift,
			.page_size = BIT(shift),
		};
		int cause;

		while (last + 1 < count && pages[last + 1] % LINKMMU_PAGE_4K == shift)
			last++;
		map.spa = map.npa;
		map.length = pages[last] - pages[first] + map.page_size;
		cause = linkmmu_map(mmu, &map);
		if (cause)
			return refused(map.reason, cause, error);
	}
	return 0;
}

int playback_open(const struct recording *recording, enum linkmmu_backend backend,
		  struct linkmmu **mmu, struct error *error)
{
	int result = linkmmu_open(backend, mmu);
	uint64_t *pages;

	if (result)
		return error_failed(error, "%s", linkmmu_open_error_text(result));
	pages = calloc(recording->visits.count + 1, sizeof(*pages));
	if (!pages)
		return error_no_memory(error);
	for (size_t i = 0; i < recording->visits.count; i++)
		pages[i] = recording->visits.items[i].page | recording->visits.items[i].page_shift;
	sort_items(pages, recording->visits.count, sizeof(*pages), compare_u64_items);
	result = map_pages(*mmu, pages, recording->visits.count, error);
	free(pages);
	return result;
}

static void find_cover(struct playback *playback)
{
	const struct fabric_settings *fabric = &playback->settings->fabric;
	uint64_t each_ps = time_at_rate_ps(fabric->request + fabric->overhead, fabric->bandwidth);
	uint64_t credited_ps = fabric->credits / credits_for(fabric->request) * each_ps;
	uint64_t tagged_ps = fabric->tags * each_ps, link_ps = fabric_network_ps(fabric);

	playback->trip_ps = fabric->chip_latency_ps + link_ps + fabric_store_ps(fabric) +
			    fabric_response_ps(fabric);
	playback->loop_ps = playback->trip_ps;
	playback->cover_ps = tagged_ps - min_u64(tagged_ps, playback->trip_ps);
	if (fabric->credits != UNLIMITED && credited_ps < playback->cover_ps + link_ps) {
		playback->loop_ps = link_ps;
		playback->cover_ps = credited_ps - min_u64(credited_ps, link_ps);
	}
}

static void end_loop(struct playback *playback)
{
	uint64_t wait_ps = playback->longest_wait_ps;

	playback->delay_ps += wait_ps - min_u64(wait_ps, playback->cover_ps);
	playback->longest_wait_ps = 0;
}

static int lead_in(struct playback *playback, const struct visit *visit, struct error *error)
{
	struct linkmmu_invalidate flush = { .size = sizeof(flush), .length = LINKMMU_WHOLE_SPACE };
	int cause;

	if (visit->flags & VISIT_AFTER_PAUSE) {
		playback->delay_ps = playback->end_ps - playback->arrived_ps;
		playback->end_ps = visit->first_ps + playback->delay_ps;
		playback->busy_ps += (double)playback->trip_ps;
		playback->longest_wait_ps = playback->loop_end_ps = 0;
	}
	if (visit->first_ps >= playback->loop_end_ps) {
		end_loop(playback);
		playback->loop_end_ps = visit->first_ps + playback->loop_ps;
	}
	flush.time_ps = visit->first_ps + playback->delay_ps;
	cause = visit->flags & VISIT_AFTER_FLUSH ? linkmmu_invalidate(playback->mmu, &flush) : 0;
	return cause ? refused(flush.reason, cause, error) : 0;
}

/* Those that arrive before the first is done wait with it, and the others hit. */
static void count_latencies(struct playback *playback, const struct visit *visit,
			    uint64_t latency_ps)
{
	const struct linkmmu_tlb_config *l1 = &playback->settings->mmu.l1;
	uint64_t hit_ps = l1->entries ? l1->latency_ps : latency_ps, waiting = 0;

	if (latency_ps > hit_ps) {
		uint64_t meanwhile = div_round_up(latency_ps - hit_ps, visit->interval_ps ?: 1);
		uint64_t each_turn = min_u64(visit->requests / visit->turns ?: 1, meanwhile);

		waiting = each_turn * visit->turns;
		histogram_add(&playback->latencies,
			      latency_ps - (each_turn - 1) * visit->interval_ps / 2, waiting);
	}
	if (waiting < visit->requests)
		histogram_add(&playback->latencies, hit_ps, visit->requests - waiting);
}

/* If the first of a visit's merged turns misses, so would all. MSHRs and walkers set their pace. */
static uint64_t time_to_miss_ps(const struct playback *playback, const struct visit *visit,
				const struct linkmmu_completion *done)
{
	const struct linkmmu_config *mmu = &playback->settings->mmu;
	uint64_t walk_ps = 0, miss_ps, ports = ports_per_gpu(playback->settings);

	if (done->outcome < LINKMMU_L2_HIT)
		return 0;
	if (done->outcome == LINKMMU_WALK)
		walk_ps = mmu->pwc_latency_ps + done->reads * mmu->read_latency_ps;
	miss_ps = max_u64((mmu->l2.latency_ps + walk_ps) / mmu->l1.mshrs,
			  ports * walk_ps / min_u64(mmu->walkers, mmu->l2.mshrs));
	return (visit->turns - 1) * miss_ps;
}

static bool ends_merging(const struct playback *playback, const struct visit *visit,
			 const struct linkmmu_completion *done)
{
	uint64_t margin_ps = playback->cover_ps / COVER_PER_MARGIN;

	return done->done_ps - done->arrival_ps + margin_ps > playback->cover_ps ||
	       (visit->flags & VISIT_RESUMES && done->outcome >= LINKMMU_L2_HIT);
}

static void forward(struct playback *playback, const struct visit *visit,
		    const struct linkmmu_completion *done)
{
	uint64_t *forwarded_ps = &playback->forwarded_ps[visit->station];
	uint64_t first_ps = done->done_ps, last_ps = visit->last_ps + playback->delay_ps;
	uint64_t length_ps = (uint64_t)(visit->requests - 1) * visit->interval_ps;

	playback->arrived_ps = max_u64(playback->arrived_ps, visit->last_ps);
	if (!(visit->flags & VISIT_PREFETCH)) {
		bool ordered = playback->settings->fabric.ordered;

		first_ps = max_u64(first_ps, ordered ? *forwarded_ps + visit->interval_ps : 0);
		last_ps = max_u64(last_ps,
				  first_ps + max_u64(ordered ? length_ps : 0,
						     time_to_miss_ps(playback, visit, done)));
		*forwarded_ps = last_ps;
		playback->longest_wait_ps = max_u64(playback->longest_wait_ps,
						    first_ps - done->arrival_ps);
		playback->waits_ps += (double)(first_ps - done->arrival_ps) * visit->requests;
		playback->requests += visit->requests;
		count_latencies(playback, visit, done->done_ps - done->arrival_ps);
		playback->ends_merging |= ends_merging(playback, visit, done);
	}
	if (last_ps > playback->end_ps) {
		playback->busy_ps += (double)(last_ps - playback->end_ps);
		playback->end_ps = last_ps;
	}
}

/* Plays as many of @visits as have the same delay. Returns their number, or -1. */
static ssize_t play_some(struct playback *playback, const struct visit *visits, size_t most,
			 struct error *error)
{
	struct linkmmu_completion completions[BATCH_VISITS];
	struct linkmmu_burst bursts[BATCH_VISITS];
	struct linkmmu_submit args = {
		.size = sizeof(args),
		.burst_size = sizeof(*bursts),
		.completion_size = sizeof(*completions),
		.bursts = (uintptr_t)bursts,
		.completions = (uintptr_t)completions,
		.nr_completions = BATCH_VISITS,
	};
	const struct visit *visit = visits;
	int cause;

	if (lead_in(playback, visits, error))
		return -1;
	do {
		bursts[args.nr_bursts++] = (struct linkmmu_burst){
			.time_ps = visit->first_ps + playback->delay_ps,
			.npa = visit->page,
			.count = 1,
			.bytes = 1,
			.station = visit->station,
			.op = visit->flags & VISIT_PREFETCH ? LINKMMU_OP_PREFETCH :
							      LINKMMU_OP_WRITE,
			.flags = visit->flags & VISIT_SKIPS_L1 ? LINKMMU_BURST_SKIP_L1 : 0,
		};
		visit++;
	} while (args.nr_bursts < min_u64(most, BATCH_VISITS) &&
		 visit->first_ps < playback->loop_end_ps &&
		 !(visit->flags & (VISIT_AFTER_PAUSE | VISIT_AFTER_FLUSH)));
	cause = linkmmu_submit(playback->mmu, &args);
	if (cause)
		return refused(args.reason, cause, error);
	for (uint32_t i = 0; i < args.completions_done; i++)
		forward(playback, &visits[i], &completions[i]);
	return args.nr_bursts;
}

static int play(struct playback *playback, const struct recording *recording, bool is_crowded,
		struct estimate estimates[STATES], struct error *error)
{
	size_t next = 0;

	for (enum state state = 0; state < STATES; state++) {
		playback->busy_ps = playback->waits_ps = playback->requests = 0;
		playback->ends_merging = false;
		while (next < recording->ends[state]) {
			ssize_t played = play_some(playback, &recording->visits.items[next],
						   recording->ends[state] - next, error);

			if (played < 0)
				return -1;
			next += played;
		}
		estimates[state].time_ps = playback->busy_ps;
		/* Some job may then feel each wait. */
		if (is_crowded && playback->requests)
			estimates[state].time_ps *= 1 + playback->waits_ps / playback->requests /
								(double)playback->trip_ps;
		estimates[state].p99_ps = histogram_quantile(&playback->latencies, P99);
		estimates[state].ends_merging = playback->ends_merging;
		histogram_free(&playback->latencies);
		playback->latencies = (struct histogram){};
	}
	return 0;
}

int playback_estimate(const struct recording *recording, struct linkmmu *mmu,
		      const struct settings *settings, bool is_crowded,
		      struct estimate estimates[STATES], struct error *error)
{
	struct playback playback = { .mmu = mmu, .settings = settings };
	struct linkmmu_reset reset = { .size = sizeof(reset) };
	struct linkmmu_config config = settings->mmu;
	int result = linkmmu_set_config(mmu, &config) ?: linkmmu_reset(mmu, &reset);

	if (result)
		return refused(config.reason ?: reset.reason, result, error);
	playback.forwarded_ps = calloc(config.stations, sizeof(*playback.forwarded_ps));
	if (!playback.forwarded_ps)
		return error_no_memory(error);
	find_cover(&playback);
	result = play(&playback, recording, is_crowded, estimates, error);
	histogram_free(&playback.latencies);
	free(playback.forwarded_ps);
	return result;
}
