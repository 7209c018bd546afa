/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef TESTS_FABRIC_WARMED_H
#define TESTS_FABRIC_WARMED_H

void warming_finds_exactly_the_pages_in_use(void **state);
void warmed_runs_do_not_depend_on_the_workers(void **state);

#endif /* TESTS_FABRIC_WARMED_H */
