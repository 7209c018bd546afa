// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What each kind of Chakra node means. */
#include "workloads/trace/chakra/rank.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"
#include "util/units.h"
#include "workloads/trace/chakra/records.h"

#define LAST_COMM_TYPE 9
#define HOST_STREAM (-1.0)

/* By comm_type. */
static const enum call_kind collectives[LAST_COMM_TYPE + 1] = {
	CALL_ALLREDUCE, CALL_REDUCE,   CALL_ALLGATHER,	   CALL_GATHER,	       CALL_SCATTER,
	CALL_BROADCAST, CALL_ALLTOALL, CALL_REDUCESCATTER, CALL_REDUCESCATTER, CALL_BARRIER,
};

/* Its group may be defined further on, so its arguments have only the group's name. */
struct early_call {
	uint32_t node;
	uint32_t args;
};

struct reader {
	struct capture *capture;
	const struct trace_settings *settings;
	const struct group_table *given;
	struct group_table own;
	struct chakra_records records;
	struct chakra_ids ids;
	struct intern names;
	struct intern args;
	struct intern streams;

	ARRAY(struct early_call) calls;
	ARRAY(uint32_t) last_nodes; /* of each stream */
};

static uint64_t to_ps(double ps)
{
	return ps > 0 ? (uint64_t)fmin(ps, CAPTURE_MAX_PS * 2.0) : 0;
}

static double element_bytes(const struct reader *reader)
{
	return reader->records.is_from_stage ?
		       (double)reader->settings->element_bytes / THOUSANDTHS :
		       1;
}

/* The host and each CUDA stream keep the order of the file. Other nodes take turns at a resource. */
static int add_node(struct reader *reader, enum node_kind kind, enum resource resource, double ps,
		    struct error *error)
{
	const struct chakra_records *records = &reader->records;
	bool on_host = records->numbers[ATTR_IS_CPU_OP];
	double stream = on_host ? HOST_STREAM : records->numbers[ATTR_STREAM];
	uint32_t node;
	int number;

	if (!on_host && !records->has[ATTR_STREAM]) {
		capture_add_node(reader->capture, kind, resource, to_ps(ps));
		return capture_check(reader->capture, error);
	}
	number = intern(&reader->streams, &stream, sizeof(stream));
	if (number < 0 || ((size_t)number == reader->last_nodes.count &&
			   !array_append(&reader->last_nodes, NO_NODE)))
		return error_no_memory(error);
	node = capture_add_node(reader->capture, on_host ? NODE_IDLE : kind, NO_RESOURCE,
				to_ps(ps));
	capture_wait(reader->capture, reader->last_nodes.items[number], true);
	reader->last_nodes.items[number] = node;
	return capture_check(reader->capture, error);
}

static double duration_ps(const struct reader *reader)
{
	return (double)reader->records.node->duration_us * PS_PER_US;
}

static int add_compute(struct reader *reader, struct error *error)
{
	const struct trace_settings *settings = reader->settings;
	const double *numbers = reader->records.numbers;
	double ps = duration_ps(reader);

	if (!ps && (numbers[ATTR_NUM_OPS] > 0 || numbers[ATTR_TENSOR_SIZE] > 0)) {
		ps = fmax(numbers[ATTR_NUM_OPS] / settings->tflops,
			  numbers[ATTR_TENSOR_SIZE] * element_bytes(reader) * PS_PER_SECOND /
				  (double)settings->memory_rate);
		capture_note(
			reader->capture, NOTE_ASSUMED,
			"Compute that has no duration runs at trace.tflops or trace.memory_rate, whichever is slower.");
	}
	return add_node(reader, NODE_COMPUTE, ps ? RESOURCE_COMPUTE : NO_RESOURCE, ps, error);
}

static int pass_over(struct reader *reader, const char *what, struct error *error)
{
	capture_note(reader->capture, NOTE_PASSED_OVER, "%s; only its duration counts", what);
	return add_node(reader, NODE_IDLE, NO_RESOURCE, duration_ps(reader), error);
}

static int add_call(struct reader *reader, struct call_args *args, const char *group,
		    struct error *error)
{
	double bytes = ceil(reader->records.numbers[ATTR_COMM_SIZE] * element_bytes(reader));
	int name = intern_text(&reader->names, group), number;
	struct early_call call = { .node = reader->capture->nodes.count };

	if (!(bytes >= 0 && bytes <= CAPTURE_MAX_CALL_BYTES))
		return error_bad_input(error, "comm_size %.17g is not from 0 to the limit of %s",
				       reader->records.numbers[ATTR_COMM_SIZE],
				       format_rough_size(CAPTURE_MAX_CALL_BYTES).text);
	args->bytes = (uint64_t)bytes;
	args->group = name;
	args->splits = NOT_KNOWN;
	args->file = capture_last_rank(reader->capture)->file;
	call.args = number = intern(&reader->args, args, sizeof(*args));
	if (name < 0 || number < 0 || !array_append(&reader->calls, call))
		return error_no_memory(error);
	return add_node(reader, NODE_CALL,
			call_is_pairwise(args->kind) ? RESOURCE_SEND : RESOURCE_COLLECTIVE,
			duration_ps(reader), error);
}

static int add_collective(struct reader *reader, struct error *error)
{
	const struct chakra_records *records = &reader->records;
	double type = records->numbers[ATTR_COMM_TYPE];
	struct call_args args = { .peer = NOT_KNOWN };

	if (records->numbers[ATTR_IS_CPU_OP])
		return pass_over(reader, "a collective's node on the CPU", error);
	if (!(type >= 0 && type <= LAST_COMM_TYPE))
		return error_bad_input(error, "comm_type %.17g is no collective", type);
	args.kind = collectives[(size_t)type];
	if (!records->has[ATTR_COMM_SIZE] && args.kind != CALL_BARRIER)
		return pass_over(reader, "a collective without comm_size", error);
	if (!records->has[ATTR_COMM_TYPE])
		return error_bad_input(error, "a collective needs comm_type");

	args.is_share = args.kind == CALL_ALLGATHER || args.kind == CALL_GATHER;
	if (args.kind == CALL_ALLGATHER)
		capture_note(reader->capture, NOTE_ASSUMED,
			     "The comm_size of an all-gather is one rank's share.");
	if (records->has_dimensions && !*records->group)
		capture_note(reader->capture, NOTE_ASSUMED,
			     "A collective with involved_dim but no pg_name is on all ranks.");
	return add_call(reader, &args, records->group, error);
}

static int add_pairwise(struct reader *reader, enum call_kind kind, enum chakra_number peer,
			struct error *error)
{
	const struct chakra_records *records = &reader->records;
	double rank = records->numbers[peer], tag = records->numbers[ATTR_COMM_TAG];
	struct call_args args = { .kind = kind, .peer = NOT_KNOWN };

	if (records->numbers[ATTR_IS_CPU_OP])
		return pass_over(reader, "a send or receive on the CPU", error);
	if (!(rank >= 0 && rank < POD_MAX_GPUS))
		return error_bad_input(error, "its peer, %.17g, is not a rank from 0 to %u", rank,
				       POD_MAX_GPUS - 1);
	if (records->has[peer])
		args.peer = (uint32_t)rank;
	args.tag = (uint32_t)llrint(tag);
	return add_call(reader, &args, "", error);
}

/* Its input is a Python list of one string, which holds JSON. */
static int read_own_groups(struct reader *reader, struct error *error)
{
	const Chakra__Arguments *inputs = reader->records.node->inputs;
	const uint8_t *start, *end;

	if (!inputs || !inputs->values.len)
		return 0;
	start = memmem(inputs->values.data, inputs->values.len, "[{", 2);
	end = memrchr(inputs->values.data, '}', inputs->values.len);
	if (!start || !end || end < start || end + 2 > inputs->values.data + inputs->values.len)
		return 0;
	return group_table_parse_pytorch(&reader->own, (const char *)start, end + 2 - start, error);
}

static int add_by_type(struct reader *reader, struct error *error)
{
	const Chakra__Node *node = reader->records.node;

	if (chakra_text_is(node->name, "## process_group:init ##") &&
	    read_own_groups(reader, error))
		return -1;
	switch (node->type) {
	case CHAKRA_INVALID:
		capture_note(reader->capture, NOTE_PASSED_OVER, "a node without a type");
		return add_node(reader, NODE_IDLE, NO_RESOURCE, 0, error);
	case CHAKRA_METADATA:
		return add_node(reader, NODE_IDLE, NO_RESOURCE, 0, error);
	case CHAKRA_LOAD:
	case CHAKRA_STORE:
		return pass_over(reader, "a load or store of memory", error);
	case CHAKRA_COMPUTE:
		return add_compute(reader, error);
	case CHAKRA_SEND:
		return add_pairwise(reader, CALL_SEND, ATTR_COMM_DST, error);
	case CHAKRA_RECV:
		return add_pairwise(reader, CALL_RECV, ATTR_COMM_SRC, error);
	case CHAKRA_COLLECTIVE:
		return add_collective(reader, error);
	default:
		return error_bad_input(error, "type %u is no type of node", node->type);
	}
}

static int find_group(struct reader *reader, const char *name, uint32_t *group, struct error *error)
{
	size_t digits = strspn(name, DIGITS);
	char whole[CHAKRA_MAX_NAME_BYTES + 1];
	struct members members = {};
	bool found = *name && (group_table_find(reader->given, name, &members) ||
			       group_table_find(&reader->own, name, &members));

	/* ASTRA-sim reads a name as a whole number, and files rely on "1.0" being "1". */
	if (!found && digits && name[digits] == '.') {
		snprintf(whole, sizeof(whole), "%.*s", (int)digits, name);
		return find_group(reader, whole, group, error);
	}
	if (!found && *name && strcmp(name, "0") != 0)
		return error_bad_input(error, "group '%s' is missing%s", name,
				       reader->given->world ?
					       " from the file of groups" :
					       "; give its ranks in a JSON file, with --groups");
	*group = capture_group(reader->capture, *name ? name : "0", members);
	return 0;
}

static int compare_calls(const void *left, const void *right)
{
	const struct early_call *a = left, *b = right;

	return compare_u64(a->node, b->node);
}

static int finish_call(void *context, uint32_t node, uint64_t id, struct error *error)
{
	struct reader *reader = context;
	struct early_call key = { .node = node };
	const struct early_call *call = bsearch(&key, reader->calls.items, reader->calls.count,
						sizeof(key), compare_calls);
	struct call_args args = *(const struct call_args *)interned(&reader->args, call->args);

	if (find_group(reader, interned(&reader->names, args.group), &args.group, error))
		return error_context(error, "node %" PRIu64, id);
	capture_add_call(reader->capture, node, &args, id);
	return capture_check(reader->capture, error);
}

static int read_nodes(struct reader *reader, struct error *error)
{
	struct capture *capture = reader->capture;
	int got;

	while ((got = chakra_next(&reader->records, error)) > 0) {
		const Chakra__Node *node = reader->records.node;

		if (add_by_type(reader, error) ||
		    chakra_ids_add(&reader->ids, capture, node->id, node->waits_for,
				   node->n_waits_for, error))
			return error_context(error, "node %" PRIu64, node->id);
	}
	if (got < 0)
		return -1;
	if (reader->records.is_from_stage)
		capture_note(capture, NOTE_ASSUMED,
			     "STAGE counts elements; each has trace.element_bytes, %s.",
			     format_decimal(reader->settings->element_bytes).text);
	capture->world = max_u64(capture->world, reader->own.world);
	return chakra_ids_finish(&reader->ids, capture, finish_call, reader, error);
}

int chakra_read_rank(struct capture *capture, const struct group_table *groups,
		     const struct trace_settings *settings, struct error *error)
{
	struct reader reader = { capture, settings, .given = groups };
	int result;

	if (chakra_open(&reader.records, capture->files.items[capture_last_rank(capture)->file],
			error))
		return -1;
	result = read_nodes(&reader, error);
	chakra_close(&reader.records);
	chakra_ids_free(&reader.ids);
	group_table_free(&reader.own);
	intern_free(&reader.names);
	intern_free(&reader.args);
	intern_free(&reader.streams);
	array_free(&reader.calls);
	array_free(&reader.last_nodes);
	return result;
}
