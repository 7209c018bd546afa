/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A workload turns what the user asked for into a graph. */
#ifndef WORKLOADS_WORKLOAD_H
#define WORKLOADS_WORKLOAD_H

#include "config/settings.h"
#include "workloads/routine.h"

#define WORKLOAD_MAX_TRANSFERS (1 << 25)

struct workload_request {
	const struct settings *settings;
	uint32_t gpus; /* 0 if not given */
	const uint32_t *rank_gpus; /* the pod's GPU of each rank; NULL if rank i is on GPU i */
	uint64_t size; /* of the larger of one GPU's two buffers, as in nccl-tests */
	const char *path; /* for a workload that comes from a file */
	const char *groups; /* a file with those of a trace, or NULL */
	const char *algo; /* NULL for the default */
	double scale; /* bytes for each unit of a matrix */
	uint32_t root;
	const char *model; /* a config file */
	const char *routing; /* a word or a file; NULL for the default */
	uint32_t tokens;
	uint32_t iterations; /* timed or not */
	bool registered; /* under runtime=nccl: peers may store straight into its buffers */
	bool verify;
	bool hurries; /* takes the shortcuts of a very large run, so that tests can afford them */
};

struct workload {
	struct graph graph; /* if the routine has ops, this only lays out its OWN_BUFFERS */
	struct routine routine; /* may be left empty, and an iteration is then the graph */
	char collective[32]; /* "alltoall", for example */
	char mislabelled[192]; /* why a file is not the collective that it says, or empty */
	const char *algo; /* NULL if there is no choice */
	bool algo_is_auto; /* NCCL chose it */
	const char *protocol; /* NCCL's, or NULL */
	uint32_t ranks; /* its graph has the GPUs of the whole pod, once it is mapped */
	uint32_t channels; /* 0 if it does not choose them */
	uint32_t chunks; /* on each channel of a pipeline, or 0 */
	uint64_t size; /* the request's, rounded down to equal shares */
	uint64_t shares;
	bool is_range; /* the size is only where its accesses fall */
	uint64_t algbw_bytes; /* usually the size */
	double bus_factor; /* busbw over algbw, as in nccl-tests */
};

/* Fills @workload, or fails and leaves nothing to free. */
typedef int workload_builder(const struct workload_request *request, struct workload *workload,
			     struct error *error);

workload_builder workload_alltoall;
workload_builder workload_allreduce;
workload_builder workload_allgather;
workload_builder workload_reducescatter;
workload_builder workload_broadcast;
workload_builder workload_sendrecv;
workload_builder workload_random;
workload_builder workload_matrix;
workload_builder workload_msccl;
workload_builder workload_moe;
workload_builder workload_chakra;
workload_builder workload_kineto;
workload_builder workload_nccl_log;
workload_builder workload_scenario;

/* For those above: checks the GPUs and the size, rounds the size and starts the graph. */
int workload_init(struct workload *workload, const struct workload_request *request,
		  const char *collective, uint32_t gpus, uint64_t shares, struct error *error);

/* Refuses a graph that would be too long, before any time or memory is spent on it. */
int workload_check_transfers(const struct workload *workload, uint64_t transfers,
			     struct error *error);

/* As graph_write_out(), after that check. */
int workload_write_out(struct workload *workload, struct error *error);

/* Ends the graph; frees the workload if building it failed. */
int workload_finish(struct workload *workload, struct error *error);

void workload_free(struct workload *workload);

#endif /* WORKLOADS_WORKLOAD_H */
