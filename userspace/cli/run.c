// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu run */
#include <strings.h>

#include "cli/commands.h"
#include "cli/file_limit.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "util/macros.h"
#include "util/suggest.h"

enum run_option {
	OPTION_GPUS,
	OPTION_SIZE,
	OPTION_MSCCL,
	OPTION_VERIFY,
	OPTION_WORKERS,
	OPTION_TRACE,
	OPTION_TIMELINE,
	OPTION_TRACE_GPU,
};

static const struct command_option run_options[] = {
	[OPTION_GPUS] = { "--gpus", "N", "GPUs in the pod, 2 to 1024" },
	[OPTION_SIZE] = { "--size", "SIZE", "The larger of a GPU's two buffers, as in nccl-tests" },
	[OPTION_MSCCL] = { "--msccl", "FILE", "Take the schedule from an MSCCL XML file" },
	[OPTION_VERIFY] = { "--verify", NULL, "Move real data, and check every byte of output" },
	[OPTION_WORKERS] = { "--workers", "N", "Threads to use; no result depends on it" },
	[OPTION_TRACE] = { "--trace", "FILE", "Write one GPU's requests, for 'linkmmu replay'" },
	[OPTION_TIMELINE] = { "--timeline", "FILE", "Write transfers and walks, for Perfetto" },
	[OPTION_TRACE_GPU] = { "--trace-gpu", "N",
			       "Whose (default: 0 in a trace, all in a timeline)" },
};

static const struct syntax syntax = {
	.usage = "Usage: linkmmu run alltoall --gpus N --size SIZE [OPTION]...\n"
		 "       linkmmu run --msccl FILE --size SIZE [OPTION]...\n"
		 "\n"
		 "Runs a collective on a pod with cold Link MMUs, and again with translation that\n"
		 "takes no time. The slowdown is the ratio of the two modelled times. Sizes are\n"
		 "binary (1M = 1MB = 1MiB), and are rounded down to equal shares.\n",
	.examples =
		"  linkmmu run alltoall --gpus 16 --size 1M\n"
		"  linkmmu run alltoall --gpus 16 --size 1M --set page_size=4K --set walkers=16\n"
		"  linkmmu run alltoall --gpus 8 --size 64K --verify --json\n"
		"  linkmmu run --msccl tests/samples/alltoall_direct.xml --size 1M\n",
	.shared = TAKES_SETTINGS | TAKES_BACKEND | TAKES_JSON,
	.options = run_options,
	.nr_options = ARRAY_SIZE(run_options),
	.inputs = BIT(OPTION_MSCCL),
	.outputs = BIT(OPTION_TRACE) | BIT(OPTION_TIMELINE),
	.max_operands = 1,
};

/* A built-in workload is chosen by its name, and any other by the option that gives its file. */
static const struct workload_kind {
	const char *name;
	int (*build)(const struct workload_request *request, struct workload *workload,
		     struct error *error);
	const struct command_option *file_option;
} workloads[] = {
	{ "alltoall", workload_alltoall, NULL },
	{ "msccl", workload_msccl, &run_options[OPTION_MSCCL] },
};

static const char *workload_file(const struct workload_kind *kind, const struct options *options)
{
	return kind->file_option ? options->values[kind->file_option - run_options] : NULL;
}

static int find_built_in(const char *name, const struct workload_kind **found, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		const struct workload_kind *kind = &workloads[i];

		if (!kind->file_option && !strcasecmp(name, kind->name)) {
			*found = kind;
			return 0;
		}
		suggest_offer(&suggestion,
			      kind->file_option ? kind->file_option->name : kind->name);
	}
	return error_unknown(error, "workload", &suggestion);
}

static int choose_workload(const struct options *options, const struct workload_kind **chosen,
			   struct error *error)
{
	*chosen = NULL;
	if (options->nr_operands && find_built_in(options->operands[0], chosen, error))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		if (!workload_file(&workloads[i], options))
			continue;
		if (*chosen)
			return error_bad_input(error, "%s and %s are two workloads; give one",
					       (*chosen)->name, workloads[i].file_option->name);
		*chosen = &workloads[i];
	}
	if (!*chosen)
		return error_bad_input(
			error,
			"name a workload, as in 'linkmmu run alltoall --gpus 16 --size 1M'; see 'linkmmu run --help'");
	return 0;
}

/* Leaves @count alone if the option is not given. */
static int read_count(const struct options *options, enum run_option option, uint32_t least,
		      uint32_t most, uint32_t *count, struct error *error)
{
	uint64_t value;

	if (!options->values[option])
		return 0;
	if (parse_count_between(options->values[option], least, most, &value, error))
		return error_context(error, "%s", run_options[option].name);
	*count = value;
	return 0;
}

static int read_request(const struct options *options, const struct workload_kind *kind,
			struct workload_request *request, struct error *error)
{
	const char *size = options->values[OPTION_SIZE];

	request->path = workload_file(kind, options);
	request->verify = options->values[OPTION_VERIFY];
	if (read_count(options, OPTION_GPUS, 2, POD_MAX_GPUS, &request->gpus, error))
		return -1;
	if (!request->gpus && !request->path)
		return error_bad_input(error, "%s needs the number of GPUs, as in --gpus 16",
				       kind->name);
	if (!size)
		return error_bad_input(error, "%s needs a size, as in --size 1M", kind->name);
	if (parse_size(size, &request->size, error))
		return error_context(error, "--size");
	return 0;
}

/* Reads and checks all of the input. On success the caller frees the workload. */
static int prepare(const struct options *options, struct run_report *report, struct error *error)
{
	const struct workload_kind *kind;

	if (choose_workload(options, &kind, error) ||
	    read_request(options, kind, &report->request, error) ||
	    read_count(options, OPTION_WORKERS, 1, RUN_MAX_WORKERS, &report->options.workers,
		       error) ||
	    settings_init(&report->defaults, error))
		return -1;
	report->workload_name = kind->name;
	report->settings = options->settings;
	report->options.verify = report->request.verify;
	return kind->build(&report->request, &report->workload, error);
}

static int start_recording(const struct options *options, struct run_report *report,
			   struct error *error)
{
	struct recording_request *request = &report->recording.request;

	request->trace_path = options->values[OPTION_TRACE];
	request->timeline_path = options->values[OPTION_TIMELINE];
	request->gpu = EVERY_GPU;
	if (read_count(options, OPTION_TRACE_GPU, 0, report->workload.schedule.gpus - 1,
		       &request->gpu, error))
		return -1;
	return recording_open(report, error);
}

static int run_and_print(const struct options *options, struct run_report *report,
			 struct error *error)
{
	const struct schedule *schedule = &report->workload.schedule;

	if (start_recording(options, report, error) ||
	    options_backend(options, &report->options.backend, error))
		return -1;
	if (report->options.backend == LINKMMU_BACKEND_KERNEL &&
	    raise_file_limit(schedule->gpus, error))
		return -1;
	if (run_schedule(schedule, &report->settings, &report->options, &report->result, error) ||
	    recording_commit(report, error))
		return -1;
	if (options->json)
		return print_json(run_report_json(report), error);
	run_report_print(report);
	return 0;
}

int command_run(int argc, char **argv, struct error *error)
{
	struct run_report report = {};
	struct options options;
	int result;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (prepare(&options, &report, error))
		return -1;
	result = run_and_print(&options, &report, error);
	recording_free(&report.recording);
	workload_free(&report.workload);
	return result;
}
