// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/trace/capture.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/units.h"

/* Names come from the files, so there could be as many notes as events. */
#define MAX_NOTES 32
#define PATH_SHOWN 256

const char *const call_names[CALL_KINDS] = {
	"allreduce", "allgather", "reducescatter", "alltoall", "broadcast", "send",
	"recv",	     "reduce",	  "gather",	   "scatter",  "barrier",
};

void capture_drop_calls(struct capture *capture)
{
	array_free(&capture->calls);
	capture->calls = (typeof(capture->calls)){};
	intern_free(&capture->args);
}

void capture_drop_nodes(struct capture *capture)
{
	array_free(&capture->nodes);
	array_free(&capture->waits);
	capture->nodes = (typeof(capture->nodes)){};
	capture->waits = (typeof(capture->waits)){};
}

void capture_free(struct capture *capture)
{
	capture_drop_calls(capture);
	capture_drop_nodes(capture);
	paths_free(&capture->files);
	array_free(&capture->ranks);
	array_free(&capture->pauses);
	intern_free(&capture->groups);
	intern_free(&capture->names);
	intern_free(&capture->lists);
	for (enum note_kind kind = 0; kind < NOTE_KINDS; kind++) {
		intern_free(&capture->notes[kind].texts);
		array_free(&capture->notes[kind].counts);
	}
}

int capture_check(const struct capture *capture, struct error *error)
{
	return error_pass_on(&capture->error, error);
}

static void need_memory(struct capture *capture, bool had_it)
{
	if (!had_it && !capture->error.status)
		error_set(&capture->error, STATUS_FAILED, "out of memory");
}

static bool has_room(struct capture *capture, size_t count, size_t limit, const char *what)
{
	if (count >= limit && !capture->error.status)
		error_set(&capture->error, STATUS_BAD_INPUT,
			  "over the limit of %s %s; record fewer steps, or give one rank's file",
			  format_grouped(limit).text, what);
	return !capture->error.status;
}

void capture_begin_rank(struct capture *capture, uint32_t rank, uint32_t file)
{
	struct captured_rank captured = { rank, file, capture->nodes.count,
					  .first_call = capture->calls.count };

	need_memory(capture, array_append(&capture->ranks, captured));
}

uint32_t capture_add_node(struct capture *capture, enum node_kind kind, enum resource resource,
			  uint64_t duration_ps)
{
	struct trace_node node = { .duration_ps = duration_ps, .kind = kind, .resource = resource };
	struct captured_rank *rank;

	if (!has_room(capture, capture->nodes.count, CAPTURE_MAX_NODES, "operations"))
		return NO_NODE;
	rank = capture_last_rank(capture);
	if (duration_ps > CAPTURE_MAX_PS - rank->nodes_ps) {
		error_set(&capture->error, STATUS_BAD_INPUT,
			  "the durations of rank %u add up to more than the limit of %u hours",
			  rank->rank, CAPTURE_MAX_HOURS);
		return NO_NODE;
	}
	rank->nodes_ps += duration_ps;
	node.rank = rank->rank;
	node.first_wait = capture->waits.count;
	need_memory(capture, array_append(&capture->nodes, node));
	return capture->nodes.count - 1;
}

void capture_wait(struct capture *capture, uint32_t node, bool is_guess)
{
	struct node_wait wait = { node, is_guess };

	if (node != NO_NODE &&
	    has_room(capture, capture->waits.count, CAPTURE_MAX_WAITS, "dependencies"))
		need_memory(capture, array_append(&capture->waits, wait));
}

static uint32_t keep(struct capture *capture, struct intern *table, const void *bytes,
		     size_t length)
{
	int number = intern(table, bytes, length);

	need_memory(capture, number >= 0);
	return number;
}

void capture_add_call(struct capture *capture, uint32_t node, const struct call_args *args,
		      uint64_t place)
{
	struct call call = { place, node, keep(capture, &capture->args, args, sizeof(*args)) };

	need_memory(capture, array_append(&capture->calls, call));
}

uint32_t capture_list(struct capture *capture, const void *items, size_t bytes)
{
	return keep(capture, &capture->lists, items, bytes);
}

uint32_t capture_group(struct capture *capture, const char *name, struct members members)
{
	struct call_group group = {
		keep(capture, &capture->names, name, strlen(name)),
		capture_list(capture, members.ranks, members.count * sizeof(*members.ranks)),
	};

	has_room(capture, intern_count(&capture->groups), CAPTURE_MAX_GROUPS + 1, "groups");
	return keep(capture, &capture->groups, &group, sizeof(group));
}

uint32_t members_find(struct members members, uint32_t rank)
{
	if (rank < members.count && members.ranks[rank] == rank)
		return rank;
	for (uint32_t i = 0; i < members.count; i++)
		if (members.ranks[i] == rank)
			return i;
	return NOT_KNOWN;
}

void capture_note(struct capture *capture, enum note_kind kind, const char *format, ...)
{
	struct notes *notes = &capture->notes[kind];
	char text[256];
	uint32_t number;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	for (char *at = text; *at; at++)
		*at = isprint((unsigned char)*at) ? *at : '?';
	if (notes->counts.count >= MAX_NOTES && intern_find(&notes->texts, text, strlen(text)) < 0)
		snprintf(text, sizeof(text), "others");

	number = keep(capture, &notes->texts, text, strlen(text));
	if (number == notes->counts.count)
		need_memory(capture, array_append(&notes->counts, 0));
	if (!capture->error.status)
		notes->counts.items[number]++;
}

struct place_text capture_place(const struct capture *capture, uint32_t file, uint64_t place)
{
	const char *path = capture->files.items[file];
	size_t excess = strlen(path) > PATH_SHOWN ? strlen(path) - PATH_SHOWN : 0;
	struct place_text result;

	snprintf(result.text, sizeof(result.text), "%s%s: %s %" PRIu64, excess ? "..." : "",
		 path + excess, capture->format->unit, place);
	return result;
}

/* Whether @node only goes on with what the one before it does. */
static bool continues(const struct capture *capture, uint32_t node)
{
	const struct trace_node *this = &capture->nodes.items[node], *before = this - 1;
	uint32_t end = node_end_wait(capture, node);

	if (this->kind == NODE_CALL || before->kind == NODE_CALL ||
	    this->resource != before->resource)
		return false;
	for (uint32_t wait = this->first_wait; wait < end; wait++)
		if (capture->waits.items[wait].node != node - 1)
			return false;
	return this->first_wait < end;
}

/* Gives each of the @count nodes from @first its number once the chains are joined. */
static void number_chains(const struct capture *capture, uint32_t first, uint32_t count,
			  uint32_t *numbers)
{
	uint32_t number = first;
	bool ends_chain = true;

	for (uint32_t node = first; node < first + count; node++)
		for (uint32_t wait = capture->nodes.items[node].first_wait;
		     wait < node_end_wait(capture, node); wait++)
			if (capture->waits.items[wait].node + 1U != node)
				numbers[capture->waits.items[wait].node - first] = true;

	for (uint32_t i = 0; i < count; i++) {
		number += i && (ends_chain || !continues(capture, first + i));
		ends_chain = numbers[i];
		numbers[i] = number;
	}
}

static void extend(struct capture *capture, uint32_t number, const struct trace_node *next)
{
	struct trace_node *node = &capture->nodes.items[number];
	struct pause pause = { { 0, node->duration_ps }, number };

	if (next->kind == NODE_IDLE)
		pause.span = (struct phase_span){ node->duration_ps,
						  node->duration_ps + next->duration_ps };
	if (next->kind != node->kind) {
		node->kind = NODE_COMPUTE;
		need_memory(capture, array_append(&capture->pauses, pause));
	}
	node->duration_ps += next->duration_ps;
}

/* Most nodes are kernels and the gaps between them. Each such chain becomes one node. */
static void join_chains(struct capture *capture, const struct captured_rank *rank,
			uint32_t *numbers)
{
	uint32_t first = rank->first_node, count = capture->nodes.count - first;
	struct trace_node *nodes = capture->nodes.items;
	uint32_t waits = nodes[first].first_wait;

	number_chains(capture, first, count, numbers);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t from = nodes[first + i].first_wait,
			 end = node_end_wait(capture, first + i);

		if (i && numbers[i] == numbers[i - 1]) {
			extend(capture, numbers[i], &nodes[first + i]);
			continue;
		}
		nodes[numbers[i]] = nodes[first + i];
		nodes[numbers[i]].first_wait = waits;
		for (; from < end; from++) {
			struct node_wait wait = capture->waits.items[from];

			wait.node = numbers[wait.node - first];
			capture->waits.items[waits++] = wait;
		}
	}
	for (uint32_t i = rank->first_call; i < rank->end_call; i++)
		capture->calls.items[i].node = numbers[capture->calls.items[i].node - first];
	capture->nodes.count = numbers[count - 1] + 1;
	capture->waits.count = waits;
}

int capture_end_rank(struct capture *capture, struct error *error)
{
	struct captured_rank *rank;
	uint32_t *numbers;

	if (capture_check(capture, error))
		return -1;
	rank = capture_last_rank(capture);
	rank->end_call = capture->calls.count;
	if (rank->first_node == capture->nodes.count)
		return 0;

	numbers = calloc(capture->nodes.count - rank->first_node, sizeof(*numbers));
	if (!numbers)
		return error_no_memory(error);
	join_chains(capture, rank, numbers);
	free(numbers);
	return capture_check(capture, error);
}
