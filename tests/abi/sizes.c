// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Structs that are shorter or longer than the module's. */
#include "abi/suites.h"

#define LARGEST_STRUCT 4096
#define GUARD 0x5a

union padded_args {
	union any_args args;
	uint8_t bytes[LARGEST_STRUCT + 8];
};

/* The size with which a struct of @size was first released. */
static uint32_t first_size(unsigned int command, uint32_t size)
{
	switch (command) {
	case LINKMMU_GET_LIMITS:
		return offsetof(struct linkmmu_limits, max_exports);
	case LINKMMU_GET_COUNTERS:
		return offsetof(struct linkmmu_counters, retries);
	case LINKMMU_GET_LEAF:
		return offsetof(struct linkmmu_leaf, span);
	case LINKMMU_UNPIN:
		return offsetof(struct linkmmu_unpin, buffer);
	case LINKMMU_SUBMIT:
		return offsetof(struct linkmmu_submit, import_id);
	default:
		return size;
	}
}

/* Tries every command. What follows the struct is filled with guard bytes. */
static void try_size(int extra_bytes, uint8_t last_byte, enum linkmmu_reason reason)
{
	struct scene scene;

	scene_open(&scene);
	for (unsigned int number = SCENE_COMMANDS; number--;) {
		union padded_args padded = { .bytes = {} };
		uint32_t size;

		padded.args = scene_args(&scene, SCENE_COMMAND(number));
		size = padded.args.header.size;
		if (extra_bytes <= 0)
			size = first_size(SCENE_COMMAND(number), size);
		size += extra_bytes;
		padded.args.header = (struct abi_header){ .size = size, .reason = UINT32_MAX };
		padded.bytes[size - 1] |= last_byte;
		memset(padded.bytes + size, GUARD, sizeof(padded) - size);

		assert_reason(scene.mmu, SCENE_COMMAND(number), &padded, reason);
		assert_int_equal(padded.args.header.size, size);
		for (size_t i = size; i < sizeof(padded.args) + 16; i++)
			assert_int_equal(padded.bytes[i], GUARD);
		if (reason)
			assert_scene_intact(&scene);
	}
	scene_close(&scene);
}

static void a_short_struct_is_refused(void **state)
{
	try_size(-1, 0, LINKMMU_ERR_STRUCT_SHORT);
}

static void the_first_size_is_accepted(void **state)
{
	try_size(0, 0, LINKMMU_OK);
}

static void a_tail_of_zeros_is_accepted(void **state)
{
	try_size(13, 0, LINKMMU_OK);
}

static void a_tail_with_junk_is_refused(void **state)
{
	try_size(13, 1, LINKMMU_ERR_STRUCT_TAIL);
}

static void short_sizes_and_both_ends_of_a_tail_are_checked(void **state)
{
	struct scene scene;

	scene_open(&scene);
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++) {
		const unsigned int command = SCENE_COMMAND(number);
		union padded_args padded = { .bytes = {} };
		struct abi_header *header = &padded.args.header;
		uint32_t size;

		padded.args = scene_args(&scene, command);
		size = header->size;
		for (header->size = sizeof(*header); header->size < first_size(command, size);
		     header->size += 4)
			assert_reason(scene.mmu, command, &padded, LINKMMU_ERR_STRUCT_SHORT);

		/* The kernel checks a tail by words, so both its ends have cases of their own. */
		header->size = LARGEST_STRUCT - 1;
		for (uint32_t at = size; at < header->size; at++) {
			if (at == size + 9)
				at = header->size - 9;
			padded.bytes[at] = 0x80;
			assert_reason(scene.mmu, command, &padded, LINKMMU_ERR_STRUCT_TAIL);
			padded.bytes[at] = 0;
		}
	}
	assert_scene_intact(&scene);
	scene_close(&scene);
}

static void every_short_burst_and_completion_is_refused(void **state)
{
	union any_args args;
	struct scene scene;

	scene_open(&scene);
	for (uint16_t size = 0; size < sizeof(struct linkmmu_burst); size++) {
		args = scene_args(&scene, LINKMMU_SUBMIT);
		args.submit.burst_size = size;
		assert_reason(scene.mmu, LINKMMU_SUBMIT, &args, LINKMMU_ERR_STRUCT_SHORT);
	}
	for (uint16_t size = 0; size < sizeof(struct linkmmu_completion); size++) {
		args = scene_args(&scene, LINKMMU_SUBMIT);
		args.submit.completion_size = size;
		assert_reason(scene.mmu, LINKMMU_SUBMIT, &args, LINKMMU_ERR_STRUCT_SHORT);
	}
	scene_close(&scene);
}

static void a_struct_may_have_4096_bytes(void **state)
{
	union padded_args padded = { .bytes = {} };

	padded.args.header.size = LARGEST_STRUCT;
	assert_accepted(*state, LINKMMU_RESET, &padded);
	padded.args.header.size++;
	assert_reason(*state, LINKMMU_RESET, &padded, LINKMMU_ERR_STRUCT_TAIL);
	padded.args.header.size = UINT32_MAX;
	assert_reason(*state, LINKMMU_RESET, &padded, LINKMMU_ERR_STRUCT_TAIL);
}

static void no_reason_is_written_past_the_size(void **state)
{
	struct abi_header header = { .size = sizeof(header.size), .reason = GUARD };

	assert_int_equal(linkmmu_ioctl(*state, LINKMMU_RESET, &header), -EINVAL);
	assert_int_equal(header.reason, GUARD);
}

static void unknown_commands_are_refused(void **state)
{
	struct linkmmu_reset reset = { .size = sizeof(reset) };
	const unsigned int commands[] = {
		SCENE_COMMAND(SCENE_COMMANDS),
		_IO(LINKMMU_IOCTL_TYPE + 1, _IOC_NR(LINKMMU_RESET)),
		_IOWR(LINKMMU_IOCTL_TYPE, _IOC_NR(LINKMMU_RESET), struct linkmmu_reset),
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		assert_int_equal(linkmmu_ioctl(*state, commands[i], &reset), -ENOTTY);
	assert_int_equal(linkmmu_ioctl(*state, LINKMMU_RESET, NULL), -EFAULT);
}

static void longer_bursts_need_a_tail_of_zeros(void **state)
{
	struct {
		struct linkmmu_burst burst;
		uint64_t tail;
	} bursts[3] = {};
	struct linkmmu_completion completions[ARRAY_SIZE(bursts)];
	struct linkmmu_submit submit = abi_submit(&bursts[0].burst, ARRAY_SIZE(bursts), completions,
						  ARRAY_SIZE(bursts));

	test_map(*state, 0, 0, PAGE_2M);
	for (size_t i = 0; i < ARRAY_SIZE(bursts); i++)
		bursts[i].burst = valid_burst(LINKMMU_OP_READ, 64 * i, NULL, 64);
	submit.burst_size = sizeof(bursts[0]);
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	for (size_t i = 0; i < ARRAY_SIZE(bursts); i++)
		assert_int_equal(completions[i].spa, 64 * i);

	bursts[2].tail = 1;
	assert_int_equal(linkmmu_submit(*state, &submit), -E2BIG);
	assert_int_equal(submit.reason, LINKMMU_ERR_STRUCT_TAIL);
	assert_int_equal(submit.bursts_done, 2);
}

static void longer_completions_are_padded_with_zeros(void **state)
{
	const struct linkmmu_burst bursts[] = {
		valid_burst(LINKMMU_OP_READ, 0, NULL, 64),
		valid_burst(LINKMMU_OP_READ, 64, NULL, 64),
	};
	struct {
		struct linkmmu_completion completion;
		uint64_t tail;
	} room[] = { { .tail = GUARD }, { .tail = GUARD }, { .tail = GUARD } };
	struct linkmmu_submit submit = abi_submit(bursts, 2, &room[0].completion, 3);

	test_map(*state, 0, 0, PAGE_2M);
	submit.completion_size = sizeof(room[0]);
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	for (size_t i = 0; i < ARRAY_SIZE(bursts); i++) {
		assert_int_equal(room[i].completion.spa, 64 * i);
		assert_int_equal(room[i].tail, 0);
	}
	assert_int_equal(room[2].tail, GUARD);
}

int run_size_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_short_struct_is_refused),
		cmocka_unit_test(the_first_size_is_accepted),
		cmocka_unit_test(a_tail_of_zeros_is_accepted),
		cmocka_unit_test(a_tail_with_junk_is_refused),
		cmocka_unit_test(short_sizes_and_both_ends_of_a_tail_are_checked),
		cmocka_unit_test(every_short_burst_and_completion_is_refused),
		mmu_test(a_struct_may_have_4096_bytes),
		mmu_test(no_reason_is_written_past_the_size),
		mmu_test(unknown_commands_are_refused),
		mmu_test(longer_bursts_need_a_tail_of_zeros),
		mmu_test(longer_completions_are_padded_with_zeros),
	};

	return cmocka_run_group_tests_name("sizes", tests, NULL, NULL);
}
