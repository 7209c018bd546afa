// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/nccl/nccl.h"

#include "graph/protocol.h"
#include "workloads/nccl/algorithms.h"

const char *const nccl_algorithm_names[NCCL_ALGORITHMS] = {
	[NCCL_RING] = "ring",
	[NCCL_TREE] = "tree",
	[NCCL_SWITCH] = "switch",
	[NCCL_SWITCH_TREE] = "switch-tree",
};

int nccl_collective(enum collective_kind collective, enum nccl_algorithm algorithm,
		    const struct workload_request *request, struct workload *workload,
		    struct error *error)
{
	struct tuning tuning = { .collective = collective, .algorithm = algorithm };
	struct launch launch;
	struct comm comm;

	comm_init(&comm, request->settings, request->rank_gpus, request->gpus);
	if (tuner_choose(&tuning, &comm, workload->size, error))
		return -1;
	workload->algo = nccl_algorithm_names[tuning.algorithm];
	workload->algo_is_auto = algorithm == NCCL_AUTO;
	workload->protocol = protocol_names[tuning.protocol];
	workload->channels = tuning.channels;

	launch_init(&launch, &comm, tuning.protocol, request, workload);
	if (collective == COLLECTIVE_BROADCAST)
		nccl_broadcast(&launch, &tuning, workload, request->root);
	else if (tuning.algorithm == NCCL_RING)
		nccl_ring(&launch, &tuning, workload);
	else if (tuning.algorithm == NCCL_TREE)
		nccl_tree(&launch, &tuning, workload);
	else
		nccl_switch(&launch, &tuning, workload);
	return loop_finish(&launch.loop, workload, error);
}
