// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/calls.h"

#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>

int test_setup_mmu(void **state)
{
	*state = test_open();
	return 0;
}

int test_teardown_mmu(void **state)
{
	linkmmu_close(*state);
	return 0;
}

struct linkmmu_map valid_map(uint64_t npa, uint64_t spa, uint64_t page_size)
{
	return (struct linkmmu_map){
		.size = sizeof(struct linkmmu_map),
		.flags = LINKMMU_MAP_NOW,
		.rights = LINKMMU_RIGHTS_ALL,
		.source = LINKMMU_ANY_SOURCE,
		.npa = npa,
		.spa = spa,
		.length = page_size,
		.page_size = page_size,
	};
}

struct linkmmu_unmap valid_unmap(uint64_t npa, uint64_t length)
{
	return (struct linkmmu_unmap){
		.size = sizeof(struct linkmmu_unmap),
		.flags = LINKMMU_MAP_NOW,
		.npa = npa,
		.length = length,
	};
}

struct linkmmu_invalidate valid_invalidate(uint64_t npa, uint64_t length)
{
	return (struct linkmmu_invalidate){
		.size = sizeof(struct linkmmu_invalidate),
		.flags = LINKMMU_MAP_NOW,
		.npa = npa,
		.length = length,
	};
}

struct linkmmu_pin valid_pin(uint64_t spa, void *memory, uint64_t length)
{
	return (struct linkmmu_pin){
		.size = sizeof(struct linkmmu_pin),
		.spa = spa,
		.length = length,
		.address = (uintptr_t)memory,
	};
}

struct linkmmu_unpin valid_unpin(uint64_t spa, uint64_t length)
{
	return (struct linkmmu_unpin){
		.size = sizeof(struct linkmmu_unpin),
		.spa = spa,
		.length = length,
	};
}

struct linkmmu_burst valid_burst(enum linkmmu_op op, uint64_t npa, void *data, uint16_t bytes)
{
	return (struct linkmmu_burst){
		.npa = npa,
		.data = (uintptr_t)data,
		.count = 1,
		.bytes = bytes,
		.op = op,
		.flags = LINKMMU_BURST_NOW,
	};
}

struct snapshot {
	struct linkmmu_counters counters;
	struct linkmmu_config config;
};

static void take_snapshot(struct linkmmu *mmu, struct snapshot *snapshot)
{
	*snapshot = (struct snapshot){
		.counters.size = sizeof(snapshot->counters),
		.config.size = sizeof(snapshot->config),
	};
	assert_int_equal(linkmmu_get_counters(mmu, &snapshot->counters), 0);
	assert_int_equal(linkmmu_get_config(mmu, &snapshot->config), 0);
}

void assert_reason_at(struct linkmmu *mmu, unsigned int command, void *args,
		      enum linkmmu_reason reason, struct call_site site)
{
	const struct abi_header *header = args;
	struct snapshot before, after;
	int error;

	if (reason)
		take_snapshot(mmu, &before);
	error = -linkmmu_ioctl(mmu, command, args);
	if (error != abi_errno(reason) || header->reason != reason)
		fail_msg("%s:%d: command %u gave errno %d and \"%s\", not errno %d and \"%s\"",
			 site.file, site.line, _IOC_NR(command), error,
			 linkmmu_reason_text(header->reason), abi_errno(reason),
			 linkmmu_reason_text(reason));
	if (!reason)
		return;
	take_snapshot(mmu, &after);
	if (reason == LINKMMU_ERR_NOT_PINNED || reason == LINKMMU_ERR_NO_EXPORT)
		after.counters.violations = before.counters.violations;
	if (memcmp(&before, &after, sizeof(before)) != 0)
		fail_msg("%s:%d: a refused command changed something", site.file, site.line);
}

struct linkmmu_limits test_limits(struct linkmmu *mmu)
{
	struct linkmmu_limits limits = { .size = sizeof(limits) };

	assert_accepted(mmu, LINKMMU_GET_LIMITS, &limits);
	return limits;
}

struct linkmmu_config test_config(struct linkmmu *mmu)
{
	struct linkmmu_config config = { .size = sizeof(config) };

	assert_accepted(mmu, LINKMMU_GET_CONFIG, &config);
	return config;
}

struct linkmmu_counters test_counters(struct linkmmu *mmu)
{
	struct linkmmu_counters counters = { .size = sizeof(counters) };

	assert_accepted(mmu, LINKMMU_GET_COUNTERS, &counters);
	return counters;
}

void test_reset(struct linkmmu *mmu)
{
	struct linkmmu_reset reset = { .size = sizeof(reset) };

	assert_int_equal(linkmmu_reset(mmu, &reset), 0);
}

void test_map(struct linkmmu *mmu, uint64_t npa, uint64_t spa, uint64_t page_size)
{
	struct linkmmu_map map = valid_map(npa, spa, page_size);

	assert_int_equal(linkmmu_map(mmu, &map), 0);
}

void test_unmap(struct linkmmu *mmu, uint64_t npa, uint64_t length)
{
	struct linkmmu_unmap unmap = valid_unmap(npa, length);

	assert_int_equal(linkmmu_unmap(mmu, &unmap), 0);
}

void test_unpin(struct linkmmu *mmu, uint64_t spa, uint64_t length)
{
	struct linkmmu_unpin unpin = valid_unpin(spa, length);

	assert_int_equal(linkmmu_unpin(mmu, &unpin), 0);
}

void *test_pages(size_t length)
{
	void *pages = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);

	assert_ptr_not_equal(pages, MAP_FAILED);
	return pages;
}

void *test_pin(struct linkmmu *mmu, uint64_t spa, uint64_t length)
{
	void *pages = test_pages(length);
	struct linkmmu_pin pin = valid_pin(spa, pages, length);

	assert_int_equal(linkmmu_pin(mmu, &pin), 0);
	return pages;
}

struct linkmmu_completion test_request(struct linkmmu *mmu, struct linkmmu_burst burst)
{
	struct linkmmu_completion completion = {};
	struct linkmmu_submit submit = abi_submit(&burst, 1, &completion, 1);

	assert_accepted(mmu, LINKMMU_SUBMIT, &submit);
	assert_int_equal(submit.completions_done, 1);
	return completion;
}

struct linkmmu_completion test_touch(struct linkmmu *mmu, uint64_t npa)
{
	return test_request(mmu, valid_burst(LINKMMU_OP_WRITE, npa, NULL, 1));
}

void test_settle(struct linkmmu *mmu)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);

	burst.flags = LINKMMU_BURST_PHYSICAL;
	burst.time_ps = test_counters(mmu).clock_ps + PS_PER_SECOND;
	test_request(mmu, burst);
}

void test_set_flags(struct linkmmu *mmu, uint32_t config_flags)
{
	struct linkmmu_config config = test_config(mmu);

	config.flags = config_flags;
	assert_accepted(mmu, LINKMMU_SET_CONFIG, &config);
}

void test_wait(struct linkmmu *mmu, uint64_t time_ps)
{
	struct linkmmu_wait wait = { .size = sizeof(wait), .time_ps = time_ps };

	assert_int_equal(linkmmu_wait(mmu, &wait), 0);
}

void test_inject(struct linkmmu *mmu, enum linkmmu_injection kind, uint64_t skip, uint64_t count,
		 uint64_t value)
{
	struct linkmmu_inject inject = { sizeof(inject), .kind = kind, .skip = skip, .count = count,
					 .value = value };

	assert_int_equal(linkmmu_inject(mmu, &inject), 0);
}

struct linkmmu_export test_export(struct linkmmu *mmu, uint64_t npa, uint64_t buffer)
{
	struct linkmmu_export export = { sizeof(export), .npa = npa, .length = PAGE_4K,
					 .buffer = buffer };

	assert_int_equal(linkmmu_export(mmu, &export), 0);
	return export;
}

struct linkmmu_import_handle valid_import(const struct linkmmu_export *export, uint32_t source)
{
	return (struct linkmmu_import_handle){
		.size = sizeof(struct linkmmu_import_handle),
		.source = source,
		.handle = { export->handle[0], export->handle[1] },
	};
}

uint64_t test_import(struct linkmmu *mmu, const struct linkmmu_export *export, uint32_t source)
{
	struct linkmmu_import_handle import = valid_import(export, source);

	assert_int_equal(linkmmu_import_handle(mmu, &import), 0);
	return import.import_id;
}

struct linkmmu_name valid_name(const char *text)
{
	struct linkmmu_name name = { .size = sizeof(name) };

	snprintf(name.name, sizeof(name.name), "%s", text);
	return name;
}

struct linkmmu *test_peer_of(struct linkmmu *owner, const char *text)
{
	struct linkmmu_name name = valid_name(text);

	assert_int_equal(linkmmu_set_name(owner, &name), 0);
	return test_open_name(text);
}

struct linkmmu *test_open_name(const char *text)
{
	struct linkmmu_name name = valid_name(text);
	struct linkmmu *peer = NULL;

	assert_int_equal(linkmmu_open_name(&name, &peer), 0);
	return peer;
}

int test_store(struct linkmmu *mmu, uint64_t import_id, uint16_t source, uint64_t npa, char byte)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, npa, &byte, 1);
	struct linkmmu_completion done;
	struct linkmmu_submit submit = abi_submit(&burst, 1, &done, 1);

	burst.source = source;
	submit.import_id = import_id;
	return linkmmu_submit(mmu, &submit) ?: done.status;
}

const char *test_violations(struct linkmmu *mmu)
{
	struct linkmmu_violation_record record = { .size = sizeof(record) };
	static char names[2048];
	int length = 0;

	names[0] = '\0';
	while (!linkmmu_read_violation(mmu, &record))
		length += sprintf(names + length, "%s%s", length ? " " : "",
				  linkmmu_violation_name(record.kind));
	assert_int_equal(record.reason, LINKMMU_ERR_NO_VIOLATION);
	return names;
}

bool test_is_readable(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	assert_in_range(poll(&request, 1, 0), 0, 1);
	return request.revents == POLLIN;
}
