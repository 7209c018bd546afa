/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tests of what only the module has. They need root, and change the module's parameters. */
#ifndef TESTS_DEVICE_H
#define TESTS_DEVICE_H

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/scene.h"

/* Each runs one file's tests, and returns how many failed. */
int run_file_tests(void);
int run_pointer_tests(void);
int run_pin_tests(void);
int run_parameter_tests(void);

/* The number after @key, on the first line of the file that starts with it. */
uint64_t read_number(const char *path, const char *key);

/* Returns 0 or an errno. */
int write_number(const char *path, uint64_t number);

/* The child exits with what @work returns. cmocka's assertions do not work there. */
pid_t start_child(int (*work)(struct linkmmu *mmu), struct linkmmu *mmu);
void wait_until_asleep(pid_t child);

/* The exit status, or minus the signal that ended it. */
int wait_for_child(pid_t child);

/* A page that can be used, with one after it that cannot. */
char *page_before_a_hole(void);

#endif /* TESTS_DEVICE_H */
