// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/generate.h"
#include "support/support.h"

#define MOST_GPUS 20
#define MOST_OPS 100
#define MOST_BYTES_WITH_DATA (512 << 10)

/* Bytes that an operation has written, and where they were at the start. */
struct piece {
	struct location at;
	struct location origin;
	uint64_t bytes;
	uint32_t writer;
};

struct author {
	struct dice *dice;
	const struct settings *settings;
	struct graph *graph;
	uint64_t usual_bytes;
	bool ragged;
	bool dependent;
	bool incast;
	bool groups;
	bool fetches;
	uint32_t busy_gpus; /* the lowest ranks, which send most */
	uint64_t used[MOST_GPUS]; /* of the output */
	uint64_t operands[MOST_GPUS]; /* bytes of the scratch buffer */
	ARRAY(struct piece) pieces;
	uint64_t bytes_expected;
};

/* Up to @most, in whole requests unless the graph is ragged. */
static uint64_t some_bytes(struct author *author, uint64_t most)
{
	uint64_t bytes = roll(author->dice, most + 1);

	if (author->ragged && !one_in(author->dice, 4))
		return bytes;
	return bytes - bytes % author->settings->fabric.request;
}

static struct piece from_input(struct author *author)
{
	uint64_t request = author->settings->fabric.request, usual = author->usual_bytes;
	uint32_t senders = one_in(author->dice, 4) ? author->graph->gpus : author->busy_gpus;
	uint32_t gpu = roll(author->dice, senders);
	struct location at = location_at(gpu, BUFFER_INPUT, roll(author->dice, 5000));
	uint64_t bytes = some_bytes(author, pick(author->dice, 0, 3 * request, usual, 7 * usual));

	return (struct piece){ at, at, .bytes = max_u64(bytes, author->ragged ? 1 : request) };
}

static struct location destination(struct author *author, uint32_t gpu, uint64_t bytes)
{
	uint64_t page = author->settings->mmu.page_size;
	uint64_t offset = author->used[gpu] + some_bytes(author, pick(author->dice, 0, 6000));

	/* Without data, stores may race, and straddling a large page costs no memory. */
	if (!author->graph->keeps_expectations && one_in(author->dice, 4))
		offset = page - some_bytes(author, min_u64(page, bytes));
	author->used[gpu] = max_u64(author->used[gpu], offset + bytes);
	return location_at(gpu, BUFFER_OUTPUT, offset);
}

static uint32_t other_gpu(struct author *author, uint32_t gpu)
{
	uint32_t gpus = author->graph->gpus;

	if (author->incast && gpu != gpus / 2 && !one_in(author->dice, 8))
		return gpus / 2;
	return (gpu + 1 + roll(author->dice, gpus - 1)) % gpus;
}

static uint32_t some_channel(struct author *author)
{
	return pick(author->dice, 0, 0, 0, 1, 5, INT32_MAX);
}

/* Fills in only the GPUs of @members, and returns how many there are. */
static uint32_t choose_members(struct author *author, uint32_t starter, struct location *members)
{
	uint32_t other = other_gpu(author, starter), count = 0;

	for (uint32_t gpu = 0; gpu < author->graph->gpus; gpu++)
		if (gpu == other || roll(author->dice, author->graph->gpus) < 2 ||
		    (gpu == starter && one_in(author->dice, 2)))
			members[count++].gpu = gpu;
	return count;
}

static uint32_t add_multicast(struct author *author, struct piece piece)
{
	struct location from = piece.at, to[MOST_GPUS] = {};
	uint32_t count = choose_members(author, from.gpu, to), first;

	for (uint32_t i = 0; i < count; i++)
		to[i] = destination(author, to[i].gpu, piece.bytes);
	first = graph_multicast(author->graph, from, to, count, piece.bytes, some_channel(author));
	for (uint32_t i = 0; i < count; i++) {
		piece.at = to[i];
		piece.writer = first + i;
		graph_expect(author->graph, piece.at, piece.origin, piece.bytes);
		author->bytes_expected += piece.bytes;
		list_add(&author->pieces, piece);
	}
	return piece.writer;
}

static uint32_t add_sum(struct author *author)
{
	struct piece piece = from_input(author);
	struct location from[MOST_GPUS] = {}, to = destination(author, piece.at.gpu, piece.bytes);
	uint32_t count = choose_members(author, to.gpu, from);

	for (uint32_t i = 0; i < count; i++) {
		from[i] = location_at(from[i].gpu, BUFFER_INPUT, some_bytes(author, 5000));
		graph_expect(author->graph, to, from[i], piece.bytes);
	}
	author->bytes_expected += piece.bytes;
	return graph_switch_sum(author->graph, from, count, to, piece.bytes, some_channel(author));
}

/* Moves @piece somewhere new, and returns the operation's number. */
static uint32_t add_move(struct author *author, struct piece piece, enum op_kind kind)
{
	struct graph *graph = author->graph;
	struct location from = piece.at;
	uint32_t gpu = kind == OP_TRANSFER ? other_gpu(author, from.gpu) : from.gpu;

	if (kind == OP_TRANSFER && author->groups && one_in(author->dice, 3))
		return add_multicast(author, piece);
	piece.at = destination(author, gpu, piece.bytes);
	if (kind == OP_TRANSFER)
		piece.writer = graph_transfer(graph, from, piece.at, piece.bytes,
					      some_channel(author));
	else if (kind == OP_COPY)
		piece.writer = graph_copy(graph, from, piece.at, piece.bytes);
	else if (kind == OP_TO_HOST)
		piece.writer = graph_to_host(graph, from, piece.at, piece.bytes);
	else if (kind == OP_FROM_HOST)
		piece.writer = graph_from_host(graph, from, piece.at, piece.bytes);
	else
		piece.writer = graph_reduce(graph, from, piece.at, piece.bytes);
	if (kind == OP_TRANSFER && piece.writer % 3)
		graph_keep_order(graph, piece.writer);

	graph_expect(graph, piece.at, piece.origin, piece.bytes);
	author->bytes_expected += piece.bytes;
	if (kind == OP_REDUCE)
		graph_expect(graph, piece.at, piece.at, piece.bytes);
	else
		list_add(&author->pieces, piece);
	return piece.writer;
}

/* Into the reader's output, from another GPU's input. */
static uint32_t add_read(struct author *author)
{
	struct piece piece = from_input(author);
	struct op read = { .to = piece.at, .bytes = piece.bytes, .kind = OP_READ };

	piece.at = destination(author, other_gpu(author, read.to.gpu), piece.bytes);
	read.from = piece.at;
	read.channel = some_channel(author);
	piece.writer = graph_add(author->graph, read);
	graph_expect(author->graph, piece.at, piece.origin, piece.bytes);
	author->bytes_expected += piece.bytes;
	list_add(&author->pieces, piece);
	return piece.writer;
}

/* Each has operands of its own, but they meet on a few words: short ones first, then long ones. */
static uint32_t add_atomic(struct author *author)
{
	uint32_t gpu = roll(author->dice, author->busy_gpus);
	struct op atomic = { .bytes = pick(author->dice, 4, 8, 8, 64, 800), .kind = OP_ATOMIC };
	uint64_t offset = (atomic.bytes > 4 ? 4000 : 0) + 8 * roll(author->dice, 4);

	atomic.from = location_at(gpu, BUFFER_SCRATCH, author->operands[gpu]);
	atomic.to = location_at(other_gpu(author, gpu), BUFFER_LANDING, offset);
	atomic.channel = some_channel(author);
	author->operands[gpu] += atomic.bytes;
	author->bytes_expected += atomic.bytes;
	return graph_add(author->graph, atomic);
}

/* Passes on what an earlier operation wrote, which is only right once that has ended. */
static uint32_t add_relay(struct author *author, enum op_kind kind)
{
	struct piece piece = author->pieces.items[roll(author->dice, author->pieces.count)];
	uint32_t op = add_move(author, piece, kind);

	graph_depend(author->graph, piece.writer, op);
	return op;
}

/* Some end just as a port's turn does, or a window. */
static uint32_t add_wait(struct author *author)
{
	const struct fabric_settings *fabric = &author->settings->fabric;
	uint64_t turn = fabric->burst * PS_PER_SECOND / fabric->bandwidth;
	uint64_t hop = fabric->link_latency_ps + fabric->switch_latency_ps;
	uint64_t unit = pick(author->dice, 0, 1, 77777, turn, turn, hop,
			     hop + fabric->link_latency_ps, PS_PER_SECOND);
	uint64_t duration = unit * roll(author->dice, 8);

	return graph_wait(author->graph, roll(author->dice, author->busy_gpus), duration);
}

static void add_op(struct author *author)
{
	struct dice *dice = author->dice;
	enum op_kind kind = OP_TRANSFER;
	uint32_t older = author->graph->ops.count, op;

	if (one_in(dice, 5))
		kind = pick(dice, OP_COPY, OP_REDUCE, OP_TO_HOST, OP_FROM_HOST);
	if (author->pieces.count && one_in(dice, author->dependent ? 5 : 100))
		op = add_wait(author);
	else if (author->pieces.count && author->dependent && one_in(dice, 3))
		op = add_relay(author, kind);
	else if (author->fetches && one_in(dice, 2))
		op = one_in(dice, 3) && author->settings->fabric.request >= 8 ? add_atomic(author) :
										add_read(author);
	else if (author->groups && author->dependent && one_in(dice, 3))
		op = add_sum(author);
	else
		op = add_move(author, from_input(author), kind);

	while (older && author->dependent && one_in(dice, 3))
		graph_depend(author->graph, one_in(dice, 2) ? older - 1 : roll(dice, older), op);
}

uint64_t generate_graph(struct dice *dice, const struct settings *settings, uint64_t requests,
			struct graph *graph)
{
	struct author author = { .dice = dice, .settings = settings, .graph = graph };
	uint32_t gpus = 2 + roll(dice, pick(dice, 2, 6, MOST_GPUS - 1));
	uint32_t ops = 1 + roll(dice, pick(dice, 4, 20, MOST_OPS));
	uint64_t bytes = requests * settings->fabric.request;
	struct error error;

	graph_init(graph, gpus, one_in(dice, 4));
	if (graph->keeps_expectations)
		bytes = min_u64(bytes, MOST_BYTES_WITH_DATA);
	author.usual_bytes = bytes / ops;
	author.ragged = !one_in(dice, 3);
	author.dependent = one_in(dice, 2);
	author.incast = one_in(dice, 3);
	author.groups = one_in(dice, 3);
	author.fetches = one_in(dice, 2);
	author.busy_gpus = 1 + roll(dice, gpus);
	while (ops--)
		add_op(&author);
	array_free(&author.pieces);
	if (graph_finish(graph, &error))
		fail_msg("%s", error.message);
	return graph->keeps_expectations ? author.bytes_expected : 0;
}
