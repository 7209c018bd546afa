/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A square table of numbers in a text file: a row for each sender, a column for each receiver. */
#ifndef MATRIX_MATRIX_H
#define MATRIX_MATRIX_H

#include <stdint.h>

#include "config/settings.h"
#include "util/array.h"
#include "util/error.h"

#define MATRIX_MAX_GPUS POD_MAX_GPUS
#define MATRIX_MAX_LINES 100000
/* JSON has a whole matrix on one line, or a line for each cell. */
#define MATRIX_MAX_PRINTED_LINES 2000000
#define MATRIX_MAX_PRINTED_LINE_BYTES (32 << 20)
#define MATRIX_MAX_FILE_BYTES (128 << 20)
#define MATRIX_MAX_TITLE_LINES 32

struct matrix {
	uint32_t gpus;
	ARRAY(double) cells; /* row by row; finite, and not negative */
};

/* An error names the file, and leaves nothing to free. "-" is standard input. */
int matrix_read(const char *path, struct matrix *matrix, struct error *error);
void matrix_free(struct matrix *matrix);

#endif /* MATRIX_MATRIX_H */
