// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "abi/suites.h"

int main(void)
{
	int failed = run_size_tests();

	failed += run_field_tests();
	/* The local backend trusts pointers, and has neither netlink nor names. */
	if (test_backend() == LINKMMU_BACKEND_KERNEL)
		failed += run_pointer_tests() + run_netlink_tests() + run_peer_tests();
	/* The rest takes the same paths in the module for either size of client. */
	if (sizeof(void *) == 4 && test_is_light())
		return failed != 0;

	failed += run_rejection_tests();
	failed += run_control_tests();
	failed += run_mapping_tests();
	failed += run_batch_tests();
	failed += run_data_tests();
	failed += run_fault_tests();
	failed += run_shootdown_tests();
	failed += run_timed_tests();
	failed += run_injection_tests();
	failed += run_checker_tests();
	failed += run_export_tests();
	failed += run_prefetch_tests();
	failed += run_tenant_tests();
	failed += run_order_tests();
	failed += run_name_tests();
	return failed != 0;
}
