// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Rows in the chosen format. Each is put together in memory, and written with one call. */
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "cli/sweep/sweep.h"

static int lines_open(struct lines *lines, struct error *error)
{
	lines->stream = open_memstream(&lines->text, &lines->length);
	return lines->stream ? 0 : error_no_memory(error);
}

/* @result is that of filling them. */
static int lines_send(struct lines *lines, int result, struct sweep *sweep, struct error *error)
{
	if (fclose(lines->stream) && !result)
		result = error_no_memory(error);
	if (!result)
		result = destination_write(&sweep->destination, lines->text, lines->length, error);
	free(lines->text);
	return result;
}

int write_header(struct sweep *sweep, struct error *error)
{
	struct lines lines;

	if (sweep->has_header)
		return 0;
	if (lines_open(&lines, error))
		return -1;
	if (sweep->format == FORMAT_CSV) {
		csv_print_header(lines.stream, &sweep->columns);
		fputc('\n', lines.stream);
	} else if (sweep->format == FORMAT_TABLE && !sweep->is_nccl) {
		sweep->has_states = table_needs_states(&sweep->grid);
		table_print_header(lines.stream, &sweep->grid, sweep->has_states);
	}
	return lines_send(&lines, 0, sweep, error);
}

static int print_json_row(FILE *stream, const json_t *row, struct error *error)
{
	char *line = json_line(row);

	if (!line)
		return error_no_memory(error);
	fputs(line, stream);
	free(line);
	return 0;
}

static int print_csv_row(FILE *stream, const struct columns *columns, const json_t *row,
			 struct error *error)
{
	struct cells cells;

	if (cells_init(&cells, columns, row, error))
		return -1;
	csv_print_cells(stream, columns, cells.texts);
	cells_free(&cells);
	return 0;
}

static int print_nccl_row(FILE *stream, struct sweep *sweep, size_t point, const json_t *row,
			  struct error *error)
{
	nccl_print_row(stream, &sweep->nccl_table, &sweep->grid, point, sweep->nccl_type, row);
	if (!json_object_get(row, "steady"))
		return 0;
	if (!sweep->footnotes.stream && lines_open(&sweep->footnotes, error))
		return -1;
	table_print_states(sweep->footnotes.stream, &sweep->grid, point, row);
	return 0;
}

static int print_row(FILE *stream, struct sweep *sweep, size_t point, const json_t *row,
		     struct error *error)
{
	int result = 0;

	if (sweep->format == FORMAT_TABLE && sweep->is_nccl)
		result = print_nccl_row(stream, sweep, point, row, error);
	else if (sweep->format == FORMAT_TABLE)
		table_print_row(stream, &sweep->grid, point, row, sweep->has_states);
	else if (sweep->format == FORMAT_CSV)
		result = print_csv_row(stream, &sweep->columns, row, error);
	else
		result = print_json_row(stream, row, error);
	fputs(sweep->destination.line_end, stream);
	return result;
}

void note_max_gpus(struct sweep *sweep, const json_t *row)
{
	uint64_t gpus = row_count(row, "gpus");
	uint64_t most = row_count(json_object_get(row, "config"), "max_gpus");

	if (!row_exceeds_max_gpus(row) || row_is_empty(row) ||
	    (gpus == sweep->noted_gpus && most == sweep->noted_max_gpus))
		return;
	print_note(
		"such a system has at most %s GPUs (max_gpus); the rows with %s suppose one switch level with room for them",
		format_count(most).text, format_count(gpus).text);
	sweep->noted_gpus = gpus;
	sweep->noted_max_gpus = most;
}

int write_row(struct sweep *sweep, size_t point, const json_t *row, struct error *error)
{
	unsigned long long changes = row_count(row, "outside_changes");
	struct lines lines;

	note_max_gpus(sweep, row);
	if (*row_text(row, "mislabelled") && !(sweep->is_nccl && sweep->format == FORMAT_TABLE))
		print_note("%s: the busbw is that of a custom program: %s",
			   grid_name(&sweep->grid, point).text, row_text(row, "mislabelled"));
	if (changes)
		print_note("%s: " OUTSIDE_CHANGES_WARNING, grid_name(&sweep->grid, point).text,
			   changes);
	if (row_is_empty(row) && sweep->format != FORMAT_TABLE) {
		print_note("%s: no row, since the size rounds down to 0",
			   grid_name(&sweep->grid, point).text);
		return 0;
	}
	if (lines_open(&lines, error))
		return -1;
	return lines_send(&lines, print_row(lines.stream, sweep, point, row, error), sweep, error);
}

int write_footer(struct sweep *sweep, struct error *error)
{
	struct lines lines;

	if (lines_open(&lines, error))
		return -1;
	nccl_print_end(lines.stream, &sweep->nccl_table);
	if (sweep->footnotes.stream && !fflush(sweep->footnotes.stream))
		fputs(sweep->footnotes.text, lines.stream);
	if (lines_send(&lines, 0, sweep, error))
		return -1;
	return destination_sync(&sweep->destination, error);
}
