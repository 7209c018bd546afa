// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Holds the fabric against a slow model, formulas and common sense. An argument is a pattern
 * for the names of the tests to run. In the environment:
 *
 *   LINKMMU_TEST_SEED    each seeded test's first seed; each further run adds 1
 *   LINKMMU_TEST_RUNS    how many runs, each with its own settings and graph
 *   LINKMMU_TEST_LOG=1   prints those
 */
#include <stdlib.h>

#include "fabric/suites.h"
#include "support/support.h"

int main(int argc, char **argv)
{
	int failed;

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	/* The others are about code that is the same on both backends, and guests are slow. */
	else if (getenv("LINKMMU_TEST_SEED") || test_backend() == LINKMMU_BACKEND_KERNEL)
		cmocka_set_test_filter("random_graphs_*");

	failed = run_exact_tests();
	failed += run_collective_tests();
	failed += run_monotony_tests();
	failed += run_formula_tests();
	failed += run_error_tests();
	failed += run_submission_tests();
	failed += run_cluster_tests();
	failed += run_staging_tests();
	failed += run_warming_tests();
	/* No other test takes gangs through the module. */
	if (argc == 1 && test_backend() == LINKMMU_BACKEND_KERNEL)
		cmocka_set_test_filter("gangs_*_across_nics");
	failed += run_gang_tests();
	return failed != 0;
}
