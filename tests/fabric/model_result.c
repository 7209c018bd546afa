// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From the model's rounds to what a run must report. */
#include "fabric/model_state.h"
#include "support/abi.h"
#include "support/support.h"

static int compare_samples(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Each is the least latency that so many thousandths of the requests do not exceed. */
static void find_tails(struct samples *samples, uint64_t tails[TAIL_POINTS])
{
	static const uint64_t thousandths[TAIL_POINTS] = { 500, 990, 999, 1000 };

	array_sort(samples, compare_samples);
	for (int point = 0; samples->count && point < TAIL_POINTS; point++)
		tails[point] = samples->items[(samples->count * thousandths[point] - 1) / 1000];
}

void measures_conclude(struct measures *measures, struct run_result *result)
{
	struct trips *trips = &measures->trips[measures->trips[true].requests > 0];
	unsigned __int128 whole = 0;

	result->bytes_sent = measures->bytes_sent;
	result->requests_sent = measures->trips[false].requests + measures->trips[true].requests;
	for (int part = 0; trips->requests && part < TRIP_PARTS; part++) {
		result->trip_ps[part] = (double)trips->ps[part] / trips->requests;
		whole += trips->ps[part];
	}
	result->translation_share = whole ? (double)trips->ps[TRIP_TRANSLATION] / whole : 0;
	for (int kind = 0; kind < LATENCY_KINDS; kind++) {
		find_tails(&trips->latencies[kind], result->tails_ps[kind]);
		array_free(&measures->trips[false].latencies[kind]);
		array_free(&measures->trips[true].latencies[kind]);
	}
}

struct linkmmu_counters sum_counters(const struct placement *placement)
{
	struct linkmmu_counters sum = {};

	for (uint32_t gpu = 0; gpu < placement_gpus(placement); gpu++) {
		struct linkmmu_counters counters = { .size = sizeof(counters) };

		assert_int_equal(linkmmu_get_counters(placement_mmu(placement, gpu), &counters), 0);
		for (size_t i = 0; i < abi_counter_count; i++)
			*(__u64 *)((char *)&sum + abi_counters[i].offset) += abi_counter(&counters,
											 i);
	}
	sum.clock_ps = 0;
	return sum;
}

struct placement *model_place(const struct graph *graph, const struct settings *settings)
{
	struct placement_request request = {
		.graph = graph,
		.settings = settings,
		.backend = LINKMMU_BACKEND_LOCAL,
		.with_data = graph->keeps_expectations,
	};
	struct placement *placement;
	struct error error;

	placement = placement_create(&request, &error);
	if (!placement)
		fail_msg("the model has no placement: %s", error.message);
	return placement;
}

/* What the submission of @real takes by itself, if each translation takes @translation_ps. */
static uint64_t time_with_latency(const struct model_round *real, uint64_t translation_ps)
{
	struct measures ignored = {};
	struct model_submission submission = {
		.graph = real->submissions->graph,
		.targets = real->submissions->targets,
		.translation_ps = translation_ps,
		.measures = &ignored,
	};
	struct model_round round = {
		.settings = real->settings,
		.submissions = &submission,
		.nr_submissions = 1,
		.seed = real->seed,
	};

	model_play(&round);
	return submission.end_ps;
}

static void add_round(const struct model_round *round, enum model_detail detail,
		      struct run_result *result)
{
	const struct linkmmu_tlb_config *l1 = &round->settings->mmu.l1;
	uint64_t time = round->submissions->end_ps - round->submissions->start_ps;
	uint64_t ideal = min_u64(time_with_latency(round, 0), time);

	result->time_ps += time;
	result->ideal_time_ps += ideal;
	result->link_replays += round->replays;
	for (int hop = 0; hop < CREDIT_HOPS; hop++)
		result->credit_wait_ps[hop] += round->credit_wait_ps[hop];
	if (detail == MODEL_EVERYTHING && l1->entries)
		result->hit_cost_ps +=
			max_u64(min_u64(time_with_latency(round, l1->latency_ps), time), ideal) -
			ideal;
}

struct run_result model_run(const struct exercise *exercise, enum model_detail detail)
{
	struct placement *placement = model_place(&exercise->graph, &exercise->settings);
	struct measures measures = { .keeps_latencies = detail == MODEL_EVERYTHING };
	struct model_submission submission = {
		.graph = &exercise->graph,
		.targets = placement_targets(placement),
		.warm = exercise->warm,
		.measures = &measures,
	};
	struct run_result result = {};

	for (uint64_t turn = 1; turn <= exercise->repeats + 1; turn++) {
		struct model_round round = {
			.settings = &exercise->settings,
			.placement = placement,
			.submissions = &submission,
			.nr_submissions = 1,
			.seed = mix(exercise->settings.mmu.seed + turn * GOLDEN_RATIO),
		};

		submission.prepare_ps = submission.end_ps;
		submission.start_ps = submission.end_ps + exercise->compute_ps;
		model_play(&round);
		add_round(&round, detail, &result);
	}
	result.counters = sum_counters(placement);
	/* Data inside a node passes the device, but must leave no trace there except this. */
	if (exercise->graph.keeps_expectations)
		result.counters.untranslated = measures.trips[false].requests;
	measures_conclude(&measures, &result);
	placement_destroy(placement);
	return result;
}
