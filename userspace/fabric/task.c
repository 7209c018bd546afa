// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/task.h"

#include <string.h>

static bool index_dependencies(struct task *task)
{
	const struct graph *graph = task->submission->graph;
	size_t nr_ops = graph->ops.count;

	task->unmet = calloc(nr_ops, sizeof(*task->unmet));
	task->first_dependent = calloc(nr_ops + 1, sizeof(*task->first_dependent));
	task->dependents = calloc(graph->dependencies.count, sizeof(*task->dependents));
	if (task_laps(task))
		task->awaited = calloc(nr_ops, sizeof(*task->awaited));
	if (!task->unmet || !task->first_dependent || !task->dependents ||
	    (task_laps(task) && !task->awaited))
		return false;

	array_for_each(edge, &graph->dependencies) {
		task->unmet[edge->after] += !edge->spans_laps;
		if (task->awaited)
			task->awaited[edge->after]++;
		task->awaits_sending |= edge->when_sent;
		task->first_dependent[edge->before]++;
	}
	/* Each becomes the end of its list, which is then filled backwards. */
	for (size_t op = 1; op <= nr_ops; op++)
		task->first_dependent[op] += task->first_dependent[op - 1];
	array_for_each(edge, &graph->dependencies)
		task->dependents[--task->first_dependent[edge->before]] =
			(struct dependent){ edge->after, edge->when_sent, edge->spans_laps };
	return true;
}

static bool open_strands(struct task *task)
{
	struct strand_state *strands = &task->strands;

	task->nr_ops = task->submission->graph->strands.count;
	task->ops = strands->ops = calloc(task->nr_ops, sizeof(*strands->ops));
	strands->steps = calloc(task->nr_ops, sizeof(*strands->steps));
	if (!task_laps(task))
		task->targets = strands->targets = calloc(task->nr_ops, sizeof(*strands->targets));
	return strands->ops && task->targets && strands->steps;
}

bool task_start_lap(const struct task *task, uint32_t op)
{
	const struct strands *strands = &task->submission->graph->strands;
	const struct op *outline = task_outline(task, op);
	uint32_t lap = task->strands.steps[op]++, end = op + (outline->legs ?: 1);

	task->unmet[op] = task->awaited[op];
	/* The terms of a sum start by themselves, but are made with its loads. */
	if (outline->kind == OP_LOAD)
		end += outline->legs;
	for (uint32_t i = op; i < end && outline->kind != OP_SUM; i++) {
		strands->make_op(strands->state, i, lap, &task->strands.ops[i]);
		task->deliveries[i] = (struct delivery){};
	}
	return lap + 1 < strands->laps[op];
}

int task_advance(const struct task *task, uint32_t strand, struct error *error)
{
	const struct strands *strands = &task->submission->graph->strands;
	struct op *op = &task->strands.ops[strand];

	if (!strands->make_op(strands->state, strand, task->strands.steps[strand]++, op))
		return 0;
	task->deliveries[strand] = (struct delivery){};
	if (op_is_remote(op) &&
	    ranges_find(task->submission->ranges, op, &task->strands.targets[strand], error))
		return -1;
	return 1;
}

struct task *task_create(struct submission *submission, const struct fabric_config *config)
{
	struct task *task = calloc(1, sizeof(*task) + config->workers * sizeof(*task->tallies));
	bool ok;

	if (!task)
		return NULL;
	task->submission = submission;
	task->launched_ps = submission_launched_ps(submission, config->settings);
	for (enum network network = 0; network < NETWORKS; network++)
		task->page_sizes[network] =
			submission->placement ?
				placement_page_size(submission->placement, network) :
				mmu_of_network(config->settings, network)->page_size;
	task->ops = submission->graph->ops.items;
	task->targets = submission->targets;
	task->nr_ops = submission->graph->ops.count;
	ok = (!submission->graph->strands.count || open_strands(task)) &&
	     (!submission->graph->dependencies.count || index_dependencies(task));
	if (graph_has_waits(submission->graph))
		ok &= !!(task->deliveries = calloc(task->nr_ops, sizeof(*task->deliveries)));
	if (submission->graph->has_groups)
		ok &= !!(task->sums = calloc(submission->graph->ops.count, sizeof(struct sum *)));
	if (submission->uses)
		ok &= !!(task->use_states = calloc(submission->uses->all.count + 1, 1));
	if (ok)
		return task;
	task_destroy(task, config->workers);
	return NULL;
}

void task_destroy(struct task *task, uint32_t workers)
{
	for (uint32_t op = 0; task->sums && op < task->submission->graph->ops.count; op++)
		if (task->sums[op])
			task_close_sum(task, op);
	for (uint32_t i = 0; i < workers; i++)
		latencies_free(&task->tallies[i].latencies);
	free(task->strands.ops);
	free(task->strands.targets);
	free(task->strands.steps);
	free(task->unmet);
	free(task->awaited);
	free(task->first_dependent);
	free(task->dependents);
	free(task->deliveries);
	free(task->sums);
	free(task->use_states);
	free(task);
}

bool task_has_ended(const struct task *task, uint32_t workers)
{
	int64_t open = 0;

	for (uint32_t i = 0; i < workers; i++)
		open += task->tallies[i].last_open;
	return !open;
}

bool task_conclude(struct task *task, uint32_t workers)
{
	struct submission *submission = task->submission;
	bool felt_translation = !submission->runs_alone || submission->uses ||
				graph_has_waits(submission->graph) || submission->graph->has_groups;

	submission->end_ps = submission->ideal_end_ps = submission->start_ps;
	memset(submission->trips, 0, sizeof(submission->trips));
	memset(submission->outcomes, 0, sizeof(submission->outcomes));
	for (struct tally *tally = task->tallies; tally < task->tallies + workers; tally++) {
		submission->end_ps = max_u64(submission->end_ps, tally->end_ps);
		submission->ideal_end_ps = max_u64(submission->ideal_end_ps,
						   tally->unhindered_end_ps);
		felt_translation |= tally->felt_translation;
		for (int kind = 0; kind < TRIP_KINDS; kind++)
			trip_sums_add(&submission->trips[kind], &tally->trips[kind]);
		for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
			submission->outcomes[outcome] += tally->outcomes[outcome];
		if (submission->latencies &&
		    !latencies_add(submission->latencies, &tally->latencies))
			return false;
	}
	if (felt_translation)
		submission->ideal_end_ps = 0;
	return true;
}

bool task_open_sum(const struct task *task, uint32_t op, uint32_t request_bytes, bool with_data)
{
	const struct op *load = &task->ops[op];
	/* Both ends may be ragged. */
	size_t requests = load->bytes / request_bytes + 2;
	struct sum *sum = calloc(1, sizeof(*sum) + requests * sizeof(*sum->terms_seen));

	task->sums[op] = sum;
	if (!sum)
		return false;
	sum->bytes_left = load->bytes;
	if (with_data)
		sum->terms = calloc(load->legs, load->bytes);
	return sum->terms || !with_data;
}

void task_close_sum(const struct task *task, uint32_t op)
{
	struct sum **sum = &task->sums[graph_first_leg(task->submission->graph, op)];

	free((*sum)->terms);
	free(*sum);
	*sum = NULL;
}
