// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The library's words for the ABI's numbers. */
#include <limits.h>
#include <stdio.h>

#include "abi/suites.h"

static void every_reason_has_a_text_of_its_own(void **state)
{
	unsigned int reason = 0;

	for (; abi_errno(reason) >= 0; reason++) {
		assert_string_not_equal(linkmmu_reason_text(reason), "unknown");
		for (unsigned int other = 0; other < reason; other++)
			assert_string_not_equal(linkmmu_reason_text(reason),
						linkmmu_reason_text(other));
	}
	assert_true(reason > LINKMMU_ERR_FLAG_CONFLICT);
	assert_string_equal(linkmmu_reason_text(reason), "unknown");
}

static void assert_names(const char *(*name_of)(unsigned int), const char *expected)
{
	char names[256] = "";

	for (unsigned int value = 0; value <= UINT8_MAX; value++) {
		size_t used = strlen(names);

		if (strcmp(name_of(value), "unknown") != 0)
			snprintf(names + used, sizeof(names) - used, "%u=%s ", value,
				 name_of(value));
	}
	assert_string_equal(names, expected);
	assert_string_equal(name_of(UINT_MAX), "unknown");
}

static void values_have_their_names(void **state)
{
	assert_names(linkmmu_backend_name, "0=kernel 1=local ");
	assert_names(linkmmu_outcome_name,
		     "0=l1_hit 1=l1_pending 2=l2_hit 3=l2_pending 4=walk 255=untranslated ");
	assert_names(linkmmu_op_name,
		     "0=read 1=write 2=fetch-add 3=swap 4=compare-swap 5=prefetch ");
	assert_names(linkmmu_status_name,
		     "0=okay 2=target_abort 3=decode_error 6=protection_violation 16=retry ");
	assert_names(linkmmu_cause_name,
		     "0=none 1=unmapped 2=source 3=rights 4=not_pinned 5=retry ");
}

static void an_unknown_backend_is_refused(void **state)
{
	struct linkmmu *mmu = NULL;

	assert_int_equal(linkmmu_open(LINKMMU_BACKEND_LOCAL + 1, &mmu), -EOPNOTSUPP);
	assert_null(mmu);
}

int run_name_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_reason_has_a_text_of_its_own),
		cmocka_unit_test(values_have_their_names),
		cmocka_unit_test(an_unknown_backend_is_refused),
	};

	return cmocka_run_group_tests_name("names", tests, NULL, NULL);
}
