/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The units that units_parse.c reads and units_format.c prints. */
#ifndef UTIL_UNITS_TABLE_H
#define UTIL_UNITS_TABLE_H

#include <stdint.h>

#define MAX_SPELLINGS 4

struct unit {
	uint64_t scale;
	const char *spellings[MAX_SPELLINGS]; /* the first is the one that is printed */
};

/* Smallest first, and ended by a scale of 0. */
extern const struct unit size_units[], time_units[], rate_units[];

#endif /* UTIL_UNITS_TABLE_H */
