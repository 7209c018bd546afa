/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The names of rows and columns mean nothing to us, but they can show that a table is no matrix. */
#ifndef MATRIX_LABELS_H
#define MATRIX_LABELS_H

#include "workloads/matrix/row.h"

/* Refuses a label that shows a table to be other than GPUs in the order of their ranks. */
int labels_check_next(const char *previous, const char *label, struct error *error);

/* Refuses the row of number @gpu if @header gives its label to another of the @columns. */
int labels_check_place(const struct row *header, size_t columns, size_t gpu, const char *label,
		       struct error *error);

/* As "flow3" does. */
bool label_names_a_flow(const char *label);

/* As "src,dst,bytes" does. */
bool header_names_a_list(const struct row *header);

/* Refuses a header that shows the columns to be other than the receivers, in order. */
int labels_check_header(const struct row *header, struct error *error);

#endif /* MATRIX_LABELS_H */
