/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A row is the JSON of one point's run. A field that it lacks reads as zero, or as "". */
#ifndef CLI_SWEEP_ROW_H
#define CLI_SWEEP_ROW_H

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>

static inline uint64_t row_count(const json_t *row, const char *field)
{
	return json_integer_value(json_object_get(row, field));
}

static inline double row_number(const json_t *row, const char *field)
{
	return json_number_value(json_object_get(row, field));
}

static inline const char *row_text(const json_t *row, const char *field)
{
	return json_string_value(json_object_get(row, field)) ?: "";
}

static inline bool row_exceeds_max_gpus(const json_t *row)
{
	return json_is_true(json_object_get(row, "exceeds_max_gpus"));
}

/* For a size of nccl-tests' that rounds down to nothing, so that there is no run. */
static inline bool row_is_empty(const json_t *row)
{
	return !json_object_get(row, "config");
}

#endif /* CLI_SWEEP_ROW_H */
