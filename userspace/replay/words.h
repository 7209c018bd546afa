/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The cells of a trace that hold words. Each parser has the form of a unit_parser. */
#ifndef REPLAY_WORDS_H
#define REPLAY_WORDS_H

#include "replay/trace.h"

enum row_flag {
	FLAG_NO_INVALIDATE = 1 << 0,
	FLAG_REPLACE = 1 << 1,
	FLAG_L2 = 1 << 2,
	FLAG_RETRY = 1 << 3,
};

int parse_op(const char *text, uint64_t *op, struct error *error);
int parse_rights(const char *text, uint64_t *rights, struct error *error);
int parse_flags(const char *text, uint64_t *flags, struct error *error);

#endif /* REPLAY_WORDS_H */
