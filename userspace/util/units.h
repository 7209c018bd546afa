/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Numbers as people write them. A parser takes the whole text or none of it, and
 * never rounds. Its error quotes the text; the caller adds where that came from.
 */
#ifndef UTIL_UNITS_H
#define UTIL_UNITS_H

#include <stdint.h>

#include "util/error.h"

#define THOUSANDTHS 1000

typedef int unit_parser(const char *text, uint64_t *value, struct error *error);

/* Decimal digits. */
int parse_count(const char *text, uint64_t *count, struct error *error);
int parse_count_between(const char *text, uint64_t least, uint64_t most, uint64_t *count,
			struct error *error);

/* 2, 0.5, 1.125. */
int parse_decimal(const char *text, uint64_t *thousandths, struct error *error);

/* Hexadecimal after 0x, or decimal without leading zeros. */
int parse_address(const char *text, uint64_t *address, struct error *error);

/* 4096, 0x1000, 4K, 1.5M; binary, so 1M = 1MB = 1MiB. */
int parse_size(const char *text, uint64_t *bytes, struct error *error);

/* 0.5, 1e3 or any size: a number that is not negative. Unlike the others, it is a double. */
int parse_amount(const char *text, double *amount, struct error *error);

/* 50ns, 1.5us; in ps, ns, us, ms or s. Only 0 needs no unit. */
int parse_time(const char *text, uint64_t *ps, struct error *error);

/* 1280, 2.56: nanoseconds without a unit, as in a column named time_ns. */
int parse_ns(const char *text, uint64_t *ps, struct error *error);

/* Decimal, so 800Gbps = 100GB/s. */
int parse_rate(const char *text, uint64_t *bytes_per_second, struct error *error);

/* Returned by value, for use as in printf("%s", format_size(bytes).text). */
struct unit_text {
	char text[32];
};

typedef struct unit_text unit_formatter(uint64_t value);

/* These are exact: the parser of the same name gives the value back. */
struct unit_text format_count(uint64_t count);
struct unit_text format_decimal(uint64_t thousandths);
struct unit_text format_address(uint64_t address);
struct unit_text format_size(uint64_t bytes);
struct unit_text format_time(uint64_t ps);
struct unit_text format_ns(uint64_t ps);
struct unit_text format_rate(uint64_t bytes_per_second);

/* For people alone: "1,048,576", and "1.5 MiB" to two decimals at most. */
struct unit_text format_grouped(uint64_t count);
struct unit_text format_rough_size(uint64_t bytes);

#endif /* UTIL_UNITS_H */
