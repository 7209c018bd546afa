// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/units.h"
#include "unit/unit.h"

static void numbers_are_read_exactly(void **state)
{
	static const struct {
		unit_parser *parse;
		const char *text;
		uint64_t value;
	} cases[] = {
		{ parse_count, "0", 0 },
		{ parse_count, "010", 10 },
		{ parse_count, "18446744073709551615", UINT64_MAX },
		{ parse_address, "4096", 4096 },
		{ parse_address, "0XfF", 255 },
		{ parse_address, "0xffffffffffffffff", UINT64_MAX },
		{ parse_size, "32", 32 },
		{ parse_size, "32B", 32 },
		{ parse_size, "0x1B", 27 },
		{ parse_size, "1M", 1 << 20 },
		{ parse_size, "1MB", 1 << 20 },
		{ parse_size, "1 MiB", 1 << 20 },
		{ parse_size, "4k", 4096 },
		{ parse_size, "1.5M", 3 << 19 },
		{ parse_size, "0.0009765625K", 1 },
		{ parse_size, "1.50000000000000000000000000K", 1536 },
		{ parse_size, "4294967808", (1ULL << 32) + 512 },
		{ parse_size, "16383.5P", UINT64_MAX - (1ULL << 49) + 1 },
		{ parse_time, "0", 0 },
		{ parse_time, "7ps", 7 },
		{ parse_time, "2.56ns", 2560 },
		{ parse_time, "1.5us", 1500000 },
		{ parse_time, "1.5\u00b5s", 1500000 },
		{ parse_time, ".5ms", 500000000 },
		{ parse_time, "2s", 2000000000000 },
		{ parse_ns, "1280", 1280000 },
		{ parse_ns, "0.001", 1 },
		{ parse_ns, "18446744073709551.615", UINT64_MAX },
		{ parse_rate, "100GB/s", 100000000000 },
		{ parse_rate, "800Gbps", 100000000000 },
		{ parse_rate, "800Gb/s", 100000000000 },
		{ parse_rate, "0.8Tbps", 100000000000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error error;
		uint64_t value;

		if (cases[i].parse(cases[i].text, &value, &error))
			fail_msg("%s", error.message);
		assert_int_equal(value, cases[i].value);
	}
}

static void refuse(unit_parser *parse, const char *text, const char *words)
{
	struct error error;
	uint64_t value = 42;

	assert_refused(parse(text, &value, &error), &error, words);
	assert_non_null(strstr(error.message, text));
	assert_int_equal(value, 42);
}

static void junk_is_refused(void **state)
{
	static unit_parser *const parsers[] = { parse_count, parse_address, parse_size,
						parse_time,  parse_ns,	    parse_rate };
	static const char *const junk[] = { "",	   " 1",    "1 ", "-1", "+1",	"1.",	 ".",
					    "1e3", "1,000", "2X", "0x", "0x-1", "0x0x1", "1.2.3" };

	for (size_t i = 0; i < ARRAY_SIZE(parsers); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(junk); j++)
			refuse(parsers[i], junk[j], "; write");
	}
	refuse(parse_count, "1.0", "not a whole number");
	refuse(parse_count, "4K", "not a whole number");
	refuse(parse_time, "50", "not a time");
	refuse(parse_ns, "50ns", "not a number of nanoseconds");
	refuse(parse_rate, "100G", "not a rate");
	refuse(parse_rate, "100gb/s", "not a rate");
}

static void nothing_is_rounded_or_wrapped(void **state)
{
	refuse(parse_size, "1.1K", "whole number of bytes");
	refuse(parse_time, "0.0001ns", "whole number of picoseconds");
	refuse(parse_count, "18446744073709551616", "too large");
	refuse(parse_address, "0x10000000000000000", "too large");
	refuse(parse_size, "16384P", "too large");
	refuse(parse_time, "18446745s", "too large");
	refuse(parse_ns, "18446744073709551.616", "too large");
}

static void formats_are_short(void **state)
{
	assert_string_equal(format_size(0).text, "0");
	assert_string_equal(format_size(2 << 20).text, "2M");
	assert_string_equal(format_size(3 << 19).text, "1536K");
	assert_string_equal(format_time(0).text, "0ns");
	assert_string_equal(format_time(2560).text, "2.56ns");
	assert_string_equal(format_time(1000000000).text, "1ms");
	assert_string_equal(format_ns(1280005).text, "1280.005");
	assert_string_equal(format_rate(100000000000).text, "100GB/s");
	assert_string_equal(format_address(1 << 21).text, "0x200000");
	assert_string_equal(format_grouped(999).text, "999");
	assert_string_equal(format_grouped(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(format_rough_size(30).text, "30 B");
	assert_string_equal(format_rough_size((1 << 20) - 1).text, "1 MiB");
	assert_string_equal(format_rough_size(3 << 19).text, "1.5 MiB");
}

static void round_trip(unit_formatter *format, unit_parser *parse, uint64_t value)
{
	struct error error;
	uint64_t back;

	assert_int_equal(parse(format(value).text, &back, &error), 0);
	assert_int_equal(back, value);
}

static void formats_read_back(void **state)
{
	uint64_t decimal = 1;

	for (int bit = 0; bit < 64; bit++, decimal *= 10) {
		const uint64_t values[] = { 1ULL << bit, UINT64_MAX >> bit, decimal, decimal - 1 };

		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			round_trip(format_count, parse_count, values[i]);
			round_trip(format_address, parse_address, values[i]);
			round_trip(format_size, parse_size, values[i]);
			round_trip(format_time, parse_time, values[i]);
			round_trip(format_ns, parse_ns, values[i]);
			round_trip(format_rate, parse_rate, values[i]);
		}
	}
}

int run_units_tests(void)
{
	const struct CMUnitTest units[] = {
		cmocka_unit_test(numbers_are_read_exactly),
		cmocka_unit_test(junk_is_refused),
		cmocka_unit_test(nothing_is_rounded_or_wrapped),
		cmocka_unit_test(formats_are_short),
		cmocka_unit_test(formats_read_back),
	};

	return cmocka_run_group_tests(units, NULL, NULL);
}
