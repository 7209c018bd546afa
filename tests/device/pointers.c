// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Pointers to memory that is absent, read-only or not the caller's. */
#include "device/device.h"

#define KERNEL_ADDRESS 0xffffffff81000000ULL

static void assert_efault_without_effect(struct scene *scene, unsigned int command, void *args)
{
	struct linkmmu_counters before = test_counters(scene->mmu), after;

	assert_int_equal(linkmmu_ioctl(scene->mmu, command, args), -EFAULT);
	after = test_counters(scene->mmu);
	assert_memory_equal(&before, &after, sizeof(before));
}

static void a_struct_that_cannot_be_read_is_refused(void **state)
{
	char *hole = page_before_a_hole() + PAGE_4K;
	struct abi_header *header = (struct abi_header *)hole - 1;
	struct scene scene;

	scene_open(&scene);
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++) {
		unsigned int command = SCENE_COMMAND(number);

		assert_efault_without_effect(&scene, command, hole);
		assert_efault_without_effect(&scene, command, (void *)(uintptr_t)KERNEL_ADDRESS);
		*header = scene_args(&scene, command).header;
		assert_reason(scene.mmu, command, header, LINKMMU_ERR_POINTER);
	}
	scene_close(&scene);
}

/* A submit is left out: its bursts take effect before it has anything to say. */
static void a_command_that_cannot_reply_changes_nothing(void **state)
{
	union any_args *args = test_pages(PAGE_4K);
	struct scene scene;

	scene_open(&scene);
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++) {
		if (SCENE_COMMAND(number) == LINKMMU_SUBMIT)
			continue;
		mprotect(args, PAGE_4K, PROT_READ | PROT_WRITE);
		*args = scene_args(&scene, SCENE_COMMAND(number));
		mprotect(args, PAGE_4K, PROT_READ);
		assert_efault_without_effect(&scene, SCENE_COMMAND(number), args);
	}
	assert_scene_intact(&scene);
	assert_int_equal(read_number("/proc/self/status", "VmPin:") << 10, SCENE_PINNED);
	scene_close(&scene);
}

static void a_burst_with_bad_data_has_no_effect(void **state)
{
	char *page = page_before_a_hole();
	const uint64_t pointers[] = { (uintptr_t)page + PAGE_4K - 300, KERNEL_ADDRESS, UINT64_MAX };
	struct scene scene;

	memset(page, 'w', PAGE_4K);
	scene_open(&scene);
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		union any_args args = scene_args(&scene, LINKMMU_SUBMIT);

		scene.burst.data = pointers[i];
		assert_reason(scene.mmu, LINKMMU_SUBMIT, &args, LINKMMU_ERR_POINTER);
		assert_int_equal(scene.memory[0], 0);
	}
	scene_close(&scene);
}

static void assert_efault_after(struct linkmmu *mmu, struct linkmmu_submit submit, uint32_t bursts,
				uint32_t completions)
{
	assert_int_equal(linkmmu_submit(mmu, &submit), -EFAULT);
	assert_int_equal(submit.reason, LINKMMU_ERR_POINTER);
	assert_int_equal(submit.bursts_done, bursts);
	assert_int_equal(submit.completions_done, completions);
	assert_int_equal(test_counters(mmu).requests, bursts);
}

static void a_batch_stops_at_the_first_unreadable_burst(void **state)
{
	struct linkmmu_burst *bursts = (struct linkmmu_burst *)(page_before_a_hole() + PAGE_4K) - 3;
	struct linkmmu_completion completions[5];

	for (int i = 0; i < 3; i++)
		bursts[i] = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);
	assert_efault_after(*state, abi_submit(bursts, 5, completions, 5), 3, 3);
}

static void lost_completions_are_reported(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);
	void *hole = page_before_a_hole() + PAGE_4K;

	assert_efault_after(*state, abi_submit(&burst, 1, hole, 1), 1, 0);
}

static void data_that_cannot_be_returned_is_reported(void **state)
{
	void *read_only = test_pages(PAGE_4K);
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, read_only, 8);

	mprotect(read_only, PAGE_4K, PROT_READ);
	test_pin(*state, 0, PAGE_4K);
	test_map(*state, 0, 0, PAGE_4K);
	assert_efault_after(*state, abi_submit(&burst, 1, NULL, 0), 1, 0);
}

int run_pointer_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_struct_that_cannot_be_read_is_refused),
		cmocka_unit_test(a_command_that_cannot_reply_changes_nothing),
		cmocka_unit_test(a_burst_with_bad_data_has_no_effect),
		mmu_test(a_batch_stops_at_the_first_unreadable_burst),
		mmu_test(lost_completions_are_reported),
		mmu_test(data_that_cannot_be_returned_is_reported),
	};

	return cmocka_run_group_tests_name("pointers", tests, NULL, NULL);
}
