// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Link errors against the textbook's go-back-N, which shares no dice with the fabric. */
#include <math.h>

#include "fabric/suites.h"
#include "fabric/trial.h"

#define FLIT 640
#define FORMULA_ERROR 0.05

/* GPU 0 sends @bytes to GPU 1, or reads them there. */
static struct exercise one_stream(struct settings settings, enum op_kind kind, uint64_t bytes,
				  bool with_data)
{
	struct op op = { location_at(0, BUFFER_INPUT, 0), location_at(1, BUFFER_INPUT, 0),
			 .bytes = bytes, .kind = kind };
	struct exercise exercise = { .settings = settings };
	struct location *landing = kind == OP_READ ? &op.from : &op.to;

	landing->buffer = BUFFER_OUTPUT;
	graph_init(&exercise.graph, 2, with_data);
	graph_add(&exercise.graph, op);
	graph_expect(&exercise.graph, *landing, kind == OP_READ ? op.to : op.from, bytes);
	return exercise;
}

/* Tags and credits never run out, so only the links' own rate counts. */
static void check_formula(const char *preset, const char *ber, enum op_kind kind, uint64_t bytes)
{
	struct settings settings = settings_with(preset, KEYS("fabric.ber", ber, "fabric.tags",
							      "1048576", "fabric.credits",
							      "unlimited", "fabric.launch", "0ns"));
	const struct fabric_settings *fabric = &settings.fabric;
	double links = fabric->route == ROUTE_ADDRESS ? settings.mmu.stations : 1;
	double flits = (double)bytes / fabric->request * (fabric->request + fabric->overhead) /
		       FLIT;
	double flit_ps = (double)FLIT * PS_PER_SECOND / fabric->bandwidth;
	double odds = 1 - pow(1 - fabric->ber, 8 * FLIT);
	double in_flight = 1 + 2 * fabric->link_latency_ps / flit_ps;
	double kept = (1 - odds) / (1 + (in_flight - 1) * odds);
	struct exercise exercise = one_stream(settings, kind, bytes, false);
	struct run_result result = trial_run(&exercise, 1);
	double headers = kind == OP_READ ?
				 (double)bytes / fabric->request * fabric->overhead / FLIT :
				 0;
	struct error error;

	/* So many that the test would notice if they cost nothing. */
	assert_true(kept < 1 - 2 * FORMULA_ERROR);
	if (near_number("time_ps", result.time_ps, flits * flit_ps / links / kept, FORMULA_ERROR,
			&error) ||
	    near_number("link_replays", result.link_replays,
			2 * (flits + headers) * odds / (1 - odds), FORMULA_ERROR, &error))
		fail_msg("%s with fabric.ber=%s: %s", preset, ber, error.message);
	graph_free(&exercise.graph);
}

static void a_link_keeps_what_go_back_n_leaves(void **state)
{
	check_formula("paper", "4e-7", OP_TRANSFER, 1 << 30);
	check_formula("paper", "1e-5", OP_TRANSFER, 128 << 20);
	check_formula("paper", "2e-4", OP_TRANSFER, 16 << 20);
	check_formula("paper", "1e-5", OP_READ, 128 << 20);
	check_formula("ib-ndr", "3e-6", OP_TRANSFER, 256 << 20);
}

static void a_bundle_keeps_what_go_back_n_leaves(void **state)
{
	check_formula("ualink-200g", "1e-6", OP_TRANSFER, 1 << 30);
	check_formula("ualink-200g", "1e-5", OP_READ, 256 << 20);
	check_formula("nvl72", "1e-5", OP_TRANSFER, 128 << 20);
	check_formula("h100", "2e-4", OP_TRANSFER, 64 << 20);
}

static void errors_follow_the_seed_and_cost_no_data(void **state)
{
	static const char *const presets[] = { "paper", "nvl72" };
	const uint64_t bytes = 1 << 20;

	for (int i = 0; i < 4; i++) {
		struct settings settings = settings_with(presets[i % 2], KEYS("node_gpus", "1"));
		struct exercise exercise = one_stream(settings, i / 2 ? OP_READ : OP_TRANSFER,
						      bytes, true);
		struct run_result clean = trial_run(&exercise, 1), first, again, other;
		struct error error;

		exercise.settings.fabric.ber = 3e-5;
		first = trial_run(&exercise, 1);
		again = trial_run(&exercise, 2);
		exercise.settings.mmu.seed++;
		other = trial_run(&exercise, 1);
		graph_free(&exercise.graph);

		if (same_results(&again, &first, &error))
			fail_msg("%s", error.message);
		assert_int_equal(clean.link_replays, 0);
		assert_true(first.time_ps > clean.time_ps);
		assert_true(first.ideal_time_ps > clean.ideal_time_ps);
		assert_int_not_equal(other.time_ps, first.time_ps);
		assert_int_equal(first.bytes_verified, bytes);
		assert_int_equal(first.counters.requests, clean.counters.requests);
	}
}

int run_error_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_link_keeps_what_go_back_n_leaves),
		cmocka_unit_test(a_bundle_keeps_what_go_back_n_leaves),
		cmocka_unit_test(errors_follow_the_seed_and_cost_no_data),
	};

	return cmocka_run_group_tests_name("errors", tests, NULL, NULL);
}
