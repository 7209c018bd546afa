// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Answers for those who paste a command line of nccl-tests with flags that mean nothing here. */
#include <ctype.h>
#include <string.h>

#include "cli/sweep/nccl/nccl.h"

#define NO_HOST "the host's part is one delay, fabric.launch"
#define NO_CLOCK "times are modelled, and the same in every run"
#define SAME_SUMS "sums take no time, whatever the operation"

static const struct {
	const char *letter;
	const char *name;
	const char *reason;
} flags[] = {
	{ "-t", "--nthreads", "-g counts the GPUs of the whole pod" },
	{ "-o", "--op", SAME_SUMS },
	{ "-a", "--average", "a time is always that of the last GPU" },
	{ "-m", "--agg_iters", "collectives run one after another" },
	{ "-R", "--local_register", "the keys runtime and staging say where stores land" },
	{ "-J", "--output_file", "-o FILE.jsonl saves the rows" },
	{ "-G", "--cudagraph", NO_HOST },
	{ "-z", "--blocking", NO_HOST },
	{ "-y", "--stream_null", NO_HOST },
	{ "-p", "--parallel_init", NO_HOST },
	{ "-C", "--report_cputime", NO_HOST },
	{ "-N", "--run_cycles", NO_CLOCK },
	{ "-T", "--timeout", NO_CLOCK },
	{ "-S", "--report_timestamps", NO_CLOCK },
};

int nccl_refuse_flag(const char *typed, struct error *error)
{
	/* As "-algo" is, for --algo. No name of ours has a capital. */
	bool is_slip = islower((unsigned char)typed[1]) && isalpha((unsigned char)typed[2]);

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		bool has_letter = !is_slip && !strncmp(typed, flags[i].letter, 2);

		if (has_letter || !strcmp(typed, flags[i].name))
			return error_bad_input(
				error, "%s (%s) of nccl-tests is not modelled: %s; leave it out",
				flags[i].letter, flags[i].name, flags[i].reason);
	}
	return 0;
}

int nccl_refuse_operation(const char *output, struct error *error)
{
	static const char *const operations[] = { "sum", "prod",   "max", "min",
						  "avg", "mulsum", "all" };

	for (size_t i = 0; output && i < ARRAY_SIZE(operations); i++) {
		if (!strcmp(output, operations[i]))
			return error_bad_input(error,
					       "-o names the output here, and " SAME_SUMS
					       "; leave '-o %s' out, or write ./%s for a file",
					       output, output);
	}
	return 0;
}
