// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/nccl/loop.h"

#include "util/units.h"

/* Slices are whole lines of a GPU's cache, if they are large enough. */
#define GRAIN 128

/* The operation that a cell is in the steps that use one slot. */
struct origin {
	uint32_t cell : 28;
	uint32_t slot : 4;
};

/* What is kept of a loop while its graph runs. */
struct laps {
	struct loop loop;

	ARRAY(struct origin) origins; /* by operation, as is the next */
	ARRAY(uint32_t) counts;
};

static int refuse_length(struct error *error)
{
	return error_bad_input(
		error,
		"NCCL would take over the limit of %s operations; use a smaller --size, fewer GPUs or a larger collective.chunk",
		format_grouped(GRAPH_MAX_LAP_OPS).text);
}

static uint64_t grain_of(uint64_t bytes, uint64_t parts)
{
	return bytes / parts < GRAIN ? 1 : GRAIN;
}

struct span nth_part(struct span whole, uint64_t index, uint64_t parts)
{
	uint64_t grain = grain_of(whole.bytes, parts), grains = div_round_up(whole.bytes, grain);
	uint64_t each = grains / parts, more = grains % parts;
	uint64_t start = (each * index + min_u64(index, more)) * grain;

	return (struct span){ whole.offset + start,
			      min_u64((each + (index < more)) * grain, whole.bytes - start) };
}

uint64_t largest_part(uint64_t bytes, uint64_t parts)
{
	uint64_t grain = grain_of(bytes, parts);

	return div_round_up(div_round_up(bytes, grain), parts) * grain;
}

uint64_t whole_grains(uint64_t bytes)
{
	return bytes / GRAIN * GRAIN;
}

uint64_t count_slices(uint64_t bytes, uint64_t most)
{
	return max_u64(1, div_round_up(bytes, whole_grains(most)));
}

uint32_t loop_slices(struct loop *loop, uint64_t bytes, uint64_t most, uint64_t steps)
{
	if (count_slices(bytes, most) * steps < GRAPH_MAX_LAP_OPS / 2)
		return count_slices(bytes, most);
	refuse_length(&loop->graph->error);
	return 1;
}

static void run_out_of_memory(struct loop *loop)
{
	(void)error_no_memory(&loop->graph->error);
}

uint32_t loop_series(struct loop *loop, struct series series)
{
	if (!loop_failed(loop) && !array_append(&loop->series, series))
		run_out_of_memory(loop);
	return loop->series.count - 1;
}

uint32_t loop_cell(struct loop *loop, struct cell cell)
{
	if (!loop_failed(loop) && !array_append(&loop->cells, cell))
		run_out_of_memory(loop);
	return loop->cells.count - 1;
}

uint32_t loop_wait(struct loop *loop, uint32_t rank, uint32_t steps, uint64_t duration_ps)
{
	return loop_cell(loop, (struct cell){ .op = op_wait(rank, duration_ps),
					      .series = NO_SERIES,
					      .steps = steps });
}

static void add_link(struct loop *loop, struct cell_link link)
{
	if (!loop_failed(loop) && !array_append(&loop->links, link))
		run_out_of_memory(loop);
}

void loop_link(struct loop *loop, uint32_t before, uint32_t after, uint32_t lag)
{
	add_link(loop, (struct cell_link){ before, after, lag, false });
}

void loop_link_sent(struct loop *loop, uint32_t before, uint32_t after, uint32_t lag)
{
	add_link(loop, (struct cell_link){ before, after, lag, true });
}

/* Each slice keeps a byte, also in a series that is a little shorter than its neighbours. */
static uint64_t start_of(const struct series *series, uint32_t index)
{
	return min_u64(index * series->largest, series->whole.bytes - (series->slices - index));
}

/* What @series moves of the slices that make up its first @bytes. */
static uint64_t share_of(const struct series *series, uint64_t bytes)
{
	return series->half ? (bytes + (series->half == SECOND_HALF)) / 2 : bytes;
}

static struct move move_of(const struct loop *loop, const struct series *series, uint32_t index)
{
	uint64_t start, end, bytes;

	if (index >= series->slices)
		return (struct move){};
	if (loop->slicer)
		return loop->slicer(loop->slicer_state, series, index);
	start = start_of(series, index);
	end = start_of(series, index + 1);
	bytes = share_of(series, end) - share_of(series, start);
	if (series->half == SECOND_HALF)
		start = end - bytes;
	return (struct move){ location_after(series->whole.from, start),
			      location_after(series->whole.to, start), bytes };
}

static struct location locate(struct location own, struct location of_slice, uint64_t into_ring)
{
	if (own.buffer == BUFFER_FIFO)
		return location_after(own, into_ring);
	of_slice.gpu = own.gpu;
	return of_slice;
}

static struct op op_in_step(const struct loop *loop, const struct cell *cell, uint32_t step)
{
	uint32_t index = step - cell->lag;
	uint64_t into_ring = (uint64_t)(index % loop->slots) * cell->slot_bytes;
	bool fetches = cell->op.kind == OP_READ || cell->op.kind == OP_LOAD;
	struct op op = cell->op;
	struct move move;

	if (step >= cell->first_copy && step < cell->end_copy)
		op.duration_ps += step + 1 < cell->steps ? cell->copy_ps : cell->last_copy_ps;
	if (cell->series == NO_SERIES)
		return op;
	move = move_of(loop, &loop->series.items[cell->series], index);
	if (!move.bytes)
		return op_wait(op.from.gpu, 0);
	op.from = locate(op.from, fetches ? move.to : move.from, into_ring);
	op.to = locate(op.to, fetches ? move.from : move.to, into_ring);
	op.bytes = move.bytes;
	return op;
}

/* With the largest slice, so that it says what each lap may use. */
static struct op op_in_any_lap(const struct loop *loop, const struct cell *cell, uint32_t slot)
{
	uint64_t into_ring = (uint64_t)((slot - cell->lag) % loop->slots) * cell->slot_bytes;
	struct op op = cell->op;

	op.from = locate(op.from, op.from, into_ring);
	op.to = locate(op.to, op.to, into_ring);
	return op;
}

static bool make_lap(const void *state, uint32_t number, uint32_t lap, struct op *op)
{
	const struct laps *laps = state;
	struct origin origin = laps->origins.items[number];
	const struct cell *cell = &laps->loop.cells.items[origin.cell];
	uint64_t step = (uint64_t)lap * laps->loop.slots + origin.slot;

	if (step >= cell->steps)
		return false;
	*op = op_in_step(&laps->loop, cell, step);
	return true;
}

static void loop_free(struct loop *loop)
{
	free(loop->slicer_state);
	array_free(&loop->series);
	array_free(&loop->cells);
	array_free(&loop->links);
}

static void free_laps(void *state)
{
	struct laps *laps = state;

	loop_free(&laps->loop);
	array_free(&laps->origins);
	array_free(&laps->counts);
	free(laps);
}

/* @ops is by slot, then by cell. */
static void add_ops(struct laps *laps, uint32_t slots, bool repeats, uint32_t *ops)
{
	struct loop *loop = &laps->loop;

	for (uint32_t slot = 0; slot < slots; slot++) {
		for (uint32_t i = 0; i < loop->cells.count; i++, ops++) {
			const struct cell *cell = &loop->cells.items[i];

			if (slot >= cell->steps || loop_failed(loop))
				continue;
			*ops = graph_add(loop->graph, repeats ? op_in_any_lap(loop, cell, slot) :
								op_in_step(loop, cell, slot));
			if (repeats &&
			    (!array_append(&laps->origins, ((struct origin){ i, slot })) ||
			     !array_append(&laps->counts, div_round_up(cell->steps - slot, slots))))
				run_out_of_memory(loop);
		}
	}
}

static void add_dependencies(const struct loop *loop, uint32_t slots, const uint32_t *ops)
{
	size_t width = loop->cells.count;

	for (uint32_t slot = 0; slot < slots; slot++) {
		array_for_each(link, &loop->links) {
			bool wraps = slot < link->lag;
			uint32_t step = slot + (wraps ? loop->slots : 0);

			if (step < loop->cells.items[link->after].steps)
				graph_link(loop->graph,
					   (struct dependency){
						   .before = ops[(step - link->lag) * width +
								 link->before],
						   .after = ops[slot * width + link->after],
						   .when_sent = link->when_sent,
						   .spans_laps = wraps,
					   });
		}
	}
}

/* Totals for a graph that is never written out. Returns the most steps of any cell. */
static uint32_t count_work(const struct loop *loop, struct strands *strands)
{
	uint32_t most = 0;

	array_for_each(cell, &loop->cells) {
		most = max_u64(most, cell->steps);
		if (op_is_remote(&cell->op)) {
			const struct series *series = &loop->series.items[cell->series];

			strands->transfers += series->slices;
			strands->bytes_sent += share_of(series, series->whole.bytes);
		}
	}
	return most;
}

static int emit(struct laps *laps, struct workload *workload, struct error *error)
{
	struct loop *loop = &laps->loop;
	struct strands strands = { .make_op = make_lap, .free = free_laps, .state = laps };
	uint64_t steps = count_work(loop, &strands);
	uint32_t slots = min_u64(steps, loop->slots), *ops;

	if (div_round_up(steps, loop->slots) * slots * loop->cells.count > GRAPH_MAX_LAP_OPS)
		return refuse_length(error);
	if (workload_check_transfers(workload, (uint64_t)slots * loop->cells.count, error))
		return -1;
	ops = calloc((size_t)slots * loop->cells.count + 1, sizeof(*ops));
	if (!ops)
		return error_no_memory(error);
	add_ops(laps, slots, steps > slots, ops);
	add_dependencies(loop, slots, ops);
	free(ops);

	if (steps > slots && !loop_failed(loop)) {
		strands.count = workload->graph.ops.count;
		strands.laps = laps->counts.items;
		workload->graph.strands = strands;
	}
	return graph_finish(&workload->graph, error);
}

int loop_finish(struct loop *loop, struct workload *workload, struct error *error)
{
	struct laps *laps = calloc(1, sizeof(*laps));
	int result;

	if (!laps) {
		loop_free(loop);
		return error_no_memory(error);
	}
	laps->loop = *loop;
	result = graph_finish(&workload->graph, error) ?: emit(laps, workload, error);
	if (workload->graph.strands.state != laps)
		free_laps(laps);
	/* In laps, a graph keeps to the same few addresses. */
	if (!result && (loop->registered || workload->graph.keeps_expectations))
		return workload_write_out(workload, error);
	return result;
}
