// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/staging/rings.h"

/* No peer stores to these ranges any more, but the buffers must keep their sizes. */
static void make_transfers_local(struct schedule *placed)
{
	for (size_t i = 0, count = placed->ops.count; i < count; i++) {
		struct op *op = &placed->ops.items[i];
		struct location source = op->from;

		if (op->kind != OP_TRANSFER)
			continue;
		op->kind = OP_COPY;
		op->from = op->to;
		schedule_copy(placed, source, source, op->bytes);
	}
}

static void register_ring(struct schedule *placed, uint32_t source, uint32_t destination,
			  const struct staging_settings *settings)
{
	struct ring ring = ring_registered(source, destination, placed->gpus, settings);
	uint64_t sent_from = settings->mode == STAGING_HOST ? ring.host_offset : 0;

	schedule_transfer(placed, location_at(source, BUFFER_RING, sent_from),
			  location_at(destination, BUFFER_RING, ring.offset), settings->size, 0);
}

int staging_register(struct schedule *placed, const struct settings *settings, struct error *error)
{
	if (settings->staging.mode == STAGING_DIRECT)
		return 0;
	make_transfers_local(placed);
	for (uint32_t source = 0; source < placed->gpus; source++)
		for (uint32_t destination = 0; destination < placed->gpus; destination++)
			if (source != destination)
				register_ring(placed, source, destination, &settings->staging);
	return schedule_finish(placed, error);
}
