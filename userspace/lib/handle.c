// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The calls on one Link MMU. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>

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

int linkmmu_set_tenant(struct linkmmu *mmu, struct linkmmu_tenant *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_SET_TENANT, args);
}

int linkmmu_get_evictions(struct linkmmu *mmu, struct linkmmu_evictions *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_GET_EVICTIONS, args);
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

int linkmmu_wait(struct linkmmu *mmu, struct linkmmu_wait *args)
{
	int error;

	while (!(error = linkmmu_ioctl(mmu, LINKMMU_WAIT, args)) && args->left_ps) {
		uint64_t ns = args->left_ps / 1000 + 1;

		nanosleep(&(struct timespec){ ns / 1000000000, ns % 1000000000 }, NULL);
	}
	return error;
}

int linkmmu_inject(struct linkmmu *mmu, struct linkmmu_inject *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_INJECT, args);
}

int linkmmu_read_violation(struct linkmmu *mmu, struct linkmmu_violation_record *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_READ_VIOLATION, args);
}

int linkmmu_audit(struct linkmmu *mmu, struct linkmmu_audit *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_AUDIT, args);
}

int linkmmu_export(struct linkmmu *mmu, struct linkmmu_export *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_EXPORT, args);
}

int linkmmu_unexport(struct linkmmu *mmu, struct linkmmu_unexport *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_UNEXPORT, args);
}

int linkmmu_import_handle(struct linkmmu *mmu, struct linkmmu_import_handle *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_IMPORT_HANDLE, args);
}

int linkmmu_withdraw(struct linkmmu *mmu, struct linkmmu_withdraw *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_WITHDRAW, args);
}

int linkmmu_set_name(struct linkmmu *mmu, struct linkmmu_name *args)
{
	return linkmmu_ioctl(mmu, LINKMMU_SET_NAME, args);
}

int linkmmu_open_name(struct linkmmu_name *args, struct linkmmu **opened)
{
	struct linkmmu *mmu;
	int error = linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu);

	args->reason = LINKMMU_OK;
	if (error)
		return error;
	error = linkmmu_ioctl(mmu, LINKMMU_OPEN_NAME, args);
	if (error) {
		linkmmu_close(mmu);
		return error;
	}
	mmu->backend->close(mmu);
	mmu->fd = args->fd;
	*opened = mmu;
	return 0;
}
