// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(struct error *error, enum exit_status status, const char *format, ...)
{
	va_list args;

	error->status = status;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
}

void error_prefix(struct error *error, const char *format, ...)
{
	struct error inner = *error;
	char context[sizeof(error->message)];
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
	error_set(error, inner.status, "%s: %s", context, inner.message);
}
