// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "config/presets.h"
#include "config/rules.h"
#include "experiment/schedule.h"
#include "fabric/trial.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "config/keys.h"
#include "support/abi.h"
#include "support/bare.h"

#define TAIL_ERROR 0.01

struct settings settings_with(const char *preset, const char *const *keys_and_values)
{
	struct settings settings;
	struct error error;

	if (settings_read_preset(&settings, preset, &error))
		fail_msg("%s", error.message);
	for (const char *const *key = keys_and_values; key && *key; key += 2)
		if (settings_set(&settings, key[0], key[1], &error))
			fail_msg("%s", error.message);
	return settings;
}

/* Runs the spec's iterations of @graph as it is, and sums them. */
static int run_rounds(const struct graph *graph, const struct experiment_spec *spec,
		      struct run_result *sum, struct error *error)
{
	struct latencies latencies = {};
	struct bare_run bare;
	struct run_result one;
	int result = 0;

	*sum = (struct run_result){};
	if (bare_open(&bare, graph, spec, error))
		return -1;
	for (uint32_t i = 0; !result && i < spec->iters; i++) {
		result = run_round(&bare.run, true, &latencies, &one, error);
		run_result_add(sum, &one);
	}
	result = result ?: run_finish(&bare.run, error);
	run_result_take_tails(sum, &latencies);
	latencies_free(&latencies);
	bare_close(&bare);
	return result;
}

int run_once(const struct graph *graph, const struct settings *settings,
	     const struct run_options *options, struct run_result *result, struct error *error)
{
	struct experiment_spec spec = { .settings = *settings, .options = *options, .iters = 1 };

	return run_rounds(graph, &spec, result, error);
}

struct run_result trial_run(const struct exercise *exercise, uint32_t workers)
{
	struct experiment_spec spec = {
		.settings = exercise->settings,
		.options.backend = test_backend(),
		.options.warm = exercise->warm,
		.options.workers = workers,
		.options.verify = exercise->graph.keeps_expectations,
		.compute_ps = exercise->compute_ps,
		.iters = exercise->repeats + 1,
	};
	struct run_result sum = {};
	struct error error;

	if (graph_finish(&exercise->graph, &error) ||
	    run_rounds(&exercise->graph, &spec, &sum, &error))
		fail_msg("%s", error.message);
	return sum;
}

int near_number(const char *name, uint64_t found, uint64_t wanted, double share,
		struct error *error)
{
	if (max_u64(found, wanted) - min_u64(found, wanted) <= share * wanted)
		return 0;
	return error_failed(error, "%s is %" PRIu64 ", not %" PRIu64 " (%+.2f%%)", name, found,
			    wanted, 100.0 * found / wanted - 100);
}

int same_number(const char *name, uint64_t found, uint64_t wanted, struct error *error)
{
	return near_number(name, found, wanted, 0, error);
}

/* Both come from exact sums, so they may differ only by how the last steps round. */
static int same_mean(const char *name, double found, double wanted, struct error *error)
{
	if (fabs(found - wanted) <= 8 * DBL_EPSILON * wanted)
		return 0;
	return error_failed(error, "%s is %.17g, not %.17g", name, found, wanted);
}

int same_counters(const struct linkmmu_counters *found, const struct linkmmu_counters *wanted,
		  struct error *error)
{
	for (size_t i = 0; i < abi_counter_count; i++)
		if (same_number(abi_counters[i].name, abi_counter(found, i), abi_counter(wanted, i),
				error))
			return -1;
	return 0;
}

int near_tails(const struct run_result *found, const struct run_result *wanted, struct error *error)
{
	static const char *const points[TAIL_POINTS] = { "p50", "p99", "p999", "max" };
	static const char *const kinds[LATENCY_KINDS] = { "translation", "round trip" };

	for (int kind = 0; kind < LATENCY_KINDS; kind++)
		for (int point = 0; point < TAIL_POINTS; point++)
			if (near_number(points[point], found->tails_ps[kind][point],
					wanted->tails_ps[kind][point], TAIL_ERROR, error))
				return error_context(error, "%s", kinds[kind]);
	return 0;
}

#define SAME(how, field) same_##how(#field, found->field, wanted->field, error)
#define NEAR(field, share) near_number(#field, found->field, wanted->field, share, error)

static int same_work(const struct run_result *found, const struct run_result *wanted,
		     struct error *error)
{
	return SAME(number, bytes_sent)		   ?:
		       SAME(number, requests_sent) ?:
						     SAME(number, bytes_verified);
}

int same_results(const struct run_result *found, const struct run_result *wanted,
		 struct error *error)
{
	if (same_work(found, wanted, error) || SAME(number, ideal_time_ps) ||
	    SAME(number, time_ps) || SAME(number, link_replays) ||
	    SAME(number, credit_wait_ps[HOP_TO_SWITCH]) ||
	    SAME(number, credit_wait_ps[HOP_TO_STATION]) ||
	    same_counters(&found->counters, &wanted->counters, error))
		return -1;
	for (int part = 0; part < TRIP_PARTS; part++)
		if (SAME(mean, trip_ps[part]))
			return error_context(error, "part %d", part);
	return SAME(mean, translation_share) ?: near_tails(found, wanted, error);
}

int merged_results(const struct run_result *found, const struct run_result *wanted, double share,
		   struct error *error)
{
	if (same_work(found, wanted, error) || NEAR(ideal_time_ps, share) || NEAR(time_ps, share) ||
	    SAME(number, counters.outcomes[LINKMMU_WALK]) || near_tails(found, wanted, error))
		return error_context(error, "merged");
	return 0;
}

void check_seeds(property *holds, uint64_t runs)
{
	uint64_t first = test_number("LINKMMU_TEST_SEED", 0), failures = 0;
	struct error error;

	for (uint64_t seed = first; seed < first + runs; seed++) {
		if (!holds(seed, &error))
			continue;
		print_error("seed %" PRIu64 ": %s\n", seed, error.message);
		failures++;
	}
	if (failures)
		fail_msg(
			"%" PRIu64 " of %" PRIu64
			" seeds failed. To see one, set LINKMMU_TEST_LOG=1 LINKMMU_TEST_RUNS=1 LINKMMU_TEST_SEED",
			failures, runs);
}

void log_exercise(const struct exercise *exercise)
{
	static const char *const kinds[] = {
		[OP_TRANSFER] = "transfer",
		[OP_READ] = "read",
		[OP_ATOMIC] = "atomic",
		[OP_COPY] = "copy",
		[OP_REDUCE] = "reduce",
		[OP_WAIT] = "wait",
		[OP_TO_HOST] = "to host",
		[OP_FROM_HOST] = "from host",
		[OP_MULTICAST] = "multicast",
		[OP_LOAD] = "load",
		[OP_SUM] = "sum",
	};
	const struct graph *graph = &exercise->graph;

	if (!test_number("LINKMMU_TEST_LOG", 0))
		return;
	printf("%u GPUs, warmed by %s for %" PRIu64 " ps, %u repeats:", graph->gpus,
	       warm_names[exercise->warm], exercise->compute_ps, exercise->repeats);
	for (size_t i = 0; i < nr_keys; i++)
		printf(" %s=%s", keys[i].name, key_format(&keys[i], &exercise->settings).text);
	putchar('\n');
	for (size_t i = 0; i < graph->ops.count; i++) {
		const struct op *op = &graph->ops.items[i];

		printf("%zu: %s %" PRIu64 " from GPU %u to %u at %" PRIu64 ", channel %u\n", i,
		       kinds[op->kind], op->bytes, (unsigned int)op->from.gpu,
		       (unsigned int)op->to.gpu, (uint64_t)op->to.offset, op->channel);
	}
	array_for_each(dependency, &graph->dependencies)
		printf("%u waits for %u\n", dependency->after, dependency->before);
	fflush(stdout);
}
