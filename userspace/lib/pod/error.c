// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Why a call failed, and the checks that all calls share. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "pod/internal.h"

#define MAX_STRUCT_SIZE 4096

static _Thread_local char last_error[256];
static _Thread_local unsigned int last_reason;

const char *linkmmu_pod_error(void)
{
	return last_error;
}

unsigned int linkmmu_pod_reason(void)
{
	return last_reason;
}

void pod_set_error(const char *format, ...)
{
	va_list args;

	last_reason = LINKMMU_OK;
	va_start(args, format);
	vsnprintf(last_error, sizeof(last_error), format, args);
	va_end(args);
}

int pod_refused(int error, uint32_t gpu, const char *verb, unsigned int reason)
{
	pod_set_error("the Link MMU of GPU %u refused to %s: %s", gpu, verb,
		      reason ? linkmmu_reason_text(reason) : strerror(-error));
	last_reason = reason;
	return error;
}

int pod_check_size(const void *args, uint32_t given, size_t known)
{
	const unsigned char *bytes = args;

	if (given < known)
		return pod_fail(-EINVAL, "the struct's size is %u, not %zu", given, known);
	for (size_t i = known; i < given; i++)
		if (given > MAX_STRUCT_SIZE || bytes[i])
			return pod_fail(-E2BIG, "the struct has fields that this library lacks");
	return 0;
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
