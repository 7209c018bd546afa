// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The calls on one Link MMU. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "backend.h"

int linkmmu_open(enum linkmmu_backend backend, struct linkmmu **opened)
{
	struct linkmmu *mmu;
	int error;

	if (backend != LINKMMU_BACKEND_KERNEL && backend != LINKMMU_BACKEND_LOCAL)
		return -EOPNOTSUPP;
	mmu = malloc(sizeof(*mmu));
	if (!mmu)
		return -ENOMEM;
	mmu->backend = backend == LINKMMU_BACKEND_KERNEL ? &linkmmu_kernel_backend :
							   &linkmmu_local_backend;
	error = mmu->backend->open(mmu);
	if (error) {
		free(mmu);
		return error;
	}
	*opened = mmu;
	return 0;
}

void linkmmu_close(struct linkmmu *mmu)
{
	if (mmu)
		mmu->backend->close(mmu);
	free(mmu);
}

int linkmmu_read_faults(struct linkmmu *mmu, struct linkmmu_fault *faults, size_t room)
{
	const size_t most = INT_MAX / sizeof(*faults);
	ssize_t bytes = mmu->backend->read(mmu, faults,
					   (room < most ? room : most) * sizeof(*faults));

	if (bytes < 0)
		return bytes == -EAGAIN ? 0 : (int)bytes;
	return (int)(bytes / sizeof(*faults));
}

int linkmmu_poll_fd(struct linkmmu *mmu)
{
	return mmu->backend->poll_fd(mmu);
}

int linkmmu_ioctl(struct linkmmu *mmu, unsigned int command, void *args)
{
	return mmu->backend->ioctl(mmu, command, args);
}

int linkmmu_get_limits(struct linkmmu *mmu, struct linkmmu_limits *limits)
{
	return linkmmu_ioctl(mmu, LINKMMU_GET_LIMITS, limits);
}

int linkmmu_get_plugin(struct linkmmu *mmu, struct linkmmu_plugin *plugin)
{
	return linkmmu_ioctl(mmu, LINKMMU_GET_PLUGIN, plugin);
}

int linkmmu_get_config(struct linkmmu *mmu, struct linkmmu_config *config)
{
	return linkmmu_ioctl(mmu, LINKMMU_GET_CONFIG, config);
}

int linkmmu_set_config(struct linkmmu *mmu, struct linkmmu_config *config)
{
	return linkmmu_ioctl(mmu, LINKMMU_SET_CONFIG, config);
}

int linkmmu_get_counters(struct linkmmu *mmu, struct linkmmu_counters *counters)
{
	return linkmmu_ioctl(mmu, LINKMMU_GET_COUNTERS, counters);
}

int linkmmu_reset(struct linkmmu *mmu, struct linkmmu_reset *reset)
{
	return linkmmu_ioctl(mmu, LINKMMU_RESET, reset);
}

int linkmmu_map(struct linkmmu *mmu, struct linkmmu_map *map)
{
	return linkmmu_ioctl(mmu, LINKMMU_MAP, map);
}

int linkmmu_unmap(struct linkmmu *mmu, struct linkmmu_unmap *unmap)
{
	return linkmmu_ioctl(mmu, LINKMMU_UNMAP, unmap);
}

int linkmmu_invalidate(struct linkmmu *mmu, struct linkmmu_invalidate *invalidate)
{
	return linkmmu_ioctl(mmu, LINKMMU_INVALIDATE, invalidate);
}

int linkmmu_get_leaf(struct linkmmu *mmu, struct linkmmu_leaf *leaf)
{
	return linkmmu_ioctl(mmu, LINKMMU_GET_LEAF, leaf);
}

int linkmmu_pin(struct linkmmu *mmu, struct linkmmu_pin *pin)
{
	return linkmmu_ioctl(mmu, LINKMMU_PIN, pin);
}

int linkmmu_unpin(struct linkmmu *mmu, struct linkmmu_unpin *unpin)
{
	return linkmmu_ioctl(mmu, LINKMMU_UNPIN, unpin);
}

int linkmmu_submit(struct linkmmu *mmu, struct linkmmu_submit *submit)
{
	return linkmmu_ioctl(mmu, LINKMMU_SUBMIT, submit);
}
