// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/collective.h"

#include "util/macros.h"
#include "util/text.h"

const struct collective collectives[] = {
	[COLLECTIVE_ALLREDUCE] = { "allreduce", 2, true, .sums = true },
	[COLLECTIVE_ALLGATHER] = { "allgather", 1, true, .gathers = true },
	[COLLECTIVE_REDUCESCATTER] = { "reducescatter", 1, true, .sums = true, .scatters = true },
	[COLLECTIVE_BROADCAST] = { "broadcast", 0, true, .root = ROOT_SENDS },
	{ "alltoall", 1, true, .scatters = true, .gathers = true },
	{ "scatter", 1, true, .scatters = true, .root = ROOT_SENDS },
	{ "reduce", 0, true, .sums = true, .root = ROOT_RECEIVES },
	{ "gather", 1, true, .gathers = true, .root = ROOT_RECEIVES },
	{ "alltoallv", .rounds = 1 },
	{ .name = "send" },
	{ .name = "recv" },
	{ .name = "sendrecv" },
	{ .name = CUSTOM_COLLECTIVE },
};

const struct collective *collective_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(collectives); i++)
		if (text_same_word(name, collectives[i].name))
			return &collectives[i];
	return NULL;
}
