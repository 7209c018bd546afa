// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/system.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINE_SIZE 256

/* Returns what follows @key, inside @line. */
static const char *read_field(const char *path, const char *key, char line[LINE_SIZE])
{
	FILE *file = fopen(path, "re");
	bool found = false;

	if (!file)
		fail_msg("%s: %s", path, strerror(errno));
	while (!found && fgets(line, LINE_SIZE, file))
		found = !strncmp(line, key, strlen(key));
	fclose(file);
	if (!found)
		fail_msg("%s lacks '%s'", path, key);
	return line + strlen(key);
}

uint64_t read_number(const char *path, const char *key)
{
	char line[LINE_SIZE];

	return strtoull(read_field(path, key, line), NULL, 10);
}

int write_number(const char *path, uint64_t number)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int error;

	if (fd < 0)
		return errno;
	error = dprintf(fd, "%" PRIu64, number) < 0 ? errno : 0;
	close(fd);
	return error;
}

uint64_t machine_pins(void)
{
	assert_int_equal(write_number("/proc/sys/vm/stat_refresh", 1), 0);
	return read_number("/proc/vmstat", "nr_foll_pin_acquired ") -
	       read_number("/proc/vmstat", "nr_foll_pin_released ");
}

pid_t start_child(int (*work)(struct linkmmu *mmu), struct linkmmu *mmu)
{
	pid_t child = fork();

	assert_int_not_equal(child, -1);
	if (!child)
		_exit(work(mmu));
	return child;
}

int sleep_until_killed(struct linkmmu *unused)
{
	return pause();
}

/* A child also sleeps while it pages its code in, but not in a system call. */
void wait_until_asleep(pid_t child)
{
	char status[64], syscall[64], line[LINE_SIZE];

	snprintf(status, sizeof(status), "/proc/%d/status", child);
	snprintf(syscall, sizeof(syscall), "/proc/%d/syscall", child);
	for (;; sched_yield()) {
		char state = *read_field(status, "State:\t", line);

		if (state == 'Z')
			fail_msg("the child ended with %d", wait_for_child(child));
		if (state == 'S' && isdigit(*read_field(syscall, "", line)))
			return;
	}
}

int wait_for_child(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

char *test_hole(void)
{
	char *hole = (char *)test_pages(2 * HOST_PAGE) + HOST_PAGE;

	assert_return_code(mprotect(hole, HOST_PAGE, PROT_NONE), errno);
	return hole;
}
