// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Several submissions at once in one fabric, against the model. */
#include "fabric/generate.h"
#include "fabric/suites.h"
#include "fabric/trial.h"

#define MOST_SUBMISSIONS 4

/* The graphs all lie in one placed graph, which has their operations one after another. */
struct party {
	struct settings settings;
	struct graph whole;
	struct graph graphs[MOST_SUBMISSIONS];
	uint32_t first_ops[MOST_SUBMISSIONS];
	uint64_t delays_ps[MOST_SUBMISSIONS];
	uint32_t nr_submissions;
	uint32_t nr_early; /* the others are each submitted when one has ended */
};

struct outcome {
	struct submission submissions[MOST_SUBMISSIONS];
	struct run_result results[MOST_SUBMISSIONS];
	struct linkmmu_counters counters;
};

/* Those that were submitted while another was under way. */
static uint32_t joined_others;

static void gather(struct party *party, uint32_t gpus)
{
	graph_init(&party->whole, gpus, false);
	for (uint32_t i = 0; i < party->nr_submissions; i++) {
		party->graphs[i].gpus = gpus;
		party->first_ops[i] = party->whole.ops.count;
		array_for_each(op, &party->graphs[i].ops)
			list_add(&party->whole.ops, *op);
		party->whole.has_groups |= party->graphs[i].has_groups;
	}
}

/* Returns the GPUs that it needs. */
static uint32_t generate_submission(struct dice *dice, const struct settings *settings,
				    uint32_t first_gpu, struct graph *graph)
{
	generate_graph(dice, settings, pick(dice, 100, 1000), graph);
	array_for_each(op, &graph->ops) {
		op->from.gpu += first_gpu;
		op->to.gpu += first_gpu;
		op->in_order = false; /* The model would keep that order across submissions. */
	}
	return first_gpu + graph->gpus;
}

static void generate(struct dice *dice, bool disjoint, struct party *party)
{
	uint32_t gpus = 0;

	*party = (struct party){ .nr_submissions = 2 + roll(dice, MOST_SUBMISSIONS - 1) };
	party->nr_early = 1 + roll(dice, party->nr_submissions);
	generate_settings(dice, &party->settings);
	party->settings.fabric.route = ROUTE_PAIR;
	party->settings.fabric.merge = false;
	party->settings.fabric.ber = 0;
	for (uint32_t i = 0; i < party->nr_submissions; i++) {
		uint32_t first_gpu = disjoint ? gpus : roll(dice, 3);

		gpus = max_u64(gpus, generate_submission(dice, &party->settings, first_gpu,
							 &party->graphs[i]));
		/* All differ, since no rule says which of two submissions goes first in a tie. */
		party->delays_ps[i] = 1 + roll(dice, 3000 * PS_PER_NS);
	}
	gather(party, gpus);
}

static void disband(struct party *party)
{
	for (uint32_t i = 0; i < party->nr_submissions; i++)
		graph_free(&party->graphs[i]);
	graph_free(&party->whole);
}

static void submit(struct fabric *fabric, const struct party *party,
		   const struct placement *placement, uint32_t number,
		   struct submission *submission)
{
	struct error error;

	submission->graph = &party->graphs[number];
	submission->targets = placement_targets(placement) + party->first_ops[number];
	submission->prepare_ps = fabric_now_ps(fabric);
	submission->start_ps = submission->prepare_ps + party->delays_ps[number];
	if (fabric_submit(fabric, submission, &error))
		fail_msg("%s", error.message);
}

static void take_turns(struct fabric *fabric, const struct party *party,
		       const struct placement *placement, struct submission *submissions)
{
	uint32_t submitted = 0;
	struct error error;

	for (; submitted < party->nr_early; submitted++)
		submit(fabric, party, placement, submitted, &submissions[submitted]);
	for (uint32_t ended = 1; ended <= party->nr_submissions; ended++) {
		if (!fabric_wait(fabric, &error))
			fail_msg("%s", error.message);
		if (submitted == party->nr_submissions)
			continue;
		joined_others += submitted > ended;
		submit(fabric, party, placement, submitted, &submissions[submitted]);
		submitted++;
	}
}

static void run_party(const struct party *party, uint32_t workers, struct outcome *outcome)
{
	struct placement *placement = model_place(&party->whole, &party->settings);
	struct latencies latencies[MOST_SUBMISSIONS] = {};
	struct topology topology;
	struct fabric_config config = {
		.topology = &topology,
		.settings = &party->settings,
		.placement = placement,
		.workers = workers,
	};
	struct fabric *fabric;
	struct error error;

	*outcome = (struct outcome){};
	assert_int_equal(topology_init(&topology, &party->settings, party->whole.gpus, &error), 0);
	fabric = fabric_create(&config, &error);
	assert_non_null(fabric);
	for (uint32_t i = 0; i < party->nr_submissions; i++)
		outcome->submissions[i].latencies = &latencies[i];
	take_turns(fabric, party, placement, outcome->submissions);

	for (uint32_t i = 0; i < party->nr_submissions; i++) {
		struct run_result *result = &outcome->results[i];

		for (int kind = 0; kind < TRIP_KINDS; kind++) {
			result->trips[kind] = outcome->submissions[i].trips[kind];
			result->requests_sent += result->trips[kind].requests;
		}
		result->time_ps = outcome->submissions[i].end_ps - outcome->submissions[i].start_ps;
		run_result_take_tails(result, &latencies[i]);
		latencies_free(&latencies[i]);
	}
	outcome->counters = sum_counters(placement);
	fabric_destroy(fabric);
	topology_free(&topology);
	placement_destroy(placement);
}

/* The model knows from the beginning when each submission of @found started. */
static void model_party(const struct party *party, const struct outcome *found,
			struct outcome *wanted)
{
	struct placement *placement = model_place(&party->whole, &party->settings);
	struct measures measures[MOST_SUBMISSIONS] = {};
	struct model_submission submissions[MOST_SUBMISSIONS];
	struct model_round round = {
		.settings = &party->settings,
		.placement = placement,
		.submissions = submissions,
		.nr_submissions = party->nr_submissions,
	};

	*wanted = (struct outcome){};
	for (uint32_t i = 0; i < party->nr_submissions; i++) {
		measures[i].keeps_latencies = true;
		submissions[i] = (struct model_submission){
			.graph = &party->graphs[i],
			.targets = placement_targets(placement) + party->first_ops[i],
			.start_ps = found->submissions[i].start_ps,
			.measures = &measures[i],
		};
	}
	model_play(&round);
	for (uint32_t i = 0; i < party->nr_submissions; i++) {
		wanted->results[i].time_ps = submissions[i].end_ps - submissions[i].start_ps;
		measures_conclude(&measures[i], &wanted->results[i]);
	}
	wanted->counters = sum_counters(placement);
	placement_destroy(placement);
}

static int same_submission(const struct run_result *found, const struct run_result *wanted,
			   struct error *error)
{
	return same_number("requests_sent", found->requests_sent, wanted->requests_sent, error) ?:
		       same_number("time_ps", found->time_ps, wanted->time_ps, error)		?:
		       near_tails(found, wanted, error);
}

static int same_outcome(const struct outcome *found, const struct outcome *wanted,
			struct error *error)
{
	for (uint32_t i = 0; i < MOST_SUBMISSIONS; i++)
		if (same_submission(&found->results[i], &wanted->results[i], error))
			return error_context(error, "submission %u", i);
	return same_counters(&found->counters, &wanted->counters, error);
}

static int shares_as_the_model_does(uint64_t seed, struct error *error)
{
	struct dice dice = { .state = mix(seed) };
	struct outcome found, wanted;
	struct party party;

	generate(&dice, seed % 4 == 0, &party);
	run_party(&party, seed % 5 ? 1 : 3, &found);
	model_party(&party, &found, &wanted);
	disband(&party);
	return same_outcome(&found, &wanted, error);
}

static void submissions_share_a_fabric_as_in_the_model(void **state)
{
	joined_others = 0;
	check_seeds(shares_as_the_model_does, test_runs(60, 10, 10));
	assert_int_not_equal(joined_others, 0);
}

/* This holds for bundles too, where the model is not exact. */
static int leaves_the_others_alone(uint64_t seed, struct error *error)
{
	struct dice dice = { .state = mix(seed) };
	struct outcome together, alone;
	struct party party, first;

	generate(&dice, true, &party);
	party.settings.fabric.route = ROUTE_ADDRESS;
	first = party;
	first.nr_submissions = first.nr_early = 1;
	run_party(&party, 1, &together);
	run_party(&first, 1, &alone);
	disband(&party);
	return same_submission(&together.results[0], &alone.results[0], error);
}

static void submissions_on_other_gpus_change_nothing(void **state)
{
	check_seeds(leaves_the_others_alone, test_runs(15, 5, 3));
}

int run_submission_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(submissions_share_a_fabric_as_in_the_model),
		cmocka_unit_test(submissions_on_other_gpus_change_nothing),
	};

	return cmocka_run_group_tests_name("submissions", tests, NULL, NULL);
}
