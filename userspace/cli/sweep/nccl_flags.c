// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/sweep/sweep.h"

#define DEFAULT_BYTES (32 << 20)
#define DEFAULT_STEP_BYTES (1 << 20)

struct size_range {
	uint64_t first, last, factor, step;
};

static int read_number(const struct options *options, enum sweep_option option, unit_parser *parse,
		       uint64_t *number, struct error *error)
{
	if (options->values[option] && parse(options->values[option], number, error))
		return error_context(error, "-%c", options->syntax->letters[option]);
	return 0;
}

static int read_range(const struct options *options, struct size_range *range, struct error *error)
{
	*range = (struct size_range){ DEFAULT_BYTES, DEFAULT_BYTES, 1, DEFAULT_STEP_BYTES };
	if (read_number(options, OPTION_MINBYTES, parse_size, &range->first, error) ||
	    read_number(options, OPTION_MAXBYTES, parse_size, &range->last, error) ||
	    read_number(options, OPTION_STEPFACTOR, parse_count, &range->factor, error) ||
	    read_number(options, OPTION_STEPBYTES, parse_size, &range->step, error))
		return -1;
	if (range->first > range->last)
		return error_bad_input(error, "-b %s is above -e %s; each is %s unless it is given",
				       format_size(range->first).text,
				       format_size(range->last).text,
				       format_size(DEFAULT_BYTES).text);
	if (range->factor > 1 && !range->first)
		return error_bad_input(error, "-b 0 never grows by a factor; start at 8, say");
	if (range->factor <= 1 && !range->step && range->first < range->last)
		return error_bad_input(error, "-i 0 never reaches -e; give a step, or -f 2");
	return 0;
}

/* False past the end. */
static bool next_size(const struct size_range *range, uint64_t *size)
{
	bool overflows = range->factor > 1 ? __builtin_mul_overflow(*size, range->factor, size) :
					     __builtin_add_overflow(*size, range->step ?: 1, size);

	return !overflows && *size <= range->last;
}

static int list_sizes(const struct options *options, struct values *sizes, struct error *error)
{
	struct size_range range;
	uint64_t size;

	if (read_range(options, &range, error))
		return -1;
	size = range.first;
	do {
		if (values_add(sizes, format_size(size).text, size, error))
			return error_context(error, "-b to -e, without a larger -i or -f");
	} while (next_size(&range, &size));
	return 0;
}

static int refuse_both(const struct options *options, enum sweep_option flag,
		       enum experiment_option option, struct error *error)
{
	if (options->values[flag] && options->values[option])
		return error_bad_input(error, "-%c stands for %s; give one of them",
				       options->syntax->letters[flag],
				       experiment_options[option].name);
	return 0;
}

static int pass_on(struct options *options, enum sweep_option flag, enum experiment_option option,
		   struct error *error)
{
	if (refuse_both(options, flag, option, error))
		return -1;
	if (options->values[flag])
		options->values[option] = options->values[flag];
	return 0;
}

int nccl_read_flags(struct options *options, struct values *sizes, struct error *error)
{
	const char *list = options->values[OPTION_SIZE];

	if (pass_on(options, OPTION_NGPUS, OPTION_GPUS, error) ||
	    pass_on(options, OPTION_NCCL_ITERS, OPTION_ITERS, error) ||
	    pass_on(options, OPTION_NCCL_WARMUP, OPTION_WARMUP, error))
		return -1;
	if (!list)
		return list_sizes(options, sizes, error);

	for (enum sweep_option flag = OPTION_MINBYTES; flag <= OPTION_STEPBYTES; flag++) {
		if (refuse_both(options, flag, OPTION_SIZE, error))
			return -1;
	}
	options->values[OPTION_SIZE] = NULL;
	return values_parse(sizes, list, &unit_sizes, error) ? error_context(error, "--size") : 0;
}
