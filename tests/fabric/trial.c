// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/trial.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "fabric/generate.h"
#include "config/keys.h"
#include "support/abi.h"
#include "support/support.h"

static void log_trial(const struct trial *trial)
{
	static const char *const kinds[] = { "transfer",  "copy",      "reduce", "wait", "to host",
					     "from host", "multicast", "load",	 "sum" };
	const struct graph *graph = &trial->graph;

	printf("%u GPUs:", graph->gpus);
	for (size_t i = 0; i < nr_keys; i++)
		printf(" %s=%s", keys[i].name, key_format(&keys[i], &trial->settings).text);
	putchar('\n');
	for (size_t i = 0; i < graph->ops.count; i++) {
		const struct op *op = &graph->ops.items[i];

		printf("%zu: %s %" PRIu64 " from GPU %u to %u at %" PRIu64 ", channel %u\n", i,
		       kinds[op->kind], op->bytes, (unsigned int)op->from.gpu,
		       (unsigned int)op->to.gpu, (uint64_t)op->to.offset, op->channel);
	}
	for (size_t i = 0; i < graph->dependencies.count; i++)
		printf("%u waits for %u\n", graph->dependencies.items[i].after,
		       graph->dependencies.items[i].before);
	fflush(stdout);
}

void trial_from_seed(struct trial *trial, uint64_t seed, struct hardships *hardships)
{
	struct dice dice = { .state = mix(seed) };
	uint64_t requests = pick(&dice, 100, 1000, 1000, 8000), bytes_expected;

	generate_settings(&dice, &trial->settings);
	bytes_expected = generate_graph(&dice, &trial->settings, requests, &trial->graph);
	if (test_number("LINKMMU_TEST_LOG", 0))
		log_trial(trial);
	model_run(&trial->graph, &trial->settings, &trial->wanted, hardships);
	trial->wanted.bytes_verified = bytes_expected;
}

static int same_number(const char *name, uint64_t found, uint64_t wanted, struct error *error)
{
	if (found == wanted)
		return 0;
	return error_failed(error, "%s is %" PRIu64 ", not %" PRIu64, name, found, wanted);
}

/* Both come from exact sums, so they may differ only by how the last steps round. */
static int same_mean(const char *name, double found, double wanted, struct error *error)
{
	if (fabs(found - wanted) <= 8 * DBL_EPSILON * wanted)
		return 0;
	return error_failed(error, "%s is %.17g, not %.17g", name, found, wanted);
}

static int compare(const struct run_result *found, const struct run_result *wanted,
		   struct error *error)
{
#define SAME(how, field) same_##how(#field, found->field, wanted->field, error)
	if (SAME(number, bytes_sent) || SAME(number, requests_sent) ||
	    SAME(number, bytes_verified) || SAME(number, ideal_time_ps) || SAME(number, time_ps) ||
	    SAME(number, credit_wait_ps[HOP_TO_SWITCH]) ||
	    SAME(number, credit_wait_ps[HOP_TO_STATION]))
		return -1;
	for (size_t i = 0; i < abi_counter_count; i++)
		if (same_number(abi_counters[i].name, abi_counter(&found->counters, i),
				abi_counter(&wanted->counters, i), error))
			return -1;
	for (int part = 0; part < TRIP_PARTS; part++)
		if (SAME(mean, trip_ps[part]))
			return error_context(error, "part %d", part);
	return SAME(mean, translation_share);
#undef SAME
}

int trial_check(const struct trial *trial, uint32_t workers, struct error *error)
{
	struct run_options options = {
		.backend = test_backend(),
		.workers = workers,
		.verify = trial->graph.keeps_expectations,
	};
	struct run_result found;

	if (run_once(&trial->graph, &trial->settings, &options, &found, error) ||
	    compare(&found, &trial->wanted, error))
		return error_context(error, "workers=%u", workers);
	return 0;
}
