// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Random ioctls on several files, a third of them with changed fields. A local Link MMU gets the
 * same calls, and must give the same replies. In the environment:
 *
 *   LINKMMU_TEST_SEED      the first run's seed; each further run adds 1
 *   LINKMMU_TEST_RUNS      how many runs, each on new files
 *   LINKMMU_TEST_SECONDS   goes on with further runs for this long
 *   LINKMMU_TEST_STEPS     calls in each run
 *   LINKMMU_TEST_LOG=1     prints every call before it is made
 */
#include <inttypes.h>
#include <stdio.h>

#include "random/twins.h"
#include "support/system.h"

#define FILES 3
#define DEFAULT_STEPS 1000
#define REACH_RUNS 14
#define LIGHT_RUNS 3

struct reached {
	uint64_t accepted[SCENE_COMMANDS];
	uint64_t accepted_mutants;
	uint64_t reasons[256];
	bool outcomes[LINKMMU_OUTCOMES];
	bool faults, stale_uses;
};

static struct reached reached;
static bool logging;

static void log_fields(const void *in, const struct layout *layout)
{
	for (const struct field *at = layout->fields; at < layout->fields + layout->count; at++)
		if (at->role == FIELD_NUMBER || at->role == FIELD_POINTER)
			printf(" %s=%#" PRIx64, strchr(at->name, '.') + 1, field_get(in, at));
	putchar('\n');
}

static void log_call(const struct call *call, const char *mutated)
{
	printf(" command %u (changed: %s) size=%u", _IOC_NR(call->command), mutated ?: "nothing",
	       call->args.header.size);
	log_fields(&call->args, &command_layouts[_IOC_NR(call->command)]);
	if (call->command == LINKMMU_SUBMIT)
		for (uint32_t i = 0; i < min_u64(call->args.submit.nr_bursts, CALL_BURSTS); i++)
			log_fields(&call->bursts[i], &burst_layout);
	fflush(stdout);
}

static const char *call_once(struct dice *dice, struct twins *file)
{
	const char *mutated = NULL, *problem;
	enum linkmmu_reason reason;
	struct call call;

	draw_call(dice, &file->state, &call);
	if (one_in(dice, 3))
		mutated = mutate_call(dice, &file->state, &call);
	if (logging)
		log_call(&call, mutated);
	problem = twins_call(file, &call, &reason);

	reached.reasons[reason % ARRAY_SIZE(reached.reasons)]++;
	reached.accepted[_IOC_NR(call.command)] += !reason;
	reached.accepted_mutants += mutated && !reason;
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		reached.outcomes[outcome] |= file->state.counters.outcomes[outcome];
	reached.faults |= file->state.counters.faults;
	reached.stale_uses |= file->state.counters.stale_uses;
	return problem;
}

static void run(uint64_t seed, uint64_t steps)
{
	struct dice dice = { .state = mix(seed) };
	const char *problem = NULL;
	struct twins files[FILES];
	uint64_t step = 0;

	for (int i = 0; i < FILES; i++)
		twins_open(&files[i], seed + i);
	for (; step < steps && !problem; step++) {
		struct twins *file = &files[roll(&dice, FILES)];

		if (one_in(&dice, 500)) {
			twins_close(file);
			twins_open(file, step);
		}
		if (logging)
			printf("step %" PRIu64 ": file %td", step + 1, file - files);
		problem = call_once(&dice, file);
		if (!problem && one_in(&dice, 20))
			problem = twins_read_faults(file, roll(&dice, 100));
	}
	for (int i = 0; i < FILES; i++)
		twins_close(&files[i]);
	if (problem)
		fail_msg(
			"%s\nTo see it, set LINKMMU_TEST_LOG=1 LINKMMU_TEST_RUNS=1 LINKMMU_TEST_SEED=%" PRIu64
			" LINKMMU_TEST_STEPS=%" PRIu64,
			problem, seed, step);
}

static void random_calls_keep_the_rules(void **state)
{
	uint64_t steps = test_number("LINKMMU_TEST_STEPS", DEFAULT_STEPS);
	uint64_t seed = test_number("LINKMMU_TEST_SEED", 0), done = 0;
	uint64_t runs = test_runs(REACH_RUNS, REACH_RUNS, LIGHT_RUNS);
	bool kernel = test_backend() == LINKMMU_BACKEND_KERNEL;
	uint64_t pins = kernel ? machine_pins() : 0;

	for (; done < runs || test_time_is_left(); done++) {
		/* For a soak that ends in a report of the kernel's. */
		if (done >= runs)
			print_message("seed %" PRIu64 "\n", seed + done);
		run(seed + done, steps);
	}
	assert_int_equal(kernel ? machine_pins() : 0, pins);
	print_message("%" PRIu64 " calls: %" PRIu64 " accepted, %" PRIu64
		      " of them with a changed field\n",
		      done * steps, reached.reasons[LINKMMU_OK], reached.accepted_mutants);
}

static bool needs_more_than_a_call(unsigned int reason)
{
	return reason == LINKMMU_ERR_NO_MEMORY || reason == LINKMMU_ERR_KILLED ||
	       reason == LINKMMU_ERR_MEMLOCK || reason == LINKMMU_ERR_MAX_FILLS ||
	       reason == LINKMMU_ERR_NOT_OWNER;
}

static void they_reached_every_command_reason_and_outcome(void **state)
{
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++)
		assert_in_range(reached.accepted[number], 50, UINT64_MAX);
	assert_in_range(reached.accepted_mutants, 500, UINT64_MAX);
	for (unsigned int reason = 0; reason <= LINKMMU_ERR_OUTSIDE_IMPORT; reason++)
		if (!reached.reasons[reason] && !needs_more_than_a_call(reason))
			fail_msg("never refused with \"%s\"", linkmmu_reason_text(reason));
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		assert_true(reached.outcomes[outcome]);
	assert_true(reached.faults && reached.stale_uses);
}

static void what_a_soak_found_stays_fixed(void **state)
{
	/* A bad pointer to completions of a size that is refused. */
	run(600432239, 744);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_calls_keep_the_rules),
		cmocka_unit_test(they_reached_every_command_reason_and_outcome),
		cmocka_unit_test(what_a_soak_found_stays_fixed),
	};

	logging = test_number("LINKMMU_TEST_LOG", 0);
	/* The other tests are for the usual runs. */
	if (getenv("LINKMMU_TEST_SEED") ||
	    test_runs(REACH_RUNS, REACH_RUNS, LIGHT_RUNS) < REACH_RUNS ||
	    getenv("LINKMMU_TEST_STEPS"))
		cmocka_set_test_filter("random_calls_keep_the_rules");
	return cmocka_run_group_tests_name("random", tests, NULL, NULL) != 0;
}
