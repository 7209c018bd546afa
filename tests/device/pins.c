// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Pinning: who pays, what can be pinned, and that every pin ends. */
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#include "device/device.h"

#define LIMIT_PAGES 8
#define LIMIT (LIMIT_PAGES * HOST_PAGE)
/* More than the module pins at once. */
#define MANY_PAGES 600

static uint64_t pinned_before;
static struct rlimit original_limit;

/* In the whole machine. */
static uint64_t pinned_pages(void)
{
	return machine_pins() - pinned_before;
}

static void assert_pinned_by_us(uint64_t pages)
{
	assert_int_equal(pinned_pages(), pages);
	assert_int_equal(read_number("/proc/self/status", "VmPin:") << 10, pages * HOST_PAGE);
}

static int setup(void **state)
{
	struct rlimit limit;

	*state = test_open();
	pinned_before += pinned_pages();
	assert_return_code(getrlimit(RLIMIT_MEMLOCK, &original_limit), errno);
	limit = (struct rlimit){ LIMIT, original_limit.rlim_max };
	return setrlimit(RLIMIT_MEMLOCK, &limit);
}

/* Every test ends with a close, after which nothing may be pinned. */
static int teardown(void **state)
{
	become(0);
	assert_return_code(setrlimit(RLIMIT_MEMLOCK, &original_limit), errno);
	linkmmu_close(*state);
	assert_pinned_by_us(0);
	return 0;
}

static void assert_pin(struct linkmmu *mmu, void *memory, uint64_t length,
		       enum linkmmu_reason reason)
{
	struct linkmmu_pin pin = valid_pin(PAGE_1G, memory, length);

	assert_reason(mmu, LINKMMU_PIN, &pin, reason);
}

/* Checks that the user may pin just so much more, and leaves it so. */
static void assert_allowance(struct linkmmu *mmu, uint64_t bytes)
{
	void *memory = test_pages(bytes + HOST_PAGE);

	assert_pin(mmu, memory, bytes + HOST_PAGE, LINKMMU_ERR_MEMLOCK);
	assert_pin(mmu, memory, bytes, LINKMMU_OK);
	assert_pin(mmu, memory, HOST_PAGE, LINKMMU_ERR_PINNED);
	test_unpin(mmu, PAGE_1G, bytes);
}

static void pins_show_in_vmpin_until_the_unpin_or_the_close(void **state)
{
	/* This passes RLIMIT_MEMLOCK, which does not hold with CAP_IPC_LOCK. */
	test_pin(*state, 0, MANY_PAGES * HOST_PAGE);
	test_pin(*state, PAGE_1G, 3 * HOST_PAGE);
	assert_pinned_by_us(MANY_PAGES + 3);
	test_unpin(*state, 0, PAGE_1G);
	assert_pinned_by_us(3);
}

static void a_user_is_charged_and_refunded(void **state)
{
	struct linkmmu *other = test_open();

	become(ALICE);
	assert_allowance(*state, LIMIT);
	test_pin(*state, 0, 2 * HOST_PAGE);
	test_pin(other, 0, 3 * HOST_PAGE);
	assert_allowance(*state, LIMIT - 5 * HOST_PAGE);
	test_unpin(*state, 0, 2 * HOST_PAGE);
	assert_allowance(*state, LIMIT - 3 * HOST_PAGE);
	linkmmu_close(other);
	assert_allowance(*state, LIMIT);
}

static void a_pin_costs_each_host_page_that_it_touches(void **state)
{
	char *boundary = (char *)test_pages(2 * HOST_PAGE) + HOST_PAGE;
	struct linkmmu_pin across = valid_pin(0, boundary - PAGE_4K, 2 * PAGE_4K);
	struct linkmmu_pin again = valid_pin(PAGE_2M, boundary, PAGE_4K);

	become(ALICE);
	assert_accepted(*state, LINKMMU_PIN, &across);
	assert_allowance(*state, LIMIT - 2 * HOST_PAGE);
	assert_accepted(*state, LINKMMU_PIN, &again);
	assert_allowance(*state, LIMIT - 3 * HOST_PAGE);
	become(0);
	assert_pinned_by_us(3);
	assert_int_equal(test_counters(*state).pinned_bytes, 3 * PAGE_4K);
}

/* Each pin is a host page and 4 KiB long, and each of its 4 KiB is given its own number. */
static void a_pin_can_start_at_any_4k_of_a_host_page(void **state)
{
	const size_t length = HOST_PAGE + PAGE_4K, words = PAGE_4K / sizeof(uint32_t);

	for (uint64_t at = 0; at <= length; at += PAGE_4K)
		test_map(*state, at, PAGE_1G + at, PAGE_4K);
	for (size_t start = 0; start < HOST_PAGE; start += PAGE_4K) {
		uint32_t *memory = test_pages(3 * HOST_PAGE), *expected = test_pages(3 * HOST_PAGE);

		assert_pin(*state, (char *)memory + start, length, LINKMMU_OK);
		for (uint32_t number = 1; number <= length / PAGE_4K + 1; number++) {
			struct linkmmu_burst last_word =
				valid_burst(LINKMMU_OP_WRITE, number * PAGE_4K - 4, &number, 4);
			bool inside = number <= length / PAGE_4K;

			assert_int_equal(test_request(*state, last_word).cause,
					 inside ? LINKMMU_CAUSE_NONE : LINKMMU_CAUSE_NOT_PINNED);
			expected[(start / PAGE_4K + number) * words - 1] = inside ? number : 0;
		}
		assert_memory_equal(memory, expected, 3 * HOST_PAGE);
		test_unpin(*state, PAGE_1G, length);
	}
}

static void a_refused_pin_costs_nothing(void **state)
{
	become(ALICE);
	assert_pin(*state, test_hole() - HOST_PAGE, 2 * HOST_PAGE, LINKMMU_ERR_UNPINNABLE);
	test_pin(*state, PAGE_1G, HOST_PAGE);
	assert_pin(*state, test_pages(HOST_PAGE), HOST_PAGE, LINKMMU_ERR_PINNED);
	test_unpin(*state, PAGE_1G, HOST_PAGE);
	assert_allowance(*state, LIMIT);
}

/* Returns the reason. */
static int pin_over_half_the_limit(struct linkmmu *mmu)
{
	const size_t length = LIMIT / 2 + HOST_PAGE;
	void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			    0);
	struct linkmmu_pin pin = valid_pin(getpid() * PAGE_2M + 2 * PAGE_1G, memory, length);

	linkmmu_pin(mmu, &pin);
	return pin.reason;
}

static void a_fork_gains_no_allowance(void **state)
{
	become(ALICE);
	assert_int_equal(pin_over_half_the_limit(*state), LINKMMU_OK);
	assert_int_equal(wait_for_child(start_child(pin_over_half_the_limit, *state)),
			 LINKMMU_ERR_MEMLOCK);
}

static void the_payer_is_refunded_whoever_closes(void **state)
{
	struct linkmmu *shared = test_open();

	become(ALICE);
	assert_int_equal(wait_for_child(start_child(pin_over_half_the_limit, shared)), LINKMMU_OK);
	assert_allowance(*state, LIMIT / 2 - HOST_PAGE);

	become(0);
	linkmmu_close(shared);
	become(ALICE);
	assert_allowance(*state, LIMIT);
}

static int pin_and_sleep(struct linkmmu *parents)
{
	struct linkmmu *mmu;

	if (linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu) || pin_over_half_the_limit(mmu))
		return 1;
	return pause();
}

static void sigkill_leaves_nothing_pinned(void **state)
{
	pid_t child = start_child(pin_and_sleep, *state);
	uint64_t while_alive;

	wait_until_asleep(child);
	while_alive = pinned_pages();
	kill(child, SIGKILL);
	assert_int_equal(wait_for_child(child), -SIGKILL);
	assert_int_equal(while_alive, LIMIT_PAGES / 2 + 1);
	assert_int_equal(pinned_pages(), 0);
}

static void read_only_memory_cannot_be_pinned(void **state)
{
	char *memory = test_pages(MANY_PAGES * HOST_PAGE);

	assert_return_code(mprotect(memory + (MANY_PAGES - 1) * HOST_PAGE, HOST_PAGE, PROT_READ),
			   errno);
	assert_pin(*state, memory, MANY_PAGES * HOST_PAGE, LINKMMU_ERR_UNPINNABLE);
	assert_pinned_by_us(0);
}

static void *map_shared(int fd)
{
	void *memory;

	assert_return_code(fd, errno);
	assert_return_code(ftruncate(fd, PAGE_4K), errno);
	memory = mmap(NULL, PAGE_4K, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	assert_ptr_not_equal(memory, MAP_FAILED);
	return memory;
}

static void shared_memory_can_be_pinned(void **state)
{
	int fd = memfd_create("pinned", MFD_CLOEXEC);
	char text[7] = "";

	assert_pin(*state, map_shared(fd), PAGE_4K, LINKMMU_OK);
	test_map(*state, 0, PAGE_1G, PAGE_4K);
	test_request(*state, valid_burst(LINKMMU_OP_WRITE, 0, "shared", sizeof(text)));
	assert_int_equal(read(fd, text, sizeof(text)), sizeof(text));
	assert_string_equal(text, "shared");
	close(fd);
}

/* Since 6.5 the kernel refuses long-term writes behind the back of a file's dirty tracking. */
static bool refuses_shared_pins(int fd)
{
	struct utsname system;
	struct statfs fs;

	assert_return_code(uname(&system), errno);
	assert_return_code(fstatfs(fd, &fs), errno);
	return strverscmp(system.release, "6.5") >= 0 && fs.f_type != TMPFS_MAGIC;
}

static void a_shared_file_mapping_is_as_the_kernel_allows(void **state)
{
	char path[] = "build/pinned-XXXXXX";
	int fd = mkstemp(path);
	void *memory = map_shared(fd);
	bool refused = refuses_shared_pins(fd);

	unlink(path);
	assert_pin(*state, memory, PAGE_4K, refused ? LINKMMU_ERR_UNPINNABLE : LINKMMU_OK);
	munmap(memory, PAGE_4K);
	close(fd);
}

static void pinned_memory_outlives_its_munmap(void **state)
{
	char *memory = test_pin(*state, 0, PAGE_4K);
	char text[8] = "";

	memcpy(memory, "old", 3);
	assert_return_code(munmap(memory, PAGE_4K), errno);
	assert_ptr_equal(mmap(memory, PAGE_4K, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
			 memory);
	test_map(*state, 0, 0, PAGE_4K);
	test_request(*state, valid_burst(LINKMMU_OP_WRITE, 3, "er", 2));
	test_request(*state, valid_burst(LINKMMU_OP_READ, 0, text, sizeof(text)));
	assert_string_equal(text, "older");
	assert_int_equal(memory[3], 0);
}

#define pin_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int run_pin_tests(void)
{
	const struct CMUnitTest tests[] = {
		pin_test(pins_show_in_vmpin_until_the_unpin_or_the_close),
		pin_test(a_user_is_charged_and_refunded),
		pin_test(a_pin_costs_each_host_page_that_it_touches),
		pin_test(a_pin_can_start_at_any_4k_of_a_host_page),
		pin_test(a_refused_pin_costs_nothing),
		pin_test(a_fork_gains_no_allowance),
		pin_test(the_payer_is_refunded_whoever_closes),
		pin_test(sigkill_leaves_nothing_pinned),
		pin_test(read_only_memory_cannot_be_pinned),
		pin_test(shared_memory_can_be_pinned),
		pin_test(a_shared_file_mapping_is_as_the_kernel_allows),
		pin_test(pinned_memory_outlives_its_munmap),
	};

	return cmocka_run_group_tests_name("pins", tests, NULL, NULL);
}
