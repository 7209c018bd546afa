// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The options that name a job's trace. */
#include "cli/options/experiment.h"
#include "workloads/trace/trace.h"

static const struct trace_option {
	enum experiment_option option;
	const struct capture_format *format;
} trace_options[] = {
	{ OPTION_NCCL_LOG, &nccl_log_format },
	{ OPTION_KINETO, &kineto_format },
	{ OPTION_CHAKRA, &chakra_format },
};

static const struct trace_option *find_given(const struct options *options)
{
	for (size_t i = 0; i < ARRAY_SIZE(trace_options); i++)
		if (options->values[trace_options[i].option])
			return &trace_options[i];
	return NULL;
}

const char *options_trace(const struct options *options)
{
	const struct trace_option *given = find_given(options);

	return given ? options->values[given->option] : NULL;
}

int options_list_trace(const struct options *options, struct paths *paths, struct error *error)
{
	const struct trace_option *given = find_given(options);

	if (!given)
		return 0;
	return trace_list_files(given->format, options->values[given->option],
				options->values[OPTION_GROUPS], paths, error);
}
