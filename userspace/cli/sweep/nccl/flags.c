// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The flags of nccl-tests: those that stand for ours, and answers to those that mean nothing here. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "cli/sweep/nccl/nccl.h"
#include "cli/sweep/options.h"
#include "util/suggest.h"

#define DEFAULT_BYTES (32 << 20)
#define DEFAULT_STEP_BYTES (1 << 20)

#define NO_HOST "the host's part is one delay, fabric.launch"
#define NO_CLOCK "times are modelled, and the same in every run"
#define SAME_SUMS "sums take no time, whatever the operation"

struct size_range {
	uint64_t first, last, factor, step;
};

/* The default first. */
static const struct nccl_type types[] = {
	{ "float", 4 },	 { "half", 2 },	  { "bfloat16", 2 }, { "double", 8 },
	{ "f8e4m3", 1 }, { "f8e5m2", 1 }, { "int8", 1 },     { "uint8", 1 },
	{ "int32", 4 },	 { "uint32", 4 }, { "int64", 8 },    { "uint64", 8 },
};

/* As parse_size(), but a fraction such as 0.3K is rounded down to bytes. */
static int parse_rough_size(const char *text, uint64_t *bytes, struct error *error)
{
	struct error ignored;
	char one[16], *unit;
	double number;

	if (!parse_size(text, bytes, error))
		return 0;
	number = strtod(text, &unit);
	snprintf(one, sizeof(one), "1%s", unit);
	if (unit == text || parse_size(one, bytes, &ignored))
		return -1;
	number *= (double)*bytes;
	if (!(number >= 0 && number < (double)INT64_MAX))
		return -1;
	*bytes = (uint64_t)number;
	return 0;
}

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
	if (read_number(options, OPTION_MINBYTES, parse_rough_size, &range->first, error) ||
	    read_number(options, OPTION_MAXBYTES, parse_rough_size, &range->last, error) ||
	    read_number(options, OPTION_STEPFACTOR, parse_count, &range->factor, error) ||
	    read_number(options, OPTION_STEPBYTES, parse_rough_size, &range->step, error))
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
	char letter[] = { '-', letter_at(options->syntax, flag), '\0' };

	if (options->values[flag] && options->values[option])
		return error_bad_input(error, "%s stands for %s; give one of them",
				       letter[1] ? letter : option_at(options->syntax, flag)->name,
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

/* Under mpirun, -g is 1 whatever the number of ranks. */
static int read_gpus(struct options *options, struct error *error)
{
	if (!strcmp(options->values[OPTION_NGPUS] ?: "", "1"))
		return error_bad_input(
			error,
			"-g 1: here -g counts the GPUs of the whole pod; give the number of ranks");
	return pass_on(options, OPTION_NGPUS, OPTION_GPUS, error);
}

static int read_check(struct options *options, struct error *error)
{
	uint64_t checks = 0;

	if (refuse_both(options, OPTION_CHECK, OPTION_VERIFY, error) ||
	    read_number(options, OPTION_CHECK, parse_count, &checks, error))
		return -1;
	if (checks)
		options->values[OPTION_VERIFY] = "";
	return 0;
}

static int read_type(const char *name, const struct nccl_type **type, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	for (*type = types; *type < types + ARRAY_SIZE(types); (*type)++) {
		if (!name || !strcasecmp(name, (*type)->name))
			return 0;
		suggest_offer(&suggestion, (*type)->name);
	}
	return error_unknown(error, "datatype", &suggestion);
}

static int read_sizes(struct options *options, struct values *sizes, struct error *error)
{
	const char *list = options->values[OPTION_SIZE];

	if (options->values[OPTION_MATRIX] || options->values[OPTION_MODEL])
		return error_bad_input(
			error,
			"the flags of nccl-tests step through sizes, and %s sets its own; use --gpus, --warmup and --verify",
			options->values[OPTION_MATRIX] ? "a matrix" : "a model");
	if (!list)
		return list_sizes(options, sizes, error);

	for (enum sweep_option flag = OPTION_MINBYTES; flag <= OPTION_STEPBYTES; flag++) {
		if (refuse_both(options, flag, OPTION_SIZE, error))
			return -1;
	}
	options->values[OPTION_SIZE] = NULL;
	return values_parse(sizes, list, &unit_sizes, error) ? error_context(error, "--size") : 0;
}

/* -o is the output here, so "-o sum" must not pass for the name of a file. */
static int refuse_operation(const char *output, struct error *error)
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

int nccl_read_flags(struct options *options, struct values *sizes, const struct nccl_type **type,
		    struct error *error)
{
	if (refuse_operation(options->values[OPTION_OUTPUT], error) || read_gpus(options, error) ||
	    pass_on(options, OPTION_WARMUP_ITERS, OPTION_WARMUP, error) ||
	    read_check(options, error) || read_type(options->values[OPTION_DATATYPE], type, error))
		return -1;
	return read_sizes(options, sizes, error);
}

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
