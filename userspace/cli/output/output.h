/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the commands share in writing to stdout and stderr. */
#ifndef CLI_OUTPUT_OUTPUT_H
#define CLI_OUTPUT_OUTPUT_H

#include <stdint.h>
#include <stdio.h>

#include <jansson.h>

#include "util/error.h"

/* Raised only when a field changes its meaning or goes; new fields leave it alone. */
#define JSON_FORMAT_VERSION 1

/* What a result says if its outside_changes, the %llu, is not 0. */
#define OUTSIDE_CHANGES_WARNING \
	"Link MMUs were tuned or flushed from outside (outside_changes=%llu), so the settings alone do not give this result"

/* Writes a user's text with control characters and broken UTF-8 as \xNN. */
void print_text(FILE *stream, const char *text);

/* One line on stderr, after "linkmmu: ". */
PRINTF_LIKE(1, 2) void print_note(const char *format, ...);

/* Fails if anything written to stdout so far was lost. */
int flush_output(struct error *error);

/* @value on one line, without an ending, for the caller to free. NULL without memory. */
char *json_line(const json_t *value);

/* Prints @object on one line and releases it. NULL means that there was no memory for it. */
int print_json(json_t *object, struct error *error);

json_t *json_count(uint64_t count);

/* Nanoseconds, exact to the picosecond up to 1000 s, and a whole number where they are one. */
json_t *json_ns(uint64_t ps);

/* A string from any bytes; those that are not UTF-8 become \xNN. */
json_t *json_text(const char *text);

/*
 * These take over @value and return the container. If either is NULL or memory runs
 * out, they release both and return NULL, so only the last result needs a check.
 */
json_t *json_with(json_t *object, const char *name, json_t *value);
json_t *json_with_item(json_t *array, json_t *value);

#endif /* CLI_OUTPUT_OUTPUT_H */
