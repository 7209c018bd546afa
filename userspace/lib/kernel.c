// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The kernel backend: one open file of the device. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend.h"

static int kernel_open(struct linkmmu *mmu)
{
	mmu->fd = open(LINKMMU_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	return mmu->fd < 0 ? -errno : 0;
}

static void kernel_close(struct linkmmu *mmu)
{
	close(mmu->fd);
}

static int kernel_ioctl(struct linkmmu *mmu, unsigned int command, void *args)
{
	return ioctl(mmu->fd, command, args) ? -errno : 0;
}

static ssize_t kernel_read(struct linkmmu *mmu, void *buffer, size_t size)
{
	ssize_t bytes = read(mmu->fd, buffer, size);

	return bytes < 0 ? -errno : bytes;
}

static int kernel_poll_fd(struct linkmmu *mmu)
{
	return mmu->fd;
}

const struct backend linkmmu_kernel_backend = {
	.open = kernel_open,
	.close = kernel_close,
	.ioctl = kernel_ioctl,
	.read = kernel_read,
	.poll_fd = kernel_poll_fd,
};
