// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory/data.h"

#include "graph/cover.h"
#include "memory/needs.h"

#define FRAME_BYTES LINKMMU_PAGE_4K

struct piece {
	uint64_t offset;
	uint64_t end;
	uint8_t *memory; /* NULL in a gap */
	bool is_own; /* plain memory between parts */
};

/* Of one buffer. */
struct pieces {
	ARRAY(struct piece) row;
	uint8_t *frames; /* of a sparse one */
};

/* One that frames may be attached to. */
struct part {
	struct location start;
	uint64_t end;
	uint32_t numbers[NETWORKS];
};

/* Whole frames that a peer uses. */
struct pin {
	struct linkmmu_attach attach;
	enum network network;
};

struct data {
	const struct graph *placed;
	const struct settings *settings;
	struct linkmmu_pod *const *pods;
	uint64_t pinned_bytes;

	ARRAY(struct part) parts; /* by location */
	ARRAY(struct pin) pins;
	struct pieces buffers[]; /* at buffer_index() */
};

struct data *data_create(const struct plan *plan, struct linkmmu_pod *const *pods)
{
	struct data *data =
		calloc(1, sizeof(*data) + count_buffers(plan->graph) * sizeof(*data->buffers));

	if (data)
		*data = (struct data){ plan->graph, plan->settings, pods,
				       .pinned_bytes = plan->pinned_bytes };
	return data;
}

static void free_pieces(struct pieces *pieces)
{
	array_for_each(piece, &pieces->row)
		if (piece->is_own)
			free(piece->memory);
	array_free(&pieces->row);
	free(pieces->frames);
	*pieces = (struct pieces){};
}

void data_destroy(struct data *data)
{
	if (!data)
		return;
	for (size_t i = 0; i < count_buffers(data->placed); i++)
		free_pieces(&data->buffers[i]);
	array_free(&data->parts);
	array_free(&data->pins);
	free(data);
}

static uint64_t end_of(const struct pieces *pieces)
{
	return pieces->row.count ? pieces->row.items[pieces->row.count - 1].end : 0;
}

/* These two extend a buffer to @end. False without memory. */
static bool add_piece(struct pieces *pieces, uint64_t end, uint8_t *memory)
{
	struct piece piece = { end_of(pieces), end, .memory = memory };

	return piece.offset == end || array_append(&pieces->row, piece);
}

static bool add_plain_memory(struct pieces *pieces, uint64_t end)
{
	struct piece piece = { end_of(pieces), end, .is_own = true };

	if (piece.offset == end)
		return true;
	piece.memory = calloc(1, end - piece.offset);
	if (piece.memory && array_append(&pieces->row, piece))
		return true;
	free(piece.memory);
	return false;
}

int data_add_part(struct data *data, const struct plan *plan, const struct plan_part *part,
		  uint8_t *memory, struct error *error)
{
	struct pieces *pieces = &data->buffers[plan->loaded];

	if (!add_plain_memory(pieces, part->offset) || !add_piece(pieces, part->end, memory))
		return error_no_memory(error);
	return 0;
}

int data_finish_buffer(struct data *data, const struct plan *plan, struct error *error)
{
	size_t index = plan->loaded;

	array_for_each(part, &plan->parts) {
		struct part kept = {
			location_at(index / BUFFER_COUNT, index % BUFFER_COUNT, part->offset),
			part->end,
			{ part->numbers[NETWORK_SCALE_UP], part->numbers[NETWORK_SCALE_OUT] },
		};

		if ((plan_is_sparse(plan) || kept.numbers[NETWORK_SCALE_OUT]) &&
		    !array_append(&data->parts, kept))
			return error_no_memory(error);
	}
	if (plan_is_sparse(plan) ||
	    add_plain_memory(&data->buffers[index], plan->buffers[index].bytes))
		return 0;
	return error_no_memory(error);
}

uint64_t data_buffer_bytes(const struct data *data, uint32_t gpu, enum buffer buffer)
{
	return end_of(&data->buffers[buffer_index(gpu, buffer)]);
}

static int compare_offset_to_piece(const void *key, const void *item)
{
	const uint64_t *offset = key;
	const struct piece *piece = item;

	return (*offset >= piece->end) - (*offset < piece->offset);
}

uint8_t *data_at(const struct data *data, struct location at, uint64_t *bytes)
{
	const struct pieces *pieces = &data->buffers[buffer_index(at.gpu, at.buffer)];
	uint64_t offset = at.offset;
	const struct piece *piece = bsearch(&offset, pieces->row.items, pieces->row.count,
					    sizeof(*piece), compare_offset_to_piece);

	*bytes = min_u64(*bytes, piece->end - offset);
	return piece->memory ? piece->memory + (offset - piece->offset) : NULL;
}

int data_explain_refusal(const struct data *data, struct error *error)
{
	if (linkmmu_pod_reason() == LINKMMU_ERR_MEMLOCK)
		return lock_limit_is_shared(data->pinned_bytes, error);
	return error_failed(error, "%s", linkmmu_pod_error());
}

static uint64_t whole_frames(uint64_t bytes)
{
	return div_round_up(bytes, FRAME_BYTES) * FRAME_BYTES;
}

static bool add_frames(struct cover *cover, struct location at, uint64_t bytes)
{
	uint64_t end = whole_frames(at.offset + bytes);

	at.offset &= -FRAME_BYTES;
	return cover_add_local(cover, at, end - at.offset);
}

static bool is_sparse(const struct data *data, const struct op *op)
{
	return op->to.buffer == BUFFER_FIFO || (data->placed->sparse_bytes && op_is_remote(op));
}

static bool list_frames(struct cover *cover, const struct data *data, const struct graph *graph)
{
	bool ok = true;

	array_for_each(op, &graph->ops) {
		if (op->from.buffer == BUFFER_FIFO)
			ok = ok && add_frames(cover, op->from, op->bytes);
		if (is_sparse(data, op))
			ok = ok && add_frames(cover, op->to, op->bytes);
	}
	array_for_each(expectation, &graph->expectations)
		if (expectation->at.buffer == BUFFER_FIFO)
			ok = ok && add_frames(cover, expectation->at, expectation->bytes);
	return ok;
}

static bool in_one_buffer(const struct covered *a, const struct covered *b)
{
	return a->at.gpu == b->at.gpu && a->at.buffer == b->at.buffer;
}

/* For @count ranges of one buffer. */
static int back_buffer(struct data *data, const struct covered *ranges, size_t count,
		       struct error *error)
{
	struct pieces *pieces = &data->buffers[buffer_index(ranges->at.gpu, ranges->at.buffer)];
	uint64_t bytes = 0;
	uint8_t *memory;

	for (size_t i = 0; i < count; i++)
		bytes += ranges[i].end - ranges[i].at.offset;
	memory = pieces->frames = aligned_alloc(FRAME_BYTES, bytes);
	if (!memory)
		return error_no_memory(error);
	for (size_t i = 0; i < count; i++) {
		if (!add_piece(pieces, ranges[i].at.offset, NULL) ||
		    !add_piece(pieces, ranges[i].end, memory))
			return error_no_memory(error);
		memory += ranges[i].end - ranges[i].at.offset;
	}
	return 0;
}

static int back_sparse_buffers(struct data *data, const struct graph *graph, struct error *error)
{
	struct cover cover = {};
	int result = list_frames(&cover, data, graph) ? 0 : error_no_memory(error);
	const struct covered *ranges;

	cover_join(&cover);
	ranges = cover.ranges.items;
	for (size_t first = 0, end = 0; !result && first < cover.ranges.count; first = end) {
		while (end < cover.ranges.count && in_one_buffer(&ranges[first], &ranges[end]))
			end++;
		result = back_buffer(data, &ranges[first], end - first, error);
	}
	cover_free(&cover);
	return result;
}

static int compare_location_to_part(const void *key, const void *item)
{
	const struct location *at = key;
	const struct part *part = item;

	return compare_u64(at->gpu, part->start.gpu)		   ?:
		       compare_u64(at->buffer, part->start.buffer) ?:
		       (at->offset >= part->end) - (at->offset < part->start.offset);
}

static struct pin pin_of(const struct data *data, const struct op *op, enum network network)
{
	const struct part *part = bsearch(&op->to, data->parts.items, data->parts.count,
					  sizeof(*part), compare_location_to_part);
	uint64_t offset = op->to.offset - part->start.offset, into_frame = offset % FRAME_BYTES;
	uint64_t bytes = op->bytes;
	struct linkmmu_attach attach = {
		.size = sizeof(attach),
		.buffer = part->numbers[network],
		.memory = data_at(data, op->to, &bytes) - into_frame,
		.offset = offset - into_frame,
		.length = whole_frames(into_frame + op->bytes),
	};

	return (struct pin){ attach, network };
}

static int compare_pins(const void *left, const void *right)
{
	const struct pin *a = left, *b = right;

	return compare_u64(a->network, b->network)		       ?:
		       compare_u64(a->attach.buffer, b->attach.buffer) ?:
		       compare_u64(a->attach.offset, b->attach.offset);
}

/* Several peers may use one frame. Frames that touch in a buffer also do in memory. */
static bool absorb_pin(void *kept, const void *item)
{
	const struct pin *next = item;
	struct pin *pin = kept;
	uint64_t apart = next->attach.offset - pin->attach.offset;

	if (next->network != pin->network || next->attach.buffer != pin->attach.buffer ||
	    apart > pin->attach.length)
		return false;
	pin->attach.length = max_u64(pin->attach.length, apart + next->attach.length);
	return true;
}

static int attach_frames(struct data *data, const struct graph *graph, struct error *error)
{
	array_for_each(op, &graph->ops) {
		enum network network = network_between(data->settings, op->from.gpu, op->to.gpu);

		if (op_is_remote(op) && (is_sparse(data, op) || network == NETWORK_SCALE_OUT) &&
		    !array_append(&data->pins, pin_of(data, op, network)))
			return error_no_memory(error);
	}
	array_join(&data->pins, compare_pins, absorb_pin);
	array_for_each(pin, &data->pins)
		if (linkmmu_pod_attach(data->pods[pin->network], &pin->attach))
			return data_explain_refusal(data, error);
	return 0;
}

static int release_frames(struct data *data, struct error *error)
{
	array_for_each(pin, &data->pins)
		if (linkmmu_pod_detach(data->pods[pin->network], pin->attach.buffer))
			return data_explain_refusal(data, error);
	data->pins.count = 0;
	for (size_t i = 0; i < count_buffers(data->placed); i++)
		if (data->buffers[i].frames)
			free_pieces(&data->buffers[i]);
	return 0;
}

int data_provide(struct data *data, const struct graph *graph, struct error *error)
{
	if (release_frames(data, error) || back_sparse_buffers(data, graph, error))
		return -1;
	return attach_frames(data, graph, error);
}
