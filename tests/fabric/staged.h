/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef TESTS_FABRIC_STAGED_H
#define TESTS_FABRIC_STAGED_H

void staged_graphs_send_and_deliver_the_same(void **state);
void a_late_message_does_not_hold_up_an_early_one(void **state);

#endif /* TESTS_FABRIC_STAGED_H */
