// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu size */
#include <signal.h>

#include "cli/commands.h"
#include "cli/options/experiment.h"
#include "cli/output/inputs.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "cli/output/progress.h"
#include "cli/result/result.h"
#include "cli/size/request.h"
#include "cli/size/result.h"
#include "util/signals.h"

#define COST_PER_NOTABLE_SAVING 10

static atomic_bool is_stopped;

struct session {
	const struct options *options;
	const struct size_request *request;
	struct experiment_spec spec;
	struct inputs inputs;
	struct progress progress;
	bool has_backend;
	bool has_missed; /* the target, with some page size */
};

static void stop(int number)
{
	is_stopped = true;
}

static void show_progress(void *context, const struct sizing *sizing)
{
	struct progress *progress = context;
	char now[64] = "recording the Link MMUs' input";

	if (sizing->history.tried.count) {
		struct frontier_point best =
			sizing_point(sizing, history_best(&sizing->history, sizing->goal));

		snprintf(now, sizeof(now), best.verdict.meets_target ? "best %s bits" : "searching",
			 format_grouped(best.tried->cost).text);
	}
	progress_pause(progress);
	/* Until there is an answer, Ctrl-C may as well end the process. */
	if (sizing->history.tried.count)
		catch_signal(SIGINT, stop);
	progress->cost = (double)(progress->runs = sizing->runs_planned);
	progress->cost_done = (double)(progress->runs_done = sizing->runs_done);
	progress_watch(progress, now);
}

static int choose_network(const struct size_request *request, const struct experiment *experiment,
			  enum network *network, struct error *error)
{
	const struct linkmmu_counters *counters = experiment->result.counters_of;
	bool is_nic = *network == NETWORK_SCALE_OUT;

	if (counters[*network].requests)
		return 0;
	if (is_nic)
		return error_bad_input(
			error,
			"--kind nic: there is nothing to size, since no traffic leaves its domain (domain_gpus)");
	if (!counters[NETWORK_SCALE_OUT].requests)
		return error_bad_input(
			error,
			"there is nothing to size, since no store leaves its node (node_gpus=%u)",
			experiment->spec.settings.node_gpus);
	if (request->names_network)
		return error_bad_input(error, "only the NICs translate anything; use --kind nic");
	*network = NETWORK_SCALE_OUT;
	return 0;
}

static int search(struct session *session, const struct experiment *experiment,
		  struct sizing *sizing, struct error *error)
{
	struct sigaction old;
	int result;

	sizing->request.stop = &is_stopped;
	sizing->request.advances = show_progress;
	sizing->request.context = &session->progress;
	sigaction(SIGINT, NULL, &old);
	progress_start(&session->progress, 0, 0);
	result = sizing_find(sizing, experiment, error);
	progress_hide(&session->progress);
	sigaction(SIGINT, &old, NULL);
	return result;
}

/* Whatever may have kept the search from a cheaper answer. */
static void print_omissions(const struct sizing *sizing)
{
	const struct omissions *omissions = &sizing->omissions;
	const struct frontier_point *best = &sizing->best;

	if (omissions->small_l2s)
		print_note(
			"only L2s that hold all pages were tried; --set fabric.merge=false tries smaller ones too, in much more time");
	if (omissions->failed_runs)
		print_note("left out %u of the designs, whose runs failed: %s",
			   omissions->failed_runs, omissions->first_failure.message);
	if (sizing->early_end.status)
		return;
	if (omissions->slow_cost <
	    (best->verdict.meets_target ?
		     best->tried->cost - best->tried->cost / COST_PER_NOTABLE_SAVING :
		     UINT64_MAX))
		print_note(
			"a design of %s bits may do, but is slow to run; --runs %u tries such designs too",
			format_grouped(omissions->slow_cost).text, USUAL_RUNS);
	else if (best->verdict.meets_target && history_is_baseline(&sizing->history, best->tried))
		print_note(
			"the answer is %s design, since no cheaper one that was run meets the target; more --runs may find one",
			best->tried == &sizing->history.tried.items[TRIED_OWN] ? "your own" :
										 "the unlimited");
}

static int print(struct session *session, const struct experiment *experiment,
		 const struct sizing *sizing, struct error *error)
{
	json_t *run;

	if (inputs_check(&session->inputs, error))
		return -1;
	session->has_missed |= !sizing->best.verdict.meets_target;
	if (!session->options->json) {
		size_print(experiment, sizing, session->request->details);
		return flush_output(error);
	}
	run = json_with_inputs(result_json(experiment), &session->inputs,
			       &experiment->spec.request);
	return print_json(json_with(run, "sizing", size_json(experiment, sizing)), error) ?:
		       flush_output(error);
}

static int open_backend(struct session *session, struct experiment *experiment, struct error *error)
{
	uint32_t files = SIZING_PODS * experiment_link_mmus(experiment) + SIZING_LINK_MMUS;

	if (!session->has_backend &&
	    experiment_backend(session->options, files, &session->spec.options.backend, error))
		return -1;
	session->has_backend = true;
	experiment->spec.options.backend = session->spec.options.backend;
	return 0;
}

static int size_for_page(struct session *session, struct error *error)
{
	struct sizing sizing = { .request = session->request->sizing };
	struct experiment experiment;
	bool failed;

	if (watched_init(&session->progress, &experiment, &session->spec, error))
		return -1;
	failed = open_backend(session, &experiment, error) ||
		 watched_run(&session->progress, &experiment, error) ||
		 choose_network(session->request, &experiment, &sizing.request.network, error) ||
		 search(session, &experiment, &sizing, error) ||
		 print(session, &experiment, &sizing, error);
	if (!failed)
		print_omissions(&sizing);
	/* As Ctrl-C ends any command, so that a script around it stops too. */
	if (is_stopped)
		raise(SIGINT);
	if (!failed && sizing.early_end.status) {
		*error = sizing.early_end;
		failed = error_context(error, "the search ended early, so that is the best so far");
	}
	sizing_free(&sizing);
	experiment_free(&experiment);
	return failed ? -1 : 0;
}

int command_size(int argc, char **argv, struct error *error)
{
	struct size_request request;
	struct options options;
	struct session session = { .options = &options, .request = &request };

	if (options_parse(&size_syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (size_read_request(&options, &request, error) ||
	    check_workload_rereadable(&options, error) ||
	    experiment_read_spec(&options, &session.spec, error))
		return -1;
	inputs_init(&session.inputs, &options);
	for (uint32_t i = 0; i < max_u64(request.nr_page_sizes, 1); i++) {
		if (i && !options.json)
			putchar('\n');
		if (size_set_page(&request, i, &session.spec.settings, error) ||
		    size_for_page(&session, error))
			return -1;
	}
	if (session.has_missed)
		return error_failed(
			error,
			"no design that was run meets the target; relax --within or --p99, or --hold less");
	return 0;
}
