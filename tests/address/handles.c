// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Handles of processes that are alike in everything, just after a boot. */
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "address/address.h"

/* The library calls this one: a kernel whose pool is not ready, whenever the test runs. */
ssize_t getrandom(void *buffer, size_t length, unsigned int flags)
{
	if (flags & GRND_INSECURE)
		return syscall(SYS_getrandom, buffer, length, flags);
	errno = flags & GRND_NONBLOCK ? EAGAIN : EDEADLK;
	return -1;
}

static void test_the_handle_of_a_twin_process_names_nothing_here(void **state)
{
	struct linkmmu_import import = { .size = sizeof(import), .source = PEER };
	struct linkmmu_buffer_handle own;
	struct linkmmu_pod *pod;
	int channel[2];
	pid_t twin;

	assert_int_equal(pipe(channel), 0);
	twin = fork();
	pod = make_pod((struct shape){});
	own = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL).handle;
	if (!twin)
		_exit(write(channel[1], &own, sizeof(own)) != sizeof(own));

	close(channel[1]);
	assert_int_equal(read(channel[0], &import.handle, sizeof(own)), sizeof(own));
	assert_int_equal(waitpid(twin, NULL, 0), twin);
	assert_refused(linkmmu_pod_import(pod, &import), -ENOENT, "handle");
	close(channel[0]);
	linkmmu_pod_destroy(pod);
}

int run_handle_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_handle_of_a_twin_process_names_nothing_here),
	};

	return cmocka_run_group_tests_name("handles", tests, NULL, NULL);
}
