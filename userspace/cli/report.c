// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu report: checks the options and owns the output. userspace/report/ makes the page. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/options/options.h"
#include "cli/output/output.h"
#include "util/macros.h"
#include "util/outfile.h"

#define DEFAULT_TITLE "What translation costs"
#define DEFAULT_PYTHON "/usr/bin/python3"
#define PACKAGE_FILE "report/main.py"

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

struct report_job {
	const char *title;
	char **paths; /* "-" is standard input */
	size_t nr_paths;
};

/* Where the package may be, from the command's directory: in a build tree, and under a prefix. */
static const char *const homes[] = { "../userspace", "../share/linkmmu" };

static const char bootstrap[] =
	"import signal, sys\n"
	"signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
	"if sys.version_info < (3, 10): sys.exit('a report needs Python 3.10 or later')\n"
	"sys.path.insert(0, sys.argv[1])\n"
	"from report.main import main\n"
	"sys.exit(main(*sys.argv[2:]))\n";

static int find_home(char home[PATH_MAX], struct error *error)
{
	char command[PATH_MAX], file[PATH_MAX + sizeof(PACKAGE_FILE)];
	const char *directory;

	if (!realpath("/proc/self/exe", command))
		return error_failed(error, "cannot find the command's own file: %s",
				    strerror(errno));
	directory = dirname(command);
	for (size_t i = 0; i < ARRAY_SIZE(homes); i++) {
		snprintf(home, PATH_MAX, "%s/%s", directory, homes[i]);
		snprintf(file, sizeof(file), "%s/" PACKAGE_FILE, home);
		if (!access(file, R_OK))
			return 0;
	}
	return error_failed(error, "cannot find " PACKAGE_FILE " in %s or %s, from '%s'", homes[0],
			    homes[1], directory);
}

static int spawn(char **argv, int output, int messages, pid_t *child, struct error *error)
{
	posix_spawn_file_actions_t actions;
	int cause;

	if (posix_spawn_file_actions_init(&actions))
		return error_no_memory(error);
	cause = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (!cause)
		cause = posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	if (!cause)
		cause = posix_spawnp(child, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (cause)
		return error_failed(
			error,
			"cannot run '%s': %s; install the package python3, or set LINKMMU_PYTHON",
			argv[0], strerror(cause));
	return 0;
}

/* What the child wrote to its stderr becomes the error's message. */
static int await(pid_t child, int messages, struct error *error)
{
	char message[sizeof(error->message)] = "";
	int status;

	if (waitpid(child, &status, 0) < 0)
		return error_failed(error, "cannot wait for Python: %s", strerror(errno));
	if (WIFSIGNALED(status))
		return error_failed(error, "Python was stopped: %s", strsignal(WTERMSIG(status)));
	if (!WEXITSTATUS(status))
		return 0;
	if (pread(messages, message, sizeof(message) - 1, 0) <= 0)
		return error_failed(error, "Python failed with status %d", WEXITSTATUS(status));
	if (WEXITSTATUS(status) == STATUS_BAD_INPUT)
		return error_bad_input(error, "%s", message);
	return error_failed(error, "%s", message);
}

static int run(char **argv, int output, struct error *error)
{
	int messages = memfd_create("messages", MFD_CLOEXEC), result;
	pid_t child;

	if (messages < 0)
		return error_failed(error, "cannot start Python: %s", strerror(errno));
	result = spawn(argv, output, messages, &child, error) ?: await(child, messages, error);
	close(messages);
	return result;
}

/* Writes the page to the descriptor @output; nothing, if the input is refused. */
static int report_python(const struct report_job *job, int output, struct error *error)
{
	const char *python = getenv("LINKMMU_PYTHON") ?: DEFAULT_PYTHON;
	char home[PATH_MAX];
	/* -I keeps the user's directory and environment from supplying modules. */
	const char *const start[] = { python, "-IBS", "-Xutf8", "-c", bootstrap, home, job->title };
	char **argv;
	int result;

	if (find_home(home, error))
		return -1;
	argv = calloc(ARRAY_SIZE(start) + job->nr_paths + 1, sizeof(*argv));
	if (!argv)
		return error_no_memory(error);
	memcpy(argv, start, sizeof(start));
	memcpy(argv + ARRAY_SIZE(start), job->paths, job->nr_paths * sizeof(*argv));
	result = run(argv, output, error);
	free(argv);
	return result;
}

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
