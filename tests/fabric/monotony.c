// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * What anyone would expect of any preset and any built-in workload.
 * LINKMMU_TEST_BYTES bounds what all GPUs together have to send.
 */
#include <inttypes.h>
#include <math.h>

#include "config/presets.h"
#include "fabric/builtin.h"
#include "fabric/suites.h"

#define NOISE 0.01
#define PLENTY_OF_LEAD_PS (20000 * PS_PER_NS)

static uint64_t count_presets(void)
{
	uint64_t count = 0;

	while (preset_files[count].name)
		count++;
	return count;
}

/* Neighbouring seeds give each workload on each preset. */
static struct command some_command(uint64_t seed, struct dice *dice)
{
	struct command command = {
		.builtin = &builtins[seed % BUILTINS],
		.settings = roomy_settings(preset_files[seed / BUILTINS % count_presets()].name),
	};

	*dice = (struct dice){ .state = mix(seed) };
	command.gpus = pick(dice, 2, 3, 8, 8, 8, 16, 17, 32, 72);
	command.gpus = min_u64(command.gpus, command.settings.preset->settings.max_gpus);
	command.size = some_size(dice, 16 << 10,
				 test_number("LINKMMU_TEST_BYTES", 64 << 20) / command.gpus);
	command.settings.random.count = 256;
	if (command.builtin->build == workload_random)
		command.settings.random.op = pick(dice, RANDOM_WRITE, RANDOM_READ);
	if (one_in(dice, 2))
		command.settings.fabric.launch_ps = 0;
	return command;
}

static int no_slower(const char *what, uint64_t time_ps, uint64_t other_ps, struct error *error)
{
	if (time_ps <= (1 + NOISE) * other_ps)
		return 0;
	return error_failed(error, "%s takes %" PRIu64 " ps, %.2f%% more", what, time_ps,
			    100.0 * time_ps / other_ps - 100);
}

/* Counts from the graph alone what each GPU's links must carry at the least, in either direction. */
static int keeps_to_the_rate(const struct command *command, uint64_t time_ps, struct error *error)
{
	const struct fabric_settings *fabric = &command->settings.fabric;
	double capacity = (double)(time_ps - fabric->launch_ps) / PS_PER_SECOND * fabric->bandwidth;
	uint32_t stations = command->settings.mmu.stations;
	double(*bytes)[2] = zeroed((size_t)command->gpus * stations, sizeof(*bytes)), most = 0;
	struct exercise exercise = command_exercise(command);

	write_out(&exercise);
	array_for_each(op, &exercise.graph.ops) {
		uint32_t from = op->kind == OP_READ ? op->to.gpu : op->from.gpu;
		uint32_t to = op->from.gpu + op->to.gpu - from;
		uint32_t ranks = op->kind == OP_SUM ? to : op->legs ? from : from + to;
		uint32_t station = fabric->route == ROUTE_PAIR ? (ranks + op->channel) % stations :
								 0;
		double on_wire = op->bytes +
				 fabric->overhead * div_round_up(op->bytes, fabric->request);

		if (op->kind == OP_LOAD || (from == to && !op->legs))
			continue;
		if (op->kind != OP_MULTICAST || !op->leg)
			most = fmax(most, bytes[from * stations + station][0] += on_wire);
		if (op->kind != OP_SUM || !op->leg)
			most = fmax(most, bytes[to * stations + station][1] += on_wire);
	}
	graph_free(&exercise.graph);
	free(bytes);
	if (fabric->route == ROUTE_ADDRESS)
		most /= stations;
	return most <= capacity ?
		       0 :
		       error_failed(error, "a link carries %.4f times its rate", most / capacity);
}

/* The ideal time is never above the real one, and so cannot show this. */
static int check_instant_translation(struct command command, uint64_t time_ps, struct error *error)
{
	for (int nic = 0; nic < NETWORKS; nic++) {
		struct linkmmu_config *mmu = nic ? &command.settings.nic.mmu :
						   &command.settings.mmu;

		mmu->l1.latency_ps = mmu->l2.latency_ps = 0;
		mmu->pwc_latency_ps = mmu->read_latency_ps = 0;
	}
	return no_slower("translation in no time", command_run(&command).time_ps, time_ps, error);
}

static int check_more_bytes(struct command command, struct dice *dice, uint64_t time_ps,
			    struct error *error)
{
	uint64_t percent = pick(dice, 1, 3, 10, 28, 100);

	/* NCCL gives a larger size more channels, or another protocol, and may gain by that. */
	if (command.settings.runtime == RUNTIME_NCCL) {
		command.settings.runtime = RUNTIME_NONE;
		time_ps = command_run(&command).time_ps;
	}
	/* Its size is only where its accesses fall. */
	if (command.builtin->build == workload_random)
		command.settings.random.count += command.settings.random.count * percent / 100;
	else
		command.size += command.size * percent / 100 / 1024 * 1024;
	if (no_slower("the smaller", time_ps, command_run(&command).time_ps, error))
		return error_context(error, "against %" PRIu64 " bytes", command.size);
	return 0;
}

static int check_warm(struct command command, struct dice *dice, uint64_t cold_ps,
		      struct error *error)
{
	const struct linkmmu_config *mmu = &command.settings.mmu;

	command.repeats = 1;
	if (no_slower("a second run", command_run(&command).time_ps - cold_ps, cold_ps, error))
		return -1;
	/* A lone TLB that cannot keep the pages walks each twice. */
	if (!mmu->l2.entries && command.size / mmu->page_size > mmu->l1.entries)
		return 0;
	command.repeats = 0;
	command.warm = pick(dice, WARM_PRETRANSLATE, WARM_PREFETCH);
	command.compute_ps = PLENTY_OF_LEAD_PS;
	return no_slower(warm_names[command.warm], command_run(&command).time_ps, cold_ps, error);
}

static int check_smaller_tlb(struct command command, struct dice *dice, uint64_t time_ps,
			     struct error *error)
{
	struct linkmmu_config *mmu = &command.settings.mmu;
	struct linkmmu_tlb_config *tlb = mmu->l2.entries && one_in(dice, 3) ? &mmu->l2 : &mmu->l1;

	tlb->entries = max_u64(tlb->ways, 1) * pick(dice, 1, 2, 4);
	if (no_slower("the larger TLB", time_ps, command_run(&command).time_ps, error))
		return error_context(error, "against %s.entries=%u", tlb == &mmu->l1 ? "l1" : "l2",
				     tlb->entries);
	return 0;
}

static int makes_sense(uint64_t seed, struct error *error)
{
	struct dice dice;
	struct command command = some_command(seed, &dice);
	struct run_result cold = command_run(&command);

	if (keeps_to_the_rate(&command, cold.ideal_time_ps, error) ||
	    check_instant_translation(command, cold.time_ps, error) ||
	    check_more_bytes(command, &dice, cold.time_ps, error) ||
	    check_warm(command, &dice, cold.time_ps, error) ||
	    check_smaller_tlb(command, &dice, cold.time_ps, error))
		return command_failed(&command, error);
	return 0;
}

static void less_work_or_more_help_takes_no_longer(void **state)
{
	check_seeds(makes_sense, test_runs(BUILTINS * count_presets(), BUILTINS, 3));
}

int run_monotony_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(less_work_or_more_help_takes_no_longer),
	};

	return cmocka_run_group_tests_name("monotony", tests, NULL, NULL);
}
