/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef TESTS_FABRIC_SUITES_H
#define TESTS_FABRIC_SUITES_H

/* Each runs one file's tests, and returns how many failed. */
int run_exact_tests(void);
int run_collective_tests(void);
int run_monotony_tests(void);
int run_formula_tests(void);
int run_error_tests(void);
int run_submission_tests(void);
int run_cluster_tests(void);
int run_gang_tests(void);
int run_staging_tests(void);
int run_warming_tests(void);

#endif /* TESTS_FABRIC_SUITES_H */
