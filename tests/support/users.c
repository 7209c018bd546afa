// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/users.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/calls.h"

/* The saved ID stays root's, as the way back. */
void become(uid_t user)
{
	assert_return_code(setresuid(0, 0, 0), errno);
	assert_return_code(setresgid(user, user, 0), errno);
	assert_return_code(setresuid(user, user, 0), errno);
}

void admit_users(void)
{
	assert_return_code(chmod(LINKMMU_DEVICE, 0666), errno);
}

void dismiss_users(void)
{
	become(0);
	assert_return_code(chmod(LINKMMU_DEVICE, 0660), errno);
}
