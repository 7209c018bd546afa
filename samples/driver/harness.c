// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "harness.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define OLD_BYTE 'x'
#define PAUSE_US 500

static int open_device(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		err(2, "cannot open %s", path);
	return fd;
}

#define call(fd, command, args) (ioctl(fd, command, args) ? err(2, "%s", #command) : (void)0)

struct harness harness_open(void)
{
	struct harness harness = { open_device(LINKMMU_DEVICE), open_device(SAMPLE_DEVICE) };

	call(harness.driver, SAMPLE_BIND, &harness.mmu);
	return harness;
}

struct linkmmu_counters harness_counters(struct harness harness)
{
	struct linkmmu_counters counters = { .size = sizeof(counters) };

	call(harness.mmu, LINKMMU_GET_COUNTERS, &counters);
	return counters;
}

char harness_first_byte(struct harness harness, const struct shared_buffer *buffer)
{
	char bytes[SAMPLE_BYTES] = {};
	struct sample_read args = { buffer->export.buffer, (uintptr_t)bytes };

	call(harness.driver, SAMPLE_READ, &args);
	return bytes[0];
}

void harness_revoke(struct harness harness, const struct shared_buffer *buffer)
{
	call(harness.driver, SAMPLE_REVOKE, &buffer->export.buffer);
}

int harness_share(struct harness harness, uint32_t source, struct shared_buffer *buffer)
{
	call(harness.driver, SAMPLE_EXPORT, &buffer->export);
	buffer->import = (struct sample_import){
		.handle = { buffer->export.handle[0], buffer->export.handle[1] },
		.source = source,
	};
	return ioctl(harness.driver, SAMPLE_IMPORT, &buffer->import) ? -errno : 0;
}

int harness_store(struct harness harness, const struct shared_buffer *buffer, char byte)
{
	struct linkmmu_completion done = {};
	struct linkmmu_burst burst = {
		.npa = buffer->import.npa,
		.data = (uintptr_t)&byte,
		.count = 1,
		.bytes = 1,
		.source = buffer->import.source,
		.op = LINKMMU_OP_WRITE,
		.flags = LINKMMU_BURST_NOW,
	};
	struct linkmmu_submit submit = {
		.size = sizeof(submit),
		.burst_size = sizeof(burst),
		.completion_size = sizeof(done),
		.bursts = (uintptr_t)&burst,
		.completions = (uintptr_t)&done,
		.nr_bursts = 1,
		.nr_completions = 1,
		.import_id = buffer->import.import_id,
	};

	return ioctl(harness.mmu, LINKMMU_SUBMIT, &submit) ? -errno : done.status;
}

struct fire {
	struct harness harness;
	struct shared_buffer old;
	atomic_bool revoked;
	uint64_t stores;
};

static void *revoke_old(void *context)
{
	struct fire *fire = context;

	harness_revoke(fire->harness, &fire->old);
	fire->revoked = true;
	return NULL;
}

static void store_old(struct fire *fire)
{
	harness_store(fire->harness, &fire->old, OLD_BYTE);
	fire->stores++;
}

/* Returns whether the buffer got the old one's NPA. */
static bool add_victim(struct fire *fire, struct shared_buffer *victim, struct aftermath *aftermath)
{
	int error = harness_share(fire->harness, 2, victim);

	aftermath->unmappable |= error;
	store_old(fire);
	return error || victim->import.npa == fire->old.import.npa;
}

struct aftermath harness_revoke_under_fire(struct harness harness)
{
	struct shared_buffer victims[2];
	struct fire fire = { .harness = harness };
	struct aftermath aftermath = {};
	bool npa_reused;
	pthread_t thread;

	if (harness_share(harness, 1, &fire.old))
		err(2, "cannot import a buffer");
	store_old(&fire);
	errno = pthread_create(&thread, NULL, revoke_old, &fire);
	if (errno)
		err(2, "cannot start a thread");

	/* The first takes the memory as soon as that is free, and the second what is left. */
	for (; !fire.revoked && harness_counters(harness).pinned_bytes; usleep(PAUSE_US))
		store_old(&fire);
	aftermath.memory_lost = harness_counters(harness).pinned_bytes;
	npa_reused = add_victim(&fire, &victims[0], &aftermath);
	for (; !fire.revoked; usleep(PAUSE_US))
		store_old(&fire);
	pthread_join(thread, NULL);
	npa_reused |= add_victim(&fire, &victims[1], &aftermath);

	for (int i = 0; i < 2; i++)
		aftermath.corrupted |= harness_first_byte(harness, &victims[i]) == OLD_BYTE;
	aftermath.npa_lost = !npa_reused;
	aftermath.stores = fire.stores;
	return aftermath;
}
