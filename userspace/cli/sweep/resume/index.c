// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>
#include <sys/stat.h>

#include "cli/sweep/resume/stored.h"

#define MAX_STORED_ROWS 1000000
#define MAX_STORED_BYTES (256 << 20)

static int name_input(struct stored *stored, enum input input, struct error *error)
{
	const char *path = stored->inputs->paths[input];
	size_t length;
	FILE *stream = open_memstream(&stored->input_cells[input], &length);

	if (!stream)
		return error_no_memory(error);
	cell_print_text(stream, path);
	if (!fclose(stream) &&
	    asprintf(&stored->input_causes[input], "%s has changed since they ran", path) >= 0)
		return 0;
	stored->input_causes[input] = NULL;
	return error_no_memory(error);
}

int stored_init(struct stored *stored, const struct columns *columns, const struct inputs *inputs,
		struct error *error)
{
	*stored = (struct stored){
		.columns = columns,
		.inputs = inputs,
		.identities = json_object(),
		.causes = json_object(),
	};
	for (enum input input = 0; input < INPUTS; input++) {
		if (inputs->paths[input] && name_input(stored, input, error))
			return -1;
	}
	return stored->identities && stored->causes ? 0 : error_no_memory(error);
}

void stored_free(struct stored *stored)
{
	for (enum input input = 0; input < INPUTS; input++) {
		free(stored->input_cells[input]);
		free(stored->input_causes[input]);
	}
	json_decref(stored->identities);
	json_decref(stored->causes);
}

static bool is_same_file(const char *path, const char *other_path)
{
	struct stat file, other;

	return !stat(path, &file) && !stat(other_path, &other) && file.st_dev == other.st_dev &&
	       file.st_ino == other.st_ino;
}

/* Whether @row ran with this file of the sweep's, however it spelt it, when that held other bytes. */
static bool has_changed(const struct stored *stored, const struct stored_row *row, enum input input)
{
	const char *name, *digest;

	if (!stored->inputs->paths[input])
		return false;
	name = stored_input_name(row, input);
	digest = stored_cell(row, digest_fields[input]);
	return strcmp(digest, stored->inputs->digests[input].text) != 0 &&
	       (!strcmp(name, stored->input_cells[input]) ||
		(*digest && is_same_file(name, stored->inputs->paths[input])));
}

const char *stored_fault_of(const struct stored *stored, const struct stored_row *row)
{
	const char *correction = stored_correction(row);

	if (correction)
		return correction;
	for (enum input input = 0; input < INPUTS; input++) {
		if (has_changed(stored, row, input))
			return stored->input_causes[input];
	}
	return NULL;
}

static int count_cause(struct stored *stored, const char *cause)
{
	json_int_t count = json_integer_value(json_object_get(stored->causes, cause));

	return json_object_set_new_nocheck(stored->causes, cause, json_integer(count + 1));
}

int stored_add_row(void *context, const struct stored_row *row, uint32_t line, struct error *error)
{
	struct stored *stored = context;
	const char *fault;
	char *identity;
	int failed;

	if (!row)
		return 0;
	identity = stored_identity(row);
	if (!identity)
		return error_no_memory(error);
	fault = stored_fault_of(stored, row);
	if (fault)
		failed = count_cause(stored, fault);
	else
		failed = json_object_set_new_nocheck(stored->identities, identity, json_false());
	stored->bytes += strlen(identity);
	free(identity);
	if (failed)
		return error_no_memory(error);
	if (++stored->nr_rows > MAX_STORED_ROWS || stored->bytes > MAX_STORED_BYTES)
		return error_bad_input(error,
				       "over the limit of %s rows, or of %s in their settings",
				       format_grouped(MAX_STORED_ROWS).text,
				       format_rough_size(MAX_STORED_BYTES).text);
	return 0;
}

static char *identity_of(struct stored_row *row, const struct columns *columns,
			 const char *const *cells, struct error *error)
{
	char *identity;

	if (stored_row_init(row, columns, cells, error))
		return NULL;
	identity = stored_identity(row);
	if (!identity)
		error_set(error, STATUS_FAILED, "out of memory");
	return identity;
}

int stored_find(struct stored *stored, const char *const *cells, struct error *error)
{
	struct stored_row row;
	char *identity = identity_of(&row, stored->columns, cells, error);
	const json_t *entry;

	if (!identity)
		return -1;
	entry = json_object_get(stored->identities, identity);
	if (json_is_false(entry)) {
		stored->nr_found++;
		json_object_set_new_nocheck(stored->identities, identity, json_true());
	}
	free(identity);
	return !!entry;
}

int stored_would_hold(const struct columns *columns, const char *const *cells, struct error *error)
{
	const char *kept[CSV_MAX_COLUMNS] = {};
	struct stored_row row;
	char *whole, *written;
	int result;

	if (!columns_are_lacking(columns))
		return 1;
	for (unsigned int i = 0; i < columns->count; i++)
		kept[i] = columns->lacks[i] ? NULL : cells[i];
	whole = identity_of(&row, columns, cells, error);
	written = whole ? identity_of(&row, columns, kept, error) : NULL;
	result = written ? !stored_correction(&row) && !strcmp(whole, written) : -1;
	free(whole);
	free(written);
	return result;
}
