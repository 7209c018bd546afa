// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "failures/sweep.h"

static void read_listing(unsigned long long id, const char *name, char *text, size_t room)
{
	char path[128];
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/debug/linkmmu/%llu/%s", id, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	while ((got = read(fd, text, room)) > 0) {
		text += got;
		room -= got;
	}
	close(fd);
	assert_true(got == 0 && room);
}

void snapshot_take(struct scene *scene, struct snapshot *snapshot)
{
	*snapshot = (struct snapshot){
		.config = test_config(scene->mmu),
		.counters = test_counters(scene->mmu),
		.machine_pins = machine_pins(),
		.process_pins = read_number("/proc/self/status", "VmPin:"),
		.has_faults = test_is_readable(linkmmu_poll_fd(scene->mmu)),
	};
	memcpy(snapshot->memory, scene->memory, sizeof(snapshot->memory));
	read_listing(snapshot->counters.id, "page_table", snapshot->leaves,
		     sizeof(snapshot->leaves));
	read_listing(snapshot->counters.id, "tlbs", snapshot->caches, sizeof(snapshot->caches));
	snapshot->counters.id = 0;
}

void assert_snapshot(struct scene *scene, const struct snapshot *expected)
{
	static struct snapshot now;

	snapshot_take(scene, &now);
	assert_memory_equal(&now.config, &expected->config, sizeof(now.config));
	assert_memory_equal(&now.counters, &expected->counters, sizeof(now.counters));
	assert_int_equal(now.machine_pins, expected->machine_pins);
	assert_int_equal(now.process_pins, expected->process_pins);
	assert_int_equal(now.has_faults, expected->has_faults);
	assert_memory_equal(now.memory, expected->memory, sizeof(now.memory));
	assert_string_equal(now.leaves, expected->leaves);
	assert_string_equal(now.caches, expected->caches);
}
