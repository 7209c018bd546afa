// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/host.h"

#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>

#include "util/macros.h"
#include "util/units.h"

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

static const struct process_limit {
	int resource;
	const char *usage; /* in /proc/self/status */
	const char *name;
} process_limits[] = {
	{ RLIMIT_AS, "VmSize:", "RLIMIT_AS (ulimit -v)" },
	{ RLIMIT_DATA, "VmData:", "RLIMIT_DATA (ulimit -d)" },
};

static struct {
	_Atomic uint64_t *claims;
	size_t count;
	size_t own;
} siblings;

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

static uint64_t limit_bytes(const struct process_limit *limit)
{
	struct rlimit now;

	return getrlimit(limit->resource, &now) ? RLIM_INFINITY : now.rlim_cur;
}

void host_spare_address_space(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, HOST_STACK_BYTES);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);

	/* Each further arena would reserve 64 MiB. */
	for (size_t i = 0; i < ARRAY_SIZE(process_limits); i++)
		if (limit_bytes(&process_limits[i]) != RLIM_INFINITY)
			mallopt(M_ARENA_MAX, 1);
}

void host_share_memory(_Atomic uint64_t *claims, size_t count, size_t own)
{
	siblings.claims = claims;
	siblings.count = count;
	siblings.own = own;
}

/* Returns what the others have claimed. Of two that claim at once, one at least sees the other. */
static uint64_t announce(uint64_t bytes)
{
	uint64_t others = 0;

	if (siblings.count && bytes > siblings.claims[siblings.own])
		siblings.claims[siblings.own] = bytes;
	for (size_t i = 0; i < siblings.count; i++)
		others += i == siblings.own ? 0 : siblings.claims[i];
	return others;
}

/* What an earlier run has given back to malloc(), and the next will take first. */
static uint64_t idle_heap_bytes(void)
{
	return mallinfo2().fordblks;
}

static int check_resident(uint64_t bytes, struct error *error)
{
	uint64_t others = announce(bytes);
	uint64_t kib = read_number("/proc", "meminfo", "MemAvailable:", UINT64_MAX);
	uint64_t room = kib == UINT64_MAX ? kib : kib * 1024;
	const char *limited_by = "the machine";

	for (size_t i = 0; i < ARRAY_SIZE(cgroup_versions); i++) {
		uint64_t in_cgroups = room_in_cgroups(&cgroup_versions[i]);

		if (in_cgroups < room) {
			room = in_cgroups;
			limited_by = "its cgroup";
		}
	}
	room -= min_u64(room, others);
	if (bytes <= room || bytes - room <= idle_heap_bytes())
		return 0;
	return error_failed(error, "needs %s of memory, but %s has %s available",
			    format_rough_size(bytes).text, limited_by,
			    format_rough_size(room).text);
}

static int check_mapped(const struct process_limit *limit, uint64_t bytes, struct error *error)
{
	uint64_t allowed = limit_bytes(limit), used;

	if (allowed == RLIM_INFINITY)
		return 0;
	used = read_number("/proc/self", "status", limit->usage, 0) * 1024;
	bytes += used - min_u64(used, idle_heap_bytes());
	if (bytes <= allowed)
		return 0;
	return error_failed(error, "needs %s of memory, but %s allows %s",
			    format_rough_size(bytes).text, limit->name,
			    format_rough_size(allowed).text);
}

int host_claim_memory(struct memory_need need, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(process_limits); i++)
		if (check_mapped(&process_limits[i], need.mapped, error))
			return -1;
	return check_resident(need.resident, error);
}

void host_blame_limit(struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(process_limits); i++) {
		uint64_t allowed = limit_bytes(&process_limits[i]);
		size_t length = strlen(error->message);

		if (allowed != RLIM_INFINITY && strstr(error->message, "out of memory"))
			snprintf(error->message + length, sizeof(error->message) - length,
				 "; %s allows %s", process_limits[i].name,
				 format_rough_size(allowed).text);
	}
}

uint32_t host_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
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
