// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Revoke: done right, and with each step left out. */
#include "address/address.h"

#define MAX_VIOLATIONS 256 /* as the manual says */

/* A buffer that a peer has imported and stored to, so that the TLBs hold it. */
struct scene {
	struct linkmmu_pod *pod;
	struct exported old;
	uint64_t old_va;
};

static struct scene set_scene(enum linkmmu_layout layout)
{
	struct scene scene = { .pod = make_pod((struct shape){ .layout = layout }) };

	scene.old = export_buffer(scene.pod, OWNER, 4096, LINKMMU_RIGHTS_ALL);
	scene.old_va = import_part(scene.pod, PEER, &scene.old, 0, 0);
	store_byte(scene.pod, PEER, scene.old_va, 1);
	return scene;
}

static void take_steps(const struct scene *scene, uint32_t steps)
{
	assert_done(linkmmu_pod_revoke(scene->pod, scene->old.buffer, steps));
}

static void test_a_correct_revoke_leaves_nothing(void **state)
{
	for (unsigned int i = 0; i < 4; i++) {
		struct scene scene = set_scene(i % 2);
		struct linkmmu *mmu = linkmmu_pod_mmu(scene.pod, OWNER);
		struct linkmmu_route route = { sizeof(route), .source = PEER, .va = scene.old_va };
		struct exported next;
		uint64_t va;

		import_part(scene.pod, OTHER_PEER, &scene.old, 0, 0);
		import_part(scene.pod, NEIGHBOUR, &scene.old, 0, 0);
		for (uint32_t step = 1; i / 2 && step < LINKMMU_REVOKE_ALL; step *= 2)
			take_steps(&scene, step);
		take_steps(&scene, LINKMMU_REVOKE_ALL);
		assert_int_equal(linkmmu_pod_route(scene.pod, &route), -EFAULT);
		assert_int_equal(counters_of(mmu).mapped_bytes, 0);
		assert_int_equal(counters_of(mmu).pinned_bytes, 0);

		next = export_buffer(scene.pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
		va = import_part(scene.pod, PEER, &next, 0, 0);
		assert_int_equal(route_of(scene.pod, PEER, va).address, 0);
		assert_int_equal(store_byte(scene.pod, PEER, va, 2).outcome, LINKMMU_WALK);
		assert_int_equal(next.memory[0], 2);
		linkmmu_pod_audit(scene.pod);
		assert_violations(scene.pod, "");
		linkmmu_pod_destroy(scene.pod);
	}
}

static void test_each_missing_step_is_named_once(void **state)
{
	static const struct {
		uint32_t step;
		const char *at_once;
		const char *in_audit;
	} cases[] = {
		{ LINKMMU_REVOKE_WITHDRAW, "missed_withdraw", "" },
		{ LINKMMU_REVOKE_UNMAP, "missed_unmap", "" },
		{ LINKMMU_REVOKE_INVALIDATE, "missed_invalidate", "" },
		{ LINKMMU_REVOKE_WAIT, "missed_wait", "" },
		{ LINKMMU_REVOKE_RELEASE, "", "missed_release" },
		{ LINKMMU_REVOKE_REUSE, "", "missed_reuse" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct scene scene = set_scene(i % 2);
		uint32_t missing = cases[i].step;
		struct linkmmu_counters counters;

		take_steps(&scene, LINKMMU_REVOKE_ALL & ~missing);
		assert_violations(scene.pod, cases[i].at_once);
		linkmmu_pod_audit(scene.pod);
		assert_violations(scene.pod, cases[i].in_audit);

		counters = counters_of(linkmmu_pod_mmu(scene.pod, OWNER));
		assert_int_equal(counters.mapped_bytes != 0, missing == LINKMMU_REVOKE_UNMAP);
		assert_int_equal(counters.invalidations == 0, missing == LINKMMU_REVOKE_INVALIDATE);
		assert_int_equal(counters.pinned_bytes != 0, missing == LINKMMU_REVOKE_RELEASE);
		linkmmu_pod_destroy(scene.pod);
	}
}

static void test_steps_out_of_order_are_judged_by_their_effects(void **state)
{
	const uint32_t rest = LINKMMU_REVOKE_ALL & ~LINKMMU_REVOKE_INVALIDATE;
	struct scene scene;

	/* Only an access after an early invalidation brings the entry back. */
	for (int accesses = 0; accesses < 2; accesses++) {
		scene = set_scene(LINKMMU_LAYOUT_SHARED);
		take_steps(&scene, LINKMMU_REVOKE_INVALIDATE | LINKMMU_REVOKE_WAIT);
		if (accesses)
			store_byte(scene.pod, PEER, scene.old_va, 1);
		take_steps(&scene, rest);
		assert_violations(scene.pod, accesses ? "missed_invalidate" : "");
		linkmmu_pod_destroy(scene.pod);
	}

	scene = set_scene(LINKMMU_LAYOUT_SHARED);
	take_steps(&scene, LINKMMU_REVOKE_WITHDRAW | LINKMMU_REVOKE_UNMAP | LINKMMU_REVOKE_WAIT);
	take_steps(&scene, LINKMMU_REVOKE_INVALIDATE | LINKMMU_REVOKE_REUSE);
	assert_violations(scene.pod, "missed_wait");
	linkmmu_pod_destroy(scene.pod);
}

static struct linkmmu_access try_to_store(const struct scene *scene, int error)
{
	struct linkmmu_access store = describe_access(PEER, LINKMMU_OP_WRITE, scene->old_va, "x",
						      1);

	assert_int_equal(linkmmu_pod_access(scene->pod, &store), error);
	return store;
}

static void test_amdgpus_order_passes_while_the_importer_keeps_storing(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_PER_SOURCE);

	take_steps(&scene, LINKMMU_REVOKE_RETRY);
	assert_int_equal(try_to_store(&scene, 0).status, LINKMMU_STATUS_RETRY);
	take_steps(&scene, LINKMMU_REVOKE_SHOOT_DOWN);
	assert_int_equal(try_to_store(&scene, 0).status, LINKMMU_STATUS_RETRY);
	take_steps(&scene, LINKMMU_REVOKE_UNMAP);
	assert_int_equal(try_to_store(&scene, 0).completion_flags, LINKMMU_COMPLETION_STALE);
	take_steps(&scene,
		   LINKMMU_REVOKE_INVALIDATE | LINKMMU_REVOKE_WAIT | LINKMMU_REVOKE_RELEASE);
	assert_int_equal(try_to_store(&scene, 0).status, LINKMMU_STATUS_DECODE_ERROR);
	take_steps(&scene, LINKMMU_REVOKE_NOTIFY | LINKMMU_REVOKE_REUSE);
	try_to_store(&scene, -EFAULT);
	assert_done(linkmmu_pod_audit_final(scene.pod));
	assert_violations(scene.pod, "");
	linkmmu_pod_destroy(scene.pod);
}

static void test_an_importers_tlb_needs_its_own_shootdown(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_SHARED);
	struct linkmmu_route route = { sizeof(route), .source = PEER, .va = scene.old_va };
	struct exported next = export_buffer(scene.pod, OWNER, 1, LINKMMU_RIGHTS_ALL);

	take_steps(&scene, LINKMMU_REVOKE_AMDGPU & ~LINKMMU_REVOKE_SHOOT_DOWN);
	assert_int_equal(linkmmu_pod_route(scene.pod, &route), -EFAULT);
	import_part(scene.pod, OTHER_PEER, &next, 0, 0);
	try_to_store(&scene, 0);
	assert_int_equal(next.memory[0], 'x');
	assert_violations(scene.pod, "missed_shootdown late_store");
	take_steps(&scene, LINKMMU_REVOKE_SHOOT_DOWN);
	try_to_store(&scene, -EFAULT);
	linkmmu_pod_destroy(scene.pod);
}

static void test_a_timed_invalidation_makes_a_missing_wait_lose_a_store(void **state)
{
	for (int waits = 0; waits < 2; waits++) {
		struct linkmmu_pod *pod =
			make_pod((struct shape){ .mmu_flags = LINKMMU_CONFIG_TIMED_INVALIDATION });
		struct exported old = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
		struct exported next = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);

		store_byte(pod, PEER, import_part(pod, PEER, &old, 0, 0), 1);
		assert_done(linkmmu_pod_revoke(
			pod, old.buffer, LINKMMU_REVOKE_ALL & ~(waits ? 0 : LINKMMU_REVOKE_WAIT)));
		store_byte(pod, PEER, import_part(pod, PEER, &next, 0, 0), 2);
		assert_int_equal(next.memory[0], waits ? 2 : 0);
		assert_violations(pod, waits ? "" : "missed_wait stale_use");
		linkmmu_pod_destroy(pod);
	}
}

static void test_a_revoke_gets_over_a_dead_peer_and_a_dropped_invalidation(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_SHARED);
	uint32_t steps = LINKMMU_REVOKE_ALL & ~LINKMMU_REVOKE_WITHDRAW;
	struct linkmmu_inject drop = { sizeof(drop), .count = 1 };

	assert_done(linkmmu_pod_reset_gpu(scene.pod, PEER));
	try_to_store(&scene, -EFAULT);
	assert_int_equal(linkmmu_inject(linkmmu_pod_mmu(scene.pod, OWNER), &drop), 0);
	assert_refused(linkmmu_pod_revoke(scene.pod, scene.old.buffer, steps), -ETIMEDOUT,
		       "dropped");
	take_steps(&scene, steps);
	assert_done(linkmmu_pod_audit_final(scene.pod));
	assert_violations(scene.pod, "");
	linkmmu_pod_destroy(scene.pod);
}

static void test_a_double_release_and_a_forgotten_buffer_are_caught(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_SHARED);

	export_buffer(scene.pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
	take_steps(&scene, LINKMMU_REVOKE_ALL);
	take_steps(&scene, LINKMMU_REVOKE_RELEASE);
	take_steps(&scene, LINKMMU_REVOKE_ALL);
	linkmmu_pod_audit(scene.pod);
	assert_violations(scene.pod, "double_release double_release");
	assert_done(linkmmu_pod_audit_final(scene.pod));
	assert_violations(scene.pod, "never_revoked");
	assert_int_equal(counters_of(linkmmu_pod_mmu(scene.pod, OWNER)).violations, 3);
	linkmmu_pod_destroy(scene.pod);
}

static void test_a_buffer_without_memory_is_judged_in_all_its_pages(void **state)
{
	struct linkmmu_alloc alloc = { sizeof(alloc), LINKMMU_ALLOC_NO_MEMORY, .length = 3 * PAGE };
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct exported buffer = {};
	uint64_t va;

	assert_done(linkmmu_pod_alloc(pod, &alloc));
	assert_done(linkmmu_pod_export(pod, alloc.buffer, LINKMMU_RIGHTS_ALL, &buffer.handle));
	va = import_part(pod, PEER, &buffer, 0, 0);
	access_va(pod, PEER, LINKMMU_OP_READ, va + 2 * PAGE, NULL, 1);
	assert_done(linkmmu_pod_revoke(pod, alloc.buffer,
				       LINKMMU_REVOKE_UNMAP | LINKMMU_REVOKE_RELEASE));
	assert_violations(pod, "missed_invalidate");
	linkmmu_pod_destroy(pod);
}

static void test_the_wait_outlasts_accesses_in_flight(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct exported buffer = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
	uint64_t va = import_part(pod, PEER, &buffer, 0, 0);
	struct linkmmu_access posted = describe_access(PEER, LINKMMU_OP_WRITE, va, "", 1);

	posted.flags = LINKMMU_ACCESS_POSTED;
	assert_done(linkmmu_pod_access(pod, &posted));
	assert_done(linkmmu_pod_revoke(pod, buffer.buffer, LINKMMU_REVOKE_WAIT - 1));
	assert_int_equal(linkmmu_pod_time(pod), 0);
	assert_done(linkmmu_pod_revoke(pod, buffer.buffer, LINKMMU_REVOKE_WAIT));
	assert_int_equal(linkmmu_pod_time(pod), posted.done_ps);
	linkmmu_pod_destroy(pod);
}

static void test_a_revoke_covers_the_range_of_every_source(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_PER_SOURCE);
	struct exported next = export_buffer(scene.pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
	struct linkmmu_access posted = describe_access(PEER, LINKMMU_OP_WRITE, scene.old_va, "", 1);

	/* A miss on another station keeps the first range busy for longer than the second. */
	store_byte(scene.pod, OTHER_PEER, import_part(scene.pod, OTHER_PEER, &scene.old, 0, 0), 1);
	posted.flags = LINKMMU_ACCESS_POSTED;
	posted.station = 1;
	assert_done(linkmmu_pod_access(scene.pod, &posted));
	take_steps(&scene, LINKMMU_REVOKE_ALL);
	assert_int_equal(linkmmu_pod_time(scene.pod), posted.done_ps);

	for (uint32_t gpu = PEER; gpu <= OTHER_PEER; gpu++) {
		uint64_t va = import_part(scene.pod, gpu, &next, 0, 0);

		assert_int_equal(route_of(scene.pod, gpu, va).address, (gpu - PEER) * PAGE);
		assert_int_equal(store_byte(scene.pod, gpu, va, gpu).outcome, LINKMMU_WALK);
		assert_int_equal(next.memory[0], gpu);
	}
	assert_violations(scene.pod, "");
	linkmmu_pod_destroy(scene.pod);
}

static void test_a_late_store_corrupts_the_next_buffer(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_SHARED);
	struct linkmmu_violation violation = { .size = sizeof(violation) };
	struct exported next = export_buffer(scene.pod, OWNER, 4096, LINKMMU_RIGHTS_ALL);

	take_steps(&scene, LINKMMU_REVOKE_ALL & ~LINKMMU_REVOKE_WITHDRAW);
	assert_int_equal(store_byte(scene.pod, PEER, scene.old_va, 1).status,
			 LINKMMU_STATUS_DECODE_ERROR);
	assert_violations(scene.pod, "missed_withdraw use_after_revoke");

	import_part(scene.pod, OTHER_PEER, &next, 0, 0);
	store_byte(scene.pod, PEER, scene.old_va + 16, 66);
	assert_int_equal(next.memory[16], 66);
	assert_int_equal(linkmmu_pod_read_violation(scene.pod, &violation), 1);
	assert_int_equal(violation.kind, LINKMMU_LATE_STORE);
	assert_int_equal(violation.sequence, 2);
	assert_string_equal(
		violation.text,
		"late_store: GPU 2 accessed buffer 1 of GPU 0 at NPA 0x10, but the NPA now belongs to buffer 2");

	access_va(scene.pod, PEER, LINKMMU_OP_READ, scene.old_va + 1, NULL, 1000);
	assert_violations(scene.pod, "late_load");
	linkmmu_pod_destroy(scene.pod);
}

static void test_a_per_source_range_refuses_a_late_store(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_PER_SOURCE);
	struct exported next = export_buffer(scene.pod, OWNER, 1, LINKMMU_RIGHTS_ALL);

	take_steps(&scene, LINKMMU_REVOKE_ALL & ~LINKMMU_REVOKE_WITHDRAW);
	store_byte(scene.pod, OTHER_PEER, import_part(scene.pod, OTHER_PEER, &next, 0, 0), 2);
	assert_int_equal(store_byte(scene.pod, PEER, scene.old_va, 66).cause, LINKMMU_CAUSE_SOURCE);
	assert_int_equal(next.memory[0], 2);
	assert_violations(scene.pod, "missed_withdraw late_store");
	linkmmu_pod_destroy(scene.pod);
}

static void test_a_stale_entry_serves_until_it_is_invalidated(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_SHARED);
	struct exported next = export_buffer(scene.pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
	uint64_t va;

	take_steps(&scene, LINKMMU_REVOKE_WITHDRAW | LINKMMU_REVOKE_UNMAP | LINKMMU_REVOKE_REUSE);
	assert_violations(scene.pod, "missed_invalidate");
	va = import_part(scene.pod, PEER, &next, 0, 0);
	assert_int_equal(store_byte(scene.pod, PEER, va, 2).completion_flags,
			 LINKMMU_COMPLETION_STALE);
	assert_int_equal(scene.old.memory[0], 2);

	take_steps(&scene, LINKMMU_REVOKE_RELEASE);
	assert_int_equal(store_byte(scene.pod, PEER, va, 3).status, LINKMMU_STATUS_TARGET_ABORT);
	assert_int_equal(next.memory[0], 0);
	assert_violations(scene.pod, "stale_use stale_use");

	take_steps(&scene, LINKMMU_REVOKE_INVALIDATE | LINKMMU_REVOKE_WAIT);
	store_byte(scene.pod, PEER, va, 4);
	assert_int_equal(next.memory[0], 4);
	assert_violations(scene.pod, "");
	linkmmu_pod_destroy(scene.pod);
}

static void test_an_import_writes_over_a_missed_unmap(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_SHARED);
	struct exported next = export_buffer(scene.pod, OWNER, 1, LINKMMU_RIGHTS_ALL);

	take_steps(&scene, LINKMMU_REVOKE_ALL & ~LINKMMU_REVOKE_UNMAP);
	store_byte(scene.pod, PEER, import_part(scene.pod, PEER, &next, 0, 0), 2);
	assert_int_equal(next.memory[0], 2);
	assert_violations(scene.pod, "missed_unmap");
	linkmmu_pod_destroy(scene.pod);
}

static void test_writing_over_a_missed_unmap_flushes_as_any_map_would(void **state)
{
	for (uint32_t flags = 0; flags <= LINKMMU_CONFIG_FLUSH_ON_MAP; flags++) {
		struct linkmmu_pod *pod = make_pod((struct shape){ .mmu_flags = flags });
		struct exported old = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
		struct exported next = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);

		store_byte(pod, PEER, import_part(pod, PEER, &old, 0, 0), 1);
		assert_done(linkmmu_pod_revoke(pod, old.buffer,
					       LINKMMU_REVOKE_WITHDRAW | LINKMMU_REVOKE_REUSE));
		store_byte(pod, PEER, import_part(pod, PEER, &next, 0, 0), 2);
		assert_int_equal(old.memory[0], flags ? 1 : 2);
		assert_int_equal(next.memory[0], flags ? 2 : 0);
		linkmmu_pod_destroy(pod);
	}
}

static void test_a_buffer_needs_only_the_steps_that_it_gave_cause_for(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct exported unused = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
	struct exported in_node = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
	uint64_t va = import_part(pod, NEIGHBOUR, &in_node, 0, 0);

	assert_done(linkmmu_pod_revoke(pod, unused.buffer, LINKMMU_REVOKE_RELEASE));
	linkmmu_pod_audit(pod);
	assert_violations(pod, "");

	assert_done(linkmmu_pod_revoke(pod, in_node.buffer, LINKMMU_REVOKE_RELEASE));
	assert_int_equal(store_byte(pod, NEIGHBOUR, va, 1).status, LINKMMU_STATUS_TARGET_ABORT);
	linkmmu_pod_audit(pod);
	assert_violations(pod, "missed_withdraw use_after_revoke");
	linkmmu_pod_destroy(pod);
}

static void test_the_first_step_ends_the_handle(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_SHARED);
	struct linkmmu_import import = { sizeof(import), .source = PEER,
					 .handle = scene.old.handle };

	take_steps(&scene, LINKMMU_REVOKE_WITHDRAW);
	assert_refused(linkmmu_pod_import(scene.pod, &import), -ENOENT, "revoked");
	assert_refused(linkmmu_pod_export(scene.pod, scene.old.buffer, 1, &import.handle), -ENOENT,
		       "revoked");
	linkmmu_pod_destroy(scene.pod);
}

static void test_a_full_queue_leaves_a_gap_in_the_sequence(void **state)
{
	struct scene scene = set_scene(LINKMMU_LAYOUT_SHARED);
	struct linkmmu_violation violation = { .size = sizeof(violation) };
	uint64_t count = 0;

	take_steps(&scene, LINKMMU_REVOKE_ALL & ~LINKMMU_REVOKE_WITHDRAW);
	for (unsigned int i = 0; i < MAX_VIOLATIONS; i++)
		store_byte(scene.pod, PEER, scene.old_va, 1);
	while (linkmmu_pod_read_violation(scene.pod, &violation) == 1)
		assert_int_equal(violation.sequence, count++);
	assert_int_equal(count, MAX_VIOLATIONS);

	store_byte(scene.pod, PEER, scene.old_va, 1);
	assert_int_equal(linkmmu_pod_read_violation(scene.pod, &violation), 1);
	assert_int_equal(violation.sequence, count + 1);
	linkmmu_pod_destroy(scene.pod);
}

int run_revoke_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_correct_revoke_leaves_nothing),
		cmocka_unit_test(test_each_missing_step_is_named_once),
		cmocka_unit_test(test_steps_out_of_order_are_judged_by_their_effects),
		cmocka_unit_test(test_amdgpus_order_passes_while_the_importer_keeps_storing),
		cmocka_unit_test(test_an_importers_tlb_needs_its_own_shootdown),
		cmocka_unit_test(test_a_timed_invalidation_makes_a_missing_wait_lose_a_store),
		cmocka_unit_test(test_a_revoke_gets_over_a_dead_peer_and_a_dropped_invalidation),
		cmocka_unit_test(test_a_double_release_and_a_forgotten_buffer_are_caught),
		cmocka_unit_test(test_a_buffer_without_memory_is_judged_in_all_its_pages),
		cmocka_unit_test(test_the_wait_outlasts_accesses_in_flight),
		cmocka_unit_test(test_a_revoke_covers_the_range_of_every_source),
		cmocka_unit_test(test_a_late_store_corrupts_the_next_buffer),
		cmocka_unit_test(test_a_per_source_range_refuses_a_late_store),
		cmocka_unit_test(test_a_stale_entry_serves_until_it_is_invalidated),
		cmocka_unit_test(test_an_import_writes_over_a_missed_unmap),
		cmocka_unit_test(test_writing_over_a_missed_unmap_flushes_as_any_map_would),
		cmocka_unit_test(test_a_buffer_needs_only_the_steps_that_it_gave_cause_for),
		cmocka_unit_test(test_the_first_step_ends_the_handle),
		cmocka_unit_test(test_a_full_queue_leaves_a_gap_in_the_sequence),
	};

	return cmocka_run_group_tests_name("revoke", tests, NULL, NULL);
}
