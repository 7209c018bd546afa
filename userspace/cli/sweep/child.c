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

#include "util/host.h"
#include "util/signals.h"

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

static _Noreturn void be_child(struct child_task task, pid_t parent, int pipe_end)
{
	struct error error = {};
	json_t *result;

	/* A terminal and Slurm signal both processes. That is no failure of this work. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(STATUS_FAILED);
	volunteer_for_oom_killer();

	result = task.work(task.context, &error);
	if (result) {
		/* With all the digits of a double, so that the parent has the very same. */
		char *text = json_dumps(result, JSON_ENCODE_ANY);

		_exit(text && dprintf(pipe_end, "%s", text) > 0 ? STATUS_OK : STATUS_FAILED);
	}
	host_blame_limit(&error);
	dprintf(pipe_end, "%s", error.message);
	_exit(error.status);
}

int child_start(struct child *child, struct child_task task, struct error *error)
{
	pid_t parent = getpid(), pid;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_failed(error, "cannot make a pipe: %s", strerror(errno));
	pid = fork();
	if (!pid) {
		close(ends[0]);
		be_child(task, parent, ends[1]);
	}
	if (pid < 0) {
		error_set(error, STATUS_FAILED, "cannot start a process: %s", strerror(errno));
		close(ends[0]);
	} else {
		*child = (struct child){ .pid = pid, .pipe_end = ends[0] };
	}
	close(ends[1]);
	return pid < 0 ? -1 : 0;
}

static void reap(struct child *child)
{
	while (waitpid(child->pid, &child->status, 0) < 0 && errno == EINTR)
		;
	close(child->pipe_end);
	child->pid = 0;
}

int child_receive(struct child *child, struct error *error)
{
	char piece[BUFSIZ];
	ssize_t length = read(child->pipe_end, piece, sizeof(piece));

	if (length < 0 && errno != EINTR)
		return error_failed(error, "cannot read the result: %s", strerror(errno));
	if (!length)
		reap(child);
	if (length <= 0)
		return 0;
	if (!array_reserve(&child->reply, child->reply.count + length))
		return error_no_memory(error);
	memcpy(child->reply.items + child->reply.count, piece, length);
	child->reply.count += length;
	return 0;
}

bool child_had_bad_luck(const struct child *child)
{
	return WIFSIGNALED(child->status) || WEXITSTATUS(child->status) == STATUS_FAILED;
}

json_t *child_result(const struct child *child, struct error *error)
{
	int status = child->status;
	json_t *result = NULL;

	if (WIFSIGNALED(status)) {
		error_set(error, STATUS_FAILED, "its process died: %s%s",
			  strsignal(WTERMSIG(status)),
			  WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : "");
	} else if (WEXITSTATUS(status) && child->reply.count) {
		error_set(error, WEXITSTATUS(status), "%.*s", (int)child->reply.count,
			  child->reply.items);
	} else {
		result = json_loadb(child->reply.items, child->reply.count, JSON_DECODE_ANY, NULL);
		if (!result)
			error_set(error, STATUS_FAILED, "its process ended without a result");
	}
	return result;
}

void child_free(struct child *child)
{
	if (child->pid) {
		kill(child->pid, SIGKILL);
		reap(child);
	}
	array_free(&child->reply);
	*child = (struct child){};
}

static int wait_for(struct child *child, struct error *error)
{
	struct pollfd ready = { .fd = child->pipe_end, .events = POLLIN };

	while (child->pid) {
		if (caught)
			return error_failed(error, "stopped");
		if (poll(&ready, 1, CHILD_WAIT_MS) > 0 && child_receive(child, error))
			return -1;
	}
	return 0;
}

json_t *child_run(struct child_task task, struct error *error)
{
	struct child child;
	json_t *result;

	if (child_start(&child, task, error))
		return NULL;
	result = wait_for(&child, error) ? NULL : child_result(&child, error);
	child_free(&child);
	return result;
}
