// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/sweep/resume/stored.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/output/json.h"
#include "cli/sweep/resume/corrections.h"

#define MAX_STORED_ROWS 1000000
#define MAX_STORED_BYTES (256 << 20)

static int name_input(struct stored_input *file, const char *path, struct error *error)
{
	json_t *name = json_text(path);

	file->name = name ? cell_text(name) : NULL;
	json_decref(name);
	if (file->name && asprintf(&file->cause, "%s has changed since they ran", path) >= 0)
		return 0;
	file->cause = NULL;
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
		if (inputs->paths[input] &&
		    name_input(&stored->files[input], inputs->paths[input], error))
			return -1;
	}
	return stored->identities && stored->causes ? 0 : error_no_memory(error);
}

void stored_free(struct stored *stored)
{
	for (enum input input = 0; input < INPUTS; input++) {
		free(stored->files[input].name);
		free(stored->files[input].cause);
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
	       (!strcmp(name, stored->files[input].name) ||
		(*digest && is_same_file(name, stored->inputs->paths[input])));
}

const char *stored_fault_of(const struct stored *stored, const struct stored_row *row)
{
	const struct correction *correction = correction_of(row);

	if (correction)
		return correction->cause;
	for (enum input input = 0; input < INPUTS; input++) {
		if (has_changed(stored, row, input))
			return stored->files[input].cause;
	}
	return NULL;
}

int stored_add_row(void *context, const struct stored_row *row, uint32_t line, struct error *error)
{
	struct stored *stored = context;
	const char *fault;
	char *identity;
	bool failed;

	if (!row)
		return 0;
	identity = stored_identity(row);
	if (!identity)
		return error_no_memory(error);
	fault = stored_fault_of(stored, row);
	failed = !fault && json_object_set_new_nocheck(stored->identities, identity, json_false());
	stored->has_outdated |= fault != NULL;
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

/*
 * The identity of @run as it would be read back, without the columns in @lacks if that is not
 * NULL. Sets @stands to whether it would then count as up to date.
 */
static char *identity_of_run(const struct columns *columns, const json_t *run, const bool *lacks,
			     bool *stands, struct error *error)
{
	struct cells cells, written;
	struct stored_row row;
	char *identity = NULL;

	if (cells_init(&cells, columns, run, error))
		return NULL;
	written = cells;
	for (unsigned int i = 0; lacks && i < columns->count; i++) {
		if (lacks[i])
			written.texts[i] = NULL;
	}
	if (!stored_row_init(&row, columns, written.texts, error)) {
		*stands = !correction_of(&row);
		identity = stored_identity(&row);
		if (!identity)
			error_set(error, STATUS_FAILED, "out of memory");
	}
	cells_free(&cells);
	return identity;
}

int stored_find(struct stored *stored, const json_t *run, struct error *error)
{
	bool stands;
	char *identity = identity_of_run(stored->columns, run, NULL, &stands, error);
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

int stored_count_superseded(void *context, const struct stored_row *row, uint32_t line,
			    struct error *error)
{
	struct stored *stored = context;
	const char *cause = row ? stored_fault_of(stored, row) : NULL;
	json_int_t count;

	if (!cause)
		return 0;
	count = json_integer_value(json_object_get(stored->causes, cause));
	if (json_object_set_new_nocheck(stored->causes, cause, json_integer(count + 1)))
		return error_no_memory(error);
	return 0;
}

int stored_would_hold(const struct columns *columns, const json_t *run, struct error *error)
{
	char *whole, *written;
	bool stands;
	int result;

	if (!columns_are_lacking(columns))
		return 1;
	whole = identity_of_run(columns, run, NULL, &stands, error);
	written = whole ? identity_of_run(columns, run, columns->lacks, &stands, error) : NULL;
	result = written ? stands && !strcmp(whole, written) : -1;
	free(whole);
	free(written);
	return result;
}
