// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Races on the module, for the kernel's sanitizers to judge. It needs root, and nobody else may
 * use the module. An argument, such as 'threads*', picks the tests. In the environment:
 *
 *   LINKMMU_TEST_SEED      decides what each thread does, but not when
 *   LINKMMU_TEST_RUNS      successes or rounds in each test
 *   LINKMMU_TEST_SECONDS   goes on with the next seeds for this long
 *   LINKMMU_TEST_PARALLEL  if 1, first shows that the CPUs do not merely take turns
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "races/races.h"

struct race *race;

static uint64_t seed, pins_before;

static void *shared_page(void)
{
	void *page = mmap(NULL, PAGE_4K, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(page, MAP_FAILED);
	return page;
}

static int start_race(void **state)
{
	race = shared_page();
	*race = (struct race){ .seed = seed, .parent = getpid(), .memory = shared_page() };
	pins_before = machine_pins();
	return 0;
}

static int end_race(void **state)
{
	munmap(race->memory, PAGE_4K);
	munmap(race, PAGE_4K);
	if (machine_pins() != pins_before)
		give_up("%" PRIu64 " pages are still pinned", machine_pins() - pins_before);
	return 0;
}

#define race_test(test) cmocka_unit_test_setup_teardown(test, start_race, end_race)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		race_test(threads_and_observers_share_a_file),
		race_test(atomics_hold_against_another_file_and_the_cpu),
		race_test(clients_are_killed_at_any_point),
		race_test(parent_and_children_share_a_file),
		race_test(a_passed_file_is_closed_last_by_its_receiver),
		race_test(peers_come_and_go_under_an_owner_who_does),
		race_test(the_module_comes_and_goes_under_its_users),
	};
	const struct CMUnitTest machine[] = { cmocka_unit_test(two_cpus_run_at_once) };
	int failed;

	setenv("LINKMMU_TEST_BACKEND", "kernel", 1);
	if (test_number("LINKMMU_TEST_PARALLEL", 0) && cmocka_run_group_tests(machine, NULL, NULL))
		return 1;
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	seed = test_number("LINKMMU_TEST_SEED", 0);
	do {
		printf("# seed %" PRIu64 "\n", seed);
		fflush(stdout);
		failed = cmocka_run_group_tests_name("races", tests, NULL, NULL);
		seed++;
	} while (!failed && test_time_is_left());
	return failed != 0;
}
