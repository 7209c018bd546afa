// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A ring takes only the room that its messages use, since --verify pins it, and a
 * graph may have thousands. Placement still starts each on a page of its own.
 */
#include "graph/staging/rings.h"

#include "graph/protocol.h"
#include "util/macros.h"
#include "util/units.h"

struct message {
	uint64_t connection;
	uint32_t op;
};

ARRAY_STRUCT(messages, struct message);

struct ring_rules ring_rules_of(const struct graph *graph, struct rank_map map)
{
	struct ring_rules rules = { .map = map, .settings = map.settings->staging };
	struct staging_settings *settings = &rules.settings;
	enum protocol protocol = graph->sender.protocol;

	rules.slice_bytes = settings->size / settings->slots;
	if (protocol == PROTOCOL_AUTO)
		return rules;
	settings->mode = settings->mode == STAGING_DIRECT ? STAGING_RING : settings->mode;
	settings->slots = PROTOCOL_SLOTS;
	settings->size = PROTOCOL_SLOTS * protocol_slot_bytes(protocol);
	rules.slice_bytes = protocol_slot_payload(protocol);
	return rules;
}

enum staging ring_mode(const struct ring_rules *rules, uint32_t source, uint32_t destination)
{
	if (rules->map.settings->nic.path == NIC_BY_HOST &&
	    rank_map_network(rules->map, source, destination) == NETWORK_SCALE_OUT)
		return STAGING_HOST;
	return rules->settings.mode;
}

static int compare_messages(const void *left, const void *right)
{
	const struct message *a = left, *b = right;

	return compare_u64(a->connection, b->connection);
}

static int list_messages(struct messages *messages, bool by_channel, const struct graph *graph,
			 const struct ring_rules *rules, struct error *error)
{
	uint64_t slices = 0;

	for (uint32_t number = 0; number < graph->ops.count; number++) {
		const struct op *op = &graph->ops.items[number];
		uint64_t pair = (uint64_t)op->from.gpu * POD_MAX_GPUS + op->to.gpu;
		struct message message = { pair << 32 | (by_channel ? op->channel : 0), number };

		if (op->kind != OP_TRANSFER ||
		    ring_mode(rules, op->from.gpu, op->to.gpu) == STAGING_DIRECT)
			continue;
		slices += div_round_up(op->bytes, rules->slice_bytes);
		if (slices > STAGING_MAX_SLICES)
			return error_bad_input(
				error,
				"staging: over the limit of %s slices of up to %s; use a smaller --size, fewer GPUs, a larger staging.size or staging=direct",
				format_grouped(STAGING_MAX_SLICES).text,
				format_size(rules->slice_bytes).text);
		if (!array_append(messages, message))
			return error_no_memory(error);
	}
	array_sort(messages, compare_messages);
	return 0;
}

static void make_room(struct ring *ring, uint64_t bytes, const struct ring_rules *rules)
{
	uint64_t padded = div_round_up(bytes, LINKMMU_PAGE_4K) * LINKMMU_PAGE_4K;
	uint64_t slice = rules->slice_bytes;

	ring->slot_bytes = max_u64(ring->slot_bytes, min_u64(padded, slice));
	ring->slots = min_u64(ring->slots + div_round_up(bytes, slice), rules->settings.slots);
}

/* Takes @ring's room from a buffer that has @used bytes so far. */
static uint64_t reserve(const struct ring *ring, uint64_t *used)
{
	uint64_t offset = *used;

	*used += ring->slots * ring->slot_bytes;
	return offset;
}

struct ring ring_registered(uint32_t source, uint32_t destination, uint32_t gpus,
			    const struct ring_rules *rules)
{
	return (struct ring){
		.mode = ring_mode(rules, source, destination),
		.offset = source * rules->settings.size,
		.host_offset = (gpus + destination) * rules->settings.size,
		.slot_bytes = rules->slice_bytes,
		.slots = rules->settings.slots,
	};
}

static int lay_out(struct rings *rings, const struct messages *messages, const struct graph *graph,
		   const struct ring_rules *rules, struct error *error)
{
	const struct message *items = messages->items;
	uint64_t used[POD_MAX_GPUS] = {};

	for (size_t first = 0, i = 0; first < messages->count; first = i) {
		const struct op *op = &graph->ops.items[items[first].op];
		struct ring ring = { .mode = ring_mode(rules, op->from.gpu, op->to.gpu) };

		for (; i < messages->count && items[i].connection == items[first].connection; i++) {
			rings->of_transfer[items[i].op] = rings->list.count;
			make_room(&ring, graph->ops.items[items[i].op].bytes, rules);
		}
		ring.offset = reserve(&ring, &used[op->to.gpu]);
		if (ring.mode == STAGING_HOST)
			ring.host_offset = reserve(&ring, &used[op->from.gpu]);
		if (rings->registered)
			ring = ring_registered(op->from.gpu, op->to.gpu, graph->gpus, rules);
		ring.first_slot = rings->nr_slots;
		rings->nr_slots += ring.slots;
		if (!array_append(&rings->list, ring))
			return error_no_memory(error);
	}
	return 0;
}

int rings_plan(struct rings *rings, const struct graph *graph, const struct ring_rules *rules,
	       struct error *error)
{
	struct messages messages = {};
	int result;

	rings->of_transfer = calloc(graph->ops.count + 1, sizeof(*rings->of_transfer));
	if (!rings->of_transfer)
		return error_no_memory(error);
	result = list_messages(&messages, !rings->registered, graph, rules, error) ?:
			 lay_out(rings, &messages, graph, rules, error);
	array_free(&messages);
	return result;
}

void rings_free(struct rings *rings)
{
	array_free(&rings->list);
	free(rings->of_transfer);
}
