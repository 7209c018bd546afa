// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu size */
#include <string.h>

#include "cli/commands.h"
#include "cli/options/experiment.h"
#include "cli/options/reread.h"
#include "cli/output/inputs.h"
#include "cli/output/json.h"
#include "cli/output/watched.h"
#include "cli/result/result.h"
#include "cli/size/result.h"
#include "util/units.h"

enum size_option {
	OPTION_WITHIN = EXPERIMENT_OPTIONS,
};

static const struct command_option size_options[] = {
	[OPTION_WITHIN] = { "--within", "PERCENT", "Time that may be lost (default: 1)" },
};

static const struct syntax syntax = {
	.usage =
		"Usage: linkmmu size WORKLOAD [OPTION]...\n"
		"\n"
		"Finds a workload's working set, its miss curves, the causes of its misses, and the\n"
		"smallest L1, L2 and number of walkers that are nearly as quick as unlimited ones.\n"
		"It answers for both layouts and both routes, from cold and in the steady state,\n"
		"which takes 100 to 200 runs. The workloads are those of 'linkmmu run'.\n",
	.examples =
		"  linkmmu size alltoall --gpus 16 --size 1M\n"
		"  linkmmu size alltoall --gpus 8 --size 1M --set page_size=4K --within 5 --json\n",
	.shared = TAKES_SETTINGS | TAKES_BACKEND | TAKES_JSON,
	.inherited = experiment_options,
	.options = size_options,
	.letters = experiment_letters,
	.nr_options = ARRAY_SIZE(size_options),
	.inputs = EXPERIMENT_INPUTS,
	.max_operands = 1,
};

static int read_within(const char *text, double *percent, struct error *error)
{
	char number[64];
	size_t length = strlen(text);
	uint64_t thousandths;

	if (length && text[length - 1] == '%')
		length--;
	snprintf(number, sizeof(number), "%.*s", (int)length, text);
	if (length >= sizeof(number) || parse_decimal(number, &thousandths, error) ||
	    thousandths > 100UL * THOUSANDTHS)
		return error_bad_input(
			error,
			"--within: '%.64s' is not a percentage from 0 to 100, with up to three decimals",
			text);
	*percent = (double)thousandths / THOUSANDTHS;
	return 0;
}

/* The cost of a case is its iterations. Confirming the overall answer is like one more case. */
struct sizing_progress {
	struct progress line;
	uint32_t iterations;
	uint32_t cost_in_hand;
};

static void show_case(void *context, const struct sizing_case *sized)
{
	struct sizing_progress *progress = context;
	char name[64] = "one Link MMU for all";

	if (progress->cost_in_hand)
		progress_advance(&progress->line, progress->cost_in_hand, false);
	progress->cost_in_hand = sized && sized->steady ? progress->iterations : 1;
	if (sized)
		snprintf(name, sizeof(name), "%s, %s, %s", case_layout(sized), case_route(sized),
			 case_state(sized));
	progress_watch(&progress->line, name);
}

static int find_sizes(struct sizing *sizing, const struct experiment_plan *plan,
		      struct error *error)
{
	struct sizing_progress progress = { .iterations = sizing_iterations(plan) };
	int status;

	progress_start(&progress.line, SIZING_CASES,
		       (SIZING_CASES + 1) / 2.0 * (1 + progress.iterations));
	sizing->starts = show_case;
	sizing->context = &progress;
	status = sizing_find(sizing, plan, error);
	progress_hide(&progress.line);
	return status;
}

static int size_and_print(const struct options *options, struct experiment *experiment,
			  struct progress *progress, struct error *error)
{
	struct sizing sizing = {};
	struct inputs inputs;
	json_t *run;

	inputs_init(&inputs, options);
	if (read_within(options->values[OPTION_WITHIN] ?: "1", &sizing.within_percent, error) ||
	    experiment_backend(options, experiment_link_mmus(experiment),
			       &experiment->plan.options.backend, error) ||
	    watched_run(progress, experiment, error))
		return -1;
	if (!experiment->result.counters.requests)
		return error_bad_input(
			error,
			"there is nothing to size, since no store leaves its node (node_gpus=%u)",
			experiment->plan.settings.node_gpus);
	if (find_sizes(&sizing, &experiment->plan, error) || inputs_check(&inputs, error))
		return -1;
	if (!options->json) {
		size_print(experiment, &sizing);
		return 0;
	}
	run = json_with_inputs(result_json(experiment), &inputs, &experiment->plan.request);
	return print_json(json_with(run, "sizing", size_json(&sizing)), error);
}

int command_size(int argc, char **argv, struct error *error)
{
	struct experiment experiment;
	struct experiment_plan plan;
	struct progress progress;
	struct options options;
	int result;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (check_workload_rereadable(&options, error) ||
	    experiment_read_plan(&options, &plan, error) ||
	    watched_init(&progress, &experiment, &plan, error))
		return -1;
	result = size_and_print(&options, &experiment, &progress, error);
	experiment_free(&experiment);
	return result;
}
