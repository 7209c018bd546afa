// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/inputs.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/output/json.h"
#include "workloads/moe/router.h"

/* Stored results hold these digests, so the function must not change. */
#define FNV_OFFSET_BASIS 0xcbf29ce484222325
#define FNV_PRIME 0x100000001b3

const char *const digest_fields[INPUTS] = { "file_digest", "model_digest", "routing_digest" };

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
		snprintf(digest.text, sizeof(digest.text), "fnv1a:%016" PRIx64, hash);
	fclose(stream);
	return digest;
}

/* As for the router, a word is no file even if a file has that name. */
static const char *routing_path(const char *routing)
{
	if (!routing || !strcasecmp(routing, routing_names[ROUTING_UNIFORM]) ||
	    !strcasecmp(routing, routing_names[ROUTING_ZIPF]))
		return NULL;
	return routing;
}

void inputs_init(struct inputs *inputs, const struct options *options)
{
	inputs->paths[INPUT_FILE] = options->values[OPTION_MATRIX] ?: options->values[OPTION_MSCCL];
	inputs->paths[INPUT_MODEL] = options->values[OPTION_MODEL];
	inputs->paths[INPUT_ROUTING] = routing_path(options->values[OPTION_ROUTING]);
	for (enum input input = 0; input < INPUTS; input++)
		inputs->digests[input] = digest_of(inputs->paths[input]);
}

int inputs_check(const struct inputs *inputs, struct error *error)
{
	for (enum input input = 0; input < INPUTS; input++) {
		if (strcmp(digest_of(inputs->paths[input]).text, inputs->digests[input].text) != 0)
			return error_failed(error, "%s has changed since this command began",
					    inputs->paths[input]);
	}
	return 0;
}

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
