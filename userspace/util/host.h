/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the machine lets this process have. */
#ifndef UTIL_HOST_H
#define UTIL_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

#define HOST_STACK_BYTES (1 << 20)

/* On top of what the process has. */
struct memory_need {
	uint64_t resident; /* in the process, or in the module on its behalf */
	uint64_t mapped; /* address space, whether it is touched or not */
};

/* Gives threads stacks of HOST_STACK_BYTES and, if address space is limited, one heap. */
void host_spare_address_space(void);

/*
 * Fails unless there is room for @need: in MemAvailable, in the process's cgroups, and under
 * RLIMIT_AS and RLIMIT_DATA. The error reads "needs ..., but ...", with the limit.
 */
int host_claim_memory(struct memory_need need, struct error *error);

/*
 * For processes that run side by side, with @claims in shared memory: what the others have
 * claimed counts as taken, though they may not have touched it yet.
 */
void host_share_memory(_Atomic uint64_t *claims, size_t count, size_t own);

/* If @error is a lack of memory, adds the process's limit to it, if it has one. */
void host_blame_limit(struct error *error);

/* Raises the soft RLIMIT_MEMLOCK to the hard one, and returns how much may be pinned. */
uint64_t host_lockable_bytes(void);

/* Those that the process may run on. */
uint32_t host_cpus(void);

#endif /* UTIL_HOST_H */
