/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tests of what only the module has. They need root, and change the module's parameters. */
#ifndef TESTS_DEVICE_H
#define TESTS_DEVICE_H

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/scene.h"
#include "support/system.h"
#include "support/users.h"

/* Each runs one file's tests, and returns how many failed. */
int run_file_tests(void);
int run_pin_tests(void);
int run_parameter_tests(void);
int run_instance_tests(void);
int run_isolation_tests(void);
int run_name_tests(void);
int run_kill_tests(void);
int run_cgroup_tests(void);

#endif /* TESTS_DEVICE_H */
