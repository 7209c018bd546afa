// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "unit/unit.h"

void assert_refused(int result, const struct error *error, const char *words)
{
	if (result != -1)
		fail_msg("accepted, where \"%s\" was expected", words);
	if (!strstr(error->message, words))
		fail_msg("\"%s\" lacks \"%s\"", error->message, words);
	assert_int_equal(error->status, STATUS_BAD_INPUT);
}

int main(void)
{
	int failed = run_units_tests();

	failed += run_suggest_tests();
	failed += run_settings_tests();
	failed += run_settings_file_tests();
	failed += run_moe_tests();
	failed += run_histogram_tests();
	return failed != 0;
}
