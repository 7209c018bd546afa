/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds and runs the Python package that makes a report. */
#ifndef CLI_REPORT_PYTHON_H
#define CLI_REPORT_PYTHON_H

#include <stddef.h>

#include "util/error.h"

struct report_job {
	const char *title;
	char **paths; /* "-" is standard input */
	size_t nr_paths;
};

/* Writes the page to the descriptor @output; nothing, if the input is refused. */
int report_python(const struct report_job *job, int output, struct error *error);

#endif /* CLI_REPORT_PYTHON_H */
