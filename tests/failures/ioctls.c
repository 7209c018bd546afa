// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* An ioctl that meets a failure does all that it should, or nothing. A batch says how much. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "failures/sweep.h"

/* The size, the struct and the reply. */
#define COPIES 3

static struct scene scene;
static struct snapshot before, after;

/* The scene's requests, changed to allocate much where they can, but not many times alike. */
static union any_args demanding_args(unsigned int command)
{
	union any_args args = scene_args(&scene, command);

	if (command == LINKMMU_SET_CONFIG) {
		args.config.stations = 2;
	} else if (command == LINKMMU_MAP) {
		args.map.page_size = PAGE_4K;
		args.map.length = 2 * PAGE_2M;
	} else if (command == LINKMMU_PIN) {
		madvise(scene.memory + SCENE_PINNED, SCENE_PINNED, MADV_DONTNEED);
	}
	return args;
}

/* As a user who may pin no more than one call needs, so that a lost refund shows. */
static int call(struct sweep *sweep, unsigned int command, union any_args *args)
{
	int error;

	become(ALICE);
	sweep_arm(sweep);
	error = -linkmmu_ioctl(scene.mmu, command, args);
	sweep_disarm(sweep, error);
	become(0);

	/* Without the struct's size, there is nowhere to put a reason. */
	if (error == EFAULT)
		assert_int_equal(args->header.reason,
				 sweep->nth == 1 ? LINKMMU_OK : LINKMMU_ERR_POINTER);
	else
		assert_int_equal(args->header.reason, error ? LINKMMU_ERR_NO_MEMORY : LINKMMU_OK);
	return error;
}

static void start_again(void)
{
	scene_close(&scene);
	scene_open(&scene);
}

static void sweep_ioctl(unsigned int command, unsigned int objects, unsigned int pages)
{
	struct sweep sweep = { .no_memory = objects, .bad_copy = COPIES, .no_pages = pages };
	union any_args args = demanding_args(command);

	assert_accepted(scene.mmu, command, &args);
	snapshot_take(&scene, &after);
	start_again();
	snapshot_take(&scene, &before);

	while (sweep_next(&sweep)) {
		args = demanding_args(command);
		if (call(&sweep, command, &args)) {
			assert_snapshot(&scene, &before);
			continue;
		}
		/* It comes on top of the refusals, so it also shows what they may have spoilt. */
		assert_snapshot(&scene, &after);
		start_again();
	}
	if (!objects && !pages)
		assert_int_equal(sweep.nth - 1, COPIES);
}

static void each_ioctl_that_allocates_nothing(void **state)
{
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++) {
		unsigned int command = SCENE_COMMAND(number);

		if (command != LINKMMU_SET_CONFIG && command != LINKMMU_MAP &&
		    command != LINKMMU_PIN && command != LINKMMU_UNPIN &&
		    command != LINKMMU_SUBMIT && command != LINKMMU_SET_TENANT &&
		    command != LINKMMU_EXPORT && command != LINKMMU_IMPORT_HANDLE)
			sweep_ioctl(command, 0, 0);
	}
}

/* Four arrays for each of seven caches, and more. */
static void set_config(void **state)
{
	sweep_ioctl(LINKMMU_SET_CONFIG, 4 * 7, 0);
}

/* The list of ranges. The counts are so large that vmalloc() steps in for them. */
static void set_tenant(void **state)
{
	sweep_ioctl(LINKMMU_SET_TENANT, 1, 0);
}

/* Two tables of leaves, and the one above them. */
static void map(void **state)
{
	sweep_ioctl(LINKMMU_MAP, 3, 0);
}

/* The table that was folded. If a refusal leaves it, that does not show. */
static void unmap_inside_a_sparse_map(void **state)
{
	struct linkmmu_map sparse = valid_map(1ULL << 50, 0, PAGE_4K);
	struct sweep sweep = { .no_memory = 1, .bad_copy = COPIES };

	sparse.length = PAGE_2M;
	sparse.flags |= LINKMMU_MAP_SPARSE;
	while (sweep_next(&sweep)) {
		union any_args args = { .unmap = valid_unmap(sparse.npa + PAGE_4K, PAGE_4K) };
		struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = args.unmap.npa };
		int error;

		start_again();
		assert_accepted(scene.mmu, LINKMMU_MAP, &sparse);
		snapshot_take(&scene, &before);
		error = call(&sweep, LINKMMU_UNMAP, &args);
		if (error)
			assert_snapshot(&scene, &before);
		assert_reason(scene.mmu, LINKMMU_GET_LEAF, &leaf,
			      error ? LINKMMU_OK : LINKMMU_ERR_UNMAPPED);
	}
}

/* The region, its list of pages and two tables; and the pinned pages themselves. */
static void pin(void **state)
{
	sweep_ioctl(LINKMMU_PIN, 4, 2);
}

/* A refusal raises no violation, and no failure hides one. */
static void unpin(void **state)
{
	struct sweep sweep = { .bad_copy = COPIES };

	while (sweep_next(&sweep)) {
		union any_args args = scene_args(&scene, LINKMMU_UNPIN);
		int error;

		test_violations(scene.mmu);
		error = call(&sweep, LINKMMU_UNPIN, &args);
		assert_string_equal(test_violations(scene.mmu), error ? "" : "missed_unmap");
		assert_int_equal(test_counters(scene.mmu).pinned_bytes, error ? SCENE_PINNED : 0);
		start_again();
	}
}

/* The scene has one of each, and the ninth makes its indexes grow. A refusal uses no id. */
static void export_and_import(void **state)
{
	for (int imports = 0; imports < 2; imports++) {
		unsigned int command = imports ? LINKMMU_IMPORT_HANDLE : LINKMMU_EXPORT;
		struct sweep sweep = { .no_memory = imports ? 2 : 4, .bad_copy = COPIES };

		sweep_ioctl(command, 1, 0);
		while (sweep_next(&sweep)) {
			union any_args args = scene_args(&scene, command);

			for (int i = 1; i < 8; i++)
				assert_int_equal(linkmmu_ioctl(scene.mmu, command, &args), 0);
			if (call(&sweep, command, &args))
				assert_accepted(scene.mmu, command, &args);
			assert_int_equal(imports ? args.import.import_id : args.export.export_id,
					 9);
			start_again();
		}
	}
}

#define BURSTS 5

/* A hit, a miss with more data, an atomic on a third station, a fault and a prefetch. */
static union any_args batch_args(uint32_t count)
{
	static struct linkmmu_completion completions[BURSTS];
	static struct linkmmu_burst bursts[BURSTS];
	static struct linkmmu_atomic atomic = { .operand = 5 };
	static char written[8] = "written", read[64];

	bursts[0] = valid_burst(LINKMMU_OP_WRITE, SCENE_MAPPED, written, sizeof(written));
	bursts[1] = valid_burst(LINKMMU_OP_READ, SCENE_MAPPED, read, sizeof(read));
	bursts[1].station = 2;
	bursts[2] = valid_burst(LINKMMU_OP_FETCH_ADD, SCENE_MAPPED, &atomic, sizeof(uint64_t));
	bursts[2].station = 3;
	bursts[3] = valid_burst(LINKMMU_OP_READ, SCENE_FREE, NULL, 1);
	bursts[4] = valid_burst(LINKMMU_OP_PREFETCH, SCENE_MAPPED, NULL, 1);
	bursts[4].station = 1;
	return (union any_args){ .submit = abi_submit(bursts, count, completions, BURSTS) };
}

static void submit(void **state)
{
	/*
	 * The batch, two buffers, two queues of fills and two records of displaced pages, of which
	 * the L2's larger parts fall back on vmalloc(); data in, data out, and completions.
	 */
	struct sweep sweep = { .no_memory = 1 + 2 + 2 * 3 + 5 + 2, .bad_copy = COPIES + 3 + 2 + 1 };
	static struct snapshot after_bursts[BURSTS + 1];
	unsigned int stops_seen = 0;
	union any_args args;

	for (uint32_t count = 0; count <= BURSTS; count++) {
		args = batch_args(count);
		assert_accepted(scene.mmu, LINKMMU_SUBMIT, &args);
		snapshot_take(&scene, &after_bursts[count]);
		start_again();
	}
	while (sweep_next(&sweep)) {
		int error;

		args = batch_args(BURSTS);
		error = call(&sweep, LINKMMU_SUBMIT, &args);
		assert_in_range(args.submit.bursts_done, error ? 0 : BURSTS, BURSTS);
		if (error != EFAULT)
			assert_int_equal(args.submit.completions_done, args.submit.bursts_done);
		assert_snapshot(&scene, &after_bursts[args.submit.bursts_done]);
		assert_scene_intact(&scene);
		stops_seen |= 1U << args.submit.bursts_done;
		start_again();
	}
	assert_int_equal(stops_seen, (2U << BURSTS) - 1);
}

static int setup(void **state)
{
	scene_open(&scene);
	return setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ SCENE_PINNED, SCENE_PINNED });
}

static int teardown(void **state)
{
	become(0);
	scene_close(&scene);
	assert_int_equal(read_number("/proc/self/status", "VmPin:"), 0);
	return 0;
}

#define ioctl_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int run_ioctl_sweeps(void)
{
	const struct CMUnitTest tests[] = {
		ioctl_test(each_ioctl_that_allocates_nothing),
		ioctl_test(set_config),
		ioctl_test(set_tenant),
		ioctl_test(map),
		ioctl_test(unmap_inside_a_sparse_map),
		ioctl_test(pin),
		ioctl_test(unpin),
		ioctl_test(export_and_import),
		ioctl_test(submit),
	};

	return cmocka_run_group_tests_name("ioctls", tests, NULL, NULL);
}
