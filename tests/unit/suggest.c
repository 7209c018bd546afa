// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/suggest.h"
#include "unit/unit.h"

static const char *const words[] = { "run", "replay", "fabric.tags" };

static void a_known_word_is_found_in_any_case(void **state)
{
	struct error error;

	assert_int_equal(choose_word("Replay", words, ARRAY_SIZE(words), "word", &error), 1);
}

static void a_slip_gets_the_nearest_word(void **state)
{
	static const char *const slips[][2] = {
		{ "rnu", "mean 'run'" },	  { "runn", "mean 'run'" },
		{ "reply", "mean 'replay'" },	  { "RELPAY", "mean 'replay'" },
		{ "tags", "mean 'fabric.tags'" },
	};
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(slips); i++)
		assert_refused(choose_word(slips[i][0], words, ARRAY_SIZE(words), "word", &error),
			       &error, slips[i][1]);
}

static void a_strange_word_gets_only_the_choices(void **state)
{
	char long_word[300] = "";
	struct error error;

	assert_int_equal(choose_word("zebra", words, ARRAY_SIZE(words), "word", &error), -1);
	assert_string_equal(error.message,
			    "unknown word 'zebra' (known: run, replay, fabric.tags)");

	memset(long_word, 'r', sizeof(long_word) - 1);
	assert_refused(choose_word(long_word, words, ARRAY_SIZE(words), "word", &error), &error,
		       "rrr' (known");
}

int run_suggest_tests(void)
{
	const struct CMUnitTest suggest[] = {
		cmocka_unit_test(a_known_word_is_found_in_any_case),
		cmocka_unit_test(a_slip_gets_the_nearest_word),
		cmocka_unit_test(a_strange_word_gets_only_the_choices),
	};

	return cmocka_run_group_tests(suggest, NULL, NULL);
}
