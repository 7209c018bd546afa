// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <stdlib.h>

#include "failures/sweep.h"

int main(void)
{
	int failed;

	setenv("LINKMMU_TEST_BACKEND", "kernel", 1);
	sweep_prepare_kernel();
	failed = run_ioctl_sweeps();
	failed += run_file_sweeps();
	failed += run_netlink_sweeps();
	return failed != 0;
}
