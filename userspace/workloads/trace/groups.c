// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/trace/groups.h"

#include <string.h>

#include <jansson.h>

#include "util/text.h"
#include "util/textfile.h"
#include "util/units.h"

void group_table_free(struct group_table *table)
{
	intern_free(&table->names);
	intern_free(&table->lists);
	array_free(&table->members);
	*table = (struct group_table){};
}

int group_table_add(struct group_table *table, const char *name, struct members members,
		    struct error *error)
{
	bool seen[POD_MAX_GPUS] = {};
	int number, list;

	for (uint32_t i = 0; i < members.count; i++) {
		uint32_t rank = members.ranks[i];

		if (rank >= POD_MAX_GPUS)
			return error_bad_input(
				error, "group '%.64s' has rank %u, over the limit of %u ranks",
				name, rank, POD_MAX_GPUS);
		if (seen[rank])
			return error_bad_input(error, "group '%.64s' has rank %u twice", name,
					       rank);
		seen[rank] = true;
		table->world = max_u64(table->world, rank + 1);
	}
	if (table->members.count == CAPTURE_MAX_GROUPS)
		return error_bad_input(error, "over the limit of %u groups", CAPTURE_MAX_GROUPS);

	list = intern(&table->lists, members.ranks, members.count * sizeof(*members.ranks));
	number = intern_text(&table->names, name);
	if (list < 0 || number < 0 ||
	    ((size_t)number == table->members.count && !array_append(&table->members, list)))
		return error_no_memory(error);
	return 0;
}

bool group_table_find(const struct group_table *table, const char *name, struct members *members)
{
	int number = intern_find(&table->names, name, strlen(name));

	if (number >= 0)
		*members = members_in(&table->lists, table->members.items[number]);
	return number >= 0;
}

static int add_list(struct group_table *table, const char *name, const json_t *list,
		    struct error *error)
{
	size_t count = json_array_size(list);
	uint32_t ranks[POD_MAX_GPUS];

	if (count > POD_MAX_GPUS)
		return error_bad_input(error, "group '%.64s' is over the limit of %u ranks", name,
				       POD_MAX_GPUS);
	for (size_t i = 0; i < count; i++) {
		const json_t *item = json_array_get(list, i);
		json_int_t rank = json_integer_value(item);

		if (!json_is_integer(item) || rank < 0 || rank > INT32_MAX)
			return error_bad_input(error, "group '%.64s': item %zu is no rank", name,
					       i + 1);
		ranks[i] = rank;
	}
	sort_items(ranks, count, sizeof(*ranks), compare_u32_items);
	return group_table_add(table, name, (struct members){ ranks, count }, error);
}

static json_t *parse(const char *text, size_t length, struct error *error)
{
	size_t mark = text_starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
	json_error_t cause;
	json_t *root = json_loadb(text + mark, length - mark, JSON_REJECT_DUPLICATES, &cause);

	if (!root)
		error_set(error, STATUS_BAD_INPUT, "line %d: not valid JSON: %s", cause.line,
			  cause.text);
	return root;
}

static json_t *load(const char *path, struct error *error)
{
	struct source source;
	json_t *root = NULL;
	char *text;
	int length;

	if (source_open(&source, path, error))
		return NULL;
	text = calloc(1, GROUPS_MAX_FILE_BYTES + 2);
	length = text ? source_read(&source, text, GROUPS_MAX_FILE_BYTES + 1, error) :
			error_no_memory(error);
	if (length > GROUPS_MAX_FILE_BYTES)
		error_set(error, STATUS_BAD_INPUT, "over the limit of %s",
			  format_rough_size(GROUPS_MAX_FILE_BYTES).text);
	else if (length >= 0 && !textfile_refuse_binary(text, error))
		root = parse(text, length, error);
	free(text);
	source_close(&source);
	return root;
}

static bool has_only_lists(json_t *root)
{
	const char *name;
	json_t *list;

	json_object_foreach(root, name, list)
		if (!json_array_size(list))
			return false;
	return json_object_size(root);
}

bool is_group_file(const char *path)
{
	struct error ignored;
	json_t *root = load(path, &ignored);
	bool result = has_only_lists(root);

	json_decref(root);
	return result;
}

static int add_lists(struct group_table *table, json_t *root, struct error *error)
{
	const char *name;
	json_t *list;

	if (!json_is_object(root))
		return error_bad_input(error,
				       "groups are written as {\"1\": [0, 1], \"2\": [2, 3]}");
	json_object_foreach(root, name, list) {
		if (!json_array_size(list))
			return error_bad_input(error,
					       "group '%.64s' needs a list of ranks, as in [0, 1]",
					       name);
		if (add_list(table, name, list, error))
			return -1;
	}
	return 0;
}

int group_table_read(struct group_table *table, const char *path, struct error *error)
{
	json_t *root = load(path, error);
	int result = root ? add_lists(table, root, error) : -1;

	json_decref(root);
	return result ? error_context(error, "%s", input_name(path)) : 0;
}

static int add_pytorch_group(struct group_table *table, const json_t *group, struct error *error)
{
	const char *name = json_string_value(json_object_get(group, "pg_name"));
	json_int_t size = json_integer_value(json_object_get(group, "group_size"));

	if (size > POD_MAX_GPUS)
		return error_bad_input(error, "a group of %lld is over the limit of %u ranks", size,
				       POD_MAX_GPUS);
	if (size > table->world)
		table->world = size;
	return name ? add_list(table, name, json_object_get(group, "ranks"), error) : 0;
}

int group_table_parse_pytorch(struct group_table *table, const char *text, size_t length,
			      struct error *error)
{
	json_t *root = parse(text, length, error);
	int result = root ? 0 : -1;

	for (size_t i = 0; !result && i < json_array_size(root); i++)
		result = add_pytorch_group(table, json_array_get(root, i), error);
	json_decref(root);
	return result;
}
