/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A workload's files, known by their content. */
#ifndef CLI_OUTPUT_INPUTS_H
#define CLI_OUTPUT_INPUTS_H

#include <jansson.h>

#include "cli/options/experiment.h"

enum input {
	INPUT_FILE, /* a matrix, an MSCCL program, a trace or a scenario */
	INPUT_MODEL,
	INPUT_ROUTING,
	INPUTS,
};

/* The fields of a result that hold their digests. */
extern const char *const digest_fields[INPUTS];

struct digest {
	char text[sizeof("fnv1a:0123456789abcdef")];
};

struct inputs {
	const char *paths[INPUTS]; /* NULL if none is given */
	struct digest digests[INPUTS]; /* empty also for a pipe, which cannot be read again */
	const struct options *options;
};

/* Call it once a workload has accepted the files, since it reads them without a limit. */
void inputs_init(struct inputs *inputs, const struct options *options);

/* Fails if one has changed since. */
int inputs_check(const struct inputs *inputs, struct error *error);

/* As json_with(): adds the digests of those that @request names. */
json_t *json_with_inputs(json_t *run, const struct inputs *inputs,
			 const struct workload_request *request);

#endif /* CLI_OUTPUT_INPUTS_H */
