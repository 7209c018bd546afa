/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the machine lets this process have. */
#ifndef UTIL_HOST_H
#define UTIL_HOST_H

#include <stdint.h>

struct host_memory {
	uint64_t bytes; /* UINT64_MAX if unknown */
	const char *limited_by;
};

/* The lower of MemAvailable and what the process's cgroups have left. */
struct host_memory host_free_memory(void);

/* Raises the soft RLIMIT_MEMLOCK to the hard one, and returns how much may be pinned. */
uint64_t host_lockable_bytes(void);

#endif /* UTIL_HOST_H */
