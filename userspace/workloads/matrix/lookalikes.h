/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tables of numbers that are more likely something else than traffic. */
#ifndef MATRIX_LOOKALIKES_H
#define MATRIX_LOOKALIKES_H

#include "workloads/matrix/matrix.h"

/* Whether @count numbers, @step apart, go 0, 1, 2 or 1, 2, 3. */
bool counts_up(const double *numbers, size_t count, size_t step);

/* In the first row and the first column. */
bool has_ranks_in_margins(const struct matrix *matrix);

/* In the last row and the last column. */
bool has_totals_in_margins(const struct matrix *matrix);

struct numbers {
	const double *cells; /* row by row */
	size_t rows;
	size_t columns;
};

/* Whether each row may as well be a transfer: a source, a destination, a size and perhaps more. */
bool is_like_a_list(const struct numbers *table);

#endif /* MATRIX_LOOKALIKES_H */
