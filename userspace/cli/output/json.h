/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Building and printing the JSON of the commands. */
#ifndef CLI_OUTPUT_JSON_H
#define CLI_OUTPUT_JSON_H

#include <stdint.h>

#include <jansson.h>

#include "util/error.h"

/* A double gives back any decimal of 15 digits, so none shows rounding noise. */
#define JSON_LINE_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

/* An object with only format_version: the start of everything that a command prints. */
json_t *json_versioned(void);

/* @value on one line, without an ending, for the caller to free. NULL without memory. */
char *json_line(const json_t *value);

/* Prints @object on one line and releases it. NULL means that there was no memory for it. */
int print_json(json_t *object, struct error *error);

json_t *json_count(uint64_t count);

/* Nanoseconds, exact to the picosecond up to 1000 s, and a whole number where they are one. */
json_t *json_ns(uint64_t ps);
json_t *json_mean_ns(double ps);

/* A string from any bytes; those that are not UTF-8 become \xNN. */
json_t *json_text(const char *text);

/*
 * These take over @value and return the container. If either is NULL or memory runs
 * out, they release both and return NULL, so only the last result needs a check.
 */
json_t *json_with(json_t *object, const char *name, json_t *value);
json_t *json_with_item(json_t *array, json_t *value);

#endif /* CLI_OUTPUT_JSON_H */
