// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Whose fills evict whose entries. */
#include <unistd.h>

#include "abi/suites.h"
#include "support/netlink.h"

static void set_tenant(struct linkmmu *mmu, uint64_t npa, uint32_t tenant)
{
	struct linkmmu_tenant args = { sizeof(args), .tenant = tenant, .npa = npa };

	assert_int_equal(linkmmu_set_tenant(mmu, &args), 0);
}

static struct linkmmu_evictions evictions(struct linkmmu *mmu, uint32_t by, uint32_t of)
{
	struct linkmmu_evictions args = { sizeof(args), .by = by, .of = of };

	assert_int_equal(linkmmu_get_evictions(mmu, &args), 0);
	return args;
}

static void shrink_tlbs(struct linkmmu *mmu)
{
	struct linkmmu_config config = test_config(mmu);

	config.l1.entries = 1;
	config.l2.entries = 2;
	config.l1.ways = config.l2.ways = LINKMMU_WAYS_FULL;
	assert_accepted(mmu, LINKMMU_SET_CONFIG, &config);
}

/* A fill lands with the next lookup that comes after it. */
static void touch_pages(struct linkmmu *mmu, const char *pages)
{
	for (; *pages; pages++) {
		test_wait(mmu, test_counters(mmu).clock_ps + 10000 * NS);
		test_touch(mmu, (*pages - '0') * PAGE_2M);
	}
}

static void each_eviction_is_counted_for_its_two_tenants(void **state)
{
	struct linkmmu *mmu = *state;

	for (uint64_t page = 0; page < 5; page++)
		test_map(mmu, page * PAGE_2M, 0, PAGE_2M);
	set_tenant(mmu, 3 * PAGE_2M, 9);
	set_tenant(mmu, PAGE_2M, 5);
	set_tenant(mmu, 2 * PAGE_2M, 63);
	shrink_tlbs(mmu);

	/* Page 4 never lands. In the L2, 2 takes the place of 0, and 3 that of 1. */
	touch_pages(mmu, "01234");
	assert_int_equal(evictions(mmu, 5, 0).l1, 1);
	assert_int_equal(evictions(mmu, 63, 5).l1, 1);
	assert_int_equal(evictions(mmu, 63, 63).l1, 1);
	assert_int_equal(test_counters(mmu).l1_evictions, 3);
	assert_int_equal(evictions(mmu, 63, 0).l2, 1);
	assert_int_equal(evictions(mmu, 63, 5).l2, 1);
	assert_int_equal(test_counters(mmu).l2_evictions, 2);
	assert_int_equal(evictions(mmu, 0, 5).l1 + evictions(mmu, 9, 63).l1, 0);

	test_reset(mmu);
	touch_pages(mmu, "01234");
	assert_int_equal(evictions(mmu, 63, 5).l1 + evictions(mmu, 0, 0).l1, 0);
}

static void the_counts_go_on_after_a_tune(void **state)
{
	struct netlink_request tune = { LINKMMU_CMD_SET, test_counters(*state).id, 3 };
	struct netlink netlink = netlink_open();

	for (uint64_t page = 0; page < 5; page++)
		test_map(*state, page * PAGE_2M, 0, PAGE_2M);
	set_tenant(*state, 0, 5);
	shrink_tlbs(*state);
	assert_return_code(netlink_ask(&netlink, tune), 0);
	close(netlink.fd);

	touch_pages(*state, "01234");
	assert_int_equal(evictions(*state, 5, 5).l1, 3);
	assert_int_equal(evictions(*state, 5, 5).l2, 1);
}

static void the_ranges_have_a_limit(void **state)
{
	struct linkmmu_tenant more = { sizeof(more), .npa = LINKMMU_TENANT_RANGES * PAGE_4K };

	for (uint64_t page = 0; page < LINKMMU_TENANT_RANGES; page++)
		set_tenant(*state, page * PAGE_4K, page % 2);
	assert_reason(*state, LINKMMU_SET_TENANT, &more, LINKMMU_ERR_MAX_RANGES);
	more.npa -= PAGE_4K;
	assert_accepted(*state, LINKMMU_SET_TENANT, &more);
}

int run_tenant_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(each_eviction_is_counted_for_its_two_tenants),
		mmu_test(the_ranges_have_a_limit),
	};
	const struct CMUnitTest tuned[] = { mmu_test(the_counts_go_on_after_a_tune) };
	int failed = cmocka_run_group_tests_name("tenants", tests, NULL, NULL);

	/* The local backend has no netlink. */
	if (test_backend() == LINKMMU_BACKEND_KERNEL)
		failed += cmocka_run_group_tests_name("tuned tenants", tuned, NULL, NULL);
	return failed;
}
