// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/json.h"

#include <math.h>
#include <stdlib.h>

#include "cli/output/output.h"
#include "util/format_version.h"
#include "util/macros.h"

json_t *json_versioned(void)
{
	return json_pack("{si}", "format_version", FORMAT_VERSION);
}

char *json_line(const json_t *value)
{
	return json_dumps(value, JSON_LINE_FLAGS);
}

int print_json(json_t *object, struct error *error)
{
	char *line = json_line(object);
	int result;

	json_decref(object);
	if (!line)
		return error_no_memory(error);
	/* A line longer than the buffer fails here, and no later flush could say why. */
	result = puts(line) == EOF ? output_failed(error) : 0;
	free(line);
	return result;
}

json_t *json_count(uint64_t count)
{
	return json_integer((json_int_t)count);
}

json_t *json_ns(uint64_t ps)
{
	if (ps % PS_PER_NS)
		return json_real((double)ps / PS_PER_NS);
	return json_count(ps / PS_PER_NS);
}

json_t *json_mean_ns(double ps)
{
	return json_ns((uint64_t)round(ps));
}

json_t *json_text(const char *text)
{
	char *escaped = NULL;
	json_t *string = NULL;
	size_t length;
	FILE *stream = open_memstream(&escaped, &length);

	if (!stream)
		return NULL;
	print_escaped(stream, text, true);
	if (!fclose(stream))
		string = json_string(escaped);
	free(escaped);
	return string;
}

json_t *json_with(json_t *object, const char *name, json_t *value)
{
	if (!json_object_set_new(object, name, value))
		return object;
	json_decref(object);
	return NULL;
}

json_t *json_with_item(json_t *array, json_t *value)
{
	if (!json_array_append_new(array, value))
		return array;
	json_decref(array);
	return NULL;
}
