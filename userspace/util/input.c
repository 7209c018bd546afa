// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/input.h"

#include <errno.h>
#include <string.h>

FILE *input_open(const char *path, struct error *error)
{
	FILE *stream = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!stream)
		error_set(error, STATUS_BAD_INPUT, "cannot open: %s", strerror(errno));
	return stream;
}

void input_close(FILE *stream)
{
	if (stream != stdin)
		fclose(stream);
}

const char *input_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}
