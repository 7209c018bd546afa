// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/sweep/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/array.h"
#include "util/signals.h"

#define WAIT_MS 200

/* The child sends its result, or its error's message, and exits with that error's status. */
ARRAY_STRUCT(reply, char);

static atomic_int caught;

static void note_signal(int number)
{
	caught = number;
}

void catch_stop_signals(void)
{
	catch_signal(SIGINT, note_signal);
	catch_signal(SIGTERM, note_signal);
}

int stop_signal(void)
{
	return caught;
}

void obey_stop_signal(void)
{
	signal(caught, SIG_DFL);
	raise(caught);
}

static void volunteer_for_oom_killer(void)
{
	FILE *score = fopen("/proc/self/oom_score_adj", "we");

	if (!score)
		return;
	fputs("1000", score);
	fclose(score);
}

static _Noreturn void be_child(const struct child_task *task, pid_t parent, int pipe_end)
{
	struct error error = {};
	json_t *result;

	/* A terminal and Slurm signal both processes. That is no failure of this work. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(STATUS_FAILED);
	volunteer_for_oom_killer();

	result = task->work(task->context, &error);
	if (result) {
		/* With all the digits of a double, so that the parent has the very same. */
		char *text = json_dumps(result, JSON_ENCODE_ANY);

		_exit(text && dprintf(pipe_end, "%s", text) > 0 ? STATUS_OK : STATUS_FAILED);
	}
	dprintf(pipe_end, "%s", error.message);
	_exit(error.status);
}

static int receive(const struct child_task *task, int pipe_end, struct reply *reply,
		   struct error *error)
{
	struct pollfd ready = { .fd = pipe_end, .events = POLLIN };

	while (!caught) {
		ssize_t length;

		if (poll(&ready, 1, WAIT_MS) <= 0) {
			if (task->wait)
				task->wait(task->context);
			continue;
		}
		if (!array_reserve(reply, reply->count + BUFSIZ))
			return error_no_memory(error);
		length = read(pipe_end, reply->items + reply->count, BUFSIZ);
		if (!length)
			return 0;
		if (length > 0)
			reply->count += length;
		else if (errno != EINTR)
			return error_failed(error, "cannot read the result: %s", strerror(errno));
	}
	return error_failed(error, "stopped");
}

static json_t *interpret(const struct reply *reply, int status, struct error *error)
{
	json_t *result = NULL;

	if (WIFSIGNALED(status)) {
		error_set(error, STATUS_FAILED, "its process died: %s%s",
			  strsignal(WTERMSIG(status)),
			  WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : "");
	} else if (WEXITSTATUS(status) && reply->count) {
		error_set(error, WEXITSTATUS(status), "%.*s", (int)reply->count, reply->items);
	} else {
		result = json_loadb(reply->items, reply->count, JSON_DECODE_ANY, NULL);
		if (!result)
			error_set(error, STATUS_FAILED, "its process ended without a result");
	}
	return result;
}

static json_t *be_parent(const struct child_task *task, pid_t child, int pipe_end,
			 struct error *error)
{
	struct reply reply = {};
	int failed = receive(task, pipe_end, &reply, error), status = 0;
	json_t *result;

	if (failed)
		kill(child, SIGKILL);
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	result = failed ? NULL : interpret(&reply, status, error);
	array_free(&reply);
	return result;
}

json_t *child_run(const struct child_task *task, struct error *error)
{
	pid_t parent = getpid(), child;
	json_t *result = NULL;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC)) {
		error_set(error, STATUS_FAILED, "cannot make a pipe: %s", strerror(errno));
		return NULL;
	}
	child = fork();
	if (!child) {
		close(ends[0]);
		be_child(task, parent, ends[1]);
	}
	if (child < 0)
		error_set(error, STATUS_FAILED, "cannot start a process: %s", strerror(errno));
	close(ends[1]);
	if (child > 0)
		result = be_parent(task, child, ends[0], error);
	close(ends[0]);
	return result;
}
