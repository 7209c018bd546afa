/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Collectives whose transfers all start at once. NCCL runs them as sends and receives. */
#ifndef WORKLOADS_EXCHANGE_H
#define WORKLOADS_EXCHANGE_H

#include "workloads/channels.h"

/* Starts at once, in a piece for each of the workload's channels. */
void transfer_on_channels(const struct settings *settings, struct workload *workload,
			  struct location from, struct location to, uint64_t bytes);

/* So much from each rank to each, all at once. Both buffers are packed in the order of ranks. */
void transfer_packed(const struct settings *settings, struct workload *workload,
		     uint64_t (*bytes_between)(const void *context, uint32_t source, uint32_t peer),
		     const void *context);

/* As workload_finish(), for a graph of such transfers and of copies. */
int workload_finish_exchange(const struct workload_request *request, struct workload *workload,
			     struct error *error);

#endif /* WORKLOADS_EXCHANGE_H */
