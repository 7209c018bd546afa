/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What each collective does with its buffers, whichever algorithm or program carries it out. */
#ifndef WORKLOADS_COLLECTIVE_H
#define WORKLOADS_COLLECTIVE_H

#include <stdbool.h>
#include <stdint.h>

#define CUSTOM_COLLECTIVE "custom"

/* Those with a choice of algorithms, which come first in collectives[]. */
enum collective_kind {
	COLLECTIVE_ALLREDUCE,
	COLLECTIVE_ALLGATHER,
	COLLECTIVE_REDUCESCATTER,
	COLLECTIVE_BROADCAST,
};

enum root {
	ROOT_NONE,
	ROOT_SENDS,
	ROOT_RECEIVES,
};

struct collective {
	const char *name;
	/* In each, a GPU exchanges a share with every other. 0 if it moves the whole. */
	uint32_t rounds;
	bool has_result; /* its name is enough to tell what the outputs must hold */
	bool sums;
	bool scatters; /* an input is one share for each receiver */
	bool gathers; /* an output is one share from each sender, not their sum */
	enum root root;
};

extern const struct collective collectives[];

/* NULL if no collective has that name. */
const struct collective *collective_named(const char *name);

/* What nccl-tests multiplies algbw by, so that busbw compares with a link's rate. */
static inline double collective_bus_factor(const struct collective *collective, uint32_t gpus)
{
	return collective->rounds ? collective->rounds * ((double)(gpus - 1) / gpus) : 1;
}

static inline bool collective_has_shares(const struct collective *collective)
{
	return collective->scatters || collective->gathers;
}

/* Whether @sender's input has a part in @receiver's output. */
static inline bool collective_connects(const struct collective *collective, uint32_t root,
				       uint32_t sender, uint32_t receiver)
{
	return !collective->root || (collective->root == ROOT_SENDS ? sender : receiver) == root;
}

#endif /* WORKLOADS_COLLECTIVE_H */
