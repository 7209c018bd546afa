// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/options/experiment.h"

#include <strings.h>

#include "cli/options/backend.h"
#include "util/suggest.h"
#include "util/units.h"
#include "workloads/moe/router.h"

const struct command_option experiment_options[EXPERIMENT_OPTIONS] = {
	[OPTION_GPUS] = { "--gpus", "N", "GPUs in the pod, 2 to 1024" },
	[OPTION_SIZE] = { "--size", "SIZE", "The larger of a GPU's two buffers, as in nccl-tests" },
	[OPTION_ALGO] = { "--algo", "NAME",
			  "auto, ring, direct; allreduce: tree, switch, switch-tree" },
	[OPTION_ROOT] = { "--root", "N", "The GPU that broadcasts (default: 0)" },
	[OPTION_MATRIX] = { "--matrix", "FILE", "Bytes from each row's GPU to each column's" },
	[OPTION_SCALE] = { "--scale", "X", "Multiplies the matrix: 0.5, 1e3 or 64K (default: 1)" },
	[OPTION_MSCCL] = { "--msccl", "FILE", "Take the schedule from an MSCCL XML file" },
	[OPTION_NCCL_LOG] = { "--nccl-log", "DIR",
			      "Replay a job's NCCL log: a folder, or one file" },
	[OPTION_KINETO] = { "--kineto", "DIR", "The same for a trace of PyTorch's profiler" },
	[OPTION_CHAKRA] = { "--chakra", "DIR", "The same for a Chakra execution trace" },
	[OPTION_GROUPS] = { "--groups", "FILE", "The ranks of a trace's groups, as JSON" },
	[OPTION_MODEL] = { "--model", "FILE", "For moe: the model's config.json" },
	[OPTION_TOKENS] = { "--tokens", "N", "For moe: tokens on each GPU in a step" },
	[OPTION_STEPS] = { "--steps", "N", "For moe: its name for --iters (default: 2)" },
	[OPTION_ROUTING] = { "--routing", "HOW", "For moe: uniform (default), zipf or a file" },
	[OPTION_SCENARIO] = { "--scenario", "FILE", "Run the jobs of an INI file on one pod" },

	[OPTION_WARM] = { "--warm", "MODE", "Fill the TLBs ahead: none, pretranslate or prefetch" },
	[OPTION_COMPUTE] = { "--compute", "TIME",
			     "Time before each collective, for --warm to use" },
	[OPTION_ITERS] = { "--iters", "N", "Timed iterations, with the TLBs kept (default: 1)" },
	[OPTION_WARMUP] = { "--warmup", "N", "Iterations before those (default: 0)" },
	[OPTION_VERIFY] = { "--verify", NULL, "Move real data, and check every byte of output" },
	[OPTION_WORKERS] = { "--workers", "N", "Threads to use; no result depends on it" },
};

const char experiment_letters[MAX_OWN_OPTIONS] = {
	[OPTION_ROOT] = 'r',
	[OPTION_ITERS] = 'n',
	[OPTION_WARMUP] = 'w',
};

static int read_warm(const char *text, enum warm *warm, struct error *error)
{
	int chosen = text ? choose_word(text, warm_names, WARM_MODES, "--warm mode", error) :
			    WARM_NONE;

	if (chosen < 0)
		return -1;
	*warm = chosen;
	return 0;
}

static int read_compute(const char *text, uint64_t *compute_ps, struct error *error)
{
	if (text && parse_time(text, compute_ps, error))
		return error_context(error, "--compute");
	if (*compute_ps > EXPERIMENT_MAX_COMPUTE_PS)
		return error_bad_input(error, "--compute: %s is above the limit of %s", text,
				       format_time(EXPERIMENT_MAX_COMPUTE_PS).text);
	return 0;
}

int experiment_read_spec(const struct options *options, struct experiment_spec *spec,
			 struct error *error)
{
	*spec = (struct experiment_spec){
		.settings = options->settings,
		.options.verify = options->values[OPTION_VERIFY],
		.replaces_compute = options->values[OPTION_COMPUTE],
		.iters = 1,
		.read_job = job_read_spec,
	};
	if (workload_read_options(options, spec, error) ||
	    read_warm(options->values[OPTION_WARM], &spec->options.warm, error) ||
	    read_compute(options->values[OPTION_COMPUTE], &spec->compute_ps, error) ||
	    options_count(options, OPTION_ITERS, 1, EXPERIMENT_MAX_ITERS, &spec->iters, error) ||
	    options_count(options, OPTION_WARMUP, 0, EXPERIMENT_MAX_ITERS, &spec->warmup, error) ||
	    options_count(options, OPTION_WORKERS, 1, FABRIC_MAX_WORKERS, &spec->options.workers,
			  error))
		return -1;
	return 0;
}

const char *experiment_input(const struct options *options, enum experiment_option option)
{
	const char *path = EXPERIMENT_INPUTS & BIT(option) ? options->values[option] : NULL;

	/* As for the router, a word is no file even if a file has that name. */
	if (path && option == OPTION_ROUTING &&
	    (!strcasecmp(path, routing_names[ROUTING_UNIFORM]) ||
	     !strcasecmp(path, routing_names[ROUTING_ZIPF])))
		return NULL;
	return path;
}

int experiment_backend(const struct options *options, uint32_t link_mmus,
		       enum linkmmu_backend *backend, struct error *error)
{
	if (options_backend(options, backend, error))
		return -1;
	return backend_make_room(*backend, link_mmus, error);
}
