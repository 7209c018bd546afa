// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "abi/suites.h"

int main(void)
{
	int failed = run_size_tests();

	failed += run_rejection_tests();
	failed += run_control_tests();
	failed += run_mapping_tests();
	failed += run_batch_tests();
	failed += run_data_tests();
	failed += run_fault_tests();
	failed += run_shootdown_tests();
	failed += run_prefetch_tests();
	failed += run_name_tests();
	return failed != 0;
}
