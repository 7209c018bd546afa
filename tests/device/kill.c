// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* SIGKILL ends a long call in its middle. The reply is in shared memory, and so outlives it. */
#include <sched.h>
#include <signal.h>

#include "device/device.h"

/* A kill can miss, by landing between two calls or in a clean-up. */
#define MOST_KILLS 200

static struct scene scene;
static unsigned int command;
static union any_args *args;

static void *shared_pages(size_t length)
{
	void *pages = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(pages, MAP_FAILED);
	return pages;
}

static int setup(void **state)
{
	scene_open(&scene);
	args = shared_pages(PAGE_4K);
	return 0;
}

static int teardown(void **state)
{
	scene_close(&scene);
	return munmap(args, PAGE_4K);
}

static int call_for_ever(struct linkmmu *mmu)
{
	while (linkmmu_ioctl(mmu, command, args))
		;
	return 0;
}

static void kill_once_set(const uint32_t *word)
{
	pid_t child = start_child(call_for_ever, scene.mmu);

	while (!__atomic_load_n(word, __ATOMIC_RELAXED))
		usleep(1000);
	kill(child, SIGKILL);
	assert_int_equal(wait_for_child(child), -SIGKILL);
}

/* The call does all its work, and is then refused for @reason, so that it can be repeated. */
static void assert_killable(unsigned int long_command, enum linkmmu_reason reason)
{
	struct linkmmu_counters before = test_counters(scene.mmu), after;
	uint64_t pins = machine_pins();

	command = long_command;
	assert_reason(scene.mmu, command, args, reason);
	for (int i = 0; i < MOST_KILLS && args->header.reason != LINKMMU_ERR_KILLED; i++) {
		args->header.reason = LINKMMU_OK;
		kill_once_set(&args->header.reason);
	}
	assert_int_equal(args->header.reason, LINKMMU_ERR_KILLED);

	after = test_counters(scene.mmu);
	assert_memory_equal(&after, &before, sizeof(before));
	assert_int_equal(machine_pins(), pins);
	assert_scene_intact(&scene);
}

static void a_map_is_killable(void **state)
{
	args->map = valid_map(0, 0, PAGE_4K);
	args->map.length = SCENE_MAPPED + PAGE_4K;
	assert_killable(LINKMMU_MAP, LINKMMU_ERR_OVERLAP);
}

static void an_unmap_is_killable(void **state)
{
	struct linkmmu_map map = valid_map(0, 0, PAGE_4K);

	map.length = SCENE_MAPPED;
	assert_accepted(scene.mmu, LINKMMU_MAP, &map);
	args->unmap = valid_unmap(0, SCENE_MAPPED + PAGE_4K);
	assert_killable(LINKMMU_UNMAP, LINKMMU_ERR_SPLITS_PAGE);
}

static void a_pin_is_killable(void **state)
{
	const size_t length = 1024 * HOST_PAGE;
	char *memory = shared_pages(length);

	assert_return_code(mprotect(memory + length - HOST_PAGE, HOST_PAGE, PROT_READ), errno);
	args->pin = valid_pin(PAGE_1G, memory, length);
	assert_killable(LINKMMU_PIN, LINKMMU_ERR_UNPINNABLE);
	munmap(memory, length);
}

/* With the L1 off each request is a step, so this batch has a thousand million. */
static void a_batch_yields_is_killable_and_says_how_far_it_got(void **state)
{
	enum {
		BURSTS = 1 << 16,
		REQUESTS = 1 << 14
	};
	struct linkmmu_burst *bursts = test_pages(BURSTS * sizeof(*bursts));
	struct linkmmu_config config = test_config(scene.mmu);
	uint32_t *started = shared_pages(PAGE_4K), one = 1;
	struct linkmmu_pin pin = valid_pin(PAGE_1G, started, PAGE_4K);
	cpu_set_t all_cpus, one_cpu = {};

	config.l1.entries = 0;
	assert_accepted(scene.mmu, LINKMMU_SET_CONFIG, &config);
	assert_accepted(scene.mmu, LINKMMU_PIN, &pin);
	test_reset(scene.mmu);
	bursts[0] = valid_burst(LINKMMU_OP_WRITE, PAGE_1G, &one, sizeof(one));
	bursts[0].flags |= LINKMMU_BURST_PHYSICAL;
	for (int i = 1; i < BURSTS; i++) {
		bursts[i] = valid_burst(LINKMMU_OP_READ, SCENE_MAPPED, NULL, 1);
		bursts[i].count = REQUESTS;
	}
	command = LINKMMU_SUBMIT;
	args->submit = abi_submit(bursts, BURSTS, NULL, 0);

	/* On one CPU of a kernel that does not preempt, the killer runs only if the call yields. */
	assert_return_code(sched_getaffinity(0, sizeof(all_cpus), &all_cpus), errno);
	CPU_SET(sched_getcpu(), &one_cpu);
	assert_return_code(sched_setaffinity(0, sizeof(one_cpu), &one_cpu), errno);
	kill_once_set(started);
	assert_return_code(sched_setaffinity(0, sizeof(all_cpus), &all_cpus), errno);

	assert_int_equal(args->submit.reason, LINKMMU_ERR_KILLED);
	assert_in_range(args->submit.bursts_done, 1, BURSTS - 1);
	assert_int_equal(test_counters(scene.mmu).requests,
			 (args->submit.bursts_done - 1ULL) * REQUESTS);
}

#define kill_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int run_kill_tests(void)
{
	const struct CMUnitTest tests[] = {
		kill_test(a_map_is_killable),
		kill_test(an_unmap_is_killable),
		kill_test(a_pin_is_killable),
		kill_test(a_batch_yields_is_killable_and_says_how_far_it_got),
	};

	return cmocka_run_group_tests_name("kill", tests, NULL, NULL);
}
