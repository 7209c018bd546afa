// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "failures/sweep.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#define DEBUGFS "/sys/kernel/debug/"
#define ABOVE_ANY_ORDER 64
#define MOST_PASSES 100

/* By default the kernel spares all that may sleep, and logs every failure. */
static const char *const knobs_to_clear[] = {
	DEBUGFS "failslab/verbose",
	DEBUGFS "fail_usercopy/verbose",
	DEBUGFS "fail_page_alloc/verbose",
	DEBUGFS "fail_page_alloc/ignore-gfp-wait",
	DEBUGFS "fail_page_alloc/ignore-gfp-highmem",
};

static int fail_nth = -1;

/* kmemleak adds an object to each, and gets over its failure. That would double the points. */
static void choose_all_slabs_but_kmemleaks(void)
{
	glob_t slabs;

	assert_int_equal(glob("/sys/kernel/slab/*/failslab", 0, NULL, &slabs), 0);
	for (size_t i = 0; i < slabs.gl_pathc; i++) {
		const char *path = slabs.gl_pathv[i];

		assert_int_equal(write_number(path, !strstr(path, "kmemleak")), 0);
	}
	globfree(&slabs);
	assert_int_equal(write_number(DEBUGFS "failslab/cache-filter", 1), 0);
}

void sweep_prepare_kernel(void)
{
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	if (fail_nth < 0)
		fail_msg("this needs fault injection: scripts/vm --kernel debug");
	for (size_t i = 0; i < ARRAY_SIZE(knobs_to_clear); i++)
		assert_int_equal(write_number(knobs_to_clear[i], 0), 0);
	choose_all_slabs_but_kmemleaks();
}

static void start_pass(struct sweep *sweep)
{
	bool of_pages = ++sweep->pass > 1;
	int min_order = of_pages ? 0 : ABOVE_ANY_ORDER;

	assert_int_equal(write_number(DEBUGFS "failslab/ignore-gfp-wait", of_pages), 0);
	assert_int_equal(write_number(DEBUGFS "fail_page_alloc/min-order", min_order), 0);
	sweep->missed = false;
	sweep->nth = 0;
}

bool sweep_next(struct sweep *sweep)
{
	bool wants_more = sweep->no_pages || sweep->bad_copy;

	if (!sweep->pass || (sweep->missed && wants_more && sweep->pass < MOST_PASSES))
		start_pass(sweep);
	if (!sweep->missed)
		return ++sweep->nth;
	if (sweep->no_memory || sweep->bad_copy || sweep->no_pages)
		fail_msg("too few refusals, by %u objects, %u copies and %u pages",
			 sweep->no_memory, sweep->bad_copy, sweep->no_pages);
	return false;
}

void sweep_arm(struct sweep *sweep)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%u", sweep->nth);

	assert_int_equal(pwrite(fail_nth, text, length, 0), length);
}

void sweep_disarm(struct sweep *sweep, int error)
{
	char left = 0;

	/* A failure that is still to come can strike these two, which also ends it. */
	sweep->missed = pread(fail_nth, &left, 1, 0) != 1 || left != '0';
	if (pwrite(fail_nth, "0", 1, 0) != 1)
		assert_int_equal(errno, EFAULT);
	if (error)
		sweep_refused(sweep, error);
}

void sweep_refused(struct sweep *sweep, int error)
{
	if (sweep->missed || (error != EFAULT && error != ENOMEM && error != ENOBUFS))
		fail_msg("at point %u: %s", sweep->nth, strerror(error));
	if (error == EFAULT)
		sweep->bad_copy -= sweep->bad_copy > 0;
	else if (sweep->pass > 1)
		sweep->no_pages -= sweep->no_pages > 0;
	else
		sweep->no_memory -= sweep->no_memory > 0;
}
