/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * An MSCCL program: each rank runs blocks side by side, and each block runs steps
 * one after another. Offsets and lengths count chunks.
 *
 * A program goes through the stages at the end of this file in their order. Their
 * errors start with "line N", to which the caller adds the file's name.
 */
#ifndef MSCCL_PROGRAM_H
#define MSCCL_PROGRAM_H

#include "graph/graph.h"
#include "workloads/collective.h"

/* Enough for a direct all-to-all on 1024 ranks. */
#define MSCCL_MAX_STEPS (1U << 21)
#define MSCCL_MAX_BLOCKS (1U << 21)
/* Holds for all buffers of all ranks together, and for the lengths of all steps together. */
#define MSCCL_MAX_CHUNKS (1U << 24)

#define NO_STEP UINT32_MAX

/* What a step does, in this order. */
struct step_type {
	const char *name;
	bool receives;
	bool reads; /* its source, which is added to what it received */
	bool accumulates; /* adds what its destination held */
	bool stores; /* in its destination */
	bool sends;
};

struct range {
	uint32_t first : 28;
	uint32_t buffer : 4;
};

/* What a step waits for. */
enum edge {
	EDGE_PREVIOUS,
	EDGE_DEPENDENCY,
	EDGE_MESSAGE,
	EDGE_COUNT,
};

struct step {
	const struct step_type *type;
	struct range source;
	struct range destination;
	struct range landing; /* where the message that it receives is stored by the sender */
	uint32_t chunks;
	uint32_t block;
	uint32_t line;
	int32_t awaited_block; /* "depid" */
	int32_t awaited_step; /* "deps" */
	uint32_t published_by; /* the first step from here on in its block that has "hasdep" */
	uint32_t after[EDGE_COUNT];
	uint32_t receiver;
	uint32_t depth; /* steps in the longest chain that ends with it */
};

/* The block that stands for a <copy> element, which runs before the rank's real blocks. */
#define COPY_BLOCK (-1)

struct block {
	uint32_t rank;
	int32_t id;
	int32_t send_peer;
	int32_t receive_peer;
	uint32_t channel;
	uint32_t line;
	uint32_t first_step;
	uint32_t steps;
};

struct rank {
	uint32_t line; /* 0 until its element is seen */
	uint32_t chunks[BUFFER_COUNT];
	uint32_t first_block;
	uint32_t blocks;
};

struct program {
	const struct collective *collective;
	enum protocol protocol;
	bool in_place;
	uint32_t chunks; /* "nchunksperloop" */
	char flaw[96]; /* how it fails to do what @collective does, or empty */

	ARRAY(struct rank) ranks;
	ARRAY(struct block) blocks;
	ARRAY(struct step) steps;
	ARRAY(uint32_t) order; /* every step, after all that it waits for */
};

static inline const struct block *step_block(const struct program *program, const struct step *step)
{
	return &program->blocks.items[step->block];
}

struct step_name {
	char text[64];
};

struct step_name step_name(const struct program *program, const struct step *step);

/* "rank 0, block 1, step 2". Lasts to the end of the statement. */
#define STEP_NAME(program, step) (step_name(program, step).text)

#define step_error(program, step, error, format, ...)                                          \
	error_bad_input(error, "line %u: %s: " format, (step)->line, STEP_NAME(program, step), \
			##__VA_ARGS__)

void program_free(struct program *program);

/* Fills a zeroed @program, which has to be freed even if this fails. */
int program_parse(struct program *program, const char *path, struct error *error);

/* Checks every range against its buffer, and makes in-place buffers one. */
int program_resolve_ranges(struct program *program, struct error *error);

/* Sets each step's @after and @receiver. */
int program_link(struct program *program, struct error *error);

/* Sets @order and each step's @depth, or finds a deadlock. */
int program_order(struct program *program, struct error *error);

/* Sets @flaw. Fails only for lack of memory. */
int program_check_label(struct program *program, struct error *error);

/* Sets each receiving step's @landing, and the length of each rank's landing buffer. */
int program_choose_landings(struct program *program, struct error *error);

#endif /* MSCCL_PROGRAM_H */
