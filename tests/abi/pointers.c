// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Pointers to memory that is absent, read-only or not the caller's. */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "abi/suites.h"
#include "support/system.h"

#define KERNEL_TEXT 0xffffffff81000000ULL
#define KERNEL_DIRECT_MAP 0xffff888000100000ULL
/* Below vm.mmap_min_addr. */
#define NEVER_MAPPED PAGE_4K

/* Where a pointer can stand in a valid request. */
struct place {
	const char *name;
	unsigned int command;
	enum linkmmu_op op;
	enum {
		BURSTS,
		DATA,
		COMPLETIONS,
		PIN
	} pointer;
	/* Whether the module writes there. */
	bool written;
};

static const struct place places[] = {
	{ "bursts", LINKMMU_SUBMIT, LINKMMU_OP_WRITE, BURSTS, false },
	{ "a write's data", LINKMMU_SUBMIT, LINKMMU_OP_WRITE, DATA, false },
	{ "a read's data", LINKMMU_SUBMIT, LINKMMU_OP_READ, DATA, true },
	{ "atomics", LINKMMU_SUBMIT, LINKMMU_OP_SWAP, DATA, true },
	{ "completions", LINKMMU_SUBMIT, LINKMMU_OP_WRITE, COMPLETIONS, true },
	{ "a pin's address", LINKMMU_PIN, 0, PIN, true },
};

static union any_args args_with(struct scene *scene, const struct place *place, uint64_t address)
{
	union any_args args = scene_args(scene, place->command);
	__u64 *const pointers[] = {
		[BURSTS] = &args.submit.bursts,
		[DATA] = &scene->burst.data,
		[COMPLETIONS] = &args.submit.completions,
		[PIN] = &args.pin.address,
	};

	scene->burst.op = place->op;
	scene->burst.bytes = 8;
	*pointers[place->pointer] = address;
	return args;
}

/* Results are written last, so the burst has taken effect, and the reply must say so. */
static void assert_results_lost(struct scene *scene, union any_args *args)
{
	uint64_t requests = test_counters(scene->mmu).requests;

	assert_int_equal(linkmmu_submit(scene->mmu, &args->submit), -EFAULT);
	assert_int_equal(args->submit.reason, LINKMMU_ERR_POINTER);
	assert_int_equal(args->submit.bursts_done, 1);
	assert_int_equal(test_counters(scene->mmu).requests, requests + SCENE_REQUESTS);
}

/* A failure names the place, and @number as its line. */
static void assert_unusable(struct scene *scene, const struct place *place, uint64_t address,
			    int number)
{
	union any_args args = args_with(scene, place, address);

	if (place->pointer == COMPLETIONS) {
		assert_results_lost(scene, &args);
		assert_int_equal(args.submit.completions_done, 0);
		return;
	}
	scene->memory[1] = 'm';
	assert_reason_at(scene->mmu, place->command, &args,
			 place->pointer == PIN ? LINKMMU_ERR_UNPINNABLE : LINKMMU_ERR_POINTER,
			 (struct call_site){ place->name, number });
	assert_int_equal(scene->memory[1], 'm');
}

/* Pages that would do in any place. */
static char *usable_pages(struct scene *scene)
{
	char *pages = test_pages(SCENE_PINNED);

	scene_args(scene, LINKMMU_SUBMIT);
	memcpy(pages, &scene->burst, sizeof(scene->burst));
	return pages;
}

static void each_pointer_is_refused_at_each_bad_address(void **state)
{
	const uint64_t hole = (uintptr_t)test_hole();
	const uint64_t pins = machine_pins();
	struct scene scene;

	scene_open(&scene);
	for (const struct place *place = places; place < places + ARRAY_SIZE(places); place++) {
		const uint64_t bad[] = {
			NEVER_MAPPED,
			hole,
			hole - (place->pointer == PIN ? PAGE_4K : 15),
			KERNEL_TEXT,
			KERNEL_DIRECT_MAP,
			-PAGE_4K,
		};

		for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
			assert_unusable(&scene, place, bad[i], i);
	}
	assert_scene_intact(&scene);
	scene_close(&scene);
	assert_int_equal(machine_pins(), pins);
}

/* Were a pointer cut to the client's size, or its top bits taken for a tag, it would be good. */
static void high_bits_are_part_of_a_pointer(void **state)
{
	const int first_bit = sizeof(void *) == 4 ? 32 : 47;
	struct scene scene;

	scene_open(&scene);
	for (const struct place *place = places; place < places + ARRAY_SIZE(places); place++) {
		uint64_t good = (uintptr_t)usable_pages(&scene);
		union any_args args;

		for (int bit = first_bit; bit < 64; bit++)
			assert_unusable(&scene, place, good ^ 1ULL << bit, bit);
		assert_unusable(&scene, place, good | UINT64_MAX << first_bit, 64);
		args = args_with(&scene, place, good);
		assert_accepted(scene.mmu, place->command, &args);
	}
	scene_close(&scene);
}

#ifdef __aarch64__
/* The test above shows that tags are refused until then. */
static void a_tag_is_ignored_once_the_task_has_asked_for_tags(void **state)
{
	const uint64_t tag = 0x5aULL << 56;
	struct scene scene;
	char *pages;

	scene_open(&scene);
	pages = usable_pages(&scene);
	assert_return_code(prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0), errno);
	for (const struct place *place = places; place < places + ARRAY_SIZE(places); place++) {
		union any_args args = args_with(&scene, place, (uintptr_t)pages | tag);

		assert_accepted(scene.mmu, place->command, &args);
	}
	assert_return_code(prctl(PR_SET_TAGGED_ADDR_CTRL, 0, 0, 0, 0), errno);

	/* The last of them was the pin. */
	test_map(scene.mmu, 0, SCENE_FREE, PAGE_4K);
	test_request(scene.mmu, valid_burst(LINKMMU_OP_WRITE, 0, "tagged", sizeof("tagged")));
	assert_string_equal(pages, "tagged");
	scene_close(&scene);
}
#endif

static void read_only_memory_does_where_nothing_is_written(void **state)
{
	struct scene scene;
	char *pages;

	scene_open(&scene);
	pages = usable_pages(&scene);
	assert_return_code(mprotect(pages, SCENE_PINNED, PROT_READ), errno);
	for (const struct place *place = places; place < places + ARRAY_SIZE(places); place++) {
		union any_args args = args_with(&scene, place, (uintptr_t)pages);

		if (!place->written)
			assert_accepted(scene.mmu, place->command, &args);
		else if (place->pointer == PIN)
			assert_reason(scene.mmu, LINKMMU_PIN, &args, LINKMMU_ERR_UNPINNABLE);
		else
			assert_results_lost(&scene, &args);
	}
	scene_close(&scene);
}

static void protect(char *page, int protection)
{
	assert_return_code(mprotect(page, HOST_PAGE, protection), errno);
}

static void assert_efault_without_effect(struct scene *scene, unsigned int command, void *args)
{
	struct linkmmu_counters before = test_counters(scene->mmu), after;

	assert_int_equal(linkmmu_ioctl(scene->mmu, command, args), -EFAULT);
	after = test_counters(scene->mmu);
	assert_memory_equal(&before, &after, sizeof(before));
}

static void a_struct_that_cannot_be_read_is_refused(void **state)
{
	char *hole = test_hole();
	void *const bad[] = { NULL, hole, hole - 2, (void *)(uintptr_t)KERNEL_TEXT, (void *)-1L };
	struct scene scene;

	scene_open(&scene);
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++) {
		unsigned int command = SCENE_COMMAND(number);
		union any_args args = scene_args(&scene, command);
		const size_t cuts[] = { sizeof(args.header), args.header.size - 1 };

		for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
			assert_efault_without_effect(&scene, command, bad[i]);
		for (size_t i = 0; i < ARRAY_SIZE(cuts); i++)
			assert_reason(scene.mmu, command, memcpy(hole - cuts[i], &args, cuts[i]),
				      LINKMMU_ERR_POINTER);

		/* All that the module knows is there, but not the tail. */
		args.header.size += 8;
		memcpy(hole - cuts[1] - 1, &args, cuts[1] + 1);
		assert_reason(scene.mmu, command, hole - cuts[1] - 1, LINKMMU_ERR_POINTER);
	}
	scene_close(&scene);
}

/* A submit is left out: its bursts take effect before it has anything to say. */
static void a_command_that_cannot_reply_changes_nothing(void **state)
{
	char *read_only = test_hole();
	struct scene scene;
	uint64_t pins;

	scene_open(&scene);
	pins = machine_pins();
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++) {
		union any_args args = scene_args(&scene, SCENE_COMMAND(number));

		if (SCENE_COMMAND(number) == LINKMMU_SUBMIT)
			continue;
		for (size_t writable = 0; writable <= sizeof(args.header); writable += 8) {
			protect(read_only, PROT_READ | PROT_WRITE);
			memcpy(read_only - writable, &args, sizeof(args));
			protect(read_only, PROT_READ);
			assert_efault_without_effect(&scene, SCENE_COMMAND(number),
						     read_only - writable);
		}
	}
	assert_scene_intact(&scene);
	assert_int_equal(machine_pins(), pins);
	scene_close(&scene);
}

static void a_batch_stops_at_the_first_unreadable_burst(void **state)
{
	struct linkmmu_burst *bursts = (struct linkmmu_burst *)test_hole() - 3;
	struct linkmmu_completion completions[5];
	struct linkmmu_submit submit = abi_submit(bursts, 5, completions, 5);

	for (int i = 0; i < 3; i++)
		bursts[i] = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);
	assert_int_equal(linkmmu_submit(*state, &submit), -EFAULT);
	assert_int_equal(submit.reason, LINKMMU_ERR_POINTER);
	assert_int_equal(submit.bursts_done, 3);
	assert_int_equal(submit.completions_done, 3);
	assert_int_equal(test_counters(*state).requests, 3);
}

static void a_fault_stays_queued_if_its_buffer_is_bad(void **state)
{
	char *page = test_hole() - HOST_PAGE;
	void *const bad[] = { NULL, page, page + HOST_PAGE, (void *)(uintptr_t)KERNEL_TEXT };
	struct linkmmu_fault fault;

	protect(page, PROT_READ);
	test_touch(*state, 0);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(linkmmu_read_faults(*state, bad[i], 1), -EFAULT);
	assert_int_equal(linkmmu_read_faults(*state, &fault, 1), 1);
}

int run_pointer_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_pointer_is_refused_at_each_bad_address),
		cmocka_unit_test(high_bits_are_part_of_a_pointer),
#ifdef __aarch64__
		cmocka_unit_test(a_tag_is_ignored_once_the_task_has_asked_for_tags),
#endif
		cmocka_unit_test(read_only_memory_does_where_nothing_is_written),
		cmocka_unit_test(a_struct_that_cannot_be_read_is_refused),
		cmocka_unit_test(a_command_that_cannot_reply_changes_nothing),
		mmu_test(a_batch_stops_at_the_first_unreadable_burst),
		mmu_test(a_fault_stays_queued_if_its_buffer_is_bad),
	};

	return cmocka_run_group_tests_name("pointers", tests, NULL, NULL);
}
