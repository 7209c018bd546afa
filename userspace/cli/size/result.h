/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The two ways to show a sizing. */
#ifndef CLI_SIZE_RESULT_H
#define CLI_SIZE_RESULT_H

#include <jansson.h>

#include "experiment/sizing/sizing.h"

/* @experiment has run with the user's own settings. */
void size_print(const struct experiment *experiment, const struct sizing *sizing, bool details);

/* A part of that. */
void size_print_details(const struct sizing *sizing);

/* NULL if there is no memory. */
json_t *size_json(const struct experiment *experiment, const struct sizing *sizing);

#endif /* CLI_SIZE_RESULT_H */
