// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>
#include <strings.h>

#include "cli/sweep/resume/stored.h"
#include "config/presets.h"
#include "util/format_version.h"

static const char *const name_columns[INPUTS] = { "file", "model", "routing" };

static const char **find_cell(struct stored_row *row, const char *name)
{
	unsigned int i = 0;

	while (strcmp(row->columns->items[i].name, name) != 0)
		i++;
	return &row->cells[i];
}

const char *stored_cell(const struct stored_row *row, const char *name)
{
	return *find_cell((struct stored_row *)row, name);
}

const char *stored_input_name(const struct stored_row *row, enum input input)
{
	return stored_cell(row, name_columns[input]);
}

static const char *tidy(const char *cell)
{
	if (!cell)
		return "";
	/* Spreadsheets write these two in capitals. */
	if (!strcasecmp(cell, "true"))
		return "true";
	return strcasecmp(cell, "false") ? cell : "false";
}

static int fill_in_keys(struct stored_row *row, struct error *error)
{
	const struct preset *preset = preset_find(stored_cell(row, "preset"), error) ?:
					      preset_find(DEFAULT_PRESET, error);

	if (!preset)
		return -1;
	for (unsigned int i = 0; i < row->columns->count; i++) {
		const struct key *key = row->columns->items[i].key;

		if (!key)
			continue;
		row->presets[key - keys] = key_format(key, &preset->settings);
		if (!*row->cells[i])
			row->cells[i] = row->presets[key - keys].text;
	}
	return 0;
}

static int read_model_version(struct stored_row *row, struct error *error)
{
	const char **cell = find_cell(row, "model_version");

	if (!**cell)
		*cell = "1";
	if (parse_count(*cell, &row->model_version, error))
		return error_context(error, "model_version");
	if (row->model_version > MODEL_VERSION)
		return error_bad_input(
			error,
			"model_version is %s, but this linkmmu's is %u; use the later one that wrote it",
			format_count(row->model_version).text, MODEL_VERSION);
	return 0;
}

int stored_row_init(struct stored_row *row, const struct columns *columns, const char *const *cells,
		    struct error *error)
{
	row->columns = columns;
	for (unsigned int i = 0; i < columns->count; i++)
		row->cells[i] = tidy(cells[i]);
	return fill_in_keys(row, error) ?: read_model_version(row, error);
}

/* A file is known by its digest, and by its name only if it has none. */
static bool is_implied(const struct stored_row *row, const struct column *column, const char *cell)
{
	if (column->key)
		return !strcmp(cell, row->presets[column->key - keys].text);
	for (enum input input = 0; input < INPUTS; input++) {
		if (!strcmp(column->name, name_columns[input]))
			return *stored_cell(row, digest_fields[input]);
	}
	return false;
}

/* A line for each cell. The preset's own values are left out, which keeps it short. */
char *stored_identity(const struct stored_row *row)
{
	char *identity = NULL;
	size_t length;
	FILE *stream = open_memstream(&identity, &length);

	if (!stream)
		return NULL;
	for (unsigned int i = 0; i < row->columns->count; i++) {
		const struct column *column = &row->columns->items[i];

		if (column->role != COLUMN_RESULT && *row->cells[i] &&
		    !is_implied(row, column, row->cells[i]))
			fprintf(stream, "%u=%s\n", i, row->cells[i]);
	}
	if (!fclose(stream))
		return identity;
	free(identity);
	return NULL;
}
