// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Each channel has a ring of all ranks, which passes through the nodes one after the other and
 * enters each at the same local rank. Every rank owns a piece of the channel's data. A piece goes
 * once round towards its owner to be summed, and once round from its owner to be handed out. If the
 * buffers cannot hold a piece, all that is repeated for each chunk of it.
 */
#include "workloads/nccl/algorithms.h"

struct ring {
	struct comm comm;
	struct span owned[POD_MAX_GPUS]; /* by rank, in the larger buffer */
	uint32_t channels;
	uint32_t rings;
	uint32_t first_hop; /* of the 2 (n - 1) that an all-reduce makes */
	uint32_t hops;
	uint32_t chunks;
	uint32_t slices; /* in a chunk */
};

/* What a series is for. */
union tag {
	struct {
		uint16_t position; /* of the sender */
		uint8_t channel;
		bool adds; /* not the transfer, but the receiver's own term */
	};
	uint32_t word;
};

static uint32_t rank_at(const struct comm *comm, uint32_t ring, uint32_t position)
{
	uint32_t node;

	position %= comm->ranks;
	node = comm->node_of[comm->by_gpu[position]];
	return comm_rank(comm, node, position - comm->first[node] + ring);
}

static struct span piece_of(const struct ring *ring, uint32_t channel, uint32_t position)
{
	uint32_t owner = rank_at(&ring->comm, channel % ring->rings, position);

	return nth_part(ring->owned[owner], channel, ring->channels);
}

static struct move ring_slice(const void *state, const struct series *series, uint32_t index)
{
	const struct ring *ring = state;
	union tag tag = { .word = series->tag };
	uint32_t sums = ring->comm.ranks - 1, chunk = index / ring->slices / ring->hops;
	uint32_t hop = ring->first_hop + index / ring->slices % ring->hops;
	uint32_t position = tag.position + 2 * ring->comm.ranks - 1 - hop;
	uint32_t owner = rank_at(&ring->comm, tag.channel % ring->rings, position);
	struct span span = nth_part(piece_of(ring, tag.channel, position),
				    (uint64_t)chunk * ring->slices + index % ring->slices,
				    (uint64_t)ring->chunks * ring->slices);
	uint64_t in_share = span.offset - ring->owned[owner].offset;
	bool hands_out = ring->first_hop + ring->hops > sums;
	/* In an all-reduce the whole sum overwrites each partial one, which it has read by then. */
	struct location landing = location_at(0, hands_out ? BUFFER_OUTPUT : BUFFER_LANDING,
					      span.offset);
	struct move move = { landing, landing, span.bytes };

	if (!hands_out && hop == sums - 1)
		move.to = location_at(0, BUFFER_OUTPUT, in_share);
	if (tag.adds || hop == ring->first_hop)
		move.from = location_at(0, BUFFER_INPUT, ring->first_hop ? in_share : span.offset);
	if (tag.adds && hop >= sums)
		move.bytes = 0;
	return move;
}

/* Of all pieces, a rank sends no sum of its own, and does not hand the next one's back. */
static uint64_t bytes_sent(const struct ring *ring, union tag tag, uint64_t all_pieces)
{
	uint64_t bytes = 0;

	if (!ring->first_hop)
		bytes += all_pieces - piece_of(ring, tag.channel, tag.position).bytes;
	if (ring->first_hop + ring->hops >= ring->comm.ranks)
		bytes += all_pieces - piece_of(ring, tag.channel, tag.position + 1).bytes;
	return bytes;
}

static void add_channel(struct launch *launch, const struct ring *ring, uint32_t channel,
			uint64_t largest)
{
	uint32_t ranks = ring->comm.ranks, slices = ring->chunks * ring->hops * ring->slices;
	struct connection connections[POD_MAX_GPUS];
	uint32_t terms[POD_MAX_GPUS];
	uint64_t all_pieces = 0;

	for (uint32_t position = 0; position < ranks; position++)
		all_pieces += piece_of(ring, channel, position).bytes;
	for (uint32_t position = 0; position < ranks; position++) {
		union tag tag = { { position, channel, false } };
		uint32_t from = rank_at(&ring->comm, channel % ring->rings, position);
		uint32_t to = rank_at(&ring->comm, channel % ring->rings, position + 1);
		struct series series = {
			{ location_at(from, BUFFER_OUTPUT, 0), location_at(to, BUFFER_OUTPUT, 0),
			  bytes_sent(ring, tag, all_pieces) },
			slices,
			tag.word,
			largest,
			BOTH_HALVES,
		};

		connections[position] = (struct connection){
			.series = loop_series(&launch->loop, series), .lag = ring->slices
		};
		tag.adds = true;
		series.tag = tag.word;
		terms[position] = loop_series(&launch->loop, series);
	}

	for (uint32_t position = 0; position < ranks; position++) {
		uint32_t rank = rank_at(&ring->comm, channel % ring->rings, position);
		uint32_t before = (position + ranks - 1) % ranks;
		struct location here = location_at(rank, BUFFER_OUTPUT, 0);
		struct block block;

		block_open(&block, launch, rank, channel, slices + ring->slices);
		block_receive(&block, &connections[before]);
		block_work(&block, op_between(OP_REDUCE, here, here), terms[before], ring->slices);
		block_send(&block, &connections[position]);
		block_close(&block);
	}
}

void nccl_ring(struct launch *launch, const struct tuning *tuning, struct workload *workload)
{
	const struct comm *comm = launch->comm;
	uint32_t sums = comm->ranks - 1;
	/* With Simple, a slice fills two slots and a chunk two slices. */
	uint32_t pair = tuning->protocol == PROTOCOL_SIMPLE ? 2 : 1;
	struct ring *ring = malloc(sizeof(*ring));
	uint64_t piece = 0;

	if (!ring) {
		(void)error_no_memory(&workload->graph.error);
		return;
	}
	*ring = (struct ring){
		.comm = *comm,
		.channels = tuning->channels,
		.rings = tuner_rings(comm),
		.first_hop = tuning->collective == COLLECTIVE_ALLGATHER ? sums : 0,
		.hops = collectives[tuning->collective].rounds * sums,
		.slices = pair,
	};
	for (uint32_t rank = 0; rank < comm->ranks; rank++) {
		ring->owned[rank] = span_of_gpu(comm->settings, workload, rank);
		piece = max_u64(piece, largest_part(ring->owned[rank].bytes, ring->channels));
		if (tuning->collective == COLLECTIVE_ALLGATHER)
			launch_copy(launch, location_at(rank, BUFFER_INPUT, 0),
				    location_at(rank, BUFFER_OUTPUT, ring->owned[rank].offset),
				    ring->owned[rank].bytes);
	}
	launch->loop.slicer = ring_slice;
	launch->loop.slicer_state = ring;
	launch->loop.slots /= pair;
	launch->slot_bytes *= pair;
	ring->chunks = loop_slices(&launch->loop, piece, tuning->chunk * pair * pair,
				   (uint64_t)ring->hops * pair);
	workload->chunks = ring->chunks;
	for (uint32_t channel = 0; channel < ring->channels; channel++)
		add_channel(launch, ring, channel,
			    largest_part(piece, (uint64_t)ring->chunks * pair));
}

/* The root's input goes down each ring. */
static void broadcast_on(struct launch *launch, uint32_t channel, uint32_t root, struct span span,
			 uint32_t slices)
{
	const struct comm *comm = launch->comm;
	uint32_t ring = channel % tuner_rings(comm), first = 0;
	struct connection connections[2];

	while (rank_at(comm, ring, first) != root)
		first++;
	for (uint32_t hop = 0; hop < comm->ranks; hop++) {
		struct location from = location_at(rank_at(comm, ring, first + hop),
						   hop ? BUFFER_OUTPUT : BUFFER_INPUT, 0);
		struct location to = location_at(rank_at(comm, ring, first + hop + 1),
						 BUFFER_OUTPUT, 0);
		struct block block;

		block_open(&block, launch, from.gpu, channel, slices);
		if (hop)
			block_receive(&block, &connections[(hop - 1) % 2]);
		if (hop + 1 < comm->ranks) {
			connections[hop % 2] = (struct connection){
				.series = launch_series(launch, from, to, span, slices)
			};
			block_send(&block, &connections[hop % 2]);
		}
		block_close(&block);
	}
}

void nccl_broadcast(struct launch *launch, const struct tuning *tuning, struct workload *workload,
		    uint32_t root)
{
	struct span whole = { 0, workload->size };

	workload->chunks = launch_slices(launch, largest_part(whole.bytes, tuning->channels),
					 tuning->chunk);
	launch_copy(launch, location_at(root, BUFFER_INPUT, 0), location_at(root, BUFFER_OUTPUT, 0),
		    whole.bytes);
	for (uint32_t channel = 0; channel < tuning->channels; channel++)
		broadcast_on(launch, channel, root, nth_part(whole, channel, tuning->channels),
			     workload->chunks);
}
