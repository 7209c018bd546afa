/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A row of a sweep's file as cells, whether it was CSV or JSON. */
#ifndef CLI_SWEEP_RESUME_STORED_ROW_H
#define CLI_SWEEP_RESUME_STORED_ROW_H

#include "cli/output/inputs.h"
#include "cli/sweep/columns.h"
#include "config/keys.h"

struct stored_row {
	const struct columns *columns;
	const char *cells[CSV_MAX_COLUMNS]; /* by column, and never NULL */
	struct key_text presets[MAX_KEYS]; /* each key's value in the row's preset */
	uint64_t model_version;
};

/* @row is NULL for a CSV's header. */
typedef int stored_visitor(void *context, const struct stored_row *row, uint32_t line,
			   struct error *error);

/*
 * Borrows @cells, which are NULL where the file has none. A key that is missing has the value
 * of the row's preset. Refuses a row of a later model than this one.
 */
int stored_row_init(struct stored_row *row, const struct columns *columns, const char *const *cells,
		    struct error *error);

/* By its column's name. */
const char *stored_cell(const struct stored_row *row, const char *name);

/* What the row calls that file; for a routing it may be a word. */
const char *stored_input_name(const struct stored_row *row, enum input input);

/* The same text for all rows of a point, or NULL without memory. The caller frees it. */
char *stored_identity(const struct stored_row *row);

#endif /* CLI_SWEEP_RESUME_STORED_ROW_H */
