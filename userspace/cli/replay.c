// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu replay */
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/options/backend.h"
#include "cli/options/options.h"
#include "cli/output/counters_json.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "cli/output/progress.h"
#include "cli/output/settings_json.h"
#include "replay/replay.h"
#include "replay/result_csv.h"
#include "util/macros.h"

enum replay_option {
	OPTION_ALL_ROWS,
	OPTION_TIMED,
	OPTION_KIND,
};

static const struct command_option replay_options[] = {
	[OPTION_ALL_ROWS] = { "--all-rows", NULL, "Print the rows that are no requests too" },
	[OPTION_TIMED] = { "--timed", NULL, "Old entries serve until an invalidation is done" },
	[OPTION_KIND] = { "--kind", "NAME", "gpu (default), or nic to go by the keys nic.*" },
};

static const struct syntax syntax = {
	.usage = "Usage: linkmmu replay TRACE.csv [OPTION]...\n"
		 "\n"
		 "Feeds a trace to one Link MMU, and prints CSV with a row for each request.\n"
		 "A TRACE of - is standard input. Its header names npa, and any of the others:\n"
		 "\n"
		 "  npa                 The address, as 0x200000 or 2097152\n"
		 "  time_ns             Arrival; without it, when all before it is done\n"
		 "  station, source     Where it arrives, and from which GPU (default: 0)\n"
		 "  op                  write (default), read, fetch-add, swap, compare-swap,\n"
		 "                      prefetch, map, unmap, invalidate, free or reset\n"
		 "  bytes               Of a request (default: 256) or a range (default: a page)\n"
		 "  count, interval_ns  Requests to consecutive addresses, and their spacing\n"
		 "  spa, rights         For map and free: the memory; some of the letters rwa\n"
		 "  page_size, flags    4K, 8K, ... 1G; no-invalidate, replace, retry or l2\n"
		 "  value, compare      Data, for requests of up to 8 bytes\n"
		 "\n"
		 "A trace with no map row has every page that it touches mapped first. A fault is\n"
		 "a result like any other, but a stale use or a violation gives exit status 1.\n",
	.examples =
		"  printf 'npa\\n0\\n0x100\\n0x200000\\n' | linkmmu replay -\n"
		"  printf 'npa,count\\n0,32\\n' | linkmmu replay - --set page_size=4K --json\n"
		"  printf 'op,npa\\nmap,0\\nunmap,0\\nread,0\\n' | linkmmu replay - --all-rows\n",
	.shared = TAKES_SETTINGS | TAKES_BACKEND | TAKES_JSON,
	.options = replay_options,
	.nr_options = ARRAY_SIZE(replay_options),
	.max_operands = 1,
};

/*
 * Fields of replay: What replay --json prints. It covers the time since the last reset.
 * @format_version: 1.
 * @backend: "kernel" or "local".
 * @time_ns: When everything was done.
 * @...all_counts
 * @...settings
 */
static json_t *json_summary(const struct replay *replay, const struct settings *settings,
			    enum linkmmu_backend backend)
{
	json_t *summary = json_versioned();

	summary = json_with(summary, "backend", json_string(linkmmu_backend_name(backend)));
	summary = json_with(summary, "time_ns", json_ns(replay->done_ps));
	summary = json_with_all_counters(summary, &replay->counters);
	return json_with_settings(summary, settings);
}

/*
 * Fields of replay_csv: The columns that replay prints, with a row for each request.
 * @row: The line of the input file.
 * @time_ns, station, source, op, npa, bytes: As in that line, with the defaults filled in.
 * @spa: Where the request went; empty if it was refused.
 * @status: UALink's number: 0 okay, 2 target abort, 3 decode error, 6 protection violation. 16 is
 *     retry.
 * @cause: "none", "unmapped", "source", "rights", "not_pinned" or "retry".
 * @outcome: Where the translation was found.
 * @latency_ns: From arrival until translated. For a row of --all-rows, until it is done.
 * @reads: The page-table entries that its walk read.
 * @stale: 1 if the entry that it used differs from the page table, else 0.
 * @value: What a read or an atomic returned, in hexadecimal.
 * @format_version: 1.
 */
static int print_rows(struct replay *replay, bool all_rows, struct error *error)
{
	struct replay_result result;
	char line[RESULT_CSV_ROOM];
	int more;

	fputs(RESULT_CSV_HEADER, stdout);
	while ((more = spool_read(&replay->results, &result, error)) > 0) {
		if (!all_rows && !op_is_request(result.op))
			continue;
		for (uint32_t i = 0; i < result.completion.count; i++) {
			if (!fwrite_unlocked(line, result_to_csv(&result, line), 1, stdout))
				return output_failed(error);
			result_advance(&result);
		}
	}
	return more;
}

static void print_lines(const struct replay_lines *lines, FILE *text)
{
	fputs(lines->count > 1 ? "rows" : "row", text);
	for (unsigned int i = 0; i < lines->count; i++)
		fprintf(text, "%s %u", i ? "," : "", lines->first[i]);
	if (lines->more)
		fputs(" and more", text);
}

static int check_mistakes(const struct replay *replay, const struct replay_file *file,
			  struct error *error)
{
	char summary[1024] = "";
	FILE *text = fmemopen(summary, sizeof(summary) - 1, "w");

	if (!text)
		return error_no_memory(error);
	for (unsigned int kind = 0; kind < REPLAY_MISTAKES; kind++) {
		if (!replay->mistakes[kind].count)
			continue;
		if (ftell(text))
			fputs("; ", text);
		fprintf(text, "%s in ",
			kind == LINKMMU_STALE_USE ? "a stale translation was used" :
						    linkmmu_violation_name(kind));
		print_lines(&replay->mistakes[kind], text);
		if (kind == LINKMMU_STALE_USE && !replay->timed)
			fputs("; an invalidation is missing", text);
	}
	fclose(text);
	return *summary ? error_failed(error, "%s: %s", file->name, summary) : 0;
}

/* How far a spool has been read. One that needs no file is done in a moment. */
static unsigned int measure_spool(void *context)
{
	const struct spool *spool = context;
	struct stat status;
	off_t position;

	if (!spool->file || fstat(fileno(spool->file), &status) || !status.st_size)
		return 0;
	/* Until it is rewound, it stands at its end. */
	position = lseek(fileno(spool->file), 0, SEEK_CUR) % status.st_size;
	return (unsigned int)(PROGRESS_WHOLE * (double)position / (double)status.st_size);
}

static void watch_spool(struct progress *progress, struct spool *spool, const char *now)
{
	progress->measure = measure_spool;
	progress->context = spool;
	progress_watch(progress, now);
}

static int print_result(struct replay *replay, const struct options *options,
			enum linkmmu_backend backend, struct progress *progress,
			struct error *error)
{
	struct stat output;
	int result;

	if (options->json)
		return print_json(json_summary(replay, &options->settings, backend), error);

	/* Through a pipe too, the rows may come out on the terminal. */
	if (!fstat(STDOUT_FILENO, &output) && S_ISREG(output.st_mode))
		watch_spool(progress, &replay->results, "writing the rows");
	result = print_rows(replay, options->values[OPTION_ALL_ROWS], error);
	progress_hide(progress);
	return result;
}

static int play_and_print(struct replay *replay, struct replay_file *file,
			  const struct options *options, const struct settings *settings,
			  struct progress *progress, struct error *error)
{
	enum linkmmu_backend backend;
	int result;

	if (options_backend(options, &backend, error))
		return -1;
	watch_spool(progress, &file->rows, "replaying");
	result = replay_run(replay, file, settings, backend, error);
	progress_hide(progress);
	if (result || print_result(replay, options, backend, progress, error))
		return -1;
	if (flush_output(error))
		return -1;
	if (replay->counters.outside_changes)
		print_note(OUTSIDE_CHANGES_WARNING, replay->counters.outside_changes);
	return check_mistakes(replay, file, error);
}

int command_replay(int argc, char **argv, struct error *error)
{
	enum network network = NETWORK_SCALE_UP;
	struct settings settings;
	struct progress progress;
	struct options options;
	struct replay replay;
	struct replay_file file;
	int result;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (!options.nr_operands)
		return error_bad_input(
			error,
			"name a trace, or - for standard input; see 'linkmmu replay --help'");
	if (options.json && options.values[OPTION_ALL_ROWS])
		return error_bad_input(error, "--json prints no rows, so --all-rows cannot apply");
	if (options_kind(&options, OPTION_KIND, &network, error))
		return -1;
	settings = settings_of_network(&options.settings, network);
	if (options.values[OPTION_TIMED]) {
		settings.mmu.flags |= LINKMMU_CONFIG_TIMED_INVALIDATION;
		settings.nic.mmu.flags |= LINKMMU_CONFIG_TIMED_INVALIDATION;
	}

	progress_start(&progress, 0, 0);
	if (!input_is_typed(options.operands[0]))
		progress_watch(&progress, "reading the trace");
	result = replay_file_read(&file, options.operands[0], &settings.mmu, error);
	progress_hide(&progress);
	if (result)
		return -1;

	replay_init(&replay, !options.json);
	result = play_and_print(&replay, &file, &options, &settings, &progress, error);
	replay_free(&replay);
	replay_file_free(&file);
	return result;
}
