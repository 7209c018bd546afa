// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A set of points, each as the cells that identify it, a line for each. */
#include "cli/sweep/resume/stored.h"

#include <string.h>
#include <strings.h>

#define MAX_STORED_ROWS 1000000
#define MAX_STORED_BYTES (256 << 20)

/* What a cell counts as where a file lacks it. */
static struct key_text absent_text(const struct stored *stored, const struct column *column)
{
	return column->key ? key_format(column->key, &stored->defaults) : (struct key_text){};
}

static void print_cell(FILE *stream, const struct stored *stored, unsigned int index,
		       const char *cell)
{
	/* Spreadsheets write these two in capitals. */
	if (cell && !strcasecmp(cell, "true"))
		cell = "true";
	else if (cell && !strcasecmp(cell, "false"))
		cell = "false";
	if (cell && *cell &&
	    strcmp(cell, absent_text(stored, &stored->columns->items[index]).text) != 0)
		fprintf(stream, "%u=%s\n", index, cell);
}

/* NULL without memory. Defaults are left out, which keeps it short. */
static char *identity_of_cells(const struct stored *stored, const char *const *cells)
{
	char *identity = NULL;
	size_t length;
	FILE *stream = open_memstream(&identity, &length);

	if (!stream)
		return NULL;
	for (unsigned int i = 0; i < stored->columns->count; i++) {
		if (stored->columns->items[i].identifies)
			print_cell(stream, stored, i, cells[i]);
	}
	if (!fclose(stream))
		return identity;
	free(identity);
	return NULL;
}

static int fill_cells(const struct stored *stored, const json_t *row, char **cells,
		      struct error *error)
{
	for (unsigned int i = 0; i < stored->columns->count; i++) {
		const struct column *column = &stored->columns->items[i];

		if (!column->identifies)
			continue;
		cells[i] = column_text(column, row);
		if (!cells[i])
			return error_no_memory(error);
		if (stored->lacks[i] && strcmp(cells[i], absent_text(stored, column).text) != 0)
			return error_bad_input(
				error,
				"--resume: the file lacks the column %s, which this sweep needs; write to a new one",
				column->name);
	}
	return 0;
}

static char *identity_of_row(const struct stored *stored, const json_t *row, struct error *error)
{
	char *cells[CSV_MAX_COLUMNS] = {}, *identity = NULL;

	if (!fill_cells(stored, row, cells, error)) {
		identity = identity_of_cells(stored, (const char *const *)cells);
		if (!identity)
			error_set(error, STATUS_FAILED, "out of memory");
	}
	for (unsigned int i = 0; i < stored->columns->count; i++)
		free(cells[i]);
	return identity;
}

/* Takes over @identity. */
static int add(struct stored *stored, char *identity, struct error *error)
{
	int failed = json_object_set_new_nocheck(stored->identities, identity, json_false());

	stored->bytes += strlen(identity);
	free(identity);
	if (failed)
		return error_no_memory(error);
	if (++stored->nr_rows > MAX_STORED_ROWS || stored->bytes > MAX_STORED_BYTES)
		return error_bad_input(error,
				       "over the limit of %s rows, or of %s in their settings",
				       format_grouped(MAX_STORED_ROWS).text,
				       format_rough_size(MAX_STORED_BYTES).text);
	return 0;
}

int stored_add_cells(struct stored *stored, const char *const *cells, struct error *error)
{
	char *identity = identity_of_cells(stored, cells);

	return identity ? add(stored, identity, error) : error_no_memory(error);
}

int stored_add_row(struct stored *stored, const json_t *row, struct error *error)
{
	char *identity = identity_of_row(stored, row, error);

	return identity ? add(stored, identity, error) : -1;
}

int stored_find(struct stored *stored, const json_t *row, struct error *error)
{
	char *identity = identity_of_row(stored, row, error);
	const json_t *entry;

	if (!identity)
		return -1;
	entry = json_object_get(stored->identities, identity);
	if (json_is_false(entry)) {
		stored->nr_found++;
		json_object_set_new_nocheck(stored->identities, identity, json_true());
	}
	free(identity);
	return !!entry;
}
