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

static _Noreturn void be_child(struct child_work work, pid_t parent, int pipe_end)
{
	struct error error = {};
	FILE *reply = fdopen(pipe_end, "w");

	/* A terminal and Slurm signal both processes. That is no failure of this work. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	if (!reply || prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(STATUS_FAILED);
	volunteer_for_oom_killer();

	if (!work.run(work.context, reply, &error))
		_exit(ferror(reply) || fclose(reply) ? STATUS_FAILED : STATUS_OK);
	host_blame_limit(&error);
	dprintf(pipe_end, "%s", error.message);
	_exit(error.status);
}

int child_start(struct child *child, struct child_work work, struct error *error)
{
	pid_t parent = getpid(), pid;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_failed(error, "cannot make a pipe: %s", strerror(errno));
	pid = fork();
	if (!pid) {
		close(ends[0]);
		be_child(work, parent, ends[1]);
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

bool child_may_retry(const struct child *child)
{
	return WIFSIGNALED(child->status) || WEXITSTATUS(child->status) == STATUS_FAILED;
}

int child_check(const struct child *child, struct error *error)
{
	int status = child->status;

	if (WIFSIGNALED(status))
		return error_failed(error, "its process died: %s%s", strsignal(WTERMSIG(status)),
				    WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" :
								  "");
	if (!WEXITSTATUS(status))
		return 0;
	if (!child->reply.count)
		return error_failed(error, "its process ended without a result");
	error_set(error, WEXITSTATUS(status), "%.*s", (int)child->reply.count, child->reply.items);
	return -1;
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

int child_run(struct child *child, struct child_work work, struct error *error)
{
	struct pollfd ready = { .events = POLLIN };

	*child = (struct child){};
	if (child_start(child, work, error))
		return -1;
	ready.fd = child->pipe_end;
	while (child->pid) {
		if (caught)
			return error_failed(error, "stopped");
		if (poll(&ready, 1, CHILD_WAIT_MS) > 0 && child_receive(child, error))
			return -1;
	}
	return child_check(child, error);
}
