// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "graph/staging/rings.h"

/* No peer stores to these ranges any more, but the buffers must keep their sizes. */
static void make_transfers_local(struct graph *placed)
{
	for (size_t i = 0, count = placed->ops.count; i < count; i++) {
		struct op *op = &placed->ops.items[i];
		struct location source = op->from;
		bool is_import = op->kind == OP_IMPORT;

		if (!op_is_remote(op))
			continue;
		*op = (struct op){ op->to, op->to, { op->bytes }, .kind = OP_COPY };
		if (!is_import)
			graph_copy(placed, source, source, op->bytes);
	}
}

static void register_ring(struct graph *placed, uint32_t source, uint32_t destination,
			  const struct staging_settings *settings)
{
	struct ring ring = ring_registered(source, destination, placed->gpus, settings);
	uint64_t sent_from = settings->mode == STAGING_HOST ? ring.host_offset : 0;

	graph_transfer(placed, location_at(source, BUFFER_RING, sent_from),
		       location_at(destination, BUFFER_RING, ring.offset), settings->size, 0);
}

int staging_register(struct graph *placed, const struct settings *settings, struct error *error)
{
	if (settings->staging.mode == STAGING_DIRECT)
		return 0;
	make_transfers_local(placed);
	placed->sparse_bytes = 0;
	for (uint32_t source = 0; source < placed->gpus; source++)
		for (uint32_t destination = 0; destination < placed->gpus; destination++)
			if (source != destination)
				register_ring(placed, source, destination, &settings->staging);
	return graph_finish(placed, error);
}
