// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/inputs.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/options/experiment.h"
#include "cli/output/json.h"

/* Stored results hold these digests, so the function must not change. */
#define FNV_OFFSET_BASIS 0xcbf29ce484222325
#define FNV_PRIME 0x100000001b3

const char *const digest_fields[INPUTS] = { "file_digest", "model_digest", "routing_digest" };

static struct digest digest_with(uint64_t hash)
{
	struct digest digest;

	snprintf(digest.text, sizeof(digest.text), "fnv1a:%016" PRIx64, hash);
	return digest;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	while (*text)
		hash = (hash ^ (unsigned char)*text++) * FNV_PRIME;
	return hash;
}

static struct digest digest_of(const char *path)
{
	uint64_t hash = FNV_OFFSET_BASIS;
	struct digest digest = {};
	struct stat status;
	FILE *stream;

	if (!path || !strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode))
		return digest;
	stream = fopen(path, "re");
	if (!stream)
		return digest;
	for (int byte; (byte = getc_unlocked(stream)) != EOF;)
		hash = (hash ^ byte) * FNV_PRIME;
	if (!ferror(stream))
		digest = digest_with(hash);
	fclose(stream);
	return digest;
}

/* A folder or a scenario is known by its files. Their names count, since they may give ranks. */
static struct digest digest_input(const struct inputs *inputs, enum input input)
{
	const char *path = inputs->paths[input];
	struct digest digest = digest_of(path);
	uint64_t hash = hash_text(FNV_OFFSET_BASIS, digest.text);
	struct paths paths = {};
	struct error ignored;

	if (input != INPUT_FILE || !path || (!*digest.text && !path_is_folder(path)))
		return digest;
	/* What cannot be read is for the run to report. */
	options_list_inner_files(inputs->options, &paths, &ignored);
	array_for_each(file, &paths) {
		hash = hash_text(hash, basename(*file));
		if (strcmp(*file, path) != 0)
			hash = hash_text(hash, digest_of(*file).text);
		digest = digest_with(hash);
	}
	paths_free(&paths);
	return digest;
}

void inputs_init(struct inputs *inputs, const struct options *options)
{
	const char *const *values = options->values;

	inputs->options = options;
	inputs->paths[INPUT_FILE] = values[OPTION_MATRIX] ?: values[OPTION_MSCCL];
	if (!inputs->paths[INPUT_FILE])
		inputs->paths[INPUT_FILE] = values[OPTION_SCENARIO] ?: options_trace(options);
	inputs->paths[INPUT_MODEL] = values[OPTION_MODEL];
	inputs->paths[INPUT_ROUTING] = experiment_input(options, OPTION_ROUTING);
	for (enum input input = 0; input < INPUTS; input++)
		inputs->digests[input] = digest_input(inputs, input);
}

int inputs_check(const struct inputs *inputs, struct error *error)
{
	for (enum input input = 0; input < INPUTS; input++) {
		if (strcmp(digest_input(inputs, input).text, inputs->digests[input].text) != 0)
			return error_failed(error, "%s has changed since this command began",
					    inputs->paths[input]);
	}
	return 0;
}

/*
 * Fields of digests: 64-bit FNV-1a hashes of the input files. A pipe has none.
 * @file_digest: Of the workload's file, or of all files of a job's trace.
 * @model_digest, routing_digest: Of the files of --model and --routing.
 */
json_t *json_with_inputs(json_t *run, const struct inputs *inputs,
			 const struct workload_request *request)
{
	const char *named[INPUTS] = { request->path, request->model, request->routing };

	for (enum input input = 0; input < INPUTS; input++) {
		if (named[input] && *inputs->digests[input].text)
			run = json_with(run, digest_fields[input],
					json_string(inputs->digests[input].text));
	}
	return run;
}
