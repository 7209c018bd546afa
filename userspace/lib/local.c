// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The local backend: what kmod/linux/file.c is to the kernel. */
#include <unistd.h>

#include "backend.h"
#include "core/fault.h"
#include "core/lifecycle.h"
#include "ioctl/dispatch.h"

static int local_open(struct linkmmu *mmu)
{
	mmu->local = lmmu_create();
	if (!mmu->local)
		return -ENOMEM;
	pthread_mutex_init(&mmu->lock, NULL);
	return 0;
}

static void local_close(struct linkmmu *mmu)
{
	if (mmu->local->faults.readers.eventfd >= 0)
		close(mmu->local->faults.readers.eventfd);
	lmmu_destroy(mmu->local);
	pthread_mutex_destroy(&mmu->lock);
}

/* The core only ever wakes its readers, so the descriptor is made unreadable from here. */
static void settle_poll_fd(struct lmmu *local)
{
	eventfd_t wakeups;

	if (local->faults.readers.eventfd >= 0 && !lmmu_has_faults(local))
		eventfd_read(local->faults.readers.eventfd, &wakeups);
}

static int local_ioctl(struct linkmmu *mmu, unsigned int command, void *args)
{
	struct lmmu_caller owner = { .role = LMMU_OWNER };
	int error;

	pthread_mutex_lock(&mmu->lock);
	error = (int)lmmu_dispatch(mmu->local, owner, command, args);
	if (command == LINKMMU_RESET)
		settle_poll_fd(mmu->local);
	pthread_mutex_unlock(&mmu->lock);
	return error;
}

static ssize_t local_read(struct linkmmu *mmu, void *buffer, size_t size)
{
	ssize_t bytes;

	pthread_mutex_lock(&mmu->lock);
	bytes = lmmu_read_faults(mmu->local, buffer, size);
	settle_poll_fd(mmu->local);
	pthread_mutex_unlock(&mmu->lock);
	return bytes;
}

static int local_poll_fd(struct linkmmu *mmu)
{
	wait_queue_head_t *readers = &mmu->local->faults.readers;
	int result;

	pthread_mutex_lock(&mmu->lock);
	if (readers->eventfd < 0)
		readers->eventfd = eventfd(lmmu_has_faults(mmu->local), EFD_CLOEXEC | EFD_NONBLOCK);
	result = readers->eventfd < 0 ? -errno : readers->eventfd;
	pthread_mutex_unlock(&mmu->lock);
	return result;
}

const struct backend linkmmu_local_backend = {
	.open = local_open,
	.close = local_close,
	.ioctl = local_ioctl,
	.read = local_read,
	.poll_fd = local_poll_fd,
};
