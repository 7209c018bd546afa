// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu run */
#include "cli/commands.h"
#include "cli/options/experiment.h"
#include "cli/output/inputs.h"
#include "cli/output/json.h"
#include "cli/output/progress.h"
#include "cli/result/result.h"
#include "cli/run/recording.h"
#include "cli/run/sensitivity.h"

enum run_option {
	OPTION_DETAILS = EXPERIMENT_OPTIONS,
	OPTION_SENSITIVITY,
	OPTION_TRACE,
	OPTION_TIMELINE,
	OPTION_TRACE_GPU,
	OPTION_TRACE_KIND,
};

static const struct command_option run_options[] = {
	[OPTION_DETAILS] = { "--details", NULL, "Also print outcomes, round trips and layers" },
	[OPTION_SENSITIVITY] = { "--sensitivity", NULL,
				 "Also vary each assumed or fitted setting" },
	[OPTION_TRACE] = { "--trace", "FILE", "Write one GPU's requests, for 'linkmmu replay'" },
	[OPTION_TIMELINE] = { "--timeline", "FILE", "Write transfers and walks, for Perfetto" },
	[OPTION_TRACE_GPU] = { "--trace-gpu", "N",
			       "Whose (default: rank 0 in a trace, all in a timeline)" },
	[OPTION_TRACE_KIND] = { "--trace-kind", "NAME",
				"Which Link MMU a trace is of: gpu (default) or nic" },
};

static const struct syntax syntax = {
	.usage = "Usage: linkmmu run WORKLOAD --gpus N --size SIZE [OPTION]...\n"
		 "       linkmmu run --matrix FILE [OPTION]...\n"
		 "       linkmmu run --msccl FILE --size SIZE [OPTION]...\n"
		 "       linkmmu run --nccl-log|--kineto|--chakra DIR [OPTION]...\n"
		 "       linkmmu run moe --model FILE --tokens N --gpus N [OPTION]...\n"
		 "       linkmmu run --scenario FILE [OPTION]...\n"
		 "\n"
		 "Runs a collective on a pod with cold Link MMUs, and again with translation that\n"
		 "takes no time. The slowdown is the ratio of the two modelled times. Sizes are\n"
		 "binary (1M = 1MB = 1MiB), and are rounded down to equal shares.\n"
		 "\n"
		 "WORKLOAD is alltoall, allreduce, allgather, reducescatter, broadcast, sendrecv,\n"
		 "or random, for small stores that are scattered over a range of SIZE.\n"
		 "\n"
		 "With nccl-tests' flags, as in -b 8 -e 128M -f 2, this is 'linkmmu sweep'.\n",
	.examples =
		"  linkmmu run alltoall --gpus 16 --size 1M\n"
		"  linkmmu run alltoall --gpus 16 --size 1M --set page_size=4K --set walkers=16\n"
		"  linkmmu run alltoall --gpus 16 --size 1M --warm pretranslate --compute 5us\n"
		"  linkmmu run alltoall --gpus 8 --size 64K --verify --json\n"
		"  linkmmu run allreduce --algo tree --gpus 64 --size 64K\n"
		"  linkmmu run random --gpus 8 --size 64G\n"
		"  linkmmu run alltoall --gpus 8 --size 64K --sensitivity\n"
		"  linkmmu run allreduce --gpus 8 -b 8 -e 1M -f 8\n",
	.shared = TAKES_SETTINGS | TAKES_BACKEND | TAKES_JSON,
	.inherited = experiment_options,
	.options = run_options,
	.letters = experiment_letters,
	.nr_options = ARRAY_SIZE(run_options),
	.inputs = EXPERIMENT_INPUTS,
	.outputs = BIT(OPTION_TRACE) | BIT(OPTION_TIMELINE),
	.max_operands = 1,
};

static int start_recording(const struct options *options, struct experiment *experiment,
			   struct recording *recording, struct error *error)
{
	struct recording_request *request = &recording->request;

	request->replay_path = options->values[OPTION_TRACE];
	request->timeline_path = options->values[OPTION_TIMELINE];
	request->gpu = EVERY_GPU;
	if (options_count(options, OPTION_TRACE_GPU, 0, experiment->workload.graph.gpus - 1,
			  &request->gpu, error) ||
	    options_kind(options, OPTION_TRACE_KIND, &request->network, error))
		return -1;
	if (options->values[OPTION_TRACE_KIND] && !request->replay_path)
		return error_bad_input(error, "--trace-kind needs --trace");
	if (request->network == NETWORK_SCALE_OUT && !has_nics(experiment))
		return error_bad_input(
			error,
			"--trace-kind nic: the pod is one domain, so it has no NICs (domain_gpus)");
	return recording_open(recording, experiment, error);
}

/* @alternatives is NULL without --sensitivity. */
static int print_result(const struct options *options, const struct experiment *experiment,
			const struct inputs *inputs, const struct recording *recording,
			const struct alternatives *alternatives, struct error *error)
{
	json_t *run;

	if (!options->json) {
		result_print_answer(experiment);
		result_print_title(experiment);
		result_print_figures(experiment, options->values[OPTION_DETAILS]);
		recording_print(recording);
		result_print_caveats(experiment, options->values[OPTION_DETAILS]);
		if (alternatives)
			sensitivity_print(alternatives, experiment);
		return 0;
	}
	run = json_with_inputs(result_json(experiment), inputs, &experiment->spec.request);
	run = json_with_recording(run, recording);
	if (alternatives)
		run = json_with(run, "sensitivity", sensitivity_json(alternatives, experiment));
	return print_json(run, error);
}

static int vary_and_print(const struct options *options, const struct experiment *experiment,
			  const struct inputs *inputs, const struct recording *recording,
			  struct error *error)
{
	struct alternatives alternatives = {};
	int result = sensitivity_run(&alternatives, experiment, error) ?:
									 inputs_check(inputs, error);

	if (!result)
		result = print_result(options, experiment, inputs, recording, &alternatives, error);
	array_free(&alternatives);
	return result;
}

static int run_and_print(const struct options *options, struct experiment *experiment,
			 struct recording *recording, struct progress *progress,
			 struct error *error)
{
	struct inputs inputs;

	inputs_init(&inputs, options);
	if (start_recording(options, experiment, recording, error) ||
	    experiment_backend(options, experiment_link_mmus(experiment),
			       &experiment->spec.options.backend, error) ||
	    watched_run(progress, experiment, error) || recording_commit(recording, error))
		return -1;
	if (options->values[OPTION_SENSITIVITY])
		return vary_and_print(options, experiment, &inputs, recording, error);
	return print_result(options, experiment, &inputs, recording, NULL, error);
}

static int run_as_sweep(int argc, char **argv, struct error *error)
{
	if (options_mention(&syntax, OPTION_DETAILS, argc, argv))
		return error_bad_input(
			error,
			"nccl-tests' flags make a sweep, but --details, --sensitivity, --trace and --timeline are for one run; use --gpus, --size, --iters and --warmup");
	return command_sweep(argc, argv, error);
}

int command_run(int argc, char **argv, struct error *error)
{
	struct recording recording = {};
	struct experiment experiment;
	struct experiment_spec spec;
	struct progress progress;
	struct options options;
	int result;

	if (has_nccl_flags(argc, argv))
		return run_as_sweep(argc, argv, error);
	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (options.values[OPTION_SENSITIVITY] && check_workload_rereadable(&options, error))
		return -1;
	if (experiment_read_spec(&options, &spec, error) ||
	    options_guard_inner_files(&options, error) ||
	    watched_init(&progress, &experiment, &spec, error))
		return -1;
	result = run_and_print(&options, &experiment, &recording, &progress, error);
	recording_free(&recording);
	experiment_free(&experiment);
	return result;
}
