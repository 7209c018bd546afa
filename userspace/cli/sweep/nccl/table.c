// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Scripts read the logs of nccl-tests by these columns and comments, so they are the same. They
 * find the header by a column's name, so no line above it may have the word "time".
 */
#include <inttypes.h>
#include <string.h>

#include "cli/output/output.h"
#include "cli/result/result.h"
#include "cli/sweep/nccl/nccl.h"
#include "config/presets.h"

#define PART_ALIGNMENT 16
#define TIME_WIDTH 7
#define RATE_WIDTH 6

static const struct nccl_test {
	const char *collective;
	const char *name;
	const char *redop;
	bool is_split;
} tests[] = {
	{ "allreduce", "all_reduce", "sum", false },
	{ "allgather", "all_gather", "none", true },
	{ "reducescatter", "reduce_scatter", "sum", true },
	{ "alltoall", "alltoall", "none", true },
	{ "gather", "gather", "none", true },
	{ "scatter", "scatter", "none", true },
	{ "reduce", "reduce", "sum", false },
	{ "sendrecv", "sendrecv", "sum", false },
};

static struct nccl_test find_test(const char *collective)
{
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		if (!strcmp(collective, tests[i].collective))
			return tests[i];
	}
	return (struct nccl_test){ collective, collective, "none", false };
}

uint64_t nccl_round_size(const struct workload *workload, const struct nccl_type *type,
			 uint64_t size)
{
	if (find_test(workload->collective).is_split)
		size -= size % ((uint64_t)workload->ranks * PART_ALIGNMENT);
	return size - size % (workload->shares * type->bytes);
}

static const struct values *sizes_of(const struct grid *grid)
{
	return &grid->axes.items[grid->axes.count - 1].values;
}

static void print_parameters(FILE *stream, const struct values *sizes,
			     const struct experiment *experiment)
{
	uint64_t first = sizes->items[0].number, last = sizes->items[sizes->count - 1].number;
	uint64_t second = sizes->items[sizes->count > 1].number;
	bool adds = !first || second < first ||
		    (second - first) * (sizes->count - 1) == last - first;

	if (sizes->count == 2 && first && second > first && second % first == 0)
		adds = false;
	fprintf(stream,
		"# nThread 1 nGpus %u minBytes %" PRIu64 " maxBytes %" PRIu64 " step: %" PRIu64
		"(%s) warmup iters: %u iters: %u agg iters: 1 validation: %d graph: 0\n",
		experiment->workload.ranks, first, last, adds ? second - first : second / first,
		adds ? "bytes" : "factor", experiment->spec.warmup, experiment->spec.iters,
		experiment->spec.options.verify);
}

static void print_devices(FILE *stream, const struct experiment *experiment)
{
	fputs("#\n# Using devices\n", stream);
	for (unsigned int gpu = 0; gpu < experiment->workload.ranks; gpu++)
		fprintf(stream,
			"#  Rank %2u Group  0 Pid      0 on    linkmmu device %2u [0000:00:00] modelled %s\n",
			gpu, gpu, preset_name(&experiment->spec.settings));
}

static void print_changes(FILE *stream, const struct settings *settings)
{
	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		enum origin origin = key_origin(key, settings);

		/* Parsers take the first line with "time" for the header, so no such key is named. */
		if (!strncmp(key->name, "moe.", strlen("moe.")))
			continue;
		if (origin == ORIGIN_CHANGED && !strcmp(key->name, "runtime"))
			fprintf(stream, "# The schedule is %s.\n",
				settings->runtime == RUNTIME_NCCL ? "NCCL's" : "the textbook's");
		else if (origin == ORIGIN_CHANGED || origin == ORIGIN_FITTED)
			fprintf(stream, "# Setting %s=%s is %s.\n", key->name,
				key_format(key, settings).text, origin_names[origin]);
	}
}

static void print_method(FILE *stream, const struct experiment *experiment)
{
	if (experiment->spec.warmup)
		fputs("# Rows are warm: the TLBs are kept from the warm-up, on the same addresses.\n",
		      stream);
	else if (experiment->spec.iters > 1)
		fputs("# Rows are means of one cold iteration and warm ones; -w 1 leaves the cold one out.\n",
		      stream);
	else
		fputs("# Rows are cold: each starts with empty TLBs. -w 1 warms up first, as nccl-tests does.\n",
		      stream);
	if (experiment->spec.options.warm != WARM_NONE)
		fprintf(stream, "# Translation starts ahead by %s, with %.15g ns of compute.\n",
			warm_names[experiment->spec.options.warm],
			(double)experiment->spec.compute_ps / PS_PER_NS);
	if (experiment->workload.algo_is_auto)
		fputs("# NCCL chooses the algorithm and the protocol for each size; --csv names them.\n",
		      stream);
	else if (experiment->workload.algo)
		fprintf(stream, "# The algorithm is %s.\n", experiment->workload.algo);
	if (*experiment->workload.mislabelled)
		fprintf(stream, "# The busbw is that of a custom program: %s.\n",
			experiment->workload.mislabelled);
	fputs("# The second placement is not modelled apart: its columns repeat the first's.\n"
	      "# A row of 0 bytes was too small to split, and was not run.\n",
	      stream);
}

void nccl_print_start(FILE *stream, const struct grid *grid, const struct experiment *experiment)
{
	fputs("# linkmmu version " LINKMMU_VERSION ": results are modelled, not measured\n"
	      "# Collective test starting: ",
	      stream);
	print_text(stream, find_test(experiment->workload.collective).name);
	fputs("_perf\n", stream);
	print_parameters(stream, sizes_of(grid), experiment);
	print_devices(stream, experiment);
	fputs("#\n", stream);
	print_method(stream, experiment);
	print_changes(stream, &experiment->spec.settings);
	fprintf(stream, "#\n#%74s%31s%10s\n", "out-of-place", "in-place", "");
	fputs("#       size         count      type   redop    root     time   algbw   busbw  #wrong     time   algbw   busbw  #wrong \n"
	      "#        (B)    (elements)                               (us)  (GB/s)  (GB/s)             (us)  (GB/s)  (GB/s)         \n",
	      stream);
}

void nccl_print_end(FILE *stream, struct nccl_table *table)
{
	if (!table->rows)
		return;
	fprintf(stream, "# Out of bounds values : %s\n", table->verified ? "0 OK" : "N/A");
	fprintf(stream, "# Avg bus bandwidth    : %g \n", table->busbw_sum / (double)table->rows);
	fputs("#\n# Collective test concluded: ", stream);
	print_text(stream, table->test);
	fputs("\n#\n\n", stream);
	table->rows = 0;
}

/* With as many of two decimals as fit. */
static void print_figure(FILE *stream, int width, double figure)
{
	for (int decimals = 2; decimals >= 0; decimals--) {
		if (snprintf(NULL, 0, "%.*f", decimals, figure) <= width) {
			fprintf(stream, "  %*.*f", width, decimals, figure);
			return;
		}
	}
	fprintf(stream, "  %*.*e", width, width >= TIME_WIDTH, figure);
}

static void print_placement(FILE *stream, const struct experiment *experiment, bool verified)
{
	uint64_t time_ps = experiment->result.time_ps;

	print_figure(stream, TIME_WIDTH, (double)time_ps / PS_PER_NS / 1000);
	print_figure(stream, RATE_WIDTH, algbw(&experiment->workload, time_ps));
	print_figure(stream, RATE_WIDTH, busbw(&experiment->workload, time_ps));
	fputs(verified ? "       0" : "    N/A", stream);
}

void nccl_print_row(FILE *stream, const struct nccl_type *type, const struct experiment *experiment)
{
	const struct experiment_spec *spec = &experiment->spec;
	const struct workload *workload = &experiment->workload;
	struct nccl_test test = find_test(workload->collective);
	uint64_t parts = test.is_split ? workload->ranks : 1;

	fprintf(stream, "%12" PRIu64 "  %12" PRIu64 "  %8s  %6s  %6d", workload->size,
		workload->size / type->bytes / parts, type->name, test.redop,
		spec->build == workload_broadcast ? (int)spec->request.root : -1);
	print_placement(stream, experiment, spec->options.verify);
	print_placement(stream, experiment, false);
}

struct nccl_table nccl_table_of(const struct grid *grid, size_t point,
				const struct experiment *experiment)
{
	struct nccl_table table = {
		.number = point / sizes_of(grid)->count,
		.rows = 1,
		.busbw_sum = busbw(&experiment->workload, experiment->result.time_ps),
		.verified = experiment->spec.options.verify,
	};

	snprintf(table.test, sizeof(table.test), "%s_perf",
		 find_test(experiment->workload.collective).name);
	return table;
}
