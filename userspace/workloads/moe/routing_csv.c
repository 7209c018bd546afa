// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* layer_id,expert_id,count. Rows may repeat, as when the files of several ranks are joined. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/csv.h"
#include "util/macros.h"
#include "util/text.h"
#include "util/units.h"
#include "workloads/moe/routing_readers.h"

enum column {
	COLUMN_LAYER,
	COLUMN_EXPERT,
	COLUMN_COUNT,
	NR_COLUMNS,
};

static const struct csv_column columns[NR_COLUMNS] = {
	[COLUMN_LAYER] = { .name = "layer_id" },
	[COLUMN_EXPERT] = { .name = "expert_id" },
	[COLUMN_COUNT] = { .name = "count" },
};

static const struct csv_format format = { columns, NR_COLUMNS, COLUMN_EXPERT };

static bool repeats_header(const struct csv *csv)
{
	for (int column = 0; column < NR_COLUMNS; column++)
		if (!text_same_word(csv->cells[column], columns[column].name))
			return false;
	return true;
}

/* NumPy and spreadsheets write 1.5e+03. */
static int parse_cell(const char *text, uint64_t *number, struct error *error)
{
	double real;

	if (!strcasestr(text, "e+") || parse_amount(text, &real, error) ||
	    real > DOCUMENT_MAX_WHOLE || real != floor(real))
		return parse_count(text, number, error);
	*number = (uint64_t)real;
	return 0;
}

static int read_row(struct routing_file *file, const struct csv *csv, uint32_t *highest,
		    struct error *error)
{
	uint64_t cells[NR_COLUMNS];

	if (repeats_header(csv))
		return 0;
	for (int column = 0; column < NR_COLUMNS; column++)
		if (parse_cell(csv->cells[column], &cells[column], error))
			return error_context(error, "%s", columns[column].name);
	if (routing_check_expert(file, cells[COLUMN_EXPERT], error) ||
	    routing_check_layer(file, cells[COLUMN_LAYER], error))
		return -1;
	*highest = max_u64(*highest, cells[COLUMN_EXPERT]);
	return routing_add_count(file, cells[COLUMN_LAYER], cells[COLUMN_EXPERT],
				 cells[COLUMN_COUNT], error);
}

static int read_rows(struct routing_file *file, struct csv *csv, struct error *error)
{
	uint32_t highest = 0, rows = 0;
	int more;

	for (int column = 0; column < NR_COLUMNS; column++)
		if (!csv->cells[column])
			return error_bad_input(error, "line %u: the header lacks the column %s",
					       csv->file.line_number, columns[column].name);
	for (; (more = csv_next(csv, error)) > 0; rows++)
		if (read_row(file, csv, &highest, error))
			return error_context(error, "line %u", csv->file.line_number);
	return more || !rows ? more : routing_check_highest(file, highest, error);
}

int routing_read_csv(struct routing_file *file, struct document *document, struct error *error)
{
	FILE *stream = fmemopen(document->text, document->length, "r");
	struct csv csv;
	int result;

	if (!stream)
		return error_no_memory(error);
	if (csv_adopt(&csv, stream, &format, error))
		return -1;
	result = read_rows(file, &csv, error);
	csv_close(&csv);
	return result;
}
