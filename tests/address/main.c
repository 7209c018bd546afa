// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "address/address.h"

int main(void)
{
	int failed = run_path_tests();

	failed += run_refusal_tests();
	failed += run_revoke_tests();
	failed += run_handle_tests();
	failed += run_placement_tests();
	return failed ? 1 : 0;
}
