// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Batches, bursts and the clock. */
#include <pthread.h>

#include "abi/suites.h"

/* More than the module takes in at once. */
#define LONG_BATCH 150
#define THREADS 4
#define ROUNDS 100

struct batch {
	struct linkmmu_burst bursts[LONG_BATCH];
	struct linkmmu_completion completions[LONG_BATCH];
	uint8_t data[LONG_BATCH];
	struct linkmmu_submit submit;
	uint8_t *memory;
};

/* Burst i writes i + 1 to byte i, at time i. */
static void prepare_batch(struct linkmmu *mmu, struct batch *batch)
{
	test_map(mmu, 0, 0, PAGE_2M);
	batch->memory = test_pin(mmu, 0, PAGE_4K);
	for (int i = 0; i < LONG_BATCH; i++) {
		batch->data[i] = i + 1;
		batch->bursts[i] = valid_burst(LINKMMU_OP_WRITE, i, &batch->data[i], 1);
		batch->bursts[i].flags = 0;
		batch->bursts[i].time_ps = i;
	}
	batch->submit = abi_submit(batch->bursts, LONG_BATCH, batch->completions, LONG_BATCH);
}

static void assert_stops_at(struct linkmmu *mmu, struct batch *batch, uint32_t stop,
			    enum linkmmu_reason reason)
{
	assert_int_equal(linkmmu_submit(mmu, &batch->submit), -abi_errno(reason));
	assert_int_equal(batch->submit.reason, reason);
	assert_int_equal(batch->submit.bursts_done, stop);
	assert_int_equal(batch->submit.completions_done, stop);
	assert_int_equal(test_counters(mmu).requests, stop);
	assert_int_equal(test_counters(mmu).clock_ps, stop - 1);
	for (uint32_t i = 0; i < stop; i++)
		assert_int_equal(batch->completions[i].burst, i);
	for (uint32_t i = 0; i < LONG_BATCH; i++)
		assert_int_equal(batch->memory[i], i < stop ? i + 1 : 0);
}

static void a_batch_stops_at_a_bad_burst_and_can_go_on(void **state)
{
	const uint32_t bad = 100;
	struct batch batch;

	prepare_batch(*state, &batch);
	batch.bursts[bad].station = 16;
	assert_stops_at(*state, &batch, bad, LINKMMU_ERR_STATION);

	batch.bursts[bad].station = 0;
	batch.submit = abi_submit(batch.bursts + bad, LONG_BATCH - bad, NULL, 0);
	assert_accepted(*state, LINKMMU_SUBMIT, &batch.submit);
	assert_int_equal(batch.submit.bursts_done, LONG_BATCH - bad);
	assert_int_equal(batch.submit.completions_done, 0);
	assert_memory_equal(batch.memory, batch.data, LONG_BATCH);
}

static void a_batch_stops_where_time_runs_backwards(void **state)
{
	struct batch batch;

	prepare_batch(*state, &batch);
	batch.bursts[64].time_ps = 62;
	assert_stops_at(*state, &batch, 64, LINKMMU_ERR_TIME_BACKWARDS);
}

static void a_batch_stops_when_the_completions_are_full(void **state)
{
	struct batch batch;

	prepare_batch(*state, &batch);
	batch.submit.nr_completions = 70;
	assert_stops_at(*state, &batch, 70, LINKMMU_ERR_COMPLETION_ROOM);
}

static void a_long_batch_of_hits_stops_when_the_completions_are_full(void **state)
{
	const uint32_t room = LONG_BATCH - 9;
	struct batch batch;

	prepare_batch(*state, &batch);
	test_touch(*state, 0);
	for (int i = 0; i < LONG_BATCH; i++) {
		batch.bursts[i].data = 0;
		batch.bursts[i].time_ps += PS_PER_SECOND;
	}
	batch.submit.nr_completions = room;
	assert_int_equal(linkmmu_submit(*state, &batch.submit), -EMSGSIZE);
	assert_int_equal(batch.submit.bursts_done, room);
	assert_int_equal(batch.submit.completions_done, room);
	assert_int_equal(test_counters(*state).outcomes[LINKMMU_L1_HIT], room);
	for (uint32_t i = 0; i < room; i++) {
		assert_int_equal(batch.completions[i].burst, i);
		assert_int_equal(batch.completions[i].spa, i);
	}
}

static void an_empty_batch_is_accepted(void **state)
{
	struct linkmmu_submit submit = abi_submit(NULL, 0, NULL, 0);

	submit.bursts_done = 9;
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	assert_int_equal(submit.bursts_done, 0);
}

static void now_is_the_clock_or_the_stations_last_arrival(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, SCENE_MAPPED, NULL, 8);
	struct linkmmu_invalidate invalidate = valid_invalidate(SCENE_FREE, 1);
	struct linkmmu_map map = valid_map(SCENE_FREE, 0, PAGE_4K);
	struct scene scene;

	scene_open(&scene);
	assert_int_equal(test_request(scene.mmu, burst).arrival_ps, SCENE_CLOCK);
	assert_accepted(scene.mmu, LINKMMU_MAP, &map);
	assert_int_equal(map.done_ps, SCENE_CLOCK);
	assert_int_equal(linkmmu_invalidate(scene.mmu, &invalidate), 0);
	assert_int_equal(invalidate.done_ps, SCENE_CLOCK + 100 * NS);

	burst.station = SCENE_BUSY_STATION;
	assert_int_equal(test_request(scene.mmu, burst).arrival_ps, SCENE_CLOCK + NS);
	assert_int_equal(test_counters(scene.mmu).clock_ps, SCENE_CLOCK + NS);
	scene_close(&scene);
}

static void the_longest_burst_takes_few_completions(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, 0, NULL, 8);
	uint32_t most = test_limits(*state).max_burst_requests;
	struct linkmmu_completion *completions = test_pages(most * sizeof(*completions));
	struct linkmmu_submit submit = abi_submit(&burst, 1, completions, most);
	struct linkmmu_counters counters;

	test_map(*state, 0, 0, PAGE_2M);
	burst.interval_ps = NS;
	burst.count = most + 1;
	assert_reason(*state, LINKMMU_SUBMIT, &submit, LINKMMU_ERR_MAX_BURST);
	burst.count = most;
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	assert_in_range(submit.completions_done, 3, 4);
	counters = test_counters(*state);
	assert_int_equal(counters.outcomes[LINKMMU_WALK], 1);
	assert_int_equal(counters.outcomes[LINKMMU_L1_PENDING], 1279);
	assert_int_equal(counters.outcomes[LINKMMU_L1_HIT], most - 1280);
}

static void misses_queue_for_one_mshr(void **state)
{
	struct linkmmu_config config = test_config(*state);

	config.l1.mshrs = 1;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	for (uint64_t page = 0; page < 8; page++) {
		test_map(*state, page * PAGE_2M, 0, PAGE_2M);
		assert_int_equal(test_touch(*state, page * PAGE_2M).done_ps,
				 (1280 + 420 * page) * NS);
	}
	assert_int_equal(test_counters(*state).outcomes[LINKMMU_WALK], 8);
}

struct adder {
	pthread_t thread;
	struct linkmmu *mmu;
	uint16_t number;
	int refusals;
};

/* Maps a page of its own to the shared word, adds 1 through it, and unmaps it. */
static void *add_through_own_page(void *argument)
{
	struct adder *adder = argument;
	uint64_t npa = adder->number * PAGE_4K;
	struct linkmmu_atomic add = { .operand = 1 };
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_FETCH_ADD, npa, &add, 8);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	struct linkmmu_unmap unmap = valid_unmap(npa, PAGE_4K);
	struct linkmmu_map map = valid_map(npa, 0, PAGE_4K);

	burst.station = adder->number % 2;
	for (int round = 0; round < ROUNDS; round++) {
		adder->refusals += linkmmu_map(adder->mmu, &map) != 0;
		adder->refusals += linkmmu_submit(adder->mmu, &submit) != 0;
		adder->refusals += linkmmu_unmap(adder->mmu, &unmap) != 0;
	}
	return NULL;
}

static void threads_share_a_file_with_now(void **state)
{
	uint64_t *sum = test_pin(*state, 0, PAGE_4K);
	struct adder adders[THREADS];

	for (int i = 0; i < THREADS; i++) {
		adders[i] = (struct adder){ .mmu = *state, .number = i };
		assert_int_equal(pthread_create(&adders[i].thread, NULL, add_through_own_page,
						&adders[i]),
				 0);
	}
	/* Meanwhile the clock moves under them. */
	for (int round = 0; round < ROUNDS; round++)
		test_settle(*state);
	for (int i = 0; i < THREADS; i++)
		pthread_join(adders[i].thread, NULL);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(adders[i].refusals, 0);
	assert_int_equal(*sum, THREADS * ROUNDS);
	assert_int_equal(test_counters(*state).requests, THREADS * ROUNDS);
	assert_int_equal(test_counters(*state).table_pages, 1);
}

int run_batch_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(a_batch_stops_at_a_bad_burst_and_can_go_on),
		mmu_test(a_batch_stops_where_time_runs_backwards),
		mmu_test(a_batch_stops_when_the_completions_are_full),
		mmu_test(a_long_batch_of_hits_stops_when_the_completions_are_full),
		mmu_test(an_empty_batch_is_accepted),
		cmocka_unit_test(now_is_the_clock_or_the_stations_last_arrival),
		mmu_test(the_longest_burst_takes_few_completions),
		mmu_test(misses_queue_for_one_mshr),
		mmu_test(threads_share_a_file_with_now),
	};

	return cmocka_run_group_tests_name("batches", tests, NULL, NULL);
}
