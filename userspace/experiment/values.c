// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/values.h"

#include <string.h>

const struct unit_kind unit_counts = { parse_count, format_count };
const struct unit_kind unit_sizes = { parse_size, format_size };
const struct unit_kind unit_times = { parse_time, format_time };
static const struct unit_kind unit_rates = { parse_rate, format_rate };
static const struct unit_kind unit_decimals = { parse_decimal, format_decimal };

const struct unit_kind *unit_of_key(const struct key *key)
{
	switch (key->type) {
	case KEY_COUNT:
		return &unit_counts;
	case KEY_DECIMAL:
		return &unit_decimals;
	case KEY_SIZE:
		return &unit_sizes;
	case KEY_TIME:
		return &unit_times;
	case KEY_RATE:
		return &unit_rates;
	default:
		return NULL;
	}
}

int values_add(struct values *values, const char *text, uint64_t number, struct error *error)
{
	struct value value = { .number = number };

	if (values->count == MAX_LIST_VALUES)
		return error_bad_input(error, "over the limit of %s values in a list",
				       format_grouped(MAX_LIST_VALUES).text);
	value.text = strdup(text);
	if (value.text && array_append(values, value))
		return 0;
	free(value.text);
	return error_no_memory(error);
}

static int add_once(struct values *values, const char *text, uint64_t number, struct error *error)
{
	array_for_each(value, values) {
		if (value->number == number && !strcmp(value->text, text))
			return 0;
	}
	return values_add(values, text, number, error);
}

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && end[-1] == ' ')
		*--end = '\0';
	return text + strspn(text, " ");
}

static int add_range(struct values *values, const char *from, const char *to,
		     const struct unit_kind *unit, struct error *error)
{
	uint64_t number, last;

	if (unit->parse(from, &number, error) || unit->parse(to, &last, error))
		return error_context(error, "'%.64s..%.64s'", from, to);
	if (!number)
		return error_bad_input(
			error,
			"'%s..%s': a range doubles, so it cannot start at 0; put '0,' before one",
			from, to);
	if (number > last)
		return error_bad_input(error, "'%s..%s' runs backwards; use %s..%s", from, to, to,
				       from);
	for (;; number *= 2) {
		if (add_once(values, unit->format(number).text, number, error))
			return -1;
		if (number > last / 2)
			return 0;
	}
}

static int add_item(struct values *values, char *item, const struct unit_kind *unit,
		    struct error *error)
{
	char *dots = strstr(item, "..");
	uint64_t number;

	if (unit && dots) {
		*dots = '\0';
		return add_range(values, trim(item), trim(dots + 2), unit, error);
	}
	if (unit && !unit->parse(item, &number, error))
		return add_once(values, unit->format(number).text, number, error);
	return add_once(values, item, 0, error);
}

int values_parse(struct values *values, const char *list, const struct unit_kind *unit,
		 struct error *error)
{
	char *copy = strdup(list), *rest = copy;
	int result = copy ? 0 : error_no_memory(error);

	while (rest && !result) {
		char *item = trim(strsep(&rest, ","));

		if (*item)
			result = add_item(values, item, unit, error);
		else
			result = error_bad_input(error, "a value is missing in '%.64s'", list);
	}
	free(copy);
	return result;
}

void values_free(struct values *values)
{
	array_for_each(value, values)
		free(value->text);
	array_free(values);
}
