/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A row as the cells of a CSV. Those that say what was asked for also tell rows apart. */
#ifndef CLI_SWEEP_COLUMNS_H
#define CLI_SWEEP_COLUMNS_H

#include <jansson.h>

#include "cli/options/experiment.h"
#include "util/csv.h"

struct column {
	const char *name;
	const char *path[4]; /* to its field in the JSON, unless it is an option's */
	bool identifies;
	bool is_optional; /* the first release did not write it */
	bool of_jobs; /* the path starts at each job of a scenario, and the cell lists them all */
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

struct cells {
	const char *texts[CSV_MAX_COLUMNS];
};

/* The first column is format_version, and the last backend. */
void columns_init(struct columns *columns);

bool columns_are_lacking(const struct columns *columns);

/* Makes the layout that of a new file, but for the separator. */
void columns_use_all(struct columns *columns);

/* NULL if the row lacks it. */
const json_t *column_value(const struct column *column, const json_t *row);

/* A cell without its quotes, or NULL without memory. @value may be NULL. The caller frees it. */
char *cell_text(const json_t *value);

/* The whole of @row, by column. On success, call cells_free(). */
int cells_init(struct cells *cells, const struct columns *columns, const json_t *row,
	       struct error *error);
void cells_free(struct cells *cells);

void csv_print_header(FILE *stream, const struct columns *columns);

/* @cells are by column. */
void csv_print_cells(FILE *stream, const struct columns *columns, const char *const *cells);

#endif /* CLI_SWEEP_COLUMNS_H */
