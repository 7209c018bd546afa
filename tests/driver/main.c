// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The sample driver, whole and with each step left out, while userspace keeps storing. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../samples/driver/harness.h"
#include "support/system.h"

/* Some harm needs a store inside a window of milliseconds, which a loaded guest can miss. */
#define MOST_TRIES 20
#define LATENCY_MS 40

static int load_with_latency(int latency_ms)
{
	char path[4096], parameters[32];
	int fd, result;

	snprintf(path, sizeof(path), "%s/samples/driver/linkmmu_sample.ko",
		 getenv("LINKMMU_MODULE_DIR") ?: "");
	snprintf(parameters, sizeof(parameters), "latency_ms=%d", latency_ms);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	result = syscall(SYS_finit_module, fd, parameters, 0);
	close(fd);
	return result;
}

static int load(void **state)
{
	return load_with_latency(LATENCY_MS);
}

static int unload(void **state)
{
	return syscall(SYS_delete_module, "linkmmu_sample", O_NONBLOCK);
}

/* The window is the driver's latency, and a guest that is too slow for it misses it every time. */
static void widen_window(int tries)
{
	assert_return_code(unload(NULL), errno);
	assert_return_code(load_with_latency(LATENCY_MS * tries), errno);
}

static void leave_out(const char *step)
{
	FILE *parameter = fopen("/sys/module/linkmmu_sample/parameters/omit", "we");

	assert_non_null(parameter);
	fputs(step, parameter);
	assert_int_equal(fclose(parameter), 0);
}

static int try(struct harness harness, unsigned int command, void *args)
{
	return ioctl(harness.mmu, command, args) ? errno : 0;
}

static void inject(struct harness harness, struct linkmmu_inject args)
{
	args.size = sizeof(args);
	assert_int_equal(try(harness, LINKMMU_INJECT, &args), 0);
}

/* Unbinds the driver, which makes its final audit. Returns the first violation's name, or "". */
static const char *finish(struct harness harness)
{
	struct linkmmu_violation_record record = { .size = sizeof(record) };
	bool none;

	leave_out("none");
	close(harness.driver);
	none = try(harness, LINKMMU_READ_VIOLATION, &record) == ENOENT;
	assert_int_equal(harness_counters(harness).violations == 0, none);
	assert_int_equal(harness_counters(harness).pinned_bytes, 0);
	close(harness.mmu);
	return none ? "" : linkmmu_violation_name(record.kind);
}

static const char *harm_of(struct aftermath after)
{
	if (after.corrupted || after.unmappable)
		return after.corrupted ? "corrupted" : "unmappable";
	if (after.memory_lost || after.npa_lost)
		return after.memory_lost ? "memory lost" : "NPA lost";
	return "";
}

static void the_whole_sequence_passes(void **state)
{
	uint64_t retries = 0, faults = 0;

	for (int i = 0; i < 3 || (i < MOST_TRIES && !(retries && faults)); i++) {
		struct harness harness = harness_open();

		assert_string_equal(harm_of(harness_revoke_under_fire(harness)), "");
		retries += harness_counters(harness).retries;
		faults += harness_counters(harness).faults;
		assert_string_equal(finish(harness), "");
	}
	/* So there were stores both before the unmap and after it. */
	assert_true(retries && faults);
}

static const struct omission {
	const char *step, *violation, *harm;
} omissions[] = {
	{ "retry", "missed_retry", "corrupted" },
	{ "shootdown", "missed_shootdown", "corrupted" },
	{ "unmap", "missed_unmap", "unmappable" },
	{ "flush", "missed_invalidate", "corrupted" },
	{ "wait", "missed_wait", "corrupted" },
	{ "unpin", "missed_release", "memory lost" },
	{ "notify", "missed_withdraw", "corrupted" },
	{ "ack", "missed_withdraw", "corrupted" },
	{ "reuse", "missed_reuse", "NPA lost" },
};

static void an_omission_is_named_and_does_harm(void **state)
{
	const struct omission *omission = *state;
	const char *harm = "", *violation;

	for (int i = 0; i < MOST_TRIES && !*harm; i++) {
		struct harness harness;

		if (i)
			widen_window(i + 1);
		harness = harness_open();
		leave_out(omission->step);
		harm = harm_of(harness_revoke_under_fire(harness));
		violation = finish(harness);
	}
	assert_string_equal(harm, omission->harm);
	assert_string_equal(violation, omission->violation);
}

static void it_gets_over_what_can_be_injected(void **state)
{
	struct harness harness = harness_open();
	struct shared_buffer failed, buffer;

	inject(harness, (struct linkmmu_inject){ .kind = LINKMMU_INJECT_FAIL_MAP, .count = 1 });
	assert_int_equal(harness_share(harness, 1, &failed), -EIO);
	assert_int_equal(harness_counters(harness).pinned_bytes, 0);
	harness_revoke(harness, &failed);

	assert_int_equal(harness_share(harness, 1, &buffer), 0);
	inject(harness, (struct linkmmu_inject){ .kind = LINKMMU_INJECT_FAULT,
						 .skip = 1,
						 .count = 1,
						 .value = LINKMMU_CAUSE_RIGHTS });
	assert_int_equal(harness_store(harness, &buffer, 'a'), LINKMMU_STATUS_OKAY);
	assert_int_equal(harness_store(harness, &buffer, 'b'), LINKMMU_STATUS_PROTECTION_VIOLATION);
	assert_int_equal(harness_first_byte(harness, &buffer), 'a');

	/* A dead peer needs no message, and a flush that times out is made again. */
	inject(harness, (struct linkmmu_inject){ .kind = LINKMMU_INJECT_RESET_PEER, .value = 1 });
	inject(harness,
	       (struct linkmmu_inject){ .kind = LINKMMU_INJECT_DROP_INVALIDATION, .count = 1 });
	leave_out("notify");
	harness_revoke(harness, &buffer);
	assert_int_equal(harness_counters(harness).invalidations, 2);
	assert_string_equal(finish(harness), "");
}

static void the_table_is_the_drivers_until_it_lets_go(void **state)
{
	struct linkmmu_map map = valid_map(PAGE_1G, 0, PAGE_2M);
	struct harness harness = harness_open();
	int second = open(SAMPLE_DEVICE, O_RDWR | O_CLOEXEC), none = -1;
	struct linkmmu_fault fault;

	assert_int_equal(try(harness, LINKMMU_MAP, &map), EPERM);
	assert_true(read(harness.mmu, &fault, sizeof(fault)) < 0 && errno == EPERM);
	assert_true(ioctl(second, SAMPLE_BIND, &harness.mmu) && errno == EBUSY);
	assert_true(ioctl(second, SAMPLE_BIND, &second) && errno == EINVAL);
	assert_true(ioctl(second, SAMPLE_BIND, &none) && errno == EBADF);
	close(harness.driver);
	assert_int_equal(try(harness, LINKMMU_MAP, &map), 0);
	assert_true(ioctl(second, SAMPLE_BIND, &harness.mmu) && errno == EBUSY);
	close(second);
	close(harness.mmu);
}

static void a_driver_keeps_a_closed_file_alive_for_its_peers(void **state)
{
	struct linkmmu_name name = valid_name("sample");
	struct harness harness = harness_open();
	struct shared_buffer buffer;
	struct linkmmu *peer;

	assert_int_equal(try(harness, LINKMMU_SET_NAME, &name), 0);
	close(harness.mmu);
	peer = test_open_name("sample");
	assert_int_equal(harness_share(harness, 1, &buffer), 0);
	assert_int_equal(test_store(peer, buffer.import.import_id, 1, buffer.import.npa, 'p'), 0);
	assert_int_equal(harness_first_byte(harness, &buffer), 'p');
	close(harness.driver);
	assert_int_equal(test_store(peer, 0, 1, 0, 'q'), -ENODEV);
	linkmmu_close(peer);
}

int main(void)
{
	struct CMUnitTest tests[4 + ARRAY_SIZE(omissions)] = {
		cmocka_unit_test(the_whole_sequence_passes),
		cmocka_unit_test(it_gets_over_what_can_be_injected),
		cmocka_unit_test(the_table_is_the_drivers_until_it_lets_go),
		cmocka_unit_test(a_driver_keeps_a_closed_file_alive_for_its_peers),
	};
	int failed;

	for (size_t i = 0; i < ARRAY_SIZE(omissions); i++)
		tests[4 + i] = (struct CMUnitTest){ omissions[i].step,
						    an_omission_is_named_and_does_harm,
						    .initial_state = (void *)&omissions[i] };
	do {
		puts("# round");
		failed = cmocka_run_group_tests_name("driver", tests, load, unload);
	} while (!failed && test_time_is_left());
	return failed != 0;
}
