// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* NCCL's channels in gangs, against the same all-reduce with each channel on its own. */
#include "fabric/builtin.h"
#include "fabric/suites.h"

#define MIB (1ULL << 20)

/* These pipelines are far shorter than any that goes in gangs unasked, so their ends weigh more. */
#define GANG_ERROR 0.02

static const struct builtin in_switch = { "allreduce", "switch", workload_allreduce };
static const struct builtin in_tree = { "allreduce", "switch-tree", workload_allreduce };

static void compare(const struct builtin *builtin, uint32_t gpus, uint64_t size,
		    struct settings settings)
{
	struct command command = { builtin, gpus, size, settings, .hurries = true };
	struct run_result ganged = command_run(&command), plain;
	struct error error;

	command.settings.fabric.merge = false;
	plain = command_run(&command);
	assert_true(ganged.is_approximate);
	assert_false(plain.is_approximate);
	if (same_number("bytes", ganged.bytes_sent, plain.bytes_sent, &error) ||
	    same_number("walks", ganged.counters.outcomes[LINKMMU_WALK],
			plain.counters.outcomes[LINKMMU_WALK], &error) ||
	    near_number("time", ganged.time_ps, plain.time_ps, GANG_ERROR, &error))
		fail_msg("%s", error.message);
}

static void gangs_keep_the_time_and_the_walks_in_one_domain(void **state)
{
	compare(&in_switch, 4, 128 * MIB, settings_with("h100", KEYS("collective.chunk", "16K")));
}

static void gangs_keep_the_time_and_the_walks_across_nics(void **state)
{
	compare(&in_tree, 32, 64 * MIB, settings_with("h100-ib", KEYS("domain_gpus", "2")));
}

static void gangs_sum_every_byte_in_one_of_their_two_trees(void **state)
{
	struct settings settings = settings_with("h100-ib", KEYS("collective.chunk", "4K"));
	struct command command = {
		&in_tree, 28, 1000003, settings, .hurries = true, .verify = true
	};
	struct run_result result = command_run(&command);

	assert_true(result.is_approximate);
	assert_in_range(result.bytes_verified, 28 * 1000000, 28 * 1000003);
}

static void gangs_need_an_l2_that_holds_their_buffers(void **state)
{
	struct settings settings = settings_with("h100", KEYS("l2.entries", "2"));
	struct command command = { &in_switch, 2, 16 * MIB, settings, .hurries = true };

	assert_false(command_run(&command).is_approximate);
}

int run_gang_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gangs_keep_the_time_and_the_walks_in_one_domain),
		cmocka_unit_test(gangs_keep_the_time_and_the_walks_across_nics),
		cmocka_unit_test(gangs_sum_every_byte_in_one_of_their_two_trees),
		cmocka_unit_test(gangs_need_an_l2_that_holds_their_buffers),
	};

	return cmocka_run_group_tests_name("gangs", tests, NULL, NULL);
}
