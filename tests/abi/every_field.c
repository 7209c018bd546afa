// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sweeps over the table in support/fields.c. A failure names the field, and a bit as its line. */
#include "abi/suites.h"
#include "support/fields.h"

#define JUNK 0xa5

static void assert_tiled(const struct layout *layout)
{
	size_t end = layout->start;

	assert_int_not_equal(layout->count, 0);
	for (size_t i = 0; i < layout->count; end += layout->fields[i++].size)
		if (layout->fields[i].offset != end)
			fail_msg("padding or a field is missing before %s", layout->fields[i].name);
	if (end != layout->size)
		fail_msg("a field is missing after %s", layout->fields[layout->count - 1].name);
}

static void the_table_covers_every_byte(void **state)
{
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++)
		assert_tiled(&command_layouts[number]);
	assert_tiled(&burst_layout);
}

/* A valid request, and the struct in it or behind it that is to be broken. */
struct target {
	struct scene scene;
	unsigned int command;
	union any_args args;
	void *broken;
};

static void aim(struct target *target, unsigned int command)
{
	target->command = command;
	target->args = scene_args(&target->scene, command);
	target->broken = &target->args;
}

static void assert_refused(struct target *target, const struct field *field, int bit,
			   enum linkmmu_reason reason)
{
	union any_args args = target->args;

	assert_reason_at(target->scene.mmu, target->command, &args, reason,
			 (struct call_site){ field->name, bit });
	if (target->command == LINKMMU_SET_CONFIG)
		assert_int_equal(args.config.refused_field, field->offset);
	if (target->command == LINKMMU_SUBMIT)
		assert_int_equal(args.submit.bursts_done + args.submit.completions_done, 0);
}

static void flip_bits(struct target *target, const struct field *field, struct bad_bits bad)
{
	for (size_t bit = 0; bit < 8 * field->size && bad.mask; bit++) {
		uint64_t valid = field_get(target->broken, field);

		if (!(bad.mask >> bit & 1))
			continue;
		field_set(target->broken, field, valid ^ 1ULL << bit);
		assert_refused(target, field, bit, bad.reason);
		field_set(target->broken, field, valid);
	}
}

/* Empty, with a letter too many, and without an end. */
static void break_name(struct target *target, const struct field *field)
{
	char *name = (char *)target->broken + field->offset;
	char valid[LINKMMU_NAME_SIZE];
	size_t length = strlen(name);

	memcpy(valid, name, sizeof(valid));
	name[length] = 'x';
	assert_refused(target, field, 0, LINKMMU_ERR_PLUGIN);
	memset(name + length, 'x', sizeof(valid) - length);
	assert_refused(target, field, 0, LINKMMU_ERR_PLUGIN);
	name[0] = 0;
	assert_refused(target, field, 0, LINKMMU_ERR_PLUGIN);
	memcpy(name, valid, sizeof(valid));
}

static void sweep(struct target *target, const struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct field *field = &layout->fields[i];

		for (size_t rule = 0; rule < ARRAY_SIZE(field->bad); rule++)
			flip_bits(target, field, field->bad[rule]);
		if (field->role == FIELD_NAME)
			break_name(target, field);
	}
	assert_scene_intact(&target->scene);
}

/* That the requests were valid but for that bit is for sizes.c to show. */
static void each_bad_bit_of_each_command_is_refused(void **state)
{
	struct target target;

	scene_open(&target.scene);
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++) {
		aim(&target, SCENE_COMMAND(number));
		sweep(&target, &command_layouts[number]);
	}
	scene_close(&target.scene);
}

/* Without data, a hit takes a path of its own. */
static void each_bad_bit_of_a_burst_is_refused(void **state)
{
	struct target target;

	scene_open(&target.scene);
	aim(&target, LINKMMU_SUBMIT);
	target.broken = &target.scene.burst;
	sweep(&target, &burst_layout);
	target.scene.burst.data = 0;
	sweep(&target, &burst_layout);
	scene_close(&target.scene);
}

/* Fills all that is out with @filler. What differs from file to file is cleared in the reply. */
static void call_with_filler(struct target *target, unsigned int command, int filler)
{
	const struct layout *layout = &command_layouts[_IOC_NR(command)];
	const struct field *end = layout->fields + layout->count;

	aim(target, command);
	memset(&target->args.header.reason, filler, sizeof(target->args.header.reason));
	if (command == LINKMMU_SUBMIT)
		memset(target->scene.completions, filler, sizeof(target->scene.completions));
	for (const struct field *field = layout->fields; field < end; field++)
		if (field->role == FIELD_OUT)
			memset((char *)&target->args + field->offset, filler, field->size);

	assert_accepted(target->scene.mmu, command, &target->args);
	for (const struct field *field = layout->fields; field < end; field++)
		if (field->role == FIELD_POINTER)
			field_set(&target->args, field, 0);
	if (command == LINKMMU_GET_COUNTERS)
		target->args.counters.id = 0;
	if (command == LINKMMU_EXPORT)
		memset(target->args.export.handle, 0, sizeof(target->args.export.handle));
	if (command == LINKMMU_IMPORT_HANDLE)
		memset(target->args.import.handle, 0, sizeof(target->args.import.handle));
}

static void junk_in_what_is_out_is_ignored_and_replaced(void **state)
{
	struct target clean, junk;

	scene_open(&clean.scene);
	scene_open(&junk.scene);
	for (unsigned int number = SCENE_COMMANDS; number--;) {
		call_with_filler(&clean, SCENE_COMMAND(number), 0);
		call_with_filler(&junk, SCENE_COMMAND(number), JUNK);
		assert_memory_equal(&clean.args, &junk.args, command_layouts[number].size);
	}
	assert_memory_equal(clean.scene.completions, junk.scene.completions,
			    sizeof(struct linkmmu_completion));
	assert_memory_equal(junk.scene.completions[0].reserved, "\0\0", 3);
	scene_close(&clean.scene);
	scene_close(&junk.scene);
}

static void a_fault_has_zeros_in_what_is_reserved(void **state)
{
	struct linkmmu_fault fault;

	memset(&fault, JUNK, sizeof(fault));
	test_touch(*state, 0);
	assert_int_equal(linkmmu_read_faults(*state, &fault, 1), 1);
	assert_int_equal(fault.reserved[0] | fault.reserved[1], 0);
}

static void an_atomic_changes_only_its_result(void **state)
{
	uint64_t *word = test_pin(*state, 0, PAGE_4K);

	test_map(*state, 0, 0, PAGE_4K);
	for (int op = LINKMMU_OP_FETCH_ADD; op <= LINKMMU_OP_COMPARE_SWAP; op++) {
		for (int bytes = 4; bytes <= 8; bytes += 4) {
			struct linkmmu_atomic atomics[2], expected[2];

			memset(atomics, JUNK, sizeof(atomics));
			memcpy(expected, atomics, sizeof(expected));
			expected[0].result = *word = 7;
			test_request(*state, valid_burst(op, 0, atomics, bytes));
			assert_memory_equal(atomics, expected, sizeof(atomics));
			assert_true(bytes == 8 || *word <= UINT32_MAX);
		}
	}
}

int run_field_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_table_covers_every_byte),
		cmocka_unit_test(each_bad_bit_of_each_command_is_refused),
		cmocka_unit_test(each_bad_bit_of_a_burst_is_refused),
		cmocka_unit_test(junk_in_what_is_out_is_ignored_and_replaced),
		mmu_test(a_fault_has_zeros_in_what_is_reserved),
		mmu_test(an_atomic_changes_only_its_result),
	};

	return cmocka_run_group_tests_name("fields", tests, NULL, NULL);
}
