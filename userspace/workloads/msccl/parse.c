// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Turns elements into a program, and checks what one element can get wrong. */
#include <string.h>

#include "config/settings.h"
#include "graph/protocol.h"
#include "util/macros.h"
#include "util/text.h"
#include "workloads/msccl/program.h"
#include "workloads/msccl/xml.h"

#define MAX_CHANNEL 65535

static const struct step_type step_types[] = {
	{ "cpy", .reads = true, .stores = true },
	{ "s", .reads = true, .sends = true },
	{ "r", .receives = true, .stores = true },
	{ "rcs", .receives = true, .stores = true, .sends = true },
	{ "rrs", .receives = true, .reads = true, .sends = true },
	{ "rrc", .receives = true, .reads = true, .stores = true },
	{ "rrcs", .receives = true, .reads = true, .stores = true, .sends = true },
	{ "re", .reads = true, .accumulates = true, .stores = true },
	{ .name = "nop" },
};

#define COPY_TYPE (&step_types[0])

struct parser {
	struct program *program;
	struct error *error;
	const struct xml_element *element;
	const char *open[XML_MAX_DEPTH]; /* the elements around it; NULL for one that is skipped */
	bool has_ngpus;
	int32_t rank;
	uint32_t chunks_moved;
};

static int get_number(struct parser *parser, const char *name, int32_t least, int32_t most,
		      int32_t *number)
{
	return xml_get_number(parser->element, name, least, most, number, parser->error);
}

/* Leaves @number alone if the attribute is absent. */
static int get_optional(struct parser *parser, const char *name, int32_t least, int32_t most,
			int32_t *number)
{
	return xml_has(parser->element, name) ? get_number(parser, name, least, most, number) : 0;
}

/* PROTOCOL_AUTO for a name that NCCL does not have, which matters only to a run under it. */
static enum protocol protocol_of(struct parser *parser)
{
	const char *name = protocol_names[PROTOCOL_SIMPLE];
	struct error ignored;

	if (xml_has(parser->element, "proto") &&
	    xml_get_text(parser->element, "proto", &name, &ignored))
		return PROTOCOL_AUTO;
	for (enum protocol protocol = PROTOCOL_SIMPLE; protocol < PROTOCOLS; protocol++)
		if (text_same_word(name, protocol_names[protocol]))
			return protocol;
	return PROTOCOL_AUTO;
}

/* Early files of the SCCL tools have neither "ngpus" nor "coll". */
static int parse_algo(struct parser *parser)
{
	struct program *program = parser->program;
	int32_t ranks = POD_MAX_GPUS, chunks, in_place = 0, out_of_place = 0;
	const char *collective = CUSTOM_COLLECTIVE;

	parser->has_ngpus = xml_has(parser->element, "ngpus");
	if (get_optional(parser, "ngpus", 2, POD_MAX_GPUS, &ranks) ||
	    get_number(parser, "nchunksperloop", 1, MSCCL_MAX_CHUNKS, &chunks) ||
	    get_optional(parser, "inplace", 0, 1, &in_place) ||
	    get_optional(parser, "outofplace", 0, 1, &out_of_place))
		return -1;
	if (xml_has(parser->element, "coll") &&
	    xml_get_text(parser->element, "coll", &collective, parser->error))
		return -1;

	program->chunks = chunks;
	program->protocol = protocol_of(parser);
	program->in_place = in_place && !out_of_place;
	if (!array_reserve(&program->ranks, (size_t)ranks))
		return error_no_memory(parser->error);
	while (ranks--)
		program->ranks.items[program->ranks.count++] = (struct rank){ 0 };
	program->collective = collective_named(collective);
	if (!program->collective)
		return error_bad_input(parser->error,
				       "unknown collective \"%.64s\"; \"custom\" runs any program",
				       collective);
	return 0;
}

static int parse_gpu(struct parser *parser)
{
	static const char *const lengths[] = {
		[BUFFER_INPUT] = "i_chunks",
		[BUFFER_OUTPUT] = "o_chunks",
		[BUFFER_SCRATCH] = "s_chunks",
	};
	struct program *program = parser->program;
	struct rank *rank;

	if (get_number(parser, "id", 0, program->ranks.count - 1, &parser->rank))
		return -1;
	rank = &program->ranks.items[parser->rank];
	if (rank->line)
		return error_bad_input(parser->error, "rank %d is on line %u already", parser->rank,
				       rank->line);
	rank->line = parser->element->line;
	rank->first_block = program->blocks.count;

	for (size_t buffer = 0; buffer < ARRAY_SIZE(lengths); buffer++) {
		int32_t chunks = 0;

		if (get_optional(parser, lengths[buffer], 0, MSCCL_MAX_CHUNKS, &chunks))
			return -1;
		rank->chunks[buffer] = chunks;
	}
	return 0;
}

static int add_block(struct parser *parser, struct block block)
{
	struct program *program = parser->program;

	if (program->blocks.count == MSCCL_MAX_BLOCKS)
		return error_bad_input(parser->error, "over the limit of %u blocks",
				       MSCCL_MAX_BLOCKS);
	block.rank = parser->rank;
	block.line = parser->element->line;
	block.first_step = program->steps.count;
	program->ranks.items[parser->rank].blocks++;
	return array_append(&program->blocks, block) ? 0 : error_no_memory(parser->error);
}

static int parse_block(struct parser *parser)
{
	int32_t last_rank = parser->program->ranks.count - 1, channel = 0;
	struct block block = { .send_peer = -1, .receive_peer = -1 };

	if (get_number(parser, "id", 0, MSCCL_MAX_BLOCKS - 1, &block.id) ||
	    get_optional(parser, "send", -1, last_rank, &block.send_peer) ||
	    get_optional(parser, "recv", -1, last_rank, &block.receive_peer) ||
	    get_optional(parser, "chan", 0, MAX_CHANNEL, &channel))
		return -1;
	if (block.send_peer == parser->rank || block.receive_peer == parser->rank)
		return error_bad_input(parser->error,
				       "rank %d, block %d has its own rank as a peer", parser->rank,
				       block.id);
	block.channel = channel;
	return add_block(parser, block);
}

/* Adds @step to the last block. */
static int add_step(struct parser *parser, struct step step, bool publishes)
{
	struct program *program = parser->program;

	if (program->steps.count == MSCCL_MAX_STEPS)
		return error_bad_input(parser->error, "over the limit of %u steps",
				       MSCCL_MAX_STEPS);
	parser->chunks_moved += step.chunks;
	if (parser->chunks_moved > MSCCL_MAX_CHUNKS)
		return error_bad_input(parser->error, "the steps move over the limit of %u chunks",
				       MSCCL_MAX_CHUNKS);
	step.block = program->blocks.count - 1;
	step.line = parser->element->line;
	step.published_by = publishes ? program->steps.count : NO_STEP;
	program->blocks.items[step.block].steps++;
	return array_append(&program->steps, step) ? 0 : error_no_memory(parser->error);
}

static int get_offset(struct parser *parser, const char *name, struct range *range)
{
	int32_t first;

	if (get_number(parser, name, 0, MSCCL_MAX_CHUNKS - 1, &first))
		return -1;
	range->first = first;
	return 0;
}

static int get_range(struct parser *parser, const char *buffer, const char *offset,
		     struct range *range)
{
	const char *letter;

	if (xml_get_text(parser->element, buffer, &letter, parser->error))
		return -1;
	if (text_same_word(letter, "i"))
		range->buffer = BUFFER_INPUT;
	else if (text_same_word(letter, "o"))
		range->buffer = BUFFER_OUTPUT;
	else if (text_same_word(letter, "s"))
		range->buffer = BUFFER_SCRATCH;
	else
		return error_bad_input(parser->error, "%s=\"%.64s\" is not i, o or s", buffer,
				       letter);
	return get_offset(parser, offset, range);
}

static int get_type(struct parser *parser, struct step *step)
{
	const char *name;

	if (xml_get_text(parser->element, "type", &name, parser->error))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(step_types); i++) {
		step->type = &step_types[i];
		if (text_same_word(name, step->type->name))
			return 0;
	}
	return error_bad_input(
		parser->error,
		"step type \"%.64s\" is not one of s, r, rcs, rrs, rrc, rrcs, cpy, re and nop",
		name);
}

static int get_dependency(struct parser *parser, struct step *step)
{
	/* One without the other is a slip, which must not pass for no dependency. */
	if (!xml_has(parser->element, "depid") && !xml_has(parser->element, "deps"))
		return 0;
	if (get_number(parser, "depid", -1, MSCCL_MAX_BLOCKS - 1, &step->awaited_block))
		return -1;
	return get_number(parser, "deps", step->awaited_block < 0 ? -1 : 0, MSCCL_MAX_STEPS - 1,
			  &step->awaited_step);
}

/* Producers fill the attributes that a type does not use with anything, so those are not read. */
static int parse_step(struct parser *parser)
{
	struct step step = { .awaited_block = -1 };
	int32_t chunks = 0, publishes = 0;

	if (get_type(parser, &step) || get_dependency(parser, &step))
		return -1;
	if (step.type->reads && get_range(parser, "srcbuf", "srcoff", &step.source))
		return -1;
	if (step.type->stores && get_range(parser, "dstbuf", "dstoff", &step.destination))
		return -1;
	if ((step.type->reads || step.type->stores) &&
	    (get_number(parser, "cnt", 1, MSCCL_MAX_CHUNKS, &chunks) ||
	     get_optional(parser, "hasdep", 0, 1, &publishes)))
		return -1;
	step.chunks = chunks;
	return add_step(parser, step, publishes);
}

static int parse_copy(struct parser *parser)
{
	struct step step = {
		.type = COPY_TYPE,
		.source.buffer = BUFFER_INPUT,
		.destination.buffer = BUFFER_OUTPUT,
		.chunks = 1,
		.awaited_block = -1,
	};
	struct block block = { .id = COPY_BLOCK };

	if (get_offset(parser, "i_off", &step.source) ||
	    get_offset(parser, "o_off", &step.destination) || add_block(parser, block))
		return -1;
	return add_step(parser, step, false);
}

static const struct element_kind {
	const char *name;
	const char *parent;
	int (*parse)(struct parser *parser);
} element_kinds[] = {
	{ .name = "step", .parent = "tb", .parse = parse_step },
	{ .name = "tb", .parent = "gpu", .parse = parse_block },
	{ .name = "copy", .parent = "gpu", .parse = parse_copy },
	{ .name = "gpu", .parent = "algo", .parse = parse_gpu },
	{ .name = "algo", .parent = "", .parse = parse_algo },
};

static int visit(void *context, const struct xml_element *element, struct error *error)
{
	struct parser *parser = context;
	const char *parent = element->depth ? parser->open[element->depth - 1] : "";

	if (!element->depth && strcasecmp(element->name, "algo"))
		return error_bad_input(error, "not an MSCCL file: its root is <%.64s>, not <algo>",
				       element->name);

	parser->element = element;
	for (size_t i = 0; i < ARRAY_SIZE(element_kinds); i++) {
		const struct element_kind *kind = &element_kinds[i];

		if (strcasecmp(element->name, kind->name))
			continue;
		if (!parent || strcmp(parent, kind->parent))
			return error_bad_input(error, "<%s> is out of place", kind->name);
		parser->open[element->depth] = kind->name;
		return kind->parse(parser);
	}

	/* The runtimes skip what they do not know, but in a block that would lose work. */
	if (parent && !strcmp(parent, "tb"))
		return error_bad_input(error, "a <tb> holds <step> elements, not <%.64s>",
				       element->name);
	parser->open[element->depth] = NULL;
	return 0;
}

int program_parse(struct program *program, const char *path, struct error *error)
{
	struct parser parser = { .program = program, .error = error };

	if (xml_read(path, visit, &parser, error))
		return -1;
	while (!parser.has_ngpus && program->ranks.count > 2 &&
	       !program->ranks.items[program->ranks.count - 1].line)
		program->ranks.count--;
	for (size_t rank = 0; rank < program->ranks.count; rank++)
		if (!program->ranks.items[rank].line)
			return error_bad_input(error,
					       "there are %zu ranks, but no <gpu> has id %zu",
					       program->ranks.count, rank);
	return 0;
}
