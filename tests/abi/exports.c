// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Exports, importers and their TLBs: orders of a revoke that are right, and some that are not. */
#include <stdio.h>

#include "abi/suites.h"

#define NPA PAGE_1G
#define SOURCE 7

struct shared {
	struct linkmmu *mmu;
	struct linkmmu_export export;
	uint64_t import_id;
	uint64_t done_ps;
	char *memory;
};

static struct shared share(struct linkmmu *mmu, uint64_t buffer)
{
	struct shared shared = { mmu, .memory = test_pin(mmu, buffer * PAGE_4K, PAGE_4K) };

	test_map(mmu, NPA, buffer * PAGE_4K, PAGE_4K);
	shared.export = test_export(mmu, NPA, buffer);
	shared.import_id = test_import(mmu, &shared.export, SOURCE);
	return shared;
}

static int store(const struct shared *shared, char byte)
{
	return test_store(shared->mmu, shared->import_id, SOURCE, NPA, byte);
}

static struct linkmmu_unexport unexport(const struct shared *shared, uint32_t flags)
{
	struct linkmmu_unexport args = { sizeof(args), .flags = flags,
					 .export_id = shared->export.export_id };

	linkmmu_unexport(shared->mmu, &args);
	return args;
}

/*
 * Retry, Shoot down, Unmap, Flush all, Wait, unPin, Notify, reuse the Address;
 * Both notify and shoot down; Kill the importer.
 */
static void take_step(struct shared *shared, char step)
{
	uint64_t spa = shared->export.buffer * PAGE_4K;
	struct linkmmu_withdraw withdraw = { sizeof(withdraw), .import_id = shared->import_id };
	struct linkmmu_invalidate flush = valid_invalidate(0, LINKMMU_WHOLE_SPACE);
	struct linkmmu_unmap unmap = valid_unmap(NPA, PAGE_4K);
	struct linkmmu_unpin unpin = valid_unpin(spa, PAGE_4K);
	struct linkmmu_map map = valid_map(NPA, spa, PAGE_4K);

	map.flags |= LINKMMU_MAP_RETRY | LINKMMU_MAP_REPLACE | LINKMMU_MAP_NO_INVALIDATE;
	unmap.flags |= LINKMMU_MAP_NO_INVALIDATE;
	unpin.buffer = shared->export.buffer;
	withdraw.flags = step == 'N' ? LINKMMU_MAP_NO_INVALIDATE : 0;
	if (step == 'R')
		assert_accepted(shared->mmu, LINKMMU_MAP, &map);
	if (step == 'S')
		withdraw.done_ps = unexport(shared, LINKMMU_UNEXPORT_SHOOT_DOWN).done_ps;
	if (step == 'U')
		assert_accepted(shared->mmu, LINKMMU_UNMAP, &unmap);
	if (step == 'F')
		assert_accepted(shared->mmu, LINKMMU_INVALIDATE, &flush);
	if (step == 'W')
		test_wait(shared->mmu, shared->done_ps);
	if (step == 'P')
		linkmmu_unpin(shared->mmu, &unpin);
	if (step == 'N' || step == 'B')
		assert_accepted(shared->mmu, LINKMMU_WITHDRAW, &withdraw);
	if (step == 'A')
		unexport(shared, LINKMMU_UNEXPORT_REUSE);
	if (step == 'K')
		test_inject(shared->mmu, LINKMMU_INJECT_RESET_PEER, 0, 0, SOURCE);
	shared->done_ps = max_u64(shared->done_ps, max_u64(flush.done_ps, withdraw.done_ps));
}

/* The importer stores after each step. */
static struct shared revoke_by(uint32_t config_flags, const char *steps)
{
	struct linkmmu *mmu = test_open();
	struct linkmmu_config config = test_config(mmu);
	struct shared shared;

	config.flags = config_flags;
	config.stations = 1;
	assert_accepted(mmu, LINKMMU_SET_CONFIG, &config);
	shared = share(mmu, 1);
	assert_int_equal(store(&shared, 1), LINKMMU_STATUS_OKAY);
	unexport(&shared, 0);
	for (; *steps; steps++) {
		take_step(&shared, *steps);
		store(&shared, 1);
	}
	return shared;
}

static void orders_are_judged_by_their_effects(void **state)
{
	static const struct {
		const char *steps, *first_violation;
	} cases[] = {
		{ "RSWUFWPNA", "" }, /* amdgpu */
		{ "BUFWPA", "" },
		{ "UFBWAP", "" },
		{ "UFSWPNA", "" },
		{ "KUFWPA", "" },
		{ "UFWPKA", "" },
		{ "SWUFWPNA", "missed_retry" },
		{ "RUFWPNA", "missed_shootdown" },
		{ "RSWFWPNA", "missed_unmap" },
		{ "RSWUWPNA", "missed_invalidate" },
		{ "RSWUFPNA", "missed_wait" },
		{ "RSWUFWNA", "missed_release" },
		{ "RSWUFWPA", "missed_withdraw" },
		{ "RSWUFWPN", "missed_reuse" },
		{ "BUFWPPA", "double_release" },
		{ "BUFWPAA", "double_release" },
		{ "BUFWAAP", "double_release" },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		struct linkmmu_audit audit = { sizeof(audit), .flags = LINKMMU_AUDIT_FINAL };
		struct shared shared = revoke_by(i % 2 ? LINKMMU_CONFIG_TIMED_INVALIDATION : 0,
						 cases[i / 2].steps);
		char first[32] = "";

		assert_accepted(shared.mmu, LINKMMU_AUDIT, &audit);
		snprintf(first, sizeof(first), "%s", test_violations(shared.mmu));
		first[strcspn(first, " ")] = '\0';
		if (strcmp(first, cases[i / 2].first_violation))
			fail_msg("%s, timed %zu: \"%s\"", cases[i / 2].steps, i % 2, first);
		linkmmu_close(shared.mmu);
	}
}

/* The burst is served whole when it is submitted, so it takes the old entries out early. */
static void a_burst_across_a_flush_hides_no_missing_wait(void **state)
{
	for (int waits = 0; waits < 2; waits++) {
		struct shared shared = revoke_by(LINKMMU_CONFIG_TIMED_INVALIDATION, "RSWUF");
		struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 8);
		struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);

		burst.count = 2;
		burst.interval_ps = shared.done_ps;
		assert_accepted(shared.mmu, LINKMMU_SUBMIT, &submit);
		if (waits)
			take_step(&shared, 'W');
		take_step(&shared, 'P');
		assert_string_equal(test_violations(shared.mmu), waits ? "" : "missed_wait");
		linkmmu_close(shared.mmu);
	}
}

static void an_importers_tlb_outlives_its_page_table(void **state)
{
	struct linkmmu_violation_record record = { .size = sizeof(record) };
	struct shared old = revoke_by(0, "RUFWPN"), next = share(old.mmu, 2);

	assert_string_equal(test_violations(old.mmu), "missed_shootdown");
	assert_int_equal(store(&old, 'x'), LINKMMU_STATUS_OKAY);
	assert_int_equal(next.memory[0], 'x');
	assert_accepted(old.mmu, LINKMMU_READ_VIOLATION, &record);
	assert_int_equal(record.kind, LINKMMU_LATE_STORE);
	assert_int_equal(record.source, SOURCE);
	assert_int_equal(record.buffer, 1);
	assert_int_equal(record.other_buffer, 2);

	assert_int_equal(unexport(&old, LINKMMU_UNEXPORT_SHOOT_DOWN).importers, 1);
	assert_int_equal(store(&old, 'y'), -ENOENT);
	assert_int_equal(store(&next, 'z'), LINKMMU_STATUS_OKAY);
	linkmmu_close(old.mmu);
}

static void a_timed_shootdown_needs_its_wait(void **state)
{
	struct shared shared = revoke_by(LINKMMU_CONFIG_TIMED_INVALIDATION, "UFWPBA");

	assert_string_equal(test_violations(shared.mmu), "missed_wait use_after_revoke");
	take_step(&shared, 'W');
	assert_int_equal(store(&shared, 1), -ENOENT);
	linkmmu_close(shared.mmu);
}

static void an_import_admits_only_its_source_and_its_range(void **state)
{
	struct shared shared = share(*state, 1);
	uint64_t other = test_import(*state, &shared.export, SOURCE + 1);

	assert_int_equal(test_store(*state, other, SOURCE, NPA, 1), -EINVAL);
	assert_int_equal(test_store(*state, shared.import_id, SOURCE, NPA - 1, 1), -EINVAL);
	assert_int_equal(test_store(*state, shared.import_id, SOURCE, NPA + PAGE_4K, 1), -EINVAL);
	take_step(&shared, 'K');
	assert_int_equal(store(&shared, 1), -ENOENT);
	assert_int_equal(test_store(*state, other, SOURCE + 1, NPA + PAGE_4K - 1, 1), 0);
}

static void handles_differ_and_end_with_the_first_step(void **state)
{
	struct shared shared = share(*state, 1);
	struct linkmmu_export other = test_export(*state, 0, 0);
	struct linkmmu_import_handle import = valid_import(&shared.export, 0);

	assert_true(other.handle[0] != import.handle[0] && other.handle[1] != import.handle[1]);
	assert_accepted(*state, LINKMMU_IMPORT_HANDLE, &import);
	assert_int_equal(import.npa, NPA);
	assert_int_equal(import.length, PAGE_4K);
	assert_int_equal(unexport(&shared, 0).importers, 2);
	assert_reason(*state, LINKMMU_IMPORT_HANDLE, &import, LINKMMU_ERR_NO_EXPORT);
}

int run_export_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(orders_are_judged_by_their_effects),
		cmocka_unit_test(a_burst_across_a_flush_hides_no_missing_wait),
		cmocka_unit_test(an_importers_tlb_outlives_its_page_table),
		cmocka_unit_test(a_timed_shootdown_needs_its_wait),
		mmu_test(an_import_admits_only_its_source_and_its_range),
		mmu_test(handles_differ_and_end_with_the_first_step),
	};

	return cmocka_run_group_tests_name("exports", tests, NULL, NULL);
}
