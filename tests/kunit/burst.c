// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "common.h"
#include "core/burst.h"
#include "core/lifecycle.h"

#define NS 1000ULL

/* The default configuration, with 2 GiB mapped in pages of 2 MiB. */
static int burst_test_init(struct kunit *test)
{
	struct lmmu_pages pages = { 0, 2 * PAGE_1G, SHIFT_2M };
	struct lmmu *mmu = lmmu_create();

	test->priv = mmu;
	if (!mmu || lmmu_pgtable_prepare(&mmu->table, pages, false))
		return -ENOMEM;
	lmmu_pgtable_commit(&mmu->table, pages,
			    lmmu_pte_make(0, LINKMMU_RIGHTS_ALL, LINKMMU_ANY_SOURCE),
			    lmmu_pte_step(pages.shift));
	return 0;
}

static void burst_test_exit(struct kunit *test)
{
	if (test->priv)
		lmmu_destroy(test->priv);
}

/* Returns how many steps it took, or 0 if it was refused. */
static unsigned int serve(struct lmmu *mmu, struct linkmmu_burst burst,
			  struct linkmmu_completion *last)
{
	unsigned int steps = 0;

	if (!lmmu_burst_check(mmu, &burst)) {
		lmmu_burst_accept(mmu, &burst);
		for (; burst.count; steps++)
			lmmu_burst_step(mmu, &burst, NULL, last);
	}
	return steps;
}

static void the_worked_example_holds(struct kunit *test)
{
	static const struct {
		u64 time_ns;
		u16 station;
		u64 npa;
		u8 outcome;
		u64 latency_ns;
	} rows[] = {
		{ 0, 0, 0x0, LINKMMU_WALK, 1280 },
		{ 100, 0, 0x100, LINKMMU_L1_PENDING, 1180 },
		{ 200, 1, 0x200, LINKMMU_L2_PENDING, 1080 },
		{ 1260, 0, 0x300, LINKMMU_L1_PENDING, 50 },
		{ 1280, 0, 0x400, LINKMMU_L1_HIT, 50 },
		{ 2000, 2, 0x500, LINKMMU_L2_HIT, 150 },
		{ 3000, 0, 0x200000, LINKMMU_WALK, 470 },
		{ 4000, 0, 0x40000000, LINKMMU_WALK, 740 },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct linkmmu_burst burst = {
			.time_ps = rows[i].time_ns * NS,
			.npa = rows[i].npa,
			.count = 1,
			.bytes = 256,
			.station = rows[i].station,
		};
		struct linkmmu_completion done;

		KUNIT_ASSERT_EQ(test, serve(test->priv, burst, &done), 1);
		KUNIT_EXPECT_EQ_MSG(test, done.outcome, rows[i].outcome, "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, done.done_ps - done.arrival_ps, rows[i].latency_ns * NS,
				    "row %d", i);
	}
}

static void a_cold_page_is_walked_once_for_100_requests(struct kunit *test)
{
	struct linkmmu_burst burst = { .interval_ps = NS, .count = 100, .bytes = 256 };
	struct linkmmu_completion last;
	struct linkmmu_counters counters;

	KUNIT_ASSERT_EQ(test, serve(test->priv, burst, &last), 2);
	KUNIT_EXPECT_EQ(test, last.done_ps, 1280 * NS);
	KUNIT_EXPECT_EQ(test, last.done_interval_ps, 0);
	lmmu_get_counters(test->priv, &counters);
	KUNIT_EXPECT_EQ(test, counters.outcomes[LINKMMU_WALK], 1);
	KUNIT_EXPECT_EQ(test, counters.outcomes[LINKMMU_L1_PENDING], 99);
	KUNIT_EXPECT_EQ(test, counters.latency_ps[LINKMMU_L1_PENDING], 99 * (1280 - 50) * NS);
}

static struct kunit_case burst_cases[] = {
	KUNIT_CASE(the_worked_example_holds),
	KUNIT_CASE(a_cold_page_is_walked_once_for_100_requests),
	{},
};

static struct kunit_suite burst_suite = {
	.name = "linkmmu_burst",
	.init = burst_test_init,
	.exit = burst_test_exit,
	.test_cases = burst_cases,
};

kunit_test_suite(burst_suite);
