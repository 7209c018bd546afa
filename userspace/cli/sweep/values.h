/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A list such as "0,8..64,100", in which A..B doubles from A and ends with B. */
#ifndef CLI_SWEEP_VALUES_H
#define CLI_SWEEP_VALUES_H

#include "config/keys.h"
#include "util/array.h"

#define MAX_LIST_VALUES 10000

struct value {
	char *text;
	uint64_t number; /* 0 for a word */
};

ARRAY_STRUCT(values, struct value);

/*
 * @unit is NULL for a list of words. Whatever is not a number stays as typed, for
 * the caller to judge. Repeats are dropped. Call values_free() even if it fails.
 */
int values_parse(struct values *values, const char *list, const struct unit_kind *unit,
		 struct error *error);

/* Adds one without looking for repeats. */
int values_add(struct values *values, const char *text, uint64_t number, struct error *error);

void values_free(struct values *values);

#endif /* CLI_SWEEP_VALUES_H */
