/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Short ways to call a Link MMU from a test. Each fails the test if the call is refused. */
#ifndef TESTS_SUPPORT_CALLS_H
#define TESTS_SUPPORT_CALLS_H

#include <errno.h>
#include <string.h>

#include "support/abi.h"
#include "support/support.h"
#include "util/macros.h"

#define NS PS_PER_NS
#define PAGE_4K LINKMMU_PAGE_4K
#define PAGE_2M LINKMMU_PAGE_2M
#define PAGE_1G LINKMMU_PAGE_1G

/* A test whose *state is a new Link MMU. */
#define mmu_test(test) cmocka_unit_test_setup_teardown(test, test_setup_mmu, test_teardown_mmu)
int test_setup_mmu(void **state);
int test_teardown_mmu(void **state);

/* These act NOW. The map is of one page, with all rights for any source. */
struct linkmmu_map valid_map(uint64_t npa, uint64_t spa, uint64_t page_size);
struct linkmmu_unmap valid_unmap(uint64_t npa, uint64_t length);
struct linkmmu_invalidate valid_invalidate(uint64_t npa, uint64_t length);
struct linkmmu_pin valid_pin(uint64_t spa, void *memory, uint64_t length);
struct linkmmu_unpin valid_unpin(uint64_t spa, uint64_t length);
struct linkmmu_burst valid_burst(enum linkmmu_op op, uint64_t npa, void *data, uint16_t bytes);

struct call_site {
	const char *file;
	int line;
};

/* Expects @reason with its errno, and after a refusal the same counters and configuration. */
#define assert_reason(mmu, command, args, reason) \
	assert_reason_at(mmu, command, args, reason, (struct call_site){ __FILE__, __LINE__ })
#define assert_accepted(mmu, command, args) assert_reason(mmu, command, args, LINKMMU_OK)
void assert_reason_at(struct linkmmu *mmu, unsigned int command, void *args,
		      enum linkmmu_reason reason, struct call_site site);

struct linkmmu_limits test_limits(struct linkmmu *mmu);
struct linkmmu_config test_config(struct linkmmu *mmu);
struct linkmmu_counters test_counters(struct linkmmu *mmu);
void test_reset(struct linkmmu *mmu);
void test_map(struct linkmmu *mmu, uint64_t npa, uint64_t spa, uint64_t page_size);
void test_unmap(struct linkmmu *mmu, uint64_t npa, uint64_t length);
void test_unpin(struct linkmmu *mmu, uint64_t spa, uint64_t length);

/* Zeroed pages, which last until the program ends unless the test unmaps them. */
void *test_pages(size_t length);

/* Puts new pages behind @spa, and returns them. */
void *test_pin(struct linkmmu *mmu, uint64_t spa, uint64_t length);

/* Submits a burst of one request. */
struct linkmmu_completion test_request(struct linkmmu *mmu, struct linkmmu_burst burst);

/* The same for a write without data, on station 0. */
struct linkmmu_completion test_touch(struct linkmmu *mmu, uint64_t npa);

/* Moves the clock past every fill that a test may have started. */
void test_settle(struct linkmmu *mmu);

void test_set_flags(struct linkmmu *mmu, uint32_t config_flags);
void test_wait(struct linkmmu *mmu, uint64_t time_ps);
void test_inject(struct linkmmu *mmu, enum linkmmu_injection kind, uint64_t skip, uint64_t count,
		 uint64_t value);

/* Of one page of 4 KiB. */
struct linkmmu_export test_export(struct linkmmu *mmu, uint64_t npa, uint64_t buffer);
struct linkmmu_import_handle valid_import(const struct linkmmu_export *export, uint32_t source);
uint64_t test_import(struct linkmmu *mmu, const struct linkmmu_export *export, uint32_t source);

struct linkmmu_name valid_name(const char *text);

/* The first names @owner, and both give a peer. */
struct linkmmu *test_peer_of(struct linkmmu *owner, const char *text);
struct linkmmu *test_open_name(const char *text);

/* Stores a byte through an import. Returns the status, or the negative errno of a refusal. */
int test_store(struct linkmmu *mmu, uint64_t import_id, uint16_t source, uint64_t npa, char byte);

/* Empties the queue, and gives the names in order with spaces between, until the next call. */
const char *test_violations(struct linkmmu *mmu);

bool test_is_readable(int fd);

#endif /* TESTS_SUPPORT_CALLS_H */
