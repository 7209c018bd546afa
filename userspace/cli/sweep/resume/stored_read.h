/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads back the rows that an earlier sweep left in a file. */
#ifndef CLI_SWEEP_RESUME_STORED_READ_H
#define CLI_SWEEP_RESUME_STORED_READ_H

#include "cli/sweep/resume/stored_row.h"
#include "cli/sweep/sweep.h"

#define MAX_JSON_LINE_BYTES (8 << 20)

struct stored_reader {
	struct sweep *sweep;
	stored_visitor *visit;
	void *context;

	off_t whole_bytes; /* all of the file, or what comes before its torn line */
	uint32_t torn_line; /* or 0 */
};

/* Reads the sweep's destination, and sets the sweep's format and layout to the file's. */
int stored_read(struct stored_reader *reader, struct error *error);

#endif /* CLI_SWEEP_RESUME_STORED_READ_H */
