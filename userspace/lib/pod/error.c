// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Why a call failed. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "pod/internal.h"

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
