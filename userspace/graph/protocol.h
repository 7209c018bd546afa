/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* NCCL's protocols: what a connection's buffer holds, and what a request carries of the data. */
#ifndef GRAPH_PROTOCOL_H
#define GRAPH_PROTOCOL_H

#include "config/settings.h"

#define PROTOCOL_SLOTS 8

/* Of the buffers that a switch sums. */
#define SWITCH_SLOT_BYTES (128ULL << 10)

static const char *const protocol_names[PROTOCOLS] = {
	[PROTOCOL_SIMPLE] = "Simple", [PROTOCOL_LL] = "LL", [PROTOCOL_LL128] = "LL128"
};

/* LL has a flag of 4 bytes for each 4 of data, and LL128 one of 8 for each 120. */
static inline uint64_t protocol_wire_bytes(enum protocol protocol, uint64_t data)
{
	if (protocol == PROTOCOL_LL)
		return 2 * data;
	return protocol == PROTOCOL_LL128 ? div_round_up(data * 128, 120) : data;
}

static inline uint64_t protocol_slot_bytes(enum protocol protocol)
{
	if (protocol == PROTOCOL_LL)
		return 64 << 10;
	return protocol == PROTOCOL_LL128 ? 600 << 10 : 512 << 10;
}

static inline uint64_t protocol_slot_payload(enum protocol protocol)
{
	return protocol_slot_bytes(protocol) * 120 / protocol_wire_bytes(protocol, 120);
}

/* What a block spends in each step besides moving data. */
static inline uint64_t protocol_step_ps(const struct nccl_settings *nccl, enum protocol protocol)
{
	if (protocol == PROTOCOL_LL)
		return nccl->ll_step_ps;
	return protocol == PROTOCOL_LL128 ? nccl->ll128_step_ps : nccl->simple_step_ps;
}

#endif /* GRAPH_PROTOCOL_H */
