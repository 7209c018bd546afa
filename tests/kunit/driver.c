// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The exported calls, as far as the sample driver does not use them. */
#include <linux/completion.h>
#include <linux/linkmmu_driver.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "common.h"

#define NPA PAGE_1G
#define SPA PAGE_2M

struct driver {
	struct linkmmu_dev *dev;
	struct page *page;
	struct completion faulted;
	struct linkmmu_fault fault;
	struct linkmmu_translation table; /* one page at NPA, if it has a size */
};

static struct linkmmu_map the_page(void)
{
	return (struct linkmmu_map){ .flags = LINKMMU_MAP_NOW,
				     .rights = LINKMMU_RIGHTS_ALL,
				     .source = LINKMMU_ANY_SOURCE,
				     .npa = NPA,
				     .spa = SPA,
				     .length = PAGE_2M };
}

static void map_on_demand(void *data, const struct linkmmu_fault *fault)
{
	struct linkmmu_map map = the_page();
	struct driver *driver = data;

	driver->fault = *fault;
	linkmmu_dev_map(driver->dev, &map);
	complete(&driver->faulted);
}

static bool walk_own_table(void *data, u64 npa, struct linkmmu_translation *page)
{
	struct driver *driver = data;

	if (npa - NPA >= driver->table.page_size)
		return false;
	*page = driver->table;
	return true;
}

static struct driver *start(struct kunit *test, const struct linkmmu_driver_ops *ops)
{
	struct driver *driver = kunit_kzalloc(test, sizeof(*driver), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, driver);
	init_completion(&driver->faulted);
	driver->page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	KUNIT_ASSERT_NOT_NULL(test, driver->page);
	driver->dev = linkmmu_dev_create(ops, driver);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, driver->dev);
	test->priv = driver;
	KUNIT_ASSERT_EQ(test, linkmmu_dev_pin(driver->dev, SPA, &driver->page, 1), 0);
	return driver;
}

static void driver_test_exit(struct kunit *test)
{
	struct driver *driver = test->priv;

	if (!driver)
		return;
	linkmmu_dev_release(driver->dev);
	KUNIT_EXPECT_EQ(test, page_count(driver->page), 1);
	put_page(driver->page);
}

static struct linkmmu_completion store(struct kunit *test, u64 npa, char byte)
{
	struct linkmmu_burst request = { .npa = npa,
					 .bytes = 1,
					 .source = 3,
					 .op = LINKMMU_OP_WRITE,
					 .flags = LINKMMU_BURST_NOW };
	struct driver *driver = test->priv;
	struct linkmmu_completion done;

	KUNIT_ASSERT_EQ(test, linkmmu_dev_access(driver->dev, 0, &request, &byte, &done), 0);
	return done;
}

/* The kind of the oldest violation that freeing the page leaves, or -ENOENT. */
static int free_and_judge(struct kunit *test, u64 buffer)
{
	struct linkmmu_unpin unpin = { .spa = SPA, .length = PAGE_SIZE, .buffer = buffer };
	struct linkmmu_violation_record record;
	struct driver *driver = test->priv;

	KUNIT_EXPECT_EQ(test, linkmmu_dev_unpin(driver->dev, &unpin), 0);
	return linkmmu_dev_read_violation(driver->dev, &record) ?: record.kind;
}

static void a_fault_callback_can_map_the_page(struct kunit *test)
{
	static const struct linkmmu_driver_ops ops = { .fault = map_on_demand };
	struct driver *driver = start(test, &ops);

	KUNIT_EXPECT_EQ(test, store(test, NPA + 5, 'a').cause, LINKMMU_CAUSE_UNMAPPED);
	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(&driver->faulted, 20 * HZ), 0);
	KUNIT_EXPECT_EQ(test, driver->fault.npa, NPA + 5);
	KUNIT_EXPECT_EQ(test, driver->fault.source, 3);
	KUNIT_EXPECT_EQ(test, store(test, NPA + 5, 'b').spa, SPA + 5);
	KUNIT_EXPECT_EQ(test, ((char *)page_address(driver->page))[5], 'b');
	KUNIT_EXPECT_EQ(test, free_and_judge(test, 0), LINKMMU_MISSED_UNMAP);
}

static const struct linkmmu_driver_ops walking = { .walk = walk_own_table };
static const struct linkmmu_translation one_page = { SPA, PAGE_2M, LINKMMU_RIGHT_WRITE, 3 };

static void a_drivers_own_walk_is_timed_cached_and_checked(struct kunit *test)
{
	struct driver *driver = start(test, &walking);
	struct linkmmu_map map = the_page();
	struct linkmmu_completion done;

	KUNIT_EXPECT_EQ(test, linkmmu_dev_map(driver->dev, &map), -EOPNOTSUPP);
	driver->table = one_page;
	done = store(test, NPA, 'a');
	KUNIT_EXPECT_EQ(test, done.done_ps, 1280000);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_wait(driver->dev, done.done_ps, 1000), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_wait(driver->dev, done.done_ps, U64_MAX), 0);

	driver->table.retry = true;
	KUNIT_EXPECT_EQ(test, store(test, NPA, 'b').status, LINKMMU_STATUS_RETRY);
	driver->table.page_size = 0;
	done = store(test, NPA, 'c');
	KUNIT_EXPECT_EQ(test, done.outcome, LINKMMU_L1_HIT);
	KUNIT_EXPECT_EQ(test, done.flags, LINKMMU_COMPLETION_STALE);
	KUNIT_EXPECT_EQ(test, *(char *)page_address(driver->page), 'c');
	KUNIT_EXPECT_EQ(test, free_and_judge(test, 0), LINKMMU_MISSED_INVALIDATE);
}

static void an_export_shows_the_checker_a_drivers_own_leaves(struct kunit *test)
{
	struct linkmmu_export export = { .npa = NPA - PAGE_2M, .length = 2 * PAGE_2M, .buffer = 1 };
	struct driver *driver = start(test, &walking);

	driver->table = one_page;
	KUNIT_EXPECT_EQ(test, linkmmu_dev_export(driver->dev, &export), 0);
	KUNIT_EXPECT_EQ(test, free_and_judge(test, 1), LINKMMU_MISSED_UNMAP);
}

static void an_invalid_page_from_a_walk_is_a_hole(struct kunit *test)
{
	static const struct linkmmu_translation invalid[] = {
		{ SPA + PAGE_4K, PAGE_2M, LINKMMU_RIGHT_WRITE, 3 },
		{ LINKMMU_WHOLE_SPACE, PAGE_2M, LINKMMU_RIGHT_WRITE, 3 },
		{ SPA, 3 * PAGE_4K, LINKMMU_RIGHT_WRITE, 3 },
		{ SPA, PAGE_2M, 0xff, 3 },
		{ SPA, PAGE_2M, LINKMMU_RIGHT_WRITE, LINKMMU_SOURCES + 3 },
	};
	struct driver *driver = start(test, &walking);

	for (int i = 0; i < ARRAY_SIZE(invalid); i++) {
		driver->table = invalid[i];
		KUNIT_EXPECT_EQ(test, store(test, NPA, 'a').cause, LINKMMU_CAUSE_UNMAPPED);
	}
}

static void a_task_that_is_being_killed_can_still_tear_down(struct kunit *test)
{
	struct linkmmu_unmap unmap = { .flags = LINKMMU_MAP_NOW, .length = LINKMMU_WHOLE_SPACE };
	struct driver *driver = start(test, NULL);
	struct linkmmu_map map = the_page();

	KUNIT_EXPECT_EQ(test, linkmmu_dev_map(driver->dev, &map), 0);
	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 1);
	KUNIT_EXPECT_TRUE(test, fatal_signal_pending(current));
	KUNIT_EXPECT_EQ(test, linkmmu_dev_unmap(driver->dev, &unmap), 0);
	KUNIT_EXPECT_EQ(test, free_and_judge(test, 0), -ENOENT);
	flush_signals(current);
}

static void refusals_have_their_reasons_and_keep_no_page(struct kunit *test)
{
	struct linkmmu_inject fail = { .kind = LINKMMU_INJECT_FAIL_MAP, .count = 1 };
	struct driver *driver = start(test, NULL);
	struct page *pages[] = { driver->page, virt_to_page(driver) };
	struct linkmmu_name name = { .name = "kunit" };
	struct linkmmu_map map = the_page();
	struct linkmmu_counters counters;

	KUNIT_EXPECT_EQ(test, linkmmu_dev_pin(driver->dev, 0, pages, 2), -EFAULT);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_pin(driver->dev, 0, pages, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_pin(driver->dev, 0, pages, SIZE_MAX), -EOVERFLOW);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_pin(driver->dev, SPA, pages, 1), -EEXIST);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_inject(driver->dev, &fail), 0);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_map(driver->dev, &map), -EIO);
	KUNIT_EXPECT_EQ(test, map.reason, LINKMMU_ERR_INJECTED);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_set_name(driver->dev, &name), 0);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_set_name(driver->dev, &name), -EEXIST);
	KUNIT_EXPECT_EQ(test, linkmmu_dev_get_counters(driver->dev, &counters), 0);
	KUNIT_EXPECT_EQ(test, counters.pinned_bytes, PAGE_SIZE);
}

static struct kunit_case driver_cases[] = {
	KUNIT_CASE(a_fault_callback_can_map_the_page),
	KUNIT_CASE(a_drivers_own_walk_is_timed_cached_and_checked),
	KUNIT_CASE(an_export_shows_the_checker_a_drivers_own_leaves),
	KUNIT_CASE(an_invalid_page_from_a_walk_is_a_hole),
	KUNIT_CASE(a_task_that_is_being_killed_can_still_tear_down),
	KUNIT_CASE(refusals_have_their_reasons_and_keep_no_page),
	{},
};

static struct kunit_suite driver_suite = {
	.name = "linkmmu_driver",
	.exit = driver_test_exit,
	.test_cases = driver_cases,
};

kunit_test_suite(driver_suite);
