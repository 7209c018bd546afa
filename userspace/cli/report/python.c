// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/report/python.h"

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

#include "util/macros.h"

#define DEFAULT_PYTHON "/usr/bin/python3"
#define PACKAGE_FILE "report/main.py"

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

int report_python(const struct report_job *job, int output, struct error *error)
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
