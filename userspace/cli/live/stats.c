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
#include "util/macros.h"

#define PS_PER_MS (PS_PER_SECOND / 1000)

static const struct syntax syntax = {
	.usage = "Usage: linkmmu stats [INTERVAL [COUNT]] [OPTION]...\n"
		 "\n"
		 "Prints the sum of the counters of the open Link MMUs. With an INTERVAL, in\n"
		 "seconds or with a unit, it goes on to print what each interval has added, also\n"
		 "in Link MMUs that were closed during it, up to COUNT lines in all.\n"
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
	/* By id, what has been counted of each Link MMU whose close has not yet been seen. */
	struct genl_messages counted;
	struct linkmmu_counters sum;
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

/* Where @id is among those counted, or belongs. */
static size_t place_of(const struct stats *stats, uint64_t id)
{
	size_t low = 0, high = stats->counted.list.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (stats->counted.list.items[middle].id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_growth(struct linkmmu_counters *sum, const struct genl_message *now,
		       const struct genl_message *before)
{
	sum->outside_changes += now->counters.outside_changes - before->counters.outside_changes;

	/* From there on the struct has nothing but the counts that a reset clears. */
	for (size_t at = offsetof(struct linkmmu_counters, requests); at < sizeof(*sum);
	     at += sizeof(__u64)) {
		__u64 *total = (__u64 *)((char *)sum + at);

		*total += *(const __u64 *)((const char *)&now->counters + at);
		if (now->resets == before->resets)
			*total -= *(const __u64 *)((const char *)&before->counters + at);
	}
}

static int count_open(struct stats *stats, const struct genl_message *mmu, struct error *error)
{
	typeof(stats->counted.list) *list = &stats->counted.list;
	size_t place = place_of(stats, mmu->id);

	if (place >= list->count || list->items[place].id != mmu->id) {
		if (!array_append(list, *mmu))
			return error_no_memory(error);
		memmove(&list->items[place + 1], &list->items[place],
			(list->count - 1 - place) * sizeof(*mmu));
		list->items[place] = (struct genl_message){};
	}
	add_growth(&stats->sum, mmu, &list->items[place]);
	list->items[place] = *mmu;
	stats->sum.table_pages += mmu->counters.table_pages;
	stats->sum.mapped_bytes += mmu->counters.mapped_bytes;
	return 0;
}

static void count_closed(struct stats *stats, const struct genl_message *mmu)
{
	typeof(stats->counted.list) *list = &stats->counted.list;
	size_t place = place_of(stats, mmu->id);
	bool known = place < list->count && list->items[place].id == mmu->id;

	if (live_matches(stats->live, mmu))
		add_growth(&stats->sum, mmu,
			   known ? &list->items[place] : &(struct genl_message){});
	if (known)
		memmove(&list->items[place], &list->items[place + 1],
			(--list->count - place) * sizeof(*mmu));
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
		if (event.message.command == LINKMMU_CMD_CLOSE_NTF)
			count_closed(stats, &event.message);
	}
	return 0;
}

static void print_row(const struct linkmmu_counters *sum, size_t open)
{
	double latency_ps = 0;

	printf("%4zu %10llu", open, sum->requests);
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++) {
		printf(" %*llu", outcome == LINKMMU_L2_HIT || outcome == LINKMMU_WALK ? 7 : 10,
		       sum->outcomes[outcome]);
		latency_ps += (double)sum->latency_ps[outcome];
	}
	printf(" %6llu %7.1f\n", sum->faults,
	       sum->requests ? latency_ps / (double)sum->requests / PS_PER_NS : 0);
}

static int print_sample(const struct stats *stats, uint64_t elapsed_ms, struct error *error)
{
	size_t open = stats->live->chosen.list.count;
	json_t *object;

	if (stats->lost_events)
		print_note("events were lost, so this line may lack Link MMUs that were closed");
	if (!stats->live->options.json) {
		print_row(&stats->sum, open);
		return 0;
	}
	object = json_versioned();
	object = json_with(object, "elapsed_ms", json_count(elapsed_ms));
	object = json_with(object, "open", json_count(open));
	return print_json(json_with_counters(object, &stats->sum), error);
}

static int sample(struct stats *stats, struct error *error)
{
	struct live *live = stats->live;
	uint64_t start_ms = now_ms(), due_ms = start_ms;

	for (uint64_t line = 0; line < stats->count; line++) {
		if ((line && count_closes_until(stats, due_ms, error)) || live_choose(live, error))
			return -1;
		for (size_t i = 0; i < live->chosen.list.count; i++)
			if (count_open(stats, &live->chosen.list.items[i], error))
				return -1;
		if (!line && !live->options.json)
			puts("open   requests     l1_hit l1_pending  l2_hit l2_pending    walk faults mean_ns");
		if (print_sample(stats, now_ms() - start_ms, error) || flush_output(error))
			return -1;
		stats->sum = (struct linkmmu_counters){};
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
	array_free(&stats.counted.list);
	return result;
}

int command_stats(int argc, char **argv, struct error *error)
{
	return live_run(&syntax, run_stats, argc, argv, error);
}
