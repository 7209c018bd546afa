/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the commands share in writing to stdout and stderr. */
#ifndef CLI_OUTPUT_OUTPUT_H
#define CLI_OUTPUT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

/* What a result says if its outside_changes, the %llu, is not 0. */
#define OUTSIDE_CHANGES_WARNING \
	"Link MMUs were tuned or flushed from outside (outside_changes=%llu), so the settings alone do not give this result"

#define APPROXIMATE_NOTE \
	"at this size several of NCCL's channels ran as one, so latencies and L1 outcomes are only rough; --set fabric.merge=false runs each, in much more time"

/* Writes a user's text with control characters and broken UTF-8 as \xNN. */
void print_text(FILE *stream, const char *text);
void print_escaped(FILE *stream, const char *text, bool keep_controls);

/* One line on stderr, after "linkmmu: ". */
PRINTF_LIKE(1, 2) void print_note(const char *format, ...);

/* After a write to stdout that failed and set errno. Returns -1. */
int output_failed(struct error *error);

/* Fails if anything written to stdout so far was lost. */
int flush_output(struct error *error);

/* Words on stdout, broken into lines that fit the page. Lines after the first are indented. */
struct paragraph {
	size_t column;
};

void add_word(struct paragraph *paragraph, const char *word);
PRINTF_LIKE(2, 3) void add_words(struct paragraph *paragraph, const char *format, ...);
void end_paragraph(struct paragraph *paragraph);

#endif /* CLI_OUTPUT_OUTPUT_H */
