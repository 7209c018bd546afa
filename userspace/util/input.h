/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The file that a user names as input, where "-" is standard input. */
#ifndef UTIL_INPUT_H
#define UTIL_INPUT_H

#include <stdio.h>

#include "util/error.h"

/* Returns NULL with an error that leaves the name out. */
FILE *input_open(const char *path, struct error *error);
void input_close(FILE *stream);

/* What messages call @path. */
const char *input_name(const char *path);

#endif /* UTIL_INPUT_H */
