/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Cases that are worked out by hand, for graphs that no workload makes. */
#ifndef TESTS_FABRIC_FORMULAS_H
#define TESTS_FABRIC_FORMULAS_H

void credits_hold_an_incast_back(void **state);
void a_multicast_leaves_once(void **state);
void a_sum_waits_for_its_last_contribution(void **state);
void groups_need_distinct_members(void **state);
void host_copies_share_an_engine(void **state);

#endif /* TESTS_FABRIC_FORMULAS_H */
