/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Cuts one line of a table into fields, with libcsv. */
#ifndef UTIL_CSV_LINE_H
#define UTIL_CSV_LINE_H

#include "util/array.h"
#include "util/error.h"

ARRAY_STRUCT(csv_fields, char *);

/*
 * The fields point into @line, trimmed and unquoted. A comment or an empty row has none.
 * A @separator of ' ' stands for any run of spaces and tabs.
 */
int csv_split(char *line, char separator, struct csv_fields *fields, struct error *error);

/* Other programs leave their marks on whole numbers: mends 16.0, and refuses a doubtful 1.280. */
int csv_check_point(char *field, char separator, struct error *error);

#endif /* UTIL_CSV_LINE_H */
