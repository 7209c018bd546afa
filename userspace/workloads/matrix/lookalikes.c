// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/matrix/lookalikes.h"

#include <math.h>

#include "util/macros.h"

/* With fewer, margins look too much like data to be refused. */
#define LEAST_SUSPECT_GPUS 4

/* Of a total, for the error of adding fractions. */
#define TOLERANCE 1e-9

bool counts_up(const double *numbers, size_t count, size_t step)
{
	for (size_t i = 1; i < count; i++)
		if (numbers[i * step] != numbers[0] + (double)i)
			return false;
	return numbers[0] == 0 || numbers[0] == 1;
}

static bool is_symmetric(const double *cells, size_t gpus)
{
	for (size_t row = 0; row < gpus; row++)
		for (size_t column = 0; column < row; column++)
			if (cells[row * gpus + column] != cells[column * gpus + row])
				return false;
	return true;
}

/* A formula such as i + j or |i - j| also counts from 1 there, but it is symmetric. */
bool has_ranks_in_margins(const struct matrix *matrix)
{
	const double *cells = matrix->cells.items;
	size_t gpus = matrix->gpus;

	return gpus >= LEAST_SUSPECT_GPUS && cells[1] == cells[gpus] &&
	       counts_up(&cells[1], gpus - 1, 1) && counts_up(&cells[gpus], gpus - 1, gpus) &&
	       (cells[1] == 0 || !is_symmetric(cells, gpus));
}

static bool ends_in_total(const double *numbers, size_t count, size_t step)
{
	double sum = 0;

	for (size_t i = 0; i < count - 1; i++)
		sum += numbers[i * step];
	return fabs(numbers[(count - 1) * step] - sum) <= sum * TOLERANCE;
}

bool has_totals_in_margins(const struct matrix *matrix)
{
	const double *cells = matrix->cells.items;
	size_t gpus = matrix->gpus;

	if (gpus < LEAST_SUSPECT_GPUS || cells[gpus * gpus - 1] == 0)
		return false;
	for (size_t i = 0; i < gpus; i++)
		if (!ends_in_total(&cells[i * gpus], gpus, 1) ||
		    !ends_in_total(&cells[i], gpus, gpus))
			return false;
	return true;
}

#define LIST_COLUMNS 3
/* A number and a start may come before the source. */
#define LAST_SOURCE_COLUMN 2
/* Numbers this far above the ranks are plainly sizes. */
#define LEAST_BYTES 1000
#define LEAST_BYTES_PER_RANK 8
#define FEW_RANKS 16
/* In ns-3: the priority, the port and the start. */
#define FLOW_EXTRAS 3

/* What the columns of sources and destinations hold. */
struct pairs {
	size_t to_others; /* rows in which the two differ */
	size_t ranks; /* distinct ones */
	size_t lowest;
	size_t highest;
};

/* What the other columns hold. */
struct extras {
	double least_size; /* in the column where that is highest */
	size_t orderly; /* columns that never fall, as numbers, priorities and starts do not */
	bool has_constant; /* other than 0 */
};

static double cell(const struct numbers *table, size_t row, size_t column)
{
	return table->cells[row * table->columns + column];
}

/* A list is hardly ever symmetric, or the same all along its diagonal. */
static bool is_plainly_a_matrix(const struct numbers *table)
{
	bool even_diagonal = true;

	if (table->rows != table->columns)
		return false;
	for (size_t i = 0; i < table->rows; i++)
		even_diagonal &= cell(table, i, i) == cell(table, 0, 0);
	return even_diagonal || is_symmetric(table->cells, table->rows);
}

/* As i + 2j is, and a table whose rows are all alike. */
static bool is_sum_of_row_and_column(const struct numbers *table)
{
	for (size_t row = 1; row < table->rows; row++)
		for (size_t column = 1; column < table->columns; column++)
			if (cell(table, row, column) - cell(table, row, 0) !=
			    cell(table, 0, column) - cell(table, 0, 0))
				return false;
	return true;
}

/* False unless both columns hold only ranks. */
static bool read_pairs(const struct numbers *table, size_t source, struct pairs *pairs)
{
	bool seen[MATRIX_MAX_GPUS] = {};

	*pairs = (struct pairs){ .lowest = MATRIX_MAX_GPUS };
	for (size_t row = 0; row < table->rows; row++) {
		pairs->to_others += cell(table, row, source) != cell(table, row, source + 1);
		for (size_t column = source; column <= source + 1; column++) {
			double number = cell(table, row, column);
			size_t rank;

			if (number != floor(number) || number >= MATRIX_MAX_GPUS)
				return false;
			rank = (size_t)number;
			pairs->ranks += !seen[rank];
			seen[rank] = true;
			pairs->lowest = min_u64(pairs->lowest, rank);
			pairs->highest = max_u64(pairs->highest, rank);
		}
	}
	return true;
}

static void add_extra(const struct numbers *table, size_t column, struct extras *extras)
{
	double least = cell(table, 0, column);
	bool orderly = true;

	for (size_t row = 1; row < table->rows; row++) {
		least = fmin(least, cell(table, row, column));
		orderly &= cell(table, row, column) >= cell(table, row - 1, column);
	}
	extras->least_size = fmax(extras->least_size, least);
	extras->orderly += orderly;
	extras->has_constant |= orderly && least > 0 &&
				least == cell(table, table->rows - 1, column);
}

/* All ranks from 0 or 1 up, or a few from 0 of which one comes up again. */
static bool is_like_all_ranks(const struct pairs *pairs, size_t rows)
{
	if (pairs->lowest <= 1 && pairs->ranks == pairs->highest - pairs->lowest + 1)
		return true;
	return !pairs->lowest && pairs->highest < FEW_RANKS && pairs->ranks < 2 * rows;
}

/*
 * Two neighbouring columns of ranks are the first sign of a list. Many small matrices have those
 * too, so it takes a second sign, and in a wider table a third.
 */
static bool is_list_at(const struct numbers *table, size_t source)
{
	bool is_narrow = table->columns == LIST_COLUMNS;
	struct extras extras = {};
	struct pairs pairs;

	if (!read_pairs(table, source, &pairs) || 2 * pairs.to_others < table->rows)
		return false;
	for (size_t column = 0; column < table->columns; column++)
		if (column != source && column != source + 1)
			add_extra(table, column, &extras);

	if (extras.least_size >= fmax(LEAST_BYTES, (double)pairs.highest * LEAST_BYTES_PER_RANK))
		return table->columns <= LIST_COLUMNS + 1 || extras.orderly;

	/* Small sizes, which may be meant for --scale, show less. So the rest must fit exactly. */
	if (source || pairs.to_others < table->rows || extras.least_size == 0 ||
	    is_sum_of_row_and_column(table))
		return false;
	if (is_narrow && extras.least_size > (double)pairs.highest)
		return true;
	if (extras.has_constant && extras.orderly >= min_u64(table->columns - 2, FLOW_EXTRAS))
		return true;
	return is_like_all_ranks(&pairs, table->rows) && (is_narrow || extras.orderly);
}

bool is_like_a_list(const struct numbers *table)
{
	if (table->columns < LIST_COLUMNS || table->rows < 2 || is_plainly_a_matrix(table))
		return false;
	for (size_t source = 0; source <= LAST_SOURCE_COLUMN && source + 1 < table->columns;
	     source++)
		if (is_list_at(table, source))
			return true;
	return false;
}
