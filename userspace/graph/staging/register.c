// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "graph/staging/rings.h"

/* No peer stores to these ranges any more, but the buffers must keep their sizes. */
static void make_transfers_local(struct graph *placed, const struct ring_rules *rules)
{
	for (size_t i = 0, count = placed->ops.count; i < count; i++) {
		struct op *op = &placed->ops.items[i];
		struct location source = op->from;
		bool is_import = op->kind == OP_IMPORT;

		if (!op_is_remote(op) ||
		    ring_mode(rules, op->from.gpu, op->to.gpu) == STAGING_DIRECT)
			continue;
		*op = (struct op){ op->to, op->to, { op->bytes }, .kind = OP_COPY };
		if (!is_import)
			graph_copy(placed, source, source, op->bytes);
	}
}

static void register_ring(struct graph *placed, uint32_t source, uint32_t destination,
			  const struct ring_rules *rules)
{
	struct ring ring = ring_registered(source, destination, placed->gpus, rules);
	uint64_t sent_from = ring.mode == STAGING_HOST ? ring.host_offset : 0;

	if (ring.mode != STAGING_DIRECT)
		graph_transfer(placed, location_at(source, BUFFER_RING, sent_from),
			       location_at(destination, BUFFER_RING, ring.offset),
			       rules->settings.size, 0);
}

int staging_register(struct graph *placed, struct rank_map map, struct error *error)
{
	struct ring_rules rules = ring_rules_of(placed, map);

	if (!staging_applies(placed, map))
		return 0;
	make_transfers_local(placed, &rules);
	placed->sparse_bytes = 0;
	for (uint32_t source = 0; source < placed->gpus; source++)
		for (uint32_t destination = 0; destination < placed->gpus; destination++)
			if (source != destination)
				register_ring(placed, source, destination, &rules);
	return graph_finish(placed, error);
}
