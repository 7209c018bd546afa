/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Users without any privilege, for tests that start as root. */
#ifndef TESTS_SUPPORT_USERS_H
#define TESTS_SUPPORT_USERS_H

#include <sys/types.h>

#define ALICE 54321
#define BOB 54322

/* Sets the real and the effective user and group. 0 is the way back. */
void become(uid_t user);

/* Lets everyone open the device; and undoes that, as root again. */
void admit_users(void);
void dismiss_users(void);

#endif /* TESTS_SUPPORT_USERS_H */
