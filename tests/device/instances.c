// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The limit on each user's open Link MMUs. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include <linkmmu_pod.h>

#include "device/device.h"

#define LIMIT 2

static uint64_t original_limit;
static struct linkmmu *held[LIMIT];

static int setup(void **state)
{
	original_limit = read_number(PARAMETERS "max_user_instances", "");
	admit_users();
	return write_number(PARAMETERS "max_user_instances", LIMIT);
}

static void close_held(int index)
{
	linkmmu_close(held[index]);
	held[index] = NULL;
}

static int teardown(void **state)
{
	for (int i = 0; i < LIMIT; i++)
		close_held(i);
	dismiss_users();
	return write_number(PARAMETERS "max_user_instances", original_limit);
}

static void use_up_the_limit(uid_t user)
{
	become(user);
	for (int i = 0; i < LIMIT; i++)
		held[i] = test_open();
}

/* Returns 0 or an errno. */
static int try_to_open(struct linkmmu *unused)
{
	struct linkmmu *mmu = NULL;
	int error = linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu);

	linkmmu_close(mmu);
	return -error;
}

static void each_user_has_a_limit_of_their_own(void **state)
{
	use_up_the_limit(ALICE);
	assert_int_equal(test_limits(held[0]).max_user_instances, LIMIT);
	assert_int_equal(try_to_open(NULL), ENOSPC);
	assert_int_equal(wait_for_child(start_child(try_to_open, NULL)), ENOSPC);
	become(BOB);
	assert_int_equal(try_to_open(NULL), 0);
}

static void the_opener_is_refunded_at_the_last_close_by_anyone(void **state)
{
	pid_t heir;
	int while_inherited;

	use_up_the_limit(ALICE);
	become(BOB);
	heir = start_child(sleep_until_killed, NULL);
	close_held(0);
	become(ALICE);
	while_inherited = try_to_open(NULL);

	become(0);
	kill(heir, SIGKILL);
	wait_for_child(heir);
	become(ALICE);
	assert_int_equal(while_inherited, ENOSPC);
	held[0] = test_open();
	assert_int_equal(try_to_open(NULL), ENOSPC);
}

/* Root makes the namespace, and maps Bob into it. */
static int open_as_bob_in_a_namespace(struct linkmmu *unused)
{
	if (unshare(CLONE_NEWUSER) || raise(SIGSTOP) || setresuid(1, 1, 1))
		return EBADMSG;
	return try_to_open(NULL);
}

static void a_user_namespace_counts_as_its_maker(void **state)
{
	char path[64];
	pid_t child;
	int fd;

	use_up_the_limit(0);
	child = start_child(open_as_bob_in_a_namespace, NULL);
	assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
	snprintf(path, sizeof(path), "/proc/%d/uid_map", child);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	dprintf(fd, "1 %d 1\n", BOB);
	close(fd);
	kill(child, SIGCONT);
	assert_int_equal(wait_for_child(child), ENOSPC);
}

static void a_pod_that_passes_it_names_it_and_keeps_nothing(void **state)
{
	struct linkmmu_pod_config config = { .size = sizeof(config), .gpus = LIMIT + 1 };
	struct linkmmu_pod *pod;

	become(ALICE);
	assert_int_equal(linkmmu_pod_create(&config, &pod), -ENOSPC);
	assert_non_null(strstr(linkmmu_pod_error(), "max_user_instances"));
	assert_non_null(strstr(linkmmu_pod_error(), PARAMETERS));
	use_up_the_limit(ALICE);
}

#define instance_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int run_instance_tests(void)
{
	const struct CMUnitTest tests[] = {
		instance_test(each_user_has_a_limit_of_their_own),
		instance_test(the_opener_is_refunded_at_the_last_close_by_anyone),
		instance_test(a_user_namespace_counts_as_its_maker),
		instance_test(a_pod_that_passes_it_names_it_and_keeps_nothing),
	};

	return cmocka_run_group_tests_name("instances", tests, NULL, NULL);
}
