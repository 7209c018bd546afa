/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Which port a transfer's bytes take. By address, the space is cut into blocks of
 * fabric.burst, and each group of as many blocks as there are stations is dealt
 * to all of them, starting at a hash of the destination and the group. As in
 * hardware, long transfers load the ports evenly and strides do not pile up.
 *
 * The legs of a group must share their switches, so all go as if to the GPU that
 * started it, and by the addresses of one of them.
 */
#ifndef POD_FABRIC_ROUTE_H
#define POD_FABRIC_ROUTE_H

#include "pod/fabric/state.h"
#include "util/mix.h"

static inline uint32_t route_destination(const struct op *op)
{
	return op->legs && op->kind != OP_SUM ? op->from.gpu : op->to.gpu;
}

static inline uint32_t route_by_pair(const struct fabric *fabric, const struct op *op)
{
	uint64_t ranks = op->legs ? route_destination(op) : op->from.gpu + op->to.gpu;

	return (ranks + op->channel) % fabric->nr_stations;
}

/* The address by which operation @number is routed: that of its group's first remote leg. */
static inline uint64_t route_guide(const struct fabric *fabric, uint32_t number)
{
	uint32_t first = schedule_first_leg(fabric->job.schedule, number);

	first += !op_is_remote(fabric_op(fabric, first));
	return placement_target(fabric->job.placement, first).address;
}

/* The block of @group that takes @station. */
static inline uint64_t route_block(const struct fabric *fabric, uint32_t destination,
				   uint64_t group, uint32_t station)
{
	/* Steps of the golden ratio spread a source's destinations evenly over the stations. */
	uint64_t hash = mix_golden(group, destination);

	return group * fabric->nr_stations +
	       (((hash >> 32) * fabric->nr_stations >> 32) + station) % fabric->nr_stations;
}

/* The first address from @address on that takes @station. */
static inline uint64_t route_next_address(const struct fabric *fabric, uint32_t destination,
					  uint64_t address, uint32_t station)
{
	uint64_t block_bytes = fabric->job.settings->fabric.burst;
	uint64_t block = address / block_bytes, group = block / fabric->nr_stations;
	uint64_t next = route_block(fabric, destination, group, station);

	if (next < block)
		next = route_block(fabric, destination, group + 1, station);
	return max_u64(address, next * block_bytes);
}

#endif /* POD_FABRIC_ROUTE_H */
