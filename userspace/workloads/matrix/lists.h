/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Lists of transfers, as simulators read them. One that happens to be square must not run. */
#ifndef MATRIX_LISTS_H
#define MATRIX_LISTS_H

#include <stdbool.h>
#include <stddef.h>

struct numbers {
	const double *cells; /* row by row */
	size_t rows;
	size_t columns;
};

/* Whether each row may as well be a source, a destination, a size and perhaps more. */
bool is_like_a_list(const struct numbers *table);

#endif /* MATRIX_LISTS_H */
