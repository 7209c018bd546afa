// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/units.h"

/* What nccl-tests multiplies algbw by, so that busbw compares with a link's rate. */
static double bus_factor(const char *collective, uint32_t gpus)
{
	double remote_part = (double)(gpus - 1) / gpus;

	if (!strcmp(collective, "allreduce"))
		return 2 * remote_part;
	if (!strcmp(collective, "alltoall") || !strcmp(collective, "allgather") ||
	    !strcmp(collective, "reducescatter"))
		return remote_part;
	return 1;
}

int workload_init(struct workload *workload, const struct workload_request *request,
		  const char *collective, uint32_t gpus, uint64_t shares, struct error *error)
{
	if (gpus < 2 || gpus > POD_MAX_GPUS)
		return error_bad_input(error, "a pod has 2 to %u GPUs, not %u", POD_MAX_GPUS, gpus);
	if (request->size < shares)
		return error_bad_input(error,
				       "size %" PRIu64 " is too small: it is cut into %" PRIu64
				       " equal shares, and each needs a byte",
				       request->size, shares);
	if (request->size > SCHEDULE_MAX_BUFFER_BYTES)
		return error_bad_input(error, "size %" PRIu64 " is above the limit of %llu TiB",
				       request->size, SCHEDULE_MAX_BUFFER_BYTES >> 40);

	*workload = (struct workload){};
	schedule_init(&workload->schedule, gpus, request->verify);
	snprintf(workload->collective, sizeof(workload->collective), "%s", collective);
	workload->size = request->size - request->size % shares;
	workload->shares = shares;
	workload->bus_factor = bus_factor(collective, gpus);
	return 0;
}

int workload_expect_transfers(const struct workload *workload, uint64_t transfers,
			      struct error *error)
{
	if (transfers <= WORKLOAD_MAX_TRANSFERS)
		return 0;
	return error_bad_input(error, "%s on %u GPUs takes %s transfers, and the limit is %s",
			       workload->collective, workload->schedule.gpus,
			       format_grouped(transfers).text,
			       format_grouped(WORKLOAD_MAX_TRANSFERS).text);
}

int workload_finish(struct workload *workload, struct error *error)
{
	if (!schedule_finish(&workload->schedule, error))
		return 0;
	workload_free(workload);
	return -1;
}

void workload_free(struct workload *workload)
{
	schedule_free(&workload->schedule);
	if (workload->phases.ops)
		workload->phases.ops->free(workload->phases.state);
}
