// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/host.h"
#include "util/units.h"
#include "workloads/collective.h"

/* In the graph, the placement and the fabric together, at the least. */
#define BYTES_PER_TRANSFER 80
#define FEW_TRANSFERS (1 << 14)

int workload_init(struct workload *workload, const struct workload_request *request,
		  const char *collective, uint32_t gpus, uint64_t shares, struct error *error)
{
	const struct collective *known = collective_named(collective);

	if (gpus < 2 || gpus > POD_MAX_GPUS)
		return error_bad_input(error, "a pod has 2 to %u GPUs, not %u", POD_MAX_GPUS, gpus);
	if (request->size < shares)
		return error_bad_input(error,
				       "size %" PRIu64 " is too small: it is cut into %" PRIu64
				       " equal shares, and each needs a byte",
				       request->size, shares);
	if (request->size > GRAPH_MAX_BUFFER_BYTES)
		return error_bad_input(error, "size %" PRIu64 " is above the limit of %llu TiB",
				       request->size, GRAPH_MAX_BUFFER_BYTES >> 40);

	*workload = (struct workload){ .ranks = gpus };
	graph_init(&workload->graph, gpus, request->verify);
	snprintf(workload->collective, sizeof(workload->collective), "%s", collective);
	workload->size = request->size - request->size % shares;
	workload->algbw_bytes = workload->size;
	workload->shares = shares;
	workload->bus_factor = known ? collective_bus_factor(known, gpus) : 1;
	return 0;
}

int workload_check_transfers(const struct workload *workload, uint64_t transfers,
			     struct error *error)
{
	const char *remedy =
		strcmp(workload->collective, "random") ?
			"fewer GPUs, fewer collective.channels, a larger collective.chunk, or fabric.route=address, which needs one channel" :
			"fewer GPUs or a lower random.count";
	uint64_t bytes = transfers * BYTES_PER_TRANSFER;
	struct error lack;

	if (transfers <= FEW_TRANSFERS)
		return 0;
	if (transfers > WORKLOAD_MAX_TRANSFERS)
		return error_bad_input(error, "%s takes %s transfers, over the limit of %s; use %s",
				       workload->collective, format_grouped(transfers).text,
				       format_grouped(WORKLOAD_MAX_TRANSFERS).text, remedy);
	if (!host_claim_memory((struct memory_need){ bytes, bytes }, &lack))
		return 0;
	return error_failed(error, "%s takes %s transfers, and for those alone %s; use %s",
			    workload->collective, format_grouped(transfers).text, lack.message,
			    remedy);
}

int workload_write_out(struct workload *workload, struct error *error)
{
	return workload_check_transfers(workload, workload->graph.strands.transfers, error) ?:
		       graph_write_out(&workload->graph, error);
}

int workload_finish(struct workload *workload, struct error *error)
{
	if (!graph_finish(&workload->graph, error) && !routine_finish(&workload->routine, error))
		return 0;
	workload_free(workload);
	return -1;
}

void workload_free(struct workload *workload)
{
	graph_free(&workload->graph);
	routine_free(&workload->routine);
}
