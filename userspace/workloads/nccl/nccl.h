/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* runtime=nccl: what NCCL would run. After a failure of either call, free the workload. */
#ifndef NCCL_NCCL_H
#define NCCL_NCCL_H

#include "workloads/nccl/tuner.h"
#include "workloads/workload.h"

extern const char *const nccl_algorithm_names[NCCL_ALGORITHMS];

/* Adds the operations to a workload that has its size and an empty graph. */
int nccl_collective(enum collective_kind collective, enum nccl_algorithm algorithm,
		    const struct workload_request *request, struct workload *workload,
		    struct error *error);

/*
 * Rewrites a graph of transfers and copies that wait for nothing, as one group of sends and
 * receives. No two of its transfers may have the same sender and receiver.
 */
int nccl_exchange(const struct workload_request *request, struct workload *workload,
		  struct error *error);

#endif /* NCCL_NCCL_H */
