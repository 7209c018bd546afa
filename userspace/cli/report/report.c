// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu report: checks the options and owns the output. userspace/report/ makes the page. */
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/options/options.h"
#include "cli/output/output.h"
#include "cli/report/python.h"
#include "util/macros.h"
#include "util/outfile.h"

#define DEFAULT_TITLE "What translation costs"

enum report_option {
	OPTION_OUTPUT,
	OPTION_TITLE,
};

static const struct command_option report_options[] = {
	[OPTION_OUTPUT] = { "--output", "FILE", "Where the page goes (default: stdout)" },
	[OPTION_TITLE] = { "--title", "TEXT", "The page's heading" },
};

static const char report_letters[ARRAY_SIZE(report_options)] = { [OPTION_OUTPUT] = 'o' };

static const struct syntax syntax = {
	.usage = "Usage: linkmmu report [RESULTS]... -o FILE.html\n"
		 "\n"
		 "Turns results into one HTML file with charts, which works offline. RESULTS are\n"
		 "what run, sweep, size and replay print under --json, or the CSV of sweep or\n"
		 "replay. With none, or with -, standard input is read. The charts follow from\n"
		 "what varies between the results.\n",
	.examples =
		"  linkmmu run alltoall --gpus 16 --size 1M --json | linkmmu report -o run.html\n"
		"  linkmmu sweep alltoall --gpus 8,16 --size 64K..1M --csv > pod.csv\n"
		"  linkmmu report pod.csv --title 'Two pods' -o pod.html\n",
	.options = report_options,
	.letters = report_letters,
	.nr_options = ARRAY_SIZE(report_options),
	.max_operands = SIZE_MAX,
};

/* As userspace/report/page.html has it. */
static const struct outfile_kind page_kind = {
	.noun = "a report",
	.start = "<!DOCTYPE html>\n<!-- SPDX-*<p class=\"hint\">Times are modelled by linkmmu*",
	.end = "*</html>\n",
};

static int check_inputs(const struct report_job *job, const struct outfile *output,
			struct error *error)
{
	for (size_t i = 0; i < job->nr_paths; i++) {
		const char *path = job->paths[i];
		struct stat input;

		if (strcmp(path, "-") ? stat(path, &input) : fstat(STDIN_FILENO, &input))
			continue;
		if (S_ISREG(input.st_mode) && outfile_is(output, &input))
			return error_bad_input(error, "'%s' holds results; give -o another file",
					       output->name);
	}
	return 0;
}

static int write_file(const struct report_job *job, const char *path, struct error *error)
{
	struct outfile file = {};
	int failed = outfile_init(&file, path, &page_kind, error) ||
		     check_inputs(job, &file, error) || outfile_open(&file, error) ||
		     report_python(job, fileno(file.stream), error) ||
		     outfile_close(&file, error) || outfile_commit(&file, error);

	if (!failed && !file.is_direct) {
		fputs("Wrote ", stdout);
		print_text(stdout, path);
		putchar('\n');
	}
	outfile_discard(&file);
	return failed ? -1 : 0;
}

int command_report(int argc, char **argv, struct error *error)
{
	char *standard_input = "-";
	struct report_job job = { .paths = &standard_input, .nr_paths = 1 };
	struct options options;
	const char *output;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (options.nr_operands) {
		job.paths = options.operands;
		job.nr_paths = options.nr_operands;
	} else if (isatty(STDIN_FILENO)) {
		return error_bad_input(error,
				       "name a file of results; see 'linkmmu report --help'");
	}
	job.title = options.values[OPTION_TITLE] ?: DEFAULT_TITLE;
	output = options.values[OPTION_OUTPUT];
	if (output && strcmp(output, "-"))
		return write_file(&job, output, error);
	if (isatty(STDOUT_FILENO))
		return error_bad_input(error, "a page is not for a terminal; add -o report.html");
	return report_python(&job, STDOUT_FILENO, error);
}
