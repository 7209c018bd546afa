// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Alice has a Link MMU in use. Bob, who may open the device too, can neither see nor change it. */
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "device/device.h"
#include "support/netlink.h"

#define DEBUGFS "/sys/kernel/debug"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

static struct scene alices;
static struct linkmmu_counters before;
static struct netlink roots;

static int setup(void **state)
{
	admit_users();
	roots = netlink_open();
	become(ALICE);
	scene_open(&alices);
	test_touch(alices.mmu, SCENE_FREE);
	before = test_counters(alices.mmu);
	become(BOB);
	return 0;
}

static int teardown(void **state)
{
	struct linkmmu_counters after = test_counters(alices.mmu);

	dismiss_users();
	close(roots.fd);
	assert_memory_equal(&after, &before, sizeof(before));
	assert_true(test_is_readable(linkmmu_poll_fd(alices.mmu)));
	assert_scene_intact(&alices);
	scene_close(&alices);
	return 0;
}

static void his_own_file_shows_nothing_of_hers(void **state)
{
	struct linkmmu *bobs = test_open();
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = SCENE_MAPPED };
	char byte;

	assert_reason(bobs, LINKMMU_GET_LEAF, &leaf, LINKMMU_ERR_UNMAPPED);
	assert_int_equal(test_counters(bobs).requests, 0);
	assert_false(test_is_readable(linkmmu_poll_fd(bobs)));

	/* Her NPA and her SPA lead neither to her TLB entry nor to her memory. */
	test_map(bobs, SCENE_MAPPED, 0, PAGE_2M);
	assert_int_equal(test_touch(bobs, SCENE_MAPPED).outcome, LINKMMU_WALK);
	assert_int_equal(
		test_request(bobs, valid_burst(LINKMMU_OP_READ, SCENE_MAPPED, &byte, 1)).status,
		LINKMMU_STATUS_TARGET_ABORT);
	linkmmu_close(bobs);
}

static void no_ioctl_on_the_same_addresses_reaches_hers(void **state)
{
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++) {
		struct scene bobs;
		union any_args args;

		scene_open(&bobs);
		args = scene_args(&bobs, SCENE_COMMAND(number));
		assert_accepted(bobs.mmu, SCENE_COMMAND(number), &args);
		scene_close(&bobs);
	}
}

static bool all_requests_fail(const struct netlink *netlink, int error)
{
	const struct netlink_request requests[] = {
		NETLINK_DUMP,
		{ LINKMMU_CMD_GET, before.id, 0 },
		{ LINKMMU_CMD_SET, before.id, 2 },
		{ LINKMMU_CMD_FLUSH, before.id, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		if (netlink_ask(netlink, requests[i]) != -error)
			return false;
	return true;
}

static void netlink_refuses_him(void **state)
{
	struct netlink bobs = netlink_reopen(&roots);

	assert_true(all_requests_fail(&bobs, EPERM));
	assert_int_equal(netlink_join(&bobs), EPERM);

	/* The sender needs the privilege, and so does the socket's opener. */
	assert_true(all_requests_fail(&roots, EPERM));
	become(0);
	assert_true(all_requests_fail(&bobs, EPERM));
	assert_int_equal(netlink_ask(&roots, NETLINK_DUMP), 1);
	close(bobs.fd);
}

/* An open, a fault and a close. */
#define EVENTS 3

static int make_events(void)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	struct linkmmu *mmu = NULL;
	int error = linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu) ?: linkmmu_submit(mmu, &submit);

	linkmmu_close(mmu);
	return error;
}

/* Returns the number of the step that went wrong, or 0. */
static int try_in_namespaces(int namespaces, int expected_error)
{
	struct netlink bobs;

	if (setresuid(BOB, BOB, BOB) || unshare(namespaces))
		return 1;
	bobs = netlink_reopen(&roots);
	if (!all_requests_fail(&bobs, expected_error))
		return 2;

	/* In a network namespace of his own he may join, but nothing is sent there. */
	netlink_join(&bobs);
	return make_events() || netlink_drain(&bobs) ? 3 : 0;
}

static int try_in_a_user_namespace(struct linkmmu *unused)
{
	return try_in_namespaces(CLONE_NEWUSER, EPERM);
}

static int try_in_a_network_namespace(struct linkmmu *unused)
{
	return try_in_namespaces(CLONE_NEWUSER | CLONE_NEWNET, ENOENT);
}

static void namespaces_gain_him_nothing(void **state)
{
	become(0);
	assert_int_equal(netlink_join(&roots), 0);
	become(BOB);
	assert_int_equal(wait_for_child(start_child(try_in_a_user_namespace, NULL)), 0);
	assert_int_equal(wait_for_child(start_child(try_in_a_network_namespace, NULL)), 0);
	assert_int_equal(netlink_drain(&roots), 2 * EVENTS);
}

/* Returns 0 or an errno. */
static int try_debugfs(const char *name)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), DEBUGFS "/linkmmu/%llu/%s", before.id, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? errno : close(fd);
}

static void debugfs_refuses_him_even_if_it_is_mounted_for_all(void **state)
{
	struct stat top;
	int table, tlbs;

	become(0);
	assert_int_equal(try_debugfs("page_table"), 0);
	assert_return_code(stat(DEBUGFS, &top), errno);
	assert_return_code(chmod(DEBUGFS, 0755), errno);
	become(BOB);
	table = try_debugfs("page_table");
	tlbs = try_debugfs("tlbs");
	become(0);
	assert_return_code(chmod(DEBUGFS, top.st_mode), errno);
	assert_int_equal(table, EACCES);
	assert_int_equal(tlbs, EACCES);
}

/* Opens an event for the whole system. Returns 0 or an errno. */
static int try_perf(uint32_t type, uint64_t event)
{
	struct perf_event_attr attributes = { .type = type, .config = event };
	int fd = syscall(SYS_perf_event_open, &attributes, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? errno : close(fd);
}

static void perf_refuses_him_even_if_it_is_open_to_all(void **state)
{
	uint32_t all_gpus = read_number("/sys/bus/event_source/devices/linkmmu/type", "");
	uint32_t one_gpu = read_number("/sys/bus/event_source/devices/uncore_linkmmu/type", "");
	uint64_t paranoia = read_number(PARANOID, "");
	int clock, all, one;

	become(0);
	assert_int_equal(write_number(PARANOID, 0), 0);
	become(BOB);
	clock = try_perf(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	all = try_perf(all_gpus, LINKMMU_A_COUNTERS_WALK);
	one = try_perf(one_gpu, LINKMMU_A_COUNTERS_WALK);
	become(0);
	assert_int_equal(write_number(PARANOID, paranoia), 0);
	assert_int_equal(clock, 0);
	assert_int_equal(all, EACCES);
	assert_int_equal(one, EACCES);
}

static void load_the_module(void)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/linkmmu.ko", getenv("LINKMMU_MODULE_DIR"));
	fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_return_code(syscall(SYS_finit_module, fd, "", 0), errno);
	close(fd);
}

/* 6.1 lets anyone join a group that no family has yet. */
static void joining_before_the_module_is_loaded_gains_him_nothing(void **state)
{
	struct netlink old = netlink_open(), bobs, listener;

	assert_return_code(syscall(SYS_delete_module, "linkmmu", O_NONBLOCK), errno);
	become(BOB);
	bobs = netlink_reopen(&old);
	netlink_join(&bobs);
	become(0);
	load_the_module();

	listener = netlink_open();
	bobs.family = listener.family;
	assert_int_equal(listener.group, bobs.group);
	assert_int_equal(netlink_join(&listener), 0);
	assert_int_equal(make_events(), 0);
	assert_int_equal(netlink_drain(&listener), EVENTS);
	assert_int_equal(netlink_drain(&bobs), 0);
	close(listener.fd);
	close(bobs.fd);
	close(old.fd);
}

#define isolation_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int run_isolation_tests(void)
{
	const struct CMUnitTest tests[] = {
		isolation_test(his_own_file_shows_nothing_of_hers),
		isolation_test(no_ioctl_on_the_same_addresses_reaches_hers),
		isolation_test(netlink_refuses_him),
		isolation_test(namespaces_gain_him_nothing),
		isolation_test(debugfs_refuses_him_even_if_it_is_mounted_for_all),
		isolation_test(perf_refuses_him_even_if_it_is_open_to_all),
		cmocka_unit_test(joining_before_the_module_is_loaded_gains_him_nothing),
	};

	return cmocka_run_group_tests_name("isolation", tests, NULL, NULL);
}
