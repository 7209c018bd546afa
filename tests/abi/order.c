// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Lookups that reach the shared caches out of the order of time. The invariants are judged
 * from the completions alone, with no notion of what a cache holds.
 */
#include "abi/suites.h"

#define STATIONS 4
#define COLD_NS 1280
#define COLD_READS 4
#define MOST_REQUESTS 400
#define BURST_REQUESTS 3

static void configure(struct linkmmu *mmu, struct linkmmu_config config)
{
	struct linkmmu_map map = valid_map(0, 0, PAGE_2M);

	config.stations = STATIONS;
	assert_accepted(mmu, LINKMMU_SET_CONFIG, &config);
	map.length = 4 * PAGE_1G;
	assert_accepted(mmu, LINKMMU_MAP, &map);
}

static struct linkmmu_config with_one_mshr(struct linkmmu *mmu)
{
	struct linkmmu_config config = test_config(mmu);

	config.l1.mshrs = 1;
	return config;
}

static struct linkmmu_burst store_at(uint64_t time_ns, uint16_t station, uint64_t npa)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, npa, NULL, 64);

	burst.flags = 0;
	burst.time_ps = time_ns * NS;
	burst.station = station;
	return burst;
}

/* At station 0, and all at once. */
static void queue_misses(struct linkmmu *mmu, uint64_t pages)
{
	for (uint64_t page = 0; page < pages; page++)
		test_request(mmu, store_at(0, 0, page * PAGE_2M));
}

#define assert_store(mmu, time_ns, station, npa, expected_outcome, latency_ns)               \
	do {                                                                                 \
		struct linkmmu_burst store = store_at(time_ns, station, npa);                \
		struct linkmmu_completion done = test_request(mmu, store);                   \
		assert_int_equal(done.outcome, expected_outcome);                            \
		assert_int_equal(done.done_ps - done.arrival_ps, (uint64_t)(latency_ns)*NS); \
	} while (0)

static void the_l2_serves_no_entry_before_its_walk_ends(void **state)
{
	configure(*state, with_one_mshr(*state));
	queue_misses(*state, 2);
	assert_store(*state, 100, 1, 0, LINKMMU_L2_PENDING, COLD_NS - 100);
}

static void a_walk_cache_serves_no_entry_before_its_read_ends(void **state)
{
	configure(*state, with_one_mshr(*state));
	queue_misses(*state, 2);
	assert_store(*state, 100, 1, 2 * PAGE_2M, LINKMMU_WALK, COLD_NS);
}

static void a_request_overtakes_a_walk_that_has_not_started(void **state)
{
	configure(*state, with_one_mshr(*state));
	queue_misses(*state, 10);
	assert_store(*state, 100, 1, 9 * PAGE_2M, LINKMMU_WALK, COLD_NS);
	assert_store(*state, 200, 2, 9 * PAGE_2M, LINKMMU_L2_PENDING, COLD_NS - 100);
	assert_store(*state, 1400, 3, 9 * PAGE_2M, LINKMMU_L2_HIT, 150);
}

/* That walk starts at 1380. It finds an upper entry that arrives at 1300, and so ends at 1700. */
static void a_request_waits_for_a_later_walk_that_ends_sooner(void **state)
{
	configure(*state, with_one_mshr(*state));
	queue_misses(*state, 1);
	assert_store(*state, 290, 2, PAGE_1G, LINKMMU_WALK, COLD_NS);
	assert_store(*state, 300, 0, PAGE_1G + PAGE_2M, LINKMMU_WALK, 1400);
	assert_store(*state, 1140, 1, PAGE_1G + PAGE_2M, LINKMMU_L2_PENDING, 560);
}

/* The walks end at 1280, 1700, 2120 and so on, and each replaces the one before. */
static void an_entry_serves_until_the_fill_that_replaces_it_is_due(void **state)
{
	struct linkmmu_config config = with_one_mshr(*state);

	config.l2.entries = 1;
	config.l2.ways = 1;
	configure(*state, config);
	queue_misses(*state, 10);
	assert_store(*state, 100, 1, 0, LINKMMU_L2_PENDING, COLD_NS - 100);
	assert_store(*state, 1649, 2, 0, LINKMMU_L2_HIT, 150);
	assert_store(*state, 1650, 3, 0, LINKMMU_WALK, 470);
}

static void a_queue_at_one_station_keeps_one_walker_busy(void **state)
{
	struct linkmmu_config config = with_one_mshr(*state);

	config.walkers = 2;
	config.l2.mshrs = 2;
	configure(*state, config);
	queue_misses(*state, 1000);
	assert_store(*state, 100, 1, 2 * PAGE_1G, LINKMMU_WALK, COLD_NS);
}

static void a_walker_works_until_it_is_booked(void **state)
{
	struct linkmmu_burst faults = store_at(0, 0, 1ULL << 56);
	struct linkmmu_submit submit = abi_submit(&faults, 1, NULL, 0);
	struct linkmmu_config config = test_config(*state);

	config.walkers = 1;
	config.l2.mshrs = 1;
	configure(*state, config);
	faults.count = 2;
	faults.interval_ps = 1000000 * NS;
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	assert_store(*state, 1000, 1, 0, LINKMMU_WALK, COLD_NS);
}

struct served {
	uint64_t npa;
	uint16_t station;
	struct linkmmu_completion done;
};

struct traffic {
	struct linkmmu_config config;
	uint64_t dice;
	uint32_t count;
	struct served requests[MOST_REQUESTS + BURST_REQUESTS];
};

static uint32_t roll(struct traffic *traffic, uint32_t sides)
{
	traffic->dice = traffic->dice * 6364136223846793005 + 1442695040888963407;
	return (traffic->dice >> 33) % sides;
}

/* Station 0 gets the most, so that its queue runs ahead of the others. */
static void make_traffic(struct linkmmu *mmu, struct traffic *traffic)
{
	uint64_t free_ns[STATIONS] = {}, now_ns = 0;
	uint32_t pages = 2 << roll(traffic, 6);

	while (traffic->count < MOST_REQUESTS) {
		struct linkmmu_completion done[BURST_REQUESTS];
		uint16_t station = roll(traffic, 2 * STATIONS) % (STATIONS + 1) % STATIONS;
		uint64_t page = roll(traffic, pages), interval_ns = 1000 * roll(traffic, 3);
		struct linkmmu_burst burst;
		struct linkmmu_submit submit = abi_submit(&burst, 1, done, BURST_REQUESTS);

		now_ns = max_u64(now_ns + roll(traffic, 150), free_ns[station]);
		burst = store_at(now_ns, station, page % 4 * PAGE_1G + page * PAGE_2M);
		burst.count = roll(traffic, 30) ? 1 : BURST_REQUESTS;
		burst.interval_ps = interval_ns * NS;
		free_ns[station] = now_ns + (burst.count - 1) * interval_ns;
		assert_int_equal(linkmmu_ioctl(mmu, LINKMMU_SUBMIT, &submit), 0);
		for (uint32_t i = 0; i < submit.completions_done; i++)
			for (uint32_t n = 0; n < done[i].count; n++)
				traffic->requests[traffic->count++] = (struct served){
					burst.npa, station, abi_request(&burst, &done[i], n)
				};
	}
}

static uint64_t start_of(const struct traffic *traffic, const struct served *walk)
{
	return walk->done.done_ps - traffic->config.pwc_latency_ps -
	       walk->done.reads * traffic->config.read_latency_ps;
}

/* When the first walk for @request's entry @above the leaves had read it. */
static uint64_t first_read(const struct traffic *traffic, const struct served *request,
			   unsigned int above)
{
	uint64_t first = UINT64_MAX;

	for (const struct served *walk = traffic->requests; walk < request; walk++)
		if (walk->done.reads > above && !((walk->npa ^ request->npa) >> (21 + 9 * above)))
			first = min_u64(first, walk->done.done_ps -
						       above * traffic->config.read_latency_ps);
	return first;
}

static void assert_known_in_time(const struct traffic *traffic, const struct served *request)
{
	uint64_t needed_ps = request->done.done_ps;

	if (request->done.outcome == LINKMMU_L1_HIT)
		needed_ps = request->done.arrival_ps;
	if (request->done.outcome == LINKMMU_L2_HIT)
		needed_ps -= traffic->config.l2.latency_ps;
	if (request->done.outcome == LINKMMU_WALK)
		needed_ps = start_of(traffic, request);
	if (request->done.reads < COLD_READS)
		assert_in_range(first_read(traffic, request, request->done.reads), 0, needed_ps);
}

static void assert_walker_was_free(const struct traffic *traffic, const struct served *walk)
{
	uint64_t start_ps = start_of(traffic, walk);
	uint32_t busy = 0;

	for (uint32_t i = 0; i < traffic->count; i++) {
		const struct served *other = &traffic->requests[i];

		busy += other->done.reads && start_of(traffic, other) <= start_ps &&
			start_ps < other->done.done_ps;
	}
	assert_in_range(busy, 1, traffic->config.walkers);
	if (traffic->config.l2.entries)
		assert_in_range(busy, 1, traffic->config.l2.mshrs);
}

/* Where walkers abound, only the request's own station can keep it from walking at once. */
static void assert_no_slower_than_own_walk(const struct traffic *traffic,
					   const struct served *request)
{
	uint64_t free_ps = request->done.arrival_ps;

	for (const struct served *earlier = traffic->requests; earlier < request; earlier++)
		if (earlier->station == request->station && traffic->config.l1.entries)
			free_ps = max_u64(free_ps, earlier->done.done_ps);
	assert_in_range(request->done.done_ps, 0, free_ps + COLD_NS * NS);
}

static void draw_config(struct traffic *traffic, bool walkers_abound)
{
	struct linkmmu_config *config = &traffic->config;

	config->l1.entries = roll(traffic, 4);
	config->l1.mshrs = 1 + roll(traffic, 3);
	config->l2.entries = 2 * roll(traffic, 8);
	config->pwc_entries[2] = 2 + 2 * roll(traffic, 2);
	if (walkers_abound)
		return;
	config->walkers = 1 + roll(traffic, 4);
	config->l2.mshrs = 1 + roll(traffic, 6);
}

static void random_traffic_keeps_cause_before_effect(void **state)
{
	uint64_t seeds = test_backend() == LINKMMU_BACKEND_LOCAL ? 200 : 10;
	static struct traffic traffic;

	for (uint64_t seed = 0; seed < seeds; seed++) {
		struct linkmmu *mmu = test_open();
		bool walkers_abound = seed % 2;

		traffic = (struct traffic){ .config = test_config(mmu), .dice = seed };
		draw_config(&traffic, walkers_abound);
		configure(mmu, traffic.config);
		make_traffic(mmu, &traffic);
		linkmmu_close(mmu);
		for (uint32_t i = 0; i < traffic.count; i++) {
			const struct served *request = &traffic.requests[i];

			assert_known_in_time(&traffic, request);
			if (walkers_abound)
				assert_no_slower_than_own_walk(&traffic, request);
			else if (request->done.reads)
				assert_walker_was_free(&traffic, request);
		}
	}
}

int run_order_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(the_l2_serves_no_entry_before_its_walk_ends),
		mmu_test(a_walk_cache_serves_no_entry_before_its_read_ends),
		mmu_test(a_request_overtakes_a_walk_that_has_not_started),
		mmu_test(a_request_waits_for_a_later_walk_that_ends_sooner),
		mmu_test(an_entry_serves_until_the_fill_that_replaces_it_is_due),
		mmu_test(a_queue_at_one_station_keeps_one_walker_busy),
		mmu_test(a_walker_works_until_it_is_booked),
		cmocka_unit_test(random_traffic_keeps_cause_before_effect),
	};

	return cmocka_run_group_tests_name("order", tests, NULL, NULL);
}
