// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Writes the rows, each with one call, and the notes on them. */
#include <string.h>

#include "cli/output/output.h"
#include "cli/sweep/resume/stored.h"
#include "cli/sweep/sweep.h"
#include "cli/sweep/table.h"

static int lines_open(struct lines *lines, struct error *error)
{
	lines->stream = open_memstream(&lines->text, &lines->length);
	return lines->stream ? 0 : error_no_memory(error);
}

static int lines_send(struct lines *lines, struct sweep *sweep, struct error *error)
{
	struct destination *destination = &sweep->file.destination;
	int result;

	if (fclose(lines->stream))
		result = error_no_memory(error);
	else
		result = destination_write(destination, lines->text, lines->length, error);
	free(lines->text);
	return result;
}

int write_header(struct sweep *sweep, struct error *error)
{
	struct lines lines;

	if (sweep->file.has_header)
		return 0;
	if ((prints_nccl_table(sweep) && lines_open(&sweep->footnotes, error)) ||
	    lines_open(&lines, error))
		return -1;
	if (sweep->file.format == FORMAT_CSV) {
		csv_print_header(lines.stream, &sweep->file.columns);
		fputc('\n', lines.stream);
	} else if (sweep->file.format == FORMAT_TABLE && !sweep->nccl_type) {
		sweep->has_states = table_needs_states(&sweep->grid);
		table_print_header(lines.stream, &sweep->grid, sweep->has_states);
	}
	return lines_send(&lines, sweep, error);
}

/* Begins a table, and ends the one before, where it has to. */
static void print_nccl_row(FILE *stream, struct sweep *sweep, const struct row *row)
{
	const char *heading = row->text, *line = strchr(heading, '\0') + 1;
	struct nccl_table *table = &sweep->nccl_table;

	if (row->nccl_table.number != table->number)
		nccl_print_end(stream, table);
	if (table->rows) {
		table->rows++;
		table->busbw_sum += row->nccl_table.busbw_sum;
	} else {
		*table = row->nccl_table;
		fputs(heading, stream);
	}
	fputs(line, stream);
	fputs(strchr(line, '\0') + 1, sweep->footnotes.stream);
}

void note_max_gpus(struct sweep *sweep, const struct row *row)
{
	if (!row->exceeded_max_gpus ||
	    (row->gpus == sweep->noted_gpus && row->exceeded_max_gpus == sweep->noted_max_gpus))
		return;
	print_note(
		"such a system has at most %u GPUs (max_gpus); the rows with %u suppose one switch level with room for them",
		row->exceeded_max_gpus, row->gpus);
	sweep->noted_gpus = row->gpus;
	sweep->noted_max_gpus = row->exceeded_max_gpus;
}

static void print_notes(struct sweep *sweep, const char *name, const struct row *row)
{
	note_max_gpus(sweep, row);
	if (*row->mislabelled && !prints_nccl_table(sweep))
		print_note("%s: the busbw is that of a custom program: %s", name, row->mislabelled);
	if (row->is_approximate)
		print_note("%s: " APPROXIMATE_NOTE, name);
	if (row->outside_changes)
		print_note("%s: " OUTSIDE_CHANGES_WARNING, name, row->outside_changes);
	if (row->is_empty && !prints_nccl_table(sweep))
		print_note("%s: no row, since the size rounds down to 0", name);
}

int write_row(struct sweep *sweep, size_t point, const struct row *row, struct error *error)
{
	struct sweep_file *file = &sweep->file;
	const char *cells[CSV_MAX_COLUMNS];
	struct lines lines;

	print_notes(sweep, grid_name(&sweep->grid, point).text, row);
	if (row->is_empty && !prints_nccl_table(sweep))
		return 0;
	if (file->format == FORMAT_CSV) {
		cells_unpack(cells, &file->columns, row->text);
		if (stored_make_room(file, cells, error))
			return -1;
	}
	if (lines_open(&lines, error))
		return -1;
	if (file->format == FORMAT_CSV)
		csv_print_cells(lines.stream, &file->columns, cells);
	else if (prints_nccl_table(sweep))
		print_nccl_row(lines.stream, sweep, row);
	else
		fputs(row->text, lines.stream);
	fputs(file->destination.line_end, lines.stream);
	return lines_send(&lines, sweep, error);
}

int write_footer(struct sweep *sweep, struct error *error)
{
	struct lines lines;

	if (lines_open(&lines, error))
		return -1;
	nccl_print_end(lines.stream, &sweep->nccl_table);
	if (sweep->footnotes.stream && !fflush(sweep->footnotes.stream))
		fputs(sweep->footnotes.text, lines.stream);
	if (lines_send(&lines, sweep, error))
		return -1;
	return destination_sync(&sweep->file.destination, error);
}
