/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A row as the cells of a CSV. Those that say what was asked for also tell rows apart. */
#ifndef CLI_SWEEP_COLUMNS_H
#define CLI_SWEEP_COLUMNS_H

#include <jansson.h>

#include "cli/options/experiment.h"
#include "util/csv.h"

struct column {
	const char *name;
	const char *path[3]; /* to its field in the JSON, unless it is an option's */
	bool identifies;
	const struct key *key;
	const struct command_option *option; /* of a workload */
};

struct columns {
	struct column items[CSV_MAX_COLUMNS];
	unsigned int count;

	/* The file's layout: indexes of the above, or -1 for a column that stays empty. */
	int order[CSV_MAX_COLUMNS];
	unsigned int width;
	char separator;
};

/* The first column is format_version, and the last backend. */
void columns_init(struct columns *columns);

/* NULL if the row lacks it. */
const json_t *column_value(const struct column *column, const json_t *row);

/* A cell without its quotes, or NULL without memory. The caller frees it. */
char *column_text(const struct column *column, const json_t *row);

void csv_print_header(FILE *stream, const struct columns *columns);
int csv_print_row(FILE *stream, const struct columns *columns, const json_t *row,
		  struct error *error);

#endif /* CLI_SWEEP_COLUMNS_H */
