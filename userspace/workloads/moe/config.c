// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/config.h"

#include <inttypes.h>

#include "util/macros.h"

/* Where Mistral's params.json and DBRX keep what concerns the experts. */
static const char *const expert_sections[] = { "moe", "ffn_config" };

static int merge_section(json_t *config, json_t *section, struct error *error)
{
	const char *key;
	json_t *value;

	json_object_foreach(section, key, value) {
		json_t *outer = json_object_get(config, key);

		if (json_is_number(outer) && json_is_number(value) && !json_equal(outer, value))
			return error_bad_input(error,
					       "%.64s is %.15g, but %.15g outside the section", key,
					       json_number_value(value), json_number_value(outer));
		if ((!outer || json_is_null(outer)) && json_object_set(config, key, value))
			return error_no_memory(error);
	}
	return 0;
}

int config_find(json_t *values, json_t **config, struct error *error)
{
	json_t *section;

	*config = json_array_get(values, 0);
	if (json_array_size(values) > 1 || !json_is_object(*config))
		return error_bad_input(error, "a model's config is one JSON object");
	if (document_member(*config, "text_config", &section, error))
		return -1;
	if (json_is_object(section))
		*config = section;

	for (size_t i = 0; i < ARRAY_SIZE(expert_sections); i++) {
		if (document_member(*config, expert_sections[i], &section, error))
			return -1;
		if (merge_section(*config, section, error))
			return error_context(error, "%s", expert_sections[i]);
	}
	return 0;
}

int config_read(json_t *config, const struct field *field, uint32_t *number, struct error *error)
{
	const char *found = NULL;

	for (size_t i = 0; field->names[i]; i++) {
		json_t *member;
		uint64_t value;

		if (document_member(config, field->names[i], &member, error))
			return -1;
		if (!member)
			continue;
		if (document_whole(member, field->least, field->most, &value, error))
			return error_context(error, "%s", field->names[i]);
		if (found && value != *number)
			return error_bad_input(error, "%s is %u, but %s is %" PRIu64, found,
					       *number, field->names[i], value);
		found = field->names[i];
		*number = value;
	}
	return 0;
}

int config_require(json_t *config, const struct field *field, uint32_t *number, struct error *error)
{
	if (config_read(config, field, number, error))
		return -1;
	if (!*number)
		return error_bad_input(error, "the config has neither %s nor %s", field->names[0],
				       field->names[1]);
	return 0;
}
