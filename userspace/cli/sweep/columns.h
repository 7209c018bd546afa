/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The columns of a sweep's CSV. Those that say what was asked for also tell rows apart. */
#ifndef CLI_SWEEP_COLUMNS_H
#define CLI_SWEEP_COLUMNS_H

#include <jansson.h>

#include "cli/options/experiment.h"
#include "util/csv.h"

enum column_role {
	COLUMN_RESULT,
	COLUMN_ASKED, /* and in every file */
	COLUMN_ASKED_LATER, /* a file may be older than it */
};

struct column {
	const char *name;
	const char *field; /* its path in a run's JSON, with dots. NULL if that is @name */
	enum column_role role;
	const struct key *key;
	const struct command_option *option; /* of a workload */
};

struct columns {
	struct column items[CSV_MAX_COLUMNS];
	unsigned int count;

	/* The file's layout: indexes of the above, or -1 for a column that stays empty. */
	int order[CSV_MAX_COLUMNS];
	unsigned int width;
	bool lacks[CSV_MAX_COLUMNS]; /* by index: the file has no room for it */
	char separator;
};

/* The first column is format_version, and the last backend. */
void columns_init(struct columns *columns);

bool columns_are_lacking(const struct columns *columns);

/* Makes the layout that of a new file, but for the separator. */
void columns_use_all(struct columns *columns);

/* For sweep --columns. */
void columns_list(void);

/* Writes the cell of each column for @run, unquoted, and a NUL after each. */
void cells_pack(FILE *stream, const struct columns *columns, const json_t *run);

/* Points @cells, which go by column, into what that wrote. */
void cells_unpack(const char **cells, const struct columns *columns, const char *packed);

/* @text as its cell has it. */
void cell_print_text(FILE *stream, const char *text);

/* In the file's layout, without the line's end. */
void csv_print_header(FILE *stream, const struct columns *columns);
void csv_print_cells(FILE *stream, const struct columns *columns, const char *const *cells);

#endif /* CLI_SWEEP_COLUMNS_H */
