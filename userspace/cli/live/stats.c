// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu stats */
#include <ctype.h>
#include <string.h>
#include <time.h>

#include "cli/commands.h"
#include "cli/live/live.h"
#include "cli/output/counters_json.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "genl/tally.h"
#include "util/macros.h"

#define PS_PER_MS (PS_PER_SECOND / 1000)

static const struct syntax syntax = {
	.usage = "Usage: linkmmu stats [INTERVAL [COUNT]] [OPTION]...\n"
		 "\n"
		 "Prints the sum of the counters of the open Link MMUs. With an INTERVAL, in\n"
		 "seconds or with a unit, it goes on to print what each interval has added, also\n"
		 "in Link MMUs that were closed during it, up to COUNT lines in all. A line\n"
		 "with resets lacks what those Link MMUs counted before they were reset.\n"
		 "\n" LIVE_NEEDS,
	.examples = "  linkmmu stats\n"
		    "  linkmmu stats 0.5 3\n"
		    "  linkmmu stats 100ms 3 --gpu 0 --json\n",
	.shared = TAKES_JSON,
	.options = live_options,
	.nr_options = LIVE_FILTERS,
	.max_operands = 2,
};

struct stats {
	struct live *live;
	uint64_t interval_ms;
	uint64_t count;
	struct genl_tally tally;
	bool lost_events;
};

static int read_interval(const char *text, uint64_t *ms, struct error *error)
{
	size_t length = strlen(text);
	char with_unit[64];
	uint64_t ps;

	if (length && length + 1 < sizeof(with_unit) && isdigit((unsigned char)text[length - 1])) {
		snprintf(with_unit, sizeof(with_unit), "%ss", text);
		text = with_unit;
	}
	if (parse_time(text, &ps, error))
		return -1;
	if (!ps || ps % PS_PER_MS)
		return error_bad_input(error, "%.64s is not a whole number of ms above 0", text);
	*ms = ps / PS_PER_MS;
	return 0;
}

static int read_operands(const struct options *options, struct stats *stats, struct error *error)
{
	stats->count = options->nr_operands ? UINT64_MAX : 1;
	if (options->nr_operands && read_interval(options->operands[0], &stats->interval_ms, error))
		return error_context(error, "INTERVAL");
	if (options->nr_operands > 1 &&
	    parse_count_between(options->operands[1], 1, UINT32_MAX, &stats->count, error))
		return error_context(error, "COUNT");
	return 0;
}

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int count_closes_until(struct stats *stats, uint64_t end_ms, struct error *error)
{
	/* A line that is late still takes in the events that are waiting, for a while. */
	uint64_t latest_ms = max_u64(end_ms, now_ms()) + stats->interval_ms, now;
	struct genl_event event = { .overflowed = true };

	while ((now = now_ms()) < end_ms ||
	       ((event.message.command || event.overflowed) && now < latest_ms)) {
		if (genl_client_wait(&stats->live->client, end_ms - min_u64(now, end_ms), &event,
				     error))
			return -1;
		stats->lost_events |= event.overflowed || event.lost;
		if (event.message.command != LINKMMU_CMD_CLOSE_NTF)
			continue;
		if (live_matches(stats->live, &event.message))
			genl_tally_closed(&stats->tally, &event.message);
		genl_tally_forget(&stats->tally, event.message.id);
	}
	return 0;
}

static void print_row(const struct genl_tally *tally, size_t open)
{
	const struct linkmmu_counters *sum = &tally->sum;
	double latency_ps = 0;

	printf("%4zu %10llu", open, sum->requests);
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++) {
		printf(" %*llu", outcome == LINKMMU_L2_HIT || outcome == LINKMMU_WALK ? 7 : 10,
		       sum->outcomes[outcome]);
		latency_ps += (double)sum->latency_ps[outcome];
	}
	printf(" %6llu %7.1f %6s\n", sum->faults,
	       sum->requests ? latency_ps / (double)sum->requests / PS_PER_NS : 0,
	       format_count(tally->resets).text);
}

/*
 * Fields of stats: What stats --json prints for each interval.
 * @format_version: 1.
 * @elapsed_ms: The host's time.
 * @open: The number of open Link MMUs.
 * @resets: Their resets. Unless this is 0, the counts lack what came before a reset.
 * @...all_counts
 */
static int print_sample(const struct stats *stats, uint64_t elapsed_ms, struct error *error)
{
	size_t open = stats->live->chosen.count;
	json_t *object;

	if (stats->lost_events)
		print_note("events were lost, so this line may lack Link MMUs that were closed");
	if (!stats->live->options.json) {
		print_row(&stats->tally, open);
		return 0;
	}
	object = json_versioned();
	object = json_with(object, "elapsed_ms", json_count(elapsed_ms));
	object = json_with(object, "open", json_count(open));
	object = json_with(object, "resets", json_count(stats->tally.resets));
	return print_json(json_with_all_counters(object, &stats->tally.sum), error);
}

static int sample(struct stats *stats, struct error *error)
{
	struct live *live = stats->live;
	uint64_t start_ms = now_ms(), due_ms = start_ms;

	for (uint64_t line = 0; line < stats->count; line++) {
		if ((line && count_closes_until(stats, due_ms, error)) || live_choose(live, error))
			return -1;
		array_for_each(mmu, &live->chosen) {
			if (genl_tally_open(&stats->tally, mmu, error))
				return -1;
		}
		if (!line && !live->options.json)
			puts("open   requests     l1_hit l1_pending  l2_hit l2_pending    walk faults mean_ns resets");
		if (print_sample(stats, now_ms() - start_ms, error) || flush_output(error))
			return -1;
		genl_tally_restart(&stats->tally);
		stats->lost_events = false;
		due_ms = max_u64(due_ms + stats->interval_ms, now_ms());
	}
	return 0;
}

static int run_stats(struct live *live, struct error *error)
{
	struct stats stats = { .live = live };
	int result;

	if (read_operands(&live->options, &stats, error) ||
	    genl_client_open(&live->client, error) ||
	    (stats.count > 1 && genl_client_subscribe(&live->client, error)))
		return -1;
	result = sample(&stats, error);
	genl_tally_free(&stats.tally);
	return result;
}

int command_stats(int argc, char **argv, struct error *error)
{
	return live_run(&syntax, run_stats, argc, argv, error);
}
