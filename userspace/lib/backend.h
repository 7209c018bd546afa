/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What differs between a Link MMU in the kernel and one in this process. */
#ifndef LINKMMU_BACKEND_H
#define LINKMMU_BACKEND_H

#include <pthread.h>
#include <sys/types.h>

#include <linkmmu.h>

struct lmmu;

struct linkmmu {
	const struct backend *backend;
	union {
		int fd;
		struct {
			struct lmmu *local;
			pthread_mutex_t lock; /* for each call into it */
		};
	};
};

/* Failures are negative errnos. */
struct backend {
	int (*open)(struct linkmmu *mmu);
	void (*close)(struct linkmmu *mmu);
	int (*ioctl)(struct linkmmu *mmu, unsigned int command, void *args);
	ssize_t (*read)(struct linkmmu *mmu, void *buffer, size_t size);
	int (*poll_fd)(struct linkmmu *mmu);
};

extern const struct backend linkmmu_kernel_backend;
extern const struct backend linkmmu_local_backend;

#endif /* LINKMMU_BACKEND_H */
