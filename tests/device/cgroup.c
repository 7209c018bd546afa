// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Who is charged for a Link MMU's memory, and what happens at memory.max. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>

#include "device/device.h"
#include "support/netlink.h"

#define ROOT "/sys/fs/cgroup/"
#define GROUP ROOT "linkmmu-test/"

#define MIB (1ULL << 20)
/* A CPU charges 64 pages at a time, so the tests stay on one. */
#define SLACK (MIB / 2 + 64 * HOST_PAGE)
/* Keeps what they allocate above that. */
#define SCALE (SLACK > 2 * MIB ? 2 : 1)
/* With KASAN's red zones. */
#define MOST_OVERHEAD 8
/* What a cache entry or a fill takes at least. */
#define ENTRY_BYTES 48
#define MANY_ENTRIES (1 << 17)
/* In 4 KiB leaves. */
#define SPAN_FOR(table_bytes) ((table_bytes) / PAGE_4K * PAGE_2M)

static struct scene scene;
static cpu_set_t all_cpus;
static int64_t charged_at_start;

static void move_to(const char *processes)
{
	assert_int_equal(write_number(processes, 0), 0);
}

static int64_t charged(void)
{
	return (int64_t)read_number(GROUP "memory.current", "") - charged_at_start;
}

static int make_group(void **state)
{
	int fd = open(ROOT "cgroup.subtree_control", O_WRONLY | O_CLOEXEC);
	cpu_set_t one_cpu = {};

	CPU_SET(sched_getcpu(), &one_cpu);
	assert_return_code(sched_getaffinity(0, sizeof(all_cpus), &all_cpus), errno);
	assert_return_code(sched_setaffinity(0, sizeof(one_cpu), &one_cpu), errno);
	assert_return_code(dprintf(fd, "+memory"), errno);
	close(fd);
	return mkdir(GROUP, 0755);
}

static int remove_group(void **state)
{
	move_to(ROOT "cgroup.procs");
	assert_return_code(sched_setaffinity(0, sizeof(all_cpus), &all_cpus), errno);
	return rmdir(GROUP);
}

static int setup(void **state)
{
	move_to(GROUP "cgroup.procs");
	scene_open(&scene);
	charged_at_start += charged();
	return 0;
}

/* Every test ends with a close, which gives it all back. */
static int teardown(void **state)
{
	assert_int_equal(write_number(GROUP "memory.max", 1ULL << 40), 0);
	scene_close(&scene);
	assert_true(charged() < (int64_t)SLACK);
	assert_int_equal(read_number(GROUP "memory.events", "oom_kill "), 0);
	return 0;
}

static void assert_charged(uint64_t bytes)
{
	assert_in_range(charged(), bytes - SLACK, MOST_OVERHEAD * bytes);
}

static struct linkmmu_map map_of(uint64_t length)
{
	struct linkmmu_map map = valid_map(SCENE_FREE, 0, PAGE_4K);

	map.length = length;
	return map;
}

static struct linkmmu_config with_many_entries(void)
{
	struct linkmmu_config config = test_config(scene.mmu);

	config.l2.entries = MANY_ENTRIES;
	return config;
}

/* As root, from another cgroup. */
static int resize_from_outside(void)
{
	struct netlink_request request = { LINKMMU_CMD_SET, test_counters(scene.mmu).id,
					   MANY_ENTRIES };
	struct netlink netlink;
	int result;

	move_to(ROOT "cgroup.procs");
	netlink = netlink_open();
	result = netlink_ask(&netlink, request);
	close(netlink.fd);
	return result;
}

static void an_open_file_is_charged(void **state)
{
	/* Only the fault queue, and the entries and MSHRs of the L1s and the L2. */
	const uint64_t each = 256 * sizeof(struct linkmmu_fault) + (16 * 32 + 512) * ENTRY_BYTES +
			      17 * 256 * sizeof(uint64_t);
	const size_t count = 32 * SCALE;
	struct linkmmu **mmus = test_pages(count * sizeof(*mmus));

	for (size_t i = 0; i < count; i++)
		mmus[i] = test_open();
	assert_charged(count * each);
	for (size_t i = 0; i < count; i++)
		linkmmu_close(mmus[i]);
}

static void a_table_is_charged_as_4k_whatever_the_hosts_page(void **state)
{
	const uint64_t bytes = 8 * MIB * SCALE;
	struct linkmmu_map map = map_of(SPAN_FOR(bytes));

	assert_accepted(scene.mmu, LINKMMU_MAP, &map);
	assert_in_range(charged(), bytes - SLACK, 3 * bytes);
}

static void caches_are_charged(void **state)
{
	struct linkmmu_config config = with_many_entries();

	assert_accepted(scene.mmu, LINKMMU_SET_CONFIG, &config);
	assert_charged(MANY_ENTRIES * ENTRY_BYTES);
}

/* Each cold page waits in an L1 and in the L2. */
static void fills_are_charged(void **state)
{
	enum {
		BATCH = 256
	};
	const uint32_t pages = SCALE << 15;
	struct linkmmu_map map = map_of(pages * PAGE_4K);
	struct linkmmu_burst bursts[BATCH];
	struct linkmmu_submit submit = abi_submit(bursts, BATCH, NULL, 0);
	struct linkmmu_config config = test_config(scene.mmu);

	/* Or the L2's fills would be due by the time that later misses get there. */
	config.l1.mshrs = pages;
	config.stations = 1;
	assert_accepted(scene.mmu, LINKMMU_SET_CONFIG, &config);
	assert_accepted(scene.mmu, LINKMMU_MAP, &map);
	for (uint64_t page = 0; page < pages; page++) {
		bursts[page % BATCH] = valid_burst(LINKMMU_OP_READ, SCENE_FREE + page * PAGE_4K,
						   NULL, 1);
		if (page % BATCH == BATCH - 1)
			assert_accepted(scene.mmu, LINKMMU_SUBMIT, &submit);
	}
	assert_charged(2 * pages * ENTRY_BYTES);
}

static void a_resize_by_root_is_charged_to_the_owner(void **state)
{
	assert_int_equal(resize_from_outside(), 1);
	assert_charged(MANY_ENTRIES * ENTRY_BYTES);
}

static void leave_little_room(void)
{
	assert_int_equal(write_number(GROUP "memory.max", charged_at_start + 2 * MIB), 0);
}

static void at_the_limit_calls_are_refused_and_nobody_is_killed(void **state)
{
	struct linkmmu_map map = map_of(SPAN_FOR(16 * MIB));
	struct linkmmu_config config = with_many_entries();

	config.l2.entries *= 4;
	leave_little_room();
	assert_reason(scene.mmu, LINKMMU_MAP, &map, LINKMMU_ERR_NO_MEMORY);
	assert_reason(scene.mmu, LINKMMU_SET_CONFIG, &config, LINKMMU_ERR_NO_MEMORY);
	assert_scene_intact(&scene);
}

static void at_the_owners_limit_a_resize_is_refused_and_kills_nobody(void **state)
{
	pid_t bystander = start_child(sleep_until_killed, NULL);
	int result;

	wait_until_asleep(bystander);
	leave_little_room();
	result = resize_from_outside();
	kill(bystander, SIGTERM);
	assert_int_equal(wait_for_child(bystander), -SIGTERM);
	assert_int_equal(result, -ENOMEM);
	assert_int_equal(test_counters(scene.mmu).outside_changes, 0);
	assert_scene_intact(&scene);
}

#define cgroup_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int run_cgroup_tests(void)
{
	const struct CMUnitTest tests[] = {
		cgroup_test(an_open_file_is_charged),
		cgroup_test(a_table_is_charged_as_4k_whatever_the_hosts_page),
		cgroup_test(caches_are_charged),
		cgroup_test(fills_are_charged),
		cgroup_test(a_resize_by_root_is_charged_to_the_owner),
		cgroup_test(at_the_limit_calls_are_refused_and_nobody_is_killed),
		cgroup_test(at_the_owners_limit_a_resize_is_refused_and_kills_nobody),
	};

	return cmocka_run_group_tests_name("cgroup", tests, make_group, remove_group);
}
