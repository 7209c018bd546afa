// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds NCCL's messages among whatever else a job prints. They may start anywhere in a line. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"
#include "util/textfile.h"
#include "util/units.h"
#include "workloads/trace/nccl/log.h"

#define MARK " NCCL INFO "
#define BUFFER_BYTES (1 << 20)
#define MAX_LINE_BYTES (16 << 20)

static const char *back_over(const char *start, const char *at, const char *set)
{
	while (at > start && at[-1] && strchr(set, at[-1]))
		at--;
	return at;
}

/* Reads "HOST:PID:TID [DEVICE]" backwards from @mark. What is absent stays 0. */
static void read_sender(const char *start, const char *mark, struct log_message *message)
{
	const char *at = back_over(start, back_over(start, mark, "]"), DIGITS "-"), *end;

	message->device = min_u64(strtoull(at, NULL, 10), NOT_KNOWN - 1);
	at = back_over(start, back_over(start, at, "[ "), DIGITS);
	at = back_over(start, back_over(start, at, ":"), DIGITS);
	message->pid = strtoull(at, NULL, 10);

	end = at = back_over(start, at, ":");
	while (at > start && end - at < LOG_HOST_BYTES - 1 &&
	       (isalnum((unsigned char)at[-1]) || (at[-1] && strchr("-_.", at[-1]))))
		at--;
	memcpy(message->host, at, end - at);
	message->host[end - at] = '\0';
}

/* A line may hold several, where ranks share a file. */
static int take_line(struct nccl_log *log, struct log_message *message, const char *start,
		     const char *end, struct error *error)
{
	const char *mark = memmem(start, end - start, MARK, strlen(MARK)), *next;

	for (; mark; mark = next) {
		const char *text = mark + strlen(MARK);
		size_t length;

		next = memmem(text, end - text, MARK, strlen(MARK));
		length = min_u64((next ?: end) - text, sizeof(message->text) - 1);
		memcpy(message->text, text, length);
		message->text[length] = '\0';
		message->is_unended = !next && !*end;
		if (log_message_matters(message->text)) {
			read_sender(start, mark, message);
			message->has_closed |= !!strstr(message->text, "Destroy COMPLETE");
			if (log_take_message(log, message, error))
				return -1;
		}
		start = text;
	}
	return 0;
}

/* Whether @line starts as those of a process do that has been seen, or stops before it has. */
static bool is_from_nccl(const struct nccl_log *log, const char *line)
{
	array_for_each(process, &log->processes) {
		char start[LOG_HOST_BYTES + 32];

		snprintf(start, sizeof(start), "%s:%" PRIu64 ":", process->host, process->pid);
		if (strstr(line, start) || (*line && !strncmp(start, line, strlen(line))))
			return true;
	}
	return false;
}

/*
 * NCCL ends each line, but an editor may have dropped the last newline. So the last line may do
 * without one if it is a message that ends as it should, or comes when the job is over.
 */
static int take_last_line(struct nccl_log *log, struct log_message *message, const char *line,
			  size_t length, struct error *error)
{
	message->text[0] = '\0';
	if (take_line(log, message, line, line + length, error))
		return -1;
	if (!is_from_nccl(log, line) || message->has_closed || log_message_matters(message->text) ||
	    strchr(")}", line[length - 1]) || strstr(message->text, " time "))
		return 0;
	return error_bad_input(error,
			       "cut off: NCCL's line has no end; if it is whole, add a newline");
}

/* A progress bar ends its lines with carriage returns, which line numbers do not count. */
static char *line_ending(char *start, const char *end)
{
	char *at = start + strcspn(start, "\r\n");

	while (at < end && !*at)
		at += 1 + strcspn(at + 1, "\r\n");
	return at < end ? at : NULL;
}

static int read_lines(struct nccl_log *log, struct source *source, struct log_message *message,
		      char *buffer, struct error *error)
{
	uint64_t dropped = 0;
	size_t held = 0;
	int got;

	while ((got = source_read(source, buffer + held, BUFFER_BYTES - held, error)) > 0) {
		char *start = buffer, *end = buffer + held + got, *ending;

		*end = '\0';
		if (source->offset == (uint64_t)got && textfile_refuse_binary(buffer, error))
			return -1;
		while ((ending = line_ending(start, end))) {
			if (take_line(log, message, start, ending, error))
				return error_context(error, "line %" PRIu64, message->line);
			message->line += *ending == '\n';
			start = ending + 1;
			dropped = 0;
		}
		/* NCCL ends its line, so of a long one only the end matters. */
		if (end - start == BUFFER_BYTES) {
			start += BUFFER_BYTES / 2;
			dropped += BUFFER_BYTES / 2;
		}
		if (dropped > MAX_LINE_BYTES)
			return error_bad_input(error, "line %" PRIu64 ": over the limit of %s",
					       message->line,
					       format_rough_size(MAX_LINE_BYTES).text);
		held = end - start;
		memmove(buffer, start, held);
	}
	buffer[held] = '\0';
	if (!got && take_last_line(log, message, buffer, held, error))
		return error_context(error, "line %" PRIu64, message->line);
	return got;
}

int log_read_file(struct nccl_log *log, uint32_t file, struct error *error)
{
	struct log_message message = { .file = file, .line = 1 };
	struct source source;
	char *buffer;
	int result;

	if (source_open(&source, log->capture->files.items[file], error))
		return -1;
	buffer = malloc(BUFFER_BYTES + 1);
	result = buffer ? read_lines(log, &source, &message, buffer, error) :
			  error_no_memory(error);
	free(buffer);
	source_close(&source);
	return result;
}
