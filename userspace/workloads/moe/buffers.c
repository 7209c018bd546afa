// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Where rows land. A GPU receives dispatches in its scratch buffer and gathers in its output.
 * Either holds an area for every layer, or one for all, and an area has a part for each sender.
 * In the per-source layout it is the other way round: a sender's parts stand together.
 *
 * Results that are pulled wait in their experts' landing buffer, laid out as their tokens came.
 */
#include "graph/move.h"
#include "util/macros.h"
#include "util/units.h"
#include "workloads/moe/moe.h"

/* 1 GiB of operations. */
#define MAX_REGISTERED_RANGES (1U << 25)

/* What peers use a buffer for. The first two are the directions. */
enum use {
	TAKES_TOKENS = MOE_DISPATCH,
	TAKES_RESULTS = MOE_GATHER,
	OFFERS_RESULTS,
	USES,
};

/* Of one GPU's buffer for one use, in bytes. */
struct geometry {
	enum buffer buffer;
	uint32_t areas;
	uint64_t part; /* the most that a sender may store to */
	uint64_t sender_stride; /* 0 if each sender's rows follow those of the one before */
	uint64_t area_stride;
};

static bool has_slots(const struct moe *moe)
{
	return moe->settings.buffers == MOE_BUFFERS_SLOTS;
}

/* Without slots or ranges of their own, senders have no fixed place. */
static bool parts_float(const struct moe *moe)
{
	return !has_slots(moe) && !moe->per_source;
}

static uint64_t rows_per_owner(const struct moe *moe)
{
	return (uint64_t)moe->tokens * moe->model.top_k;
}

static uint64_t rows_in_part(const struct moe *moe, enum use use, uint32_t receiver)
{
	if (parts_float(moe))
		return use == TAKES_RESULTS ? rows_per_owner(moe) : moe->most_rows[receiver];
	return moe->tokens * (has_slots(moe) ? moe->bins : min_u64(moe->bins, moe->model.top_k));
}

/* Fresh areas share no page. */
static uint64_t area_stride(const struct moe *moe, uint64_t bytes)
{
	return moe->settings.reuse ? bytes : (bytes + moe->page_size - 1) & -moe->page_size;
}

static enum moe_direction direction_of(enum use use)
{
	return use == TAKES_TOKENS ? MOE_DISPATCH : MOE_GATHER;
}

static bool is_pulled(const struct moe *moe, uint32_t owner, uint32_t host)
{
	struct rank_map map = { moe->request.settings, moe->request.rank_gpus };

	return moe->pulls && owner != host &&
	       rank_map_network(map, owner, host) == NETWORK_SCALE_UP;
}

static struct geometry geometry_of(const struct moe *moe, enum use use, uint32_t receiver)
{
	static const enum buffer buffers[USES] = { BUFFER_SCRATCH, BUFFER_OUTPUT, BUFFER_LANDING };
	struct geometry geometry = {
		.buffer = buffers[use],
		.areas = moe->settings.reuse ? 1 : moe->layers,
		.part = rows_in_part(moe, use, receiver) * moe->row_bytes[direction_of(use)],
	};

	geometry.area_stride = area_stride(moe, geometry.part);
	if (moe->per_source) {
		geometry.sender_stride = geometry.areas * geometry.area_stride;
	} else if (has_slots(moe)) {
		geometry.sender_stride = geometry.part;
		geometry.area_stride = area_stride(moe, moe->gpus * geometry.part);
	}
	return geometry;
}

static uint64_t part_offset(const struct geometry *geometry, uint32_t sender, uint32_t layer)
{
	return sender * geometry->sender_stride + layer % geometry->areas * geometry->area_stride;
}

static void store(struct graph *graph, struct location from, struct location to, uint64_t bytes)
{
	if (from.gpu == to.gpu)
		graph_copy(graph, from, to, bytes);
	else
		graph_transfer(graph, from, to, bytes, 0);
}

/* Only between slots of the shared layout do others' parts lie in the way. */
static uint32_t ranges_per_sender(const struct moe *moe)
{
	return has_slots(moe) && !moe->per_source && !moe->settings.reuse ? moe->layers : 1;
}

static int register_buffer(const struct moe *moe, enum use use, uint32_t receiver,
			   struct graph *graph, struct error *error)
{
	struct geometry geometry = geometry_of(moe, use, receiver);
	uint32_t ranges = ranges_per_sender(moe);
	uint64_t bytes = part_offset(&geometry, 0, geometry.areas - ranges) + geometry.part;
	uint64_t end = part_offset(&geometry, moe->gpus - 1, geometry.areas - 1) + geometry.part;

	if (end > GRAPH_MAX_BUFFER_BYTES)
		return error_bad_input(
			error, "the %s buffer would be above the limit of %s; use fewer --tokens",
			moe_direction_names[direction_of(use)],
			format_rough_size(GRAPH_MAX_BUFFER_BYTES).text);
	for (uint32_t peer = 0; geometry.part && peer < moe->gpus; peer++) {
		bool pulled = is_pulled(moe, peer, receiver);

		for (uint32_t range = 0; range < ranges && (pulled || use != OFFERS_RESULTS);
		     range++) {
			struct location part = location_at(receiver, geometry.buffer,
							   part_offset(&geometry, peer, range));

			/* What its owner pulls needs room there, but no address. */
			store(graph,
			      use == TAKES_RESULTS && pulled ? part :
							       location_at(peer, BUFFER_INPUT, 0),
			      part, bytes);
		}
	}
	return 0;
}

int buffers_register(const struct moe *moe, struct graph *graph, struct error *error)
{
	uint64_t ranges = (uint64_t)MOE_DIRECTIONS * moe->gpus * moe->gpus * ranges_per_sender(moe);
	uint64_t widest_row = max_u64(moe->row_bytes[MOE_DISPATCH], moe->row_bytes[MOE_GATHER]);

	if (ranges > MAX_REGISTERED_RANGES)
		return error_bad_input(
			error,
			"fresh slots on %u GPUs are %s ranges to register, above the limit of %s; use fewer GPUs, or moe.reuse=true",
			moe->gpus, format_grouped(ranges).text,
			format_grouped(MAX_REGISTERED_RANGES).text);

	for (uint32_t gpu = 0; gpu < moe->gpus; gpu++) {
		struct location input = location_at(gpu, BUFFER_INPUT, 0);

		store(graph, input, input, rows_per_owner(moe) * widest_row);
		for (enum use use = 0; use < (moe->pulls ? USES : OFFERS_RESULTS); use++)
			if (register_buffer(moe, use, gpu, graph, error))
				return -1;
	}
	return 0;
}

struct exchange {
	const struct moe *moe;
	struct graph *graph;
	uint64_t row_bytes;
	/* Where in its owner's list of rows each owner is. The sender reads its input there. */
	uint32_t rows_done[POD_MAX_GPUS];
};

static void move_rows(struct exchange *exchange, uint32_t owner, struct location from,
		      struct location to, uint32_t rows)
{
	uint64_t bytes = rows * exchange->row_bytes;

	if (!rows)
		return;
	if (from.buffer == BUFFER_LANDING) {
		graph_add(exchange->graph, (struct op){ to, from, { bytes }, .kind = OP_READ });
	} else {
		from.offset = exchange->rows_done[owner] * exchange->row_bytes;
		store(exchange->graph, from, to, bytes);
	}
	graph_expect(exchange->graph, to, from, bytes);
	exchange->rows_done[owner] += rows;
}

/* Returns the bytes that it packed at @to. */
static uint64_t move_part(struct exchange *exchange, enum moe_direction direction,
			  struct location from, struct location to)
{
	const struct moe *moe = exchange->moe;
	uint32_t owner = direction == MOE_DISPATCH ? from.gpu : to.gpu;
	uint32_t host = direction == MOE_DISPATCH ? to.gpu : from.gpu;
	const uint32_t *rows = &moe->rows[rows_index(moe, owner, host, 0)];
	uint32_t packed = 0;

	for (uint32_t bin = 0; bin < moe->bins; bin++) {
		if (has_slots(moe)) {
			move_rows(exchange, owner, from, to, rows[bin]);
			from.offset += moe->tokens * exchange->row_bytes;
			to.offset += moe->tokens * exchange->row_bytes;
		} else {
			packed += rows[bin];
		}
	}
	move_rows(exchange, owner, from, to, packed);
	return packed * exchange->row_bytes;
}

/* The part of @peer on @gpu, if those before it have @filled so much. */
static struct location part_at(const struct moe *moe, enum use use, uint32_t gpu, uint32_t peer,
			       uint32_t layer, uint64_t filled)
{
	struct geometry geometry = geometry_of(moe, use, gpu);

	return location_at(gpu, geometry.buffer,
			   part_offset(&geometry, peer, layer) + (parts_float(moe) ? filled : 0));
}

void buffers_exchange(const struct moe *moe, uint32_t layer, enum moe_direction direction,
		      struct graph *graph)
{
	struct exchange exchange = {
		.moe = moe,
		.graph = graph,
		.row_bytes = moe->row_bytes[direction],
	};
	uint64_t offered[POD_MAX_GPUS] = {};

	for (uint32_t receiver = 0; receiver < moe->gpus; receiver++) {
		uint64_t filled = 0;

		for (uint32_t sender = 0; sender < moe->gpus; sender++) {
			struct location from = location_at(sender, BUFFER_INPUT, 0);
			uint64_t bytes;

			if (direction == MOE_GATHER && is_pulled(moe, receiver, sender))
				from = part_at(moe, OFFERS_RESULTS, sender, receiver, layer,
					       offered[sender]);
			bytes = move_part(&exchange, direction, from,
					  part_at(moe, (enum use)direction, receiver, sender, layer,
						  filled));
			filled += bytes;
			offered[sender] += bytes;
		}
	}
}
