// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/sweep/values.h"

#include <string.h>

#include "util/text.h"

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
	for (;; number = number > last / 2 ? last : number * 2) {
		if (add_once(values, unit->format(number).text, number, error))
			return -1;
		if (number == last)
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
		return add_range(values, text_trim(item), text_trim(dots + 2), unit, error);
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
		char *item = text_trim(strsep(&rest, ","));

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
