// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/macros.h"
#include "util/units.h"
#include "util/units_table.h"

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
