// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The device node, read() and poll(). */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "device/device.h"

#define FAULTING_NPA 0x1234

static void the_node_has_mode_0660(void **state)
{
	struct stat node;

	assert_return_code(stat(LINKMMU_DEVICE, &node), errno);
	assert_int_equal(node.st_mode, S_IFCHR | 0660);
}

static void the_library_closes_its_file_on_exec(void **state)
{
	assert_int_equal(fcntl(linkmmu_poll_fd(*state), F_GETFD), FD_CLOEXEC);
}

/* Returns 0 or an errno. */
static int read_blocking(struct linkmmu *mmu)
{
	int fd = linkmmu_poll_fd(mmu);
	struct linkmmu_fault faults[2];
	ssize_t bytes;

	fcntl(fd, F_SETFL, 0);
	bytes = read(fd, faults, sizeof(faults));
	if (bytes < 0)
		return errno;
	return bytes == sizeof(faults[0]) && faults[0].npa == FAULTING_NPA ? 0 : EBADMSG;
}

static int poll_blocking(struct linkmmu *mmu)
{
	struct pollfd request = { .fd = linkmmu_poll_fd(mmu), .events = POLLIN };

	return poll(&request, 1, -1) != 1 || request.revents != POLLIN;
}

static void assert_woken_by_a_fault(struct linkmmu *mmu, int (*sleeper)(struct linkmmu *mmu))
{
	pid_t child = start_child(sleeper, mmu);

	wait_until_asleep(child);
	test_touch(mmu, FAULTING_NPA);
	assert_int_equal(wait_for_child(child), 0);
}

static void a_fault_wakes_a_blocked_read(void **state)
{
	assert_woken_by_a_fault(*state, read_blocking);
}

static void a_fault_wakes_a_blocked_poll(void **state)
{
	assert_woken_by_a_fault(*state, poll_blocking);
}

static void do_nothing(int signal)
{
}

static int read_until_signalled(struct linkmmu *mmu)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	return read_blocking(mmu);
}

static void a_signal_interrupts_a_blocked_read(void **state)
{
	pid_t child = start_child(read_until_signalled, *state);

	wait_until_asleep(child);
	kill(child, SIGUSR1);
	assert_int_equal(wait_for_child(child), EINTR);
}

static void assert_read_fails(struct linkmmu *mmu, void *buffer, size_t size, int error)
{
	assert_int_equal(read(linkmmu_poll_fd(mmu), buffer, size), -1);
	assert_int_equal(errno, error);
}

static void a_nonblocking_read_does_not_wait(void **state)
{
	struct linkmmu_fault fault;

	assert_true(fcntl(linkmmu_poll_fd(*state), F_GETFL) & O_NONBLOCK);
	assert_read_fails(*state, &fault, sizeof(fault), EAGAIN);
}

static void a_read_returns_whole_records_and_loses_none(void **state)
{
	const size_t record = sizeof(struct linkmmu_fault);
	char *hole = test_hole();
	struct linkmmu_fault faults[2];
	int fd = linkmmu_poll_fd(*state);

	for (int i = 0; i < 3; i++)
		test_touch(*state, FAULTING_NPA);
	assert_read_fails(*state, faults, record - 1, EINVAL);
	assert_read_fails(*state, hole, record, EFAULT);
	assert_int_equal(read(fd, faults, 2 * record - 1), record);
	assert_int_equal(faults[0].sequence, 0);
	assert_int_equal(read(fd, hole - record - 8, 2 * record), record);
	assert_int_equal(read(fd, faults, sizeof(faults)), record);
	assert_int_equal(faults[0].sequence, 2);
}

int run_file_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_node_has_mode_0660),
		mmu_test(the_library_closes_its_file_on_exec),
		mmu_test(a_fault_wakes_a_blocked_read),
		mmu_test(a_fault_wakes_a_blocked_poll),
		mmu_test(a_signal_interrupts_a_blocked_read),
		mmu_test(a_nonblocking_read_does_not_wait),
		mmu_test(a_read_returns_whole_records_and_loses_none),
	};

	return cmocka_run_group_tests_name("file", tests, NULL, NULL);
}
