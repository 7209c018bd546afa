/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Files in /proc and /sys, processes and pages. */
#ifndef TESTS_SUPPORT_SYSTEM_H
#define TESTS_SUPPORT_SYSTEM_H

#include <sys/types.h>
#include <unistd.h>

#include "support/calls.h"

#define PARAMETERS "/sys/module/linkmmu/parameters/"

/* The unit of mprotect() and of the kernel's pins. The Link MMU's own is always 4 KiB. */
#define HOST_PAGE ((size_t)getpagesize())

/* The number after @key, on the first line of the file that starts with it. */
uint64_t read_number(const char *path, const char *key);

/* Returns 0 or an errno. */
int write_number(const char *path, uint64_t number);

/* Pages that are pinned in the whole machine. Needs root. */
uint64_t machine_pins(void);

/* The child exits with what @work returns. cmocka's assertions do not work there. */
pid_t start_child(int (*work)(struct linkmmu *mmu), struct linkmmu *mmu);
int sleep_until_killed(struct linkmmu *unused);
void wait_until_asleep(pid_t child);

/* The exit status, or minus the signal that ended it. */
int wait_for_child(pid_t child);

/* A HOST_PAGE that cannot be used, after one that can. */
char *test_hole(void);

#endif /* TESTS_SUPPORT_SYSTEM_H */
