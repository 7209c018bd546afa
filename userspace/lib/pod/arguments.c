// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How the calls take and check their arguments. */
#include "ioctl/growth.h"
#include "pod/internal.h"

int pod_copy_struct_in(void *copy, size_t size, size_t first_size, const void *given)
{
	uint32_t given_size = *(const uint32_t *)given;
	enum linkmmu_reason reason = lmmu_check_struct_size(given_size, first_size);

	if (reason == LINKMMU_ERR_STRUCT_SHORT)
		return pod_fail(-EINVAL, "the struct's size is %u, not at least %zu", given_size,
				first_size);
	if (reason || lmmu_copy_struct_in(copy, size, given, given_size))
		return pod_fail(-E2BIG, "the struct has fields that this library lacks");
	return 0;
}

void pod_copy_struct_out(void *given, const void *copy, size_t size)
{
	const size_t skipped = sizeof(uint32_t); /* the caller's size stays */

	memcpy((char *)given + skipped, (const char *)copy + skipped,
	       min(*(uint32_t *)given, size) - skipped);
}

int pod_check_flags(uint32_t flags, uint32_t known, uint32_t reserved)
{
	if (flags & ~known)
		return pod_fail(-EOPNOTSUPP, "unknown flags %#x", flags & ~known);
	if (reserved)
		return pod_fail(-EOPNOTSUPP, "a reserved field is not zero");
	return 0;
}

int pod_check_gpu(const struct linkmmu_pod *pod, uint32_t gpu)
{
	if (gpu >= pod->gpu_count)
		return pod_fail(-EINVAL, "GPU %u is not one of the %u in the pod", gpu,
				pod->gpu_count);
	return 0;
}
