// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <stdlib.h>

#include "device/device.h"

int main(void)
{
	int failed;

	setenv("LINKMMU_TEST_BACKEND", "kernel", 1);
	failed = run_file_tests();
	failed += run_pin_tests();
	failed += run_parameter_tests();
	failed += run_instance_tests();
	failed += run_isolation_tests();
	failed += run_name_tests();
	failed += run_kill_tests();
	failed += run_cgroup_tests();
	return failed != 0;
}
