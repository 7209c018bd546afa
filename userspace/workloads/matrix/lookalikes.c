// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/matrix/lookalikes.h"

#include <math.h>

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

bool is_symmetric(const double *cells, size_t gpus)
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
