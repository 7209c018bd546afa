// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Streams of single requests for one Link MMU. Prints the CPU seconds that they
 * took, generating them included, and the L1 misses.
 *
 *   lookups hits COUNT            99 in 100 go to 24 pages, the rest to 1024
 *   lookups loads COUNT           the same stream as loads, for Cachegrind
 *   lookups random COUNT ENTRIES  a million pages, through a fully associative L2
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include <linkmmu.h>

#define HOT_PAGES 24
#define COLD_PAGES 1024
#define RANDOM_PAGES (1 << 20)
#define BATCH 256
/* Longer than a walk, so that timing plays no part and Cachegrind sees the same misses. */
#define SPACING_PS 2000000

/* In registers, so that the stream itself makes no loads for Cachegrind to count. */
static inline uint64_t next_address(uint64_t *state, int mostly_hits)
{
	uint64_t draw, pages = RANDOM_PAGES;

	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	draw = *state >> 32;
	if (mostly_hits)
		pages = (uint16_t)(*state >> 16) < 65536 / 100 ? COLD_PAGES : HOT_PAGES;
	return (draw * pages >> 32) * LINKMMU_PAGE_4K;
}

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void check(int failed, const char *what)
{
	if (!failed)
		return;
	fprintf(stderr, "lookups: cannot %s\n", what);
	exit(1);
}

static void run_loads(uint64_t count)
{
	const char *memory = mmap(NULL, COLD_PAGES * LINKMMU_PAGE_4K, PROT_READ,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	double start = cpu_seconds();
	uint64_t state = 1, sum = 0;

	check(memory == MAP_FAILED, "map memory");
	for (uint64_t i = 0; i < count; i++)
		sum += memory[next_address(&state, 1)];

	/* The sum is 0, but the compiler must not know. */
	printf("%f %lu\n", cpu_seconds() - start, sum);
}

static struct linkmmu *open_mmu(uint32_t l2_entries)
{
	struct linkmmu_config config = { .size = sizeof(config) };
	struct linkmmu_map map = {
		.size = sizeof(map),
		.rights = LINKMMU_RIGHTS_ALL,
		.source = LINKMMU_ANY_SOURCE,
		.length = RANDOM_PAGES * LINKMMU_PAGE_4K,
	};
	struct linkmmu *mmu;

	check(linkmmu_open(LINKMMU_BACKEND_LOCAL, &mmu), "open a Link MMU");
	check(linkmmu_get_config(mmu, &config), "read the configuration");
	config.page_size = LINKMMU_PAGE_4K;
	if (l2_entries) {
		config.l2.entries = l2_entries;
		config.l2.ways = LINKMMU_WAYS_FULL;
	}
	check(linkmmu_set_config(mmu, &config), "configure");
	check(linkmmu_map(mmu, &map), "map");
	return mmu;
}

static void run_requests(uint64_t count, uint32_t l2_entries)
{
	static struct linkmmu_burst bursts[BATCH];
	static struct linkmmu_completion completions[BATCH];
	struct linkmmu_counters counters = { .size = sizeof(counters) };
	struct linkmmu_submit submit = {
		.size = sizeof(submit),
		.burst_size = sizeof(*bursts),
		.completion_size = sizeof(*completions),
		.bursts = (uintptr_t)bursts,
		.completions = (uintptr_t)completions,
		.nr_completions = BATCH,
	};
	struct linkmmu *mmu = open_mmu(l2_entries);
	double start = cpu_seconds(), seconds;
	uint64_t state = 1;

	for (int i = 0; i < BATCH; i++)
		bursts[i] = (struct linkmmu_burst){ .count = 1, .bytes = 256 };
	for (uint64_t sent = 0; sent < count; sent += submit.nr_bursts) {
		submit.nr_bursts = count - sent < BATCH ? count - sent : BATCH;
		for (uint32_t i = 0; i < submit.nr_bursts; i++) {
			bursts[i].time_ps = (sent + i) * SPACING_PS;
			bursts[i].npa = next_address(&state, !l2_entries);
		}
		check(linkmmu_submit(mmu, &submit), "submit");
	}
	seconds = cpu_seconds() - start;

	check(linkmmu_get_counters(mmu, &counters) || counters.requests != count, "count");
	printf("%f %llu\n", seconds, counters.requests - counters.outcomes[LINKMMU_L1_HIT]);
	linkmmu_close(mmu);
}

int main(int argc, char **argv)
{
	uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;

	if (argc == 3 && !strcmp(argv[1], "loads"))
		run_loads(count);
	else if (argc == 3 && !strcmp(argv[1], "hits"))
		run_requests(count, 0);
	else if (argc == 4 && !strcmp(argv[1], "random"))
		run_requests(count, strtoul(argv[3], NULL, 10));
	else
		check(1,
		      "understand the arguments: hits COUNT, loads COUNT or random COUNT ENTRIES");
	return 0;
}
