// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* open(), names, read() and close(). */
#include <fcntl.h>
#include <unistd.h>

#include "failures/sweep.h"
#include "support/netlink.h"

static struct netlink netlink;
static uint64_t original_limit;

/* With one instance for each user, a lost refund fails the next open. */
static int setup(void **state)
{
	netlink = netlink_open();
	original_limit = read_number(PARAMETERS "max_user_instances", "");
	return write_number(PARAMETERS "max_user_instances", 1);
}

static int teardown(void **state)
{
	assert_int_equal(write_number(PARAMETERS "max_user_instances", original_limit), 0);
	netlink_drain(&netlink);
	assert_int_equal(netlink_ask(&netlink, NETLINK_DUMP), 0);
	return close(netlink.fd);
}

static void open_gives_a_whole_link_mmu_or_none(void **state)
{
	/* Five arrays for each of 17 TLBs, and more. */
	struct sweep sweep = { .no_memory = 5 * 17 };

	assert_int_equal(netlink_join(&netlink), 0);
	while (sweep_next(&sweep)) {
		struct linkmmu *mmu = NULL;
		int error;

		sweep_arm(&sweep);
		error = -linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu);
		sweep_disarm(&sweep, error);
		if (error) {
			assert_int_equal(netlink_drain(&netlink), 0);
			continue;
		}
		test_map(mmu, 0, 0, PAGE_1G);
		assert_int_equal(test_touch(mmu, 0).status, LINKMMU_STATUS_OKAY);
		linkmmu_close(mmu);
		assert_in_range(netlink_drain(&netlink), 1, 2);
	}
}

static void a_name_is_set_or_stays_free(void **state)
{
	struct sweep sweep = { .no_memory = 1, .bad_copy = 3 };

	while (sweep_next(&sweep)) {
		struct linkmmu_name name = valid_name("gpu0");
		struct linkmmu *mmu = test_open();
		int error;

		sweep_arm(&sweep);
		error = -linkmmu_set_name(mmu, &name);
		sweep_disarm(&sweep, error);
		assert_reason(mmu, LINKMMU_SET_NAME, &name,
			      error ? LINKMMU_OK : LINKMMU_ERR_NAME_TAKEN);
		linkmmu_close(mmu);
	}
}

static void opening_a_name_leaves_a_whole_file_or_none(void **state)
{
	struct sweep sweep = { .no_memory = 2, .bad_copy = 3 };
	struct linkmmu_name name = valid_name("gpu0");
	struct linkmmu *mmu = test_open();
	int next_fd = dup(0);

	close(next_fd);
	assert_accepted(mmu, LINKMMU_SET_NAME, &name);
	while (sweep_next(&sweep)) {
		int error;

		sweep_arm(&sweep);
		error = -linkmmu_ioctl(mmu, LINKMMU_OPEN_NAME, &name);
		sweep_disarm(&sweep, error);
		assert_int_equal(close(next_fd), error ? -1 : 0);
	}
	linkmmu_close(mmu);
}

static void read_loses_no_fault(void **state)
{
	struct sweep sweep = { .bad_copy = 1 };
	struct linkmmu *mmu = test_open();
	struct linkmmu_fault faults[3];

	while (sweep_next(&sweep)) {
		int got;

		test_reset(mmu);
		for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
			test_touch(mmu, 0);
		memset(faults, 0xff, sizeof(faults));

		sweep_arm(&sweep);
		got = linkmmu_read_faults(mmu, faults, ARRAY_SIZE(faults));
		sweep_disarm(&sweep, got < 0 ? -got : 0);
		got = got < 0 ? 0 : got;
		assert_int_equal(got, sweep.nth - 1);

		if (!sweep.missed)
			linkmmu_read_faults(mmu, faults + got, ARRAY_SIZE(faults) - got);
		for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
			assert_int_equal(faults[i].sequence, i);
	}
	linkmmu_close(mmu);
}

/* Returns how many of the closes were not announced. */
static unsigned int sweep_close(struct sweep *sweep)
{
	uint64_t pins = machine_pins();
	unsigned int silent = 0;

	while (sweep_next(sweep)) {
		struct scene scene;

		scene_open(&scene);
		netlink_drain(&netlink);
		sweep_arm(sweep);
		linkmmu_close(scene.mmu);
		sweep_disarm(sweep, 0);
		assert_int_equal(machine_pins(), pins);
		silent += netlink_drain(&netlink) != 1;
	}
	return silent;
}

/* The sanitizers allocate when any file is freed. */
static void close_allocates_no_more_than_that_of_dev_null(void **state)
{
	struct sweep ours = {}, plain = {};

	while (sweep_next(&plain)) {
		int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);

		sweep_arm(&plain);
		close(fd);
		sweep_disarm(&plain, 0);
	}
	sweep_close(&ours);
	assert_int_equal(ours.nth, plain.nth);
}

static void close_finishes_without_its_notification(void **state)
{
	struct sweep sweep = {};

	assert_int_equal(netlink_join(&netlink), 0);
	assert_int_not_equal(sweep_close(&sweep), 0);
}

#define file_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int run_file_sweeps(void)
{
	const struct CMUnitTest tests[] = {
		file_test(open_gives_a_whole_link_mmu_or_none),
		file_test(a_name_is_set_or_stays_free),
		file_test(opening_a_name_leaves_a_whole_file_or_none),
		file_test(read_loses_no_fault),
		file_test(close_allocates_no_more_than_that_of_dev_null),
		file_test(close_finishes_without_its_notification),
	};

	return cmocka_run_group_tests_name("file", tests, NULL, NULL);
}
