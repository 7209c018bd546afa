/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Taking in a struct from a caller who was built against an older or a newer header. */
#ifndef LMMU_GROWTH_H
#define LMMU_GROWTH_H

#include "host.h"

/* No struct will grow past this, and it bounds the check of a caller's tail. */
#define LMMU_MAX_STRUCT_SIZE 4096

/* @first_size is that of the layout that was first released, and never changes. */
static inline enum linkmmu_reason lmmu_check_struct_size(u32 user_size, size_t first_size)
{
	if (user_size < first_size)
		return LINKMMU_ERR_STRUCT_SHORT;
	return user_size > LMMU_MAX_STRUCT_SIZE ? LINKMMU_ERR_STRUCT_TAIL : LINKMMU_OK;
}

static inline enum linkmmu_reason lmmu_copy_struct_in(void *to, size_t size,
						      const void __user *from, u32 user_size)
{
	int error = copy_struct_from_user(to, size, from, user_size);

	if (error)
		return error == -E2BIG ? LINKMMU_ERR_STRUCT_TAIL : LINKMMU_ERR_POINTER;
	return LINKMMU_OK;
}

#endif /* LMMU_GROWTH_H */
