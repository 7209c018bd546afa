// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* An all-to-all whose sizes come from a matrix. Both buffers are packed in the order of ranks. */
#include <math.h>

#include "util/macros.h"
#include "util/input.h"
#include "workloads/exchange.h"
#include "workloads/matrix/matrix.h"

struct traffic {
	struct matrix matrix;
	double scale;
	uint32_t gpus;
	uint64_t transfers;
	uint64_t size; /* the most that any GPU sends or receives */
};

/* Stops just past the limit, so that sums cannot wrap. */
static uint64_t bytes_between(const void *context, uint32_t source, uint32_t peer)
{
	const struct traffic *traffic = context;
	double cell = traffic->matrix.cells.items[source * traffic->matrix.gpus + peer];

	return (uint64_t)fmin(round(cell * traffic->scale), GRAPH_MAX_BUFFER_BYTES + 1);
}

static int measure(struct traffic *traffic, struct error *error)
{
	if (traffic->gpus > traffic->matrix.gpus)
		return error_bad_input(error, "--gpus is %u, but the matrix has only %u rows",
				       traffic->gpus, traffic->matrix.gpus);
	for (uint32_t gpu = 0; gpu < traffic->gpus; gpu++) {
		uint64_t sent = 0, received = 0;

		for (uint32_t peer = 0; peer < traffic->gpus; peer++) {
			uint64_t bytes = bytes_between(traffic, gpu, peer);

			sent += bytes;
			received += bytes_between(traffic, peer, gpu);
			traffic->transfers += bytes && peer != gpu;
		}
		traffic->size = max_u64(traffic->size, max_u64(sent, received));
		if (traffic->size > GRAPH_MAX_BUFFER_BYTES)
			return error_bad_input(
				error,
				"GPU %u sends or receives more than the limit of %llu TiB; use a smaller --scale",
				gpu, GRAPH_MAX_BUFFER_BYTES >> 40);
	}
	if (!traffic->transfers)
		return error_bad_input(
			error,
			"no GPU sends a byte to another; if the cells are fractions, give a --scale");
	return 0;
}

static int build(struct traffic *traffic, struct workload_request request,
		 struct workload *workload, struct error *error)
{
	traffic->gpus = request.gpus ?: traffic->matrix.gpus;
	if (measure(traffic, error))
		return error_context(error, "%s", input_name(request.path));
	request.size = traffic->size;
	if (workload_init(workload, &request, "alltoallv", traffic->gpus, 1, error))
		return -1;
	/* One unless the key asks for more, so that an even matrix is the built-in all-to-all. */
	workload->channels = choose_channels(request.settings, traffic->size, 1);
	if (workload_check_transfers(workload, traffic->transfers * workload->channels, error))
		return -1;
	transfer_packed(request.settings, workload, bytes_between, traffic);
	return workload_finish_exchange(&request, workload, error);
}

int workload_matrix(const struct workload_request *request, struct workload *workload,
		    struct error *error)
{
	struct traffic traffic = { .scale = request->scale };
	int result;

	if (matrix_read(request->path, &traffic.matrix, error))
		return -1;
	result = build(&traffic, *request, workload, error);
	matrix_free(&traffic.matrix);
	return result;
}
