// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "races/races.h"

#define PMU_TYPE "/sys/bus/event_source/devices/linkmmu/type"

/* On a busy host, an owner can be stopped in a call for longer than netlink waits. */
static bool excuse(const struct error *error)
{
	if (!race->loads && !strstr(error->message, "a call that does not end"))
		give_up("netlink: %s", error->message);
	return false;
}

/* The sockets stay in use while the module goes, and are replaced once it is back. */
static bool connect_netlink(struct worker *worker, bool subscribe)
{
	uint64_t load = race->loads + 1;
	struct error error;

	if (worker->netlink_load == load)
		return true;
	/* Or the kernel would run modprobe, which is slow. */
	if (access(LINKMMU_DEVICE, F_OK))
		return false;
	genl_client_close(&worker->netlink);
	if (genl_client_open(&worker->netlink, &error) ||
	    (subscribe && genl_client_subscribe(&worker->netlink, &error)))
		return excuse(&error);
	worker->netlink_load = load;
	return true;
}

static bool resize(struct worker *worker)
{
	struct genl_message mmu = { .id = race->id };
	struct genl_change change = {};
	struct error error;
	int result;

	if (!connect_netlink(worker, false))
		return false;
	draw_settings(&worker->dice, &change.values);
	change.given[LINKMMU_A_CONFIG_L1_ENTRIES] = true;
	change.given[LINKMMU_A_CONFIG_L2_ENTRIES] = true;
	change.given[pick(&worker->dice, LINKMMU_A_CONFIG_L1_MSHRS, LINKMMU_A_CONFIG_L2_POLICY,
			  LINKMMU_A_CONFIG_PWC3_ENTRIES, LINKMMU_A_CONFIG_WALKERS)] = true;
	result = genl_client_set(&worker->netlink, &mmu, &change, &error);
	return result < 0 ? excuse(&error) : result;
}

static bool flush(struct worker *worker)
{
	struct genl_message mmu = { .id = race->id };
	struct error error;
	int result;

	if (!connect_netlink(worker, false))
		return false;
	result = genl_client_flush(&worker->netlink, &mmu, &error);
	must(result <= 0 || mmu.counters.outside_changes);
	return result < 0 ? excuse(&error) : result;
}

static bool dump(struct worker *worker)
{
	struct genl_messages messages = {};
	struct error error;
	bool found;

	if (!connect_netlink(worker, false))
		return false;
	if (genl_client_list(&worker->netlink, &messages, &error))
		excuse(&error);
	for (size_t i = 0; i < messages.count; i++) {
		const struct genl_message *message = &messages.items[i];
		uint64_t requests = 0;

		for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
			requests += message->counters.outcomes[outcome];
		must(requests == message->counters.requests);
		must(!i || message->id > message[-1].id);
	}
	found = messages.count;
	array_free(&messages);
	return found;
}

static bool monitor(struct worker *worker)
{
	struct genl_event event;
	struct error error;

	if (!connect_netlink(worker, true))
		return false;
	if (genl_client_wait(&worker->netlink, 10, &event, &error))
		return excuse(&error);
	/* A number out of order would look like a huge loss. */
	must(race->loads || event.lost < UINT32_MAX);
	return event.message.command;
}

int open_request_counter(void)
{
	struct perf_event_attr event = {
		.size = sizeof(event),
		.config = LINKMMU_A_COUNTERS_REQUESTS,
	};
	FILE *type = fopen(PMU_TYPE, "re");
	int fd = -1;

	if (type && fscanf(type, "%u", &event.type) == 1)
		fd = syscall(SYS_perf_event_open, &event, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
	must(fd >= 0 || race->loads);
	if (type)
		fclose(type);
	return fd;
}

static bool count(struct worker *worker)
{
	int fd = open_request_counter();
	uint64_t first, second;

	if (fd < 0)
		return false;
	must(read(fd, &first, sizeof(first)) == sizeof(first));
	sched_yield();
	must(read(fd, &second, sizeof(second)) == sizeof(second));
	must(first <= second && second < UINT32_MAX);
	close(fd);
	return true;
}

int open_listing(const char *name)
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/kernel/debug/linkmmu/%" PRIu64 "/%s", (uint64_t)race->id,
		 name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Succeeds if it gets to the end. */
static bool list(struct worker *worker)
{
	int fd = open_listing(one_in(&worker->dice, 2) ? "tlbs" : "page_table");
	ssize_t length = -1;
	char text[512];

	while (fd >= 0 && (length = read(fd, text, sizeof(text))) > 0)
		must(!memchr(text, 0, length));
	must(!length || errno == ENOENT || errno == EIO || errno == EBUSY || race->loads);
	if (fd >= 0)
		close(fd);
	return !length;
}

/* A client that comes and goes. It leaves the observers on the file that they were on. */
static bool visit(struct worker *worker)
{
	struct linkmmu *mmu;
	bool opened = !linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu);

	must(opened || race->loads);
	if (opened)
		linkmmu_close(mmu);
	return opened;
}

const struct actor observers[] = {
	{ "resize", resize, 4, 1 }, { "flush", flush, 4, 2 },
	{ "dump", dump, 8, 12 },    { "monitor", monitor, 2, 2 },
	{ "perf", count, 12, 12 },  { "debugfs", list, 8, 2 },
	{ "open", visit, 24, 24 },  {},
};
