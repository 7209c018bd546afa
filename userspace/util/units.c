// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/macros.h"
#include "util/text.h"

#define MAX_SPELLINGS 4

struct unit {
	uint64_t scale;
	const char *spellings[MAX_SPELLINGS]; /* the first is the one that is printed */
};

/* Smallest first, and ended by a scale of 0. */
static const struct unit size_units[] = {
	{ 1, { "", "B" } },
	{ 1ULL << 10, { "K", "KB", "KiB", "Ki" } },
	{ 1ULL << 20, { "M", "MB", "MiB", "Mi" } },
	{ 1ULL << 30, { "G", "GB", "GiB", "Gi" } },
	{ 1ULL << 40, { "T", "TB", "TiB", "Ti" } },
	{ 1ULL << 50, { "P", "PB", "PiB", "Pi" } },
	{},
};

static const struct unit time_units[] = {
	{ 1, { "ps" } },
	{ PS_PER_NS, { "ns" } },
	{ PS_PER_NS * 1000, { "us", "\u00b5s", "\u03bcs" } },
	{ PS_PER_SECOND / 1000, { "ms" } },
	{ PS_PER_SECOND, { "s" } },
	{},
};

/* Bits come first, so that a rate is printed in bytes. */
static const struct unit rate_units[] = {
	{ 1000000 / 8, { "Mbps", "Mb/s", "Mbit/s", "mbps" } },
	{ 1000000000 / 8, { "Gbps", "Gb/s", "Gbit/s", "gbps" } },
	{ 1000000000000 / 8, { "Tbps", "Tb/s", "Tbit/s", "tbps" } },
	{ 1, { "B/s" } },
	{ 1000, { "kB/s", "KB/s" } },
	{ 1000000, { "MB/s", "MBps" } },
	{ 1000000000, { "GB/s", "GBps" } },
	{ 1000000000000, { "TB/s", "TBps" } },
	{},
};

struct quantity {
	const char *name;
	const char *advice;
	const char *grain; /* the least that can be told apart; NULL if there are no fractions */
	bool case_matters;
	const struct unit *units;
};

static const struct unit no_unit[] = { { 1, { "" } }, {} };
static const struct unit in_thousandths[] = { { THOUSANDTHS, { "" } }, {} };
static const struct unit implied_ns[] = { { PS_PER_NS, { "" } }, {} };

static const struct quantity counts = {
	.name = "a whole number",
	.advice = "digits alone, such as 16",
	.units = no_unit,
};

static const struct quantity decimal_numbers = {
	.name = "a number",
	.advice = "it as 2 or 0.5",
	.grain = "thousandths",
	.units = in_thousandths,
};

static const struct quantity addresses = {
	.name = "an address",
	.advice = "it as 0x200000 or 2097152",
	.units = no_unit,
};

static const struct quantity sizes = {
	.name = "a size",
	.advice = "bytes, or a number with K, M, G or T, such as 4K or 1.5M",
	.grain = "bytes",
	.units = size_units,
};

static const struct quantity times = {
	.name = "a time",
	.advice = "a number with ps, ns, us, ms or s, such as 50ns",
	.grain = "picoseconds",
	.units = time_units,
};

static const struct quantity nanoseconds = {
	.name = "a number of nanoseconds",
	.advice = "it as 1280 or 2.56",
	.grain = "picoseconds",
	.units = implied_ns,
};

static const struct quantity rates = {
	.name = "a rate",
	.advice = "it as 100GB/s or 800Gbps",
	.grain = "bytes per second",
	.case_matters = true,
	.units = rate_units,
};

/* Returns 0 if there is no such unit. */
static uint64_t unit_scale(const struct quantity *quantity, const char *text)
{
	int (*compare)(const char *a, const char *b) = strcasecmp;

	if (quantity->case_matters)
		compare = strcmp;
	for (const struct unit *unit = quantity->units; unit->scale; unit++) {
		for (int i = 0; i < MAX_SPELLINGS && unit->spellings[i]; i++) {
			if (!compare(text, unit->spellings[i]))
				return unit->scale;
		}
	}
	return 0;
}

/*
 * Multiplies 0.DIGITS by @scale, last digit first. If the product is whole, so is
 * each step on the way, and none reaches ten times @scale.
 */
static bool scale_fraction(const char *digits, size_t length, uint64_t scale, uint64_t *product)
{
	*product = 0;
	while (length--) {
		*product += (digits[length] - '0') * scale;
		if (*product % 10)
			return false;
		*product /= 10;
	}
	return true;
}

static int malformed(const struct quantity *quantity, const char *text, struct error *error)
{
	return error_bad_input(error, "'%.64s' is not %s; write %s", text, quantity->name,
			       quantity->advice);
}

static int too_large(const char *text, struct error *error)
{
	return error_bad_input(error, "'%.64s' is too large", text);
}

static int parse(const struct quantity *quantity, const char *text, uint64_t *value,
		 struct error *error)
{
	const char *fraction = text + strspn(text, DIGITS);
	const char *unit = fraction;
	uint64_t scale, whole, part;
	size_t decimals = 0;

	if (quantity->grain && fraction[0] == '.' && isdigit((unsigned char)fraction[1])) {
		decimals = strspn(++fraction, DIGITS);
		unit = fraction + decimals;
	}
	if (unit == text)
		return malformed(quantity, text, error);
	if (unit[0] == ' ' && unit[1])
		unit++;
	scale = unit_scale(quantity, unit);
	if (!scale)
		return malformed(quantity, text, error);
	if (!scale_fraction(fraction, decimals, scale, &part))
		return error_bad_input(error, "'%.64s' is not a whole number of %s", text,
				       quantity->grain);

	errno = 0;
	whole = strtoull(text, NULL, 10);
	if (errno == ERANGE || whole > (UINT64_MAX - part) / scale)
		return too_large(text, error);
	*value = whole * scale + part;
	return 0;
}

static int parse_hex_or(const struct quantity *quantity, const char *text, uint64_t *value,
			struct error *error)
{
	uint64_t number;

	if (strncasecmp(text, "0x", 2))
		return parse(quantity, text, value, error);
	if (!text[2] || text[2 + strspn(text + 2, DIGITS "abcdefABCDEF")])
		return malformed(quantity, text, error);
	errno = 0;
	number = strtoull(text, NULL, 16);
	if (errno == ERANGE)
		return too_large(text, error);
	*value = number;
	return 0;
}

int parse_count(const char *text, uint64_t *count, struct error *error)
{
	return parse(&counts, text, count, error);
}

int parse_count_between(const char *text, uint64_t least, uint64_t most, uint64_t *count,
			struct error *error)
{
	uint64_t number;

	if (parse_count(text, &number, error))
		return -1;
	if (number < least || number > most)
		return error_bad_input(error,
				       "%" PRIu64 " is out of range; use %" PRIu64 " to %" PRIu64,
				       number, least, most);
	*count = number;
	return 0;
}

int parse_decimal(const char *text, uint64_t *thousandths, struct error *error)
{
	return parse(&decimal_numbers, text, thousandths, error);
}

int parse_address(const char *text, uint64_t *address, struct error *error)
{
	uint64_t number;

	if (parse_hex_or(&addresses, text, &number, error))
		return -1;
	/* As "%08x" prints it. */
	if (text[0] == '0' && isdigit((unsigned char)text[1]) && number > 9)
		return error_bad_input(
			error,
			"'%.64s' may be hexadecimal; put 0x before it, or remove the leading zeros",
			text);
	*address = number;
	return 0;
}

int parse_size(const char *text, uint64_t *bytes, struct error *error)
{
	return parse_hex_or(&sizes, text, bytes, error);
}

int parse_amount(const char *text, double *amount, struct error *error)
{
	uint64_t bytes;
	double number;
	char *end;

	number = strtod(text, &end);
	if (end == text || *end || text[strspn(text, DIGITS "+-.eE")]) {
		if (parse_size(text, &bytes, error))
			return error_bad_input(
				error,
				"'%.64s' is not a number or a size; write it as 0.5, 1e3 or 64K",
				text);
		number = (double)bytes;
	}
	if (number < 0)
		return error_bad_input(error, "'%.64s' is negative", text);
	if (isinf(number))
		return too_large(text, error);
	*amount = number;
	return 0;
}

int parse_time(const char *text, uint64_t *ps, struct error *error)
{
	return parse(&times, strcmp(text, "0") ? text : "0ps", ps, error);
}

int parse_ns(const char *text, uint64_t *ps, struct error *error)
{
	return parse(&nanoseconds, text, ps, error);
}

int parse_rate(const char *text, uint64_t *bytes_per_second, struct error *error)
{
	return parse(&rates, text, bytes_per_second, error);
}

PRINTF_LIKE(1, 2) static struct unit_text print(const char *format, ...)
{
	struct unit_text result;
	va_list args;

	va_start(args, format);
	vsnprintf(result.text, sizeof(result.text), format, args);
	va_end(args);
	return result;
}

/* @thousandths is below 1000, and is printed without trailing zeros. */
static struct unit_text print_decimal(uint64_t whole, unsigned int thousandths, const char *unit)
{
	int decimals = 3;

	if (!thousandths)
		return print("%" PRIu64 "%s", whole, unit);
	for (; thousandths % 10 == 0; thousandths /= 10)
		decimals--;
	return print("%" PRIu64 ".%0*u%s", whole, decimals, thousandths, unit);
}

/* In the last unit that divides @value. */
static struct unit_text print_whole(const struct unit *units, uint64_t value)
{
	const struct unit *best = units;

	for (const struct unit *unit = units + 1; unit->scale; unit++) {
		if (value % unit->scale == 0 && (value || unit->scale == 1))
			best = unit;
	}
	return print_decimal(value / best->scale, 0, best->spellings[0]);
}

struct unit_text format_count(uint64_t count)
{
	return print("%" PRIu64, count);
}

struct unit_text format_address(uint64_t address)
{
	return print("0x%" PRIx64, address);
}

struct unit_text format_size(uint64_t bytes)
{
	return print_whole(size_units, bytes);
}

struct unit_text format_time(uint64_t ps)
{
	if (!ps || ps % PS_PER_NS)
		return print_decimal(ps / PS_PER_NS, ps % PS_PER_NS, "ns");
	return print_whole(time_units, ps);
}

struct unit_text format_decimal(uint64_t thousandths)
{
	return print_decimal(thousandths / THOUSANDTHS, thousandths % THOUSANDTHS, "");
}

struct unit_text format_ns(uint64_t ps)
{
	return format_decimal(ps);
}

struct unit_text format_rate(uint64_t bytes_per_second)
{
	return print_whole(rate_units, bytes_per_second);
}

struct unit_text format_grouped(uint64_t count)
{
	struct unit_text digits = format_count(count), result = {};
	size_t length = strlen(digits.text);
	char *out = result.text;

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits.text[i];
	}
	return result;
}

struct unit_text format_rough_size(uint64_t bytes)
{
	static const char *const names[] = { " B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB" };
	double amount = (double)bytes;
	uint64_t hundredths;
	size_t unit = 0;

	/* What would round to 1024 goes to the next unit. */
	for (; amount >= 1023.995 && unit + 1 < ARRAY_SIZE(names); unit++)
		amount /= 1024;
	hundredths = (uint64_t)(amount * 100 + 0.5);
	return print_decimal(hundredths / 100, hundredths % 100 * 10, names[unit]);
}
