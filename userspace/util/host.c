// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/host.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>

#include "util/macros.h"

/* The same on every kernel. */
#define INITIAL_USER_NAMESPACE_INODE 0xeffffffd

static const struct cgroup_version {
	const char *marker; /* before the group's name in /proc/self/cgroup */
	const char *mount;
	const char *limit;
	const char *usage;
	const char *cache[2]; /* in memory.stat: usage that gives way on demand */
} cgroup_versions[] = {
	{ "0::",
	  "/sys/fs/cgroup",
	  "memory.max",
	  "memory.current",
	  { "inactive_file ", "active_file " } },
	{ ":memory:",
	  "/sys/fs/cgroup/memory",
	  "memory.limit_in_bytes",
	  "memory.usage_in_bytes",
	  { "total_inactive_file ", "total_active_file " } },
};

/* The number after @key at the start of a line, or @otherwise. */
static uint64_t read_number(const char *directory, const char *name, const char *key,
			    uint64_t otherwise)
{
	char path[PATH_MAX], line[256], *end;
	size_t skip = strlen(key);
	uint64_t number = otherwise;
	FILE *file = NULL;

	if (snprintf(path, sizeof(path), "%s/%s", directory, name) < PATH_MAX)
		file = fopen(path, "re");
	if (!file)
		return otherwise;
	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, key, skip))
			continue;
		number = strtoull(line + skip, &end, 10);
		if (end == line + skip)
			number = otherwise;
		break;
	}
	fclose(file);
	return number;
}

static bool find_cgroup(const struct cgroup_version *version, char directory[PATH_MAX])
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	const char *found = NULL;
	char line[PATH_MAX];

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, version->marker);
	fclose(file);
	if (!found)
		return false;
	found += strlen(version->marker);
	return snprintf(directory, PATH_MAX, "%s%.*s", version->mount, (int)strcspn(found, "\n"),
			found) < PATH_MAX;
}

static uint64_t room_in_group(const struct cgroup_version *version, const char *directory)
{
	uint64_t limit = read_number(directory, version->limit, "", UINT64_MAX);
	uint64_t used;

	if (limit == UINT64_MAX)
		return limit;
	used = read_number(directory, version->usage, "", 0);
	for (size_t i = 0; i < ARRAY_SIZE(version->cache); i++)
		used -= min_u64(used, read_number(directory, "memory.stat", version->cache[i], 0));
	return limit - min_u64(limit, used);
}

/* A limit may be on any ancestor, as it is under Slurm. */
static uint64_t room_in_cgroups(const struct cgroup_version *version)
{
	uint64_t room = UINT64_MAX;
	char directory[PATH_MAX];

	if (!find_cgroup(version, directory))
		return room;
	while (strlen(directory) >= strlen(version->mount)) {
		room = min_u64(room, room_in_group(version, directory));
		*strrchr(directory, '/') = '\0';
	}
	return room;
}

struct host_memory host_free_memory(void)
{
	uint64_t kib = read_number("/proc", "meminfo", "MemAvailable:", UINT64_MAX);
	struct host_memory memory = { kib == UINT64_MAX ? kib : kib * 1024, "the machine" };

	for (size_t i = 0; i < ARRAY_SIZE(cgroup_versions); i++) {
		uint64_t room = room_in_cgroups(&cgroup_versions[i]);

		if (room < memory.bytes)
			memory = (struct host_memory){ room, "its cgroup" };
	}
	return memory;
}

static bool in_initial_user_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/user", &status) || status.st_ino == INITIAL_USER_NAMESPACE_INODE;
}

/* As the module sees it: the root of a rootless container has none. */
static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return in_initial_user_namespace() && !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

uint64_t host_lockable_bytes(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit))
		return UINT64_MAX;
	if (!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ limit.rlim_max, limit.rlim_max }))
		limit.rlim_cur = limit.rlim_max;
	if (limit.rlim_cur == RLIM_INFINITY || has_capability(CAP_IPC_LOCK))
		return UINT64_MAX;
	return limit.rlim_cur;
}
