// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/payload.h"

#include <string.h>

#include "fabric/engine.h"
#include "memory/verify.h"

static uint64_t offset_of(const struct worker *worker, const struct packet *packet)
{
	return packet->address - task_address(task_of(worker, packet->task), packet->op);
}

/* The part of its operation that @packet is. */
static struct op part_of(const struct worker *worker, const struct packet *packet)
{
	struct op part = *op_of(worker, packet);

	part.from.offset += offset_of(worker, packet);
	part.to.offset += offset_of(worker, packet);
	part.bytes = packet_bytes(packet);
	return part;
}

/* Where the load of @leg puts its part of the sum that @packet belongs to. */
static uint8_t *term_of(const struct worker *worker, const struct packet *packet, uint32_t leg)
{
	return task_sum(task_of(worker, packet->task), packet->op)->terms +
	       leg * op_of(worker, packet)->bytes + offset_of(worker, packet);
}

void payload_attach(const struct worker *worker, const struct packet *packet, char *room,
		    struct linkmmu_burst *burst)
{
	const struct placement *placement = task_of(worker, packet->task)->submission->placement;
	struct op part = part_of(worker, packet);

	if (packet->kind == PACKET_STORE)
		placement_read(placement, part.from, room, part.bytes);
	for (uint32_t i = 0; packet->kind == PACKET_ATOMIC && i < packet->requests; i++) {
		struct linkmmu_atomic atomic = {};

		placement_read(placement, location_after(part.from, (uint64_t)i * packet->bytes),
			       &atomic.operand, packet->bytes);
		memcpy(room + i * sizeof(atomic), &atomic, sizeof(atomic));
	}
	burst->data = (uintptr_t)room;
	if (!(packet->flags & PACKET_TRANSLATED)) {
		burst->flags = LINKMMU_BURST_PHYSICAL;
		burst->npa = placement_spa(placement, packet->source, packet->address);
	}
}

void payload_detach(const struct worker *worker, const struct packet *packet, const char *room)
{
	const struct placement *placement = task_of(worker, packet->task)->submission->placement;
	struct op part = part_of(worker, packet);

	if (packet->kind == PACKET_READ)
		placement_write(placement, part.from, room, part.bytes);
	if (packet->kind == PACKET_LOAD)
		memcpy(term_of(worker, packet, part.leg), room, part.bytes);
	for (uint32_t i = 0; packet->kind == PACKET_ATOMIC && i < packet->requests; i++)
		placement_write(placement, location_after(part.from, (uint64_t)i * packet->bytes),
				room + i * sizeof(struct linkmmu_atomic) +
					offsetof(struct linkmmu_atomic, result),
				packet->bytes);
}

static void move_own_data(const struct worker *worker, const struct packet *packet)
{
	const struct placement *placement = task_of(worker, packet->task)->submission->placement;
	struct op part = part_of(worker, packet);

	if (packet->kind == PACKET_STORE) {
		verify_local_op(placement, &part);
	} else if (packet->kind == PACKET_LOAD) {
		placement_read(placement, part.to, term_of(worker, packet, part.leg), part.bytes);
	} else {
		uint8_t *sum = term_of(worker, packet, 0);

		for (uint32_t leg = 1; leg < part.legs; leg++)
			verify_add_bytes(sum, term_of(worker, packet, leg), part.bytes);
		placement_write(placement, part.to, sum, part.bytes);
	}
}

void payload_deliver_own(const struct worker *worker, const struct packet *packet)
{
	const struct task *task = task_of(worker, packet->task);

	if (worker->fabric->config.moves_data)
		move_own_data(worker, packet);
	if (packet->kind != PACKET_TERM)
		return;
	task_sum(task, packet->op)->bytes_left -= packet_bytes(packet);
	if (!task_sum(task, packet->op)->bytes_left)
		task_close_sum(task, packet->op);
}
