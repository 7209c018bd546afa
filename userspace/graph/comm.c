// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "graph/comm.h"

void comm_init(struct comm *comm, const struct settings *settings, const uint32_t *rank_gpus,
	       uint32_t ranks)
{
	uint32_t rank_on[POD_MAX_GPUS], count = 0;

	*comm = (struct comm){ settings, ranks, .least_local = ranks };
	for (uint32_t gpu = 0; gpu < POD_MAX_GPUS; gpu++)
		rank_on[gpu] = NO_RANK;
	for (uint32_t rank = 0; rank < ranks; rank++) {
		comm->gpu_of[rank] = rank_gpus ? rank_gpus[rank] : rank;
		rank_on[comm->gpu_of[rank]] = rank;
	}

	for (uint32_t gpu = 0, last = 0; gpu < POD_MAX_GPUS; gpu++) {
		if (rank_on[gpu] == NO_RANK)
			continue;
		if (!count || network_between(comm->settings, last, gpu) == NETWORK_SCALE_OUT)
			comm->first[comm->nodes++] = count;
		comm->node_of[rank_on[gpu]] = comm->nodes - 1;
		comm->by_gpu[count++] = rank_on[gpu];
		last = gpu;
	}
	comm->first[comm->nodes] = count;
	for (uint32_t node = 0; node < comm->nodes; node++)
		comm->least_local = min_u64(comm->least_local, comm_local_ranks(comm, node));
}

uint32_t comm_gateway(const struct comm *comm, uint32_t from, uint32_t to)
{
	const struct settings *settings = comm->settings;
	uint32_t node = comm->node_of[from];

	if (!comm_crosses(comm, from, to) || !settings->nccl.pxn ||
	    settings->net.layout != NET_RAILS)
		return from;
	for (uint32_t local = 0; local < comm_local_ranks(comm, node); local++)
		if (rail_of(settings, comm->gpu_of[comm_rank(comm, node, local)]) ==
		    rail_of(settings, comm->gpu_of[to]))
			return comm_rank(comm, node, local);
	return from;
}

static int cannot_sum(const char *key, struct error *error)
{
	return error_bad_input(
		error,
		"--algo switch needs a switch that can sum, and %s is false; use another --algo, or --set %s=true",
		key, key);
}

int comm_check_sums(const struct comm *comm, bool in_network, struct error *error)
{
	const struct settings *settings = comm->settings;

	in_network &= comm->nodes > 1;
	if (comm->ranks > comm->nodes && !settings->fabric.switch_sums)
		return cannot_sum("fabric.switch_sums", error);
	if (in_network && !settings->net.switch_sums)
		return cannot_sum("net.switch_sums", error);
	if (in_network && settings->nic.path == NIC_BY_HOST)
		return error_bad_input(
			error, "--algo switch needs GPUDirect; use another --algo or nic.path");
	return 0;
}
