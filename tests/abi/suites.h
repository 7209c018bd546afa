/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef TESTS_ABI_SUITES_H
#define TESTS_ABI_SUITES_H

#include "support/scene.h"

/* Each runs one file's tests, and returns how many failed. */
int run_size_tests(void);
int run_rejection_tests(void);
int run_field_tests(void);
int run_pointer_tests(void);
int run_netlink_tests(void);
int run_control_tests(void);
int run_mapping_tests(void);
int run_batch_tests(void);
int run_data_tests(void);
int run_fault_tests(void);
int run_shootdown_tests(void);
int run_timed_tests(void);
int run_injection_tests(void);
int run_checker_tests(void);
int run_export_tests(void);
int run_peer_tests(void);
int run_prefetch_tests(void);
int run_tenant_tests(void);
int run_order_tests(void);
int run_name_tests(void);

#endif /* TESTS_ABI_SUITES_H */
