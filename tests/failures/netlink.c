// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A netlink command that meets a failure does all that it should and replies, or does nothing. */
#include <unistd.h>

#include "failures/sweep.h"
#include "support/netlink.h"

static struct netlink netlink;
static struct scene scene;

/* With two stations, and with fills and a prefetch under way, which a resize must find room for. */
static void open_scene(void)
{
	struct linkmmu_config config;

	scene_open(&scene);
	config = test_config(scene.mmu);
	config.stations = 2;
	assert_accepted(scene.mmu, LINKMMU_SET_CONFIG, &config);
	test_touch(scene.mmu, SCENE_MAPPED);
	test_map(scene.mmu, SCENE_FREE, 0, PAGE_2M);
	test_request(scene.mmu, valid_burst(LINKMMU_OP_PREFETCH, SCENE_FREE, NULL, 1));
}

static void start_again(void)
{
	scene_close(&scene);
	open_scene();
}

/* Any id but a dump's stands for the scene's. */
#define THE_SCENE 1

static struct netlink_request addressed(struct netlink_request request)
{
	if (request.id)
		request.id = test_counters(scene.mmu).id;
	return request;
}

/* Only the send is disturbed. A reply that the receiver's own copy loses is not our doing. */
static int call(struct sweep *sweep, struct netlink_request request)
{
	int error, replies;

	sweep_arm(sweep);
	error = netlink_send(&netlink, request);
	sweep_disarm(sweep, error);
	replies = netlink_drain(&netlink);
	if (replies < 0)
		sweep_refused(sweep, -replies);
	else
		assert_int_equal(replies, !error);
	return error || replies < 0;
}

static void sweep_command(struct netlink_request request, unsigned int allocations)
{
	struct sweep sweep = { .no_memory = allocations, .bad_copy = 1 };
	static struct snapshot before, after;

	assert_int_equal(netlink_ask(&netlink, addressed(request)), 1);
	snapshot_take(&scene, &after);
	start_again();
	snapshot_take(&scene, &before);

	while (sweep_next(&sweep)) {
		bool refused = call(&sweep, addressed(request));

		assert_snapshot(&scene, refused ? &before : &after);
		if (!refused && request.command != LINKMMU_CMD_GET)
			start_again();
	}
}

/* The request and the reply each take a head and a body. */
#define MESSAGES 4

static void get(void **state)
{
	sweep_command((struct netlink_request){ LINKMMU_CMD_GET, THE_SCENE, 0 }, MESSAGES);
}

static void dump(void **state)
{
	sweep_command(NETLINK_DUMP, MESSAGES);
}

/* Four arrays for each of seven caches, and more. */
static void set(void **state)
{
	sweep_command((struct netlink_request){ LINKMMU_CMD_SET, THE_SCENE, 2 }, MESSAGES + 4 * 7);
}

static void flush(void **state)
{
	sweep_command((struct netlink_request){ LINKMMU_CMD_FLUSH, THE_SCENE, 0 }, MESSAGES);
}

static void a_fault_is_queued_without_its_notification(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);
	struct sweep sweep = { .no_memory = 1 };
	unsigned int silent = 0;

	assert_int_equal(netlink_join(&netlink), 0);
	while (sweep_next(&sweep)) {
		struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
		struct linkmmu_fault faults[2];
		int error;

		sweep_arm(&sweep);
		error = -linkmmu_submit(scene.mmu, &submit);
		sweep_disarm(&sweep, error);
		assert_int_equal(linkmmu_read_faults(scene.mmu, faults, 2), submit.bursts_done);
		silent += netlink_drain(&netlink) != 1 && !error;
	}
	assert_int_not_equal(silent, 0);
}

static int setup(void **state)
{
	netlink = netlink_open();
	open_scene();
	return 0;
}

static int teardown(void **state)
{
	scene_close(&scene);
	return close(netlink.fd);
}

#define netlink_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int run_netlink_sweeps(void)
{
	const struct CMUnitTest tests[] = {
		netlink_test(get),
		netlink_test(dump),
		netlink_test(set),
		netlink_test(flush),
		netlink_test(a_fault_is_queued_without_its_notification),
	};

	return cmocka_run_group_tests_name("netlink", tests, NULL, NULL);
}
