// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/fit.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>

#include "config/rules.h"
#include "fabric/congestion.h"
#include "graph/cover.h"
#include "memory/needs.h"

/*
 * Queues keep the room of their fullest moment, in the run's fabric and in the ideal one. So
 * these are fitted to measured peaks. tests/e2e/test_fit.py holds them to that.
 */
#define BYTES_PER_PORT 500
#define BYTES_PER_USED_PORT 9000
#define BYTES_PER_USED_LANE 14000
#define BYTES_PER_WAITING_OP 68
#define BYTES_PER_RUNNING_OP 370
#define BYTES_PER_PACKET 10
#define BYTES_PER_RESPONSE 950
#define BYTES_PER_TERM 1800
#define BYTES_PER_PAGE_IN_FLIGHT 320
#define BYTES_PER_STRIPE_IN_FLIGHT 44
#define BYTES_PER_SCATTERED_PAGE 420 /* more, since each takes a walk of its own */
#define BYTES_PER_WARMED_STRIPE 128
#define BYTES_PER_PREFETCHED_STRIPE 850 /* more, if a page has several */
#define BYTES_PER_DISPLACED_ENTRY 76
#define HEAP_BYTES_PER_GAP 50
#define BYTES_PER_CHECKED_ACCESS 280
#define BYTES_PER_CHECKED_WORD 72
#define BYTES_PER_CHECKED_TERM_BYTE 2
#define BYTES_PER_PHASE 60
#define BYTES_PER_IMPORT 32
#define BYTES_PER_WORKER (512 << 10)
#define BYTES_PER_BUSY_WORKER (5 << 19)
#define TOUCHED_BYTES_PER_MMU (512 << 10)
#define TOUCHED_BYTES_PER_PAGE 256

/* Fewer do not get a worker of their own, unless the user asks. */
#define PACKETS_PER_WORKER 4000

/* What one port sends in a graph. */
struct load {
	double requests;
	double packets;
	double pages; /* counted anew for each transfer */
};

/* What the memory of a run goes with. */
struct extent {
	struct plan_needs placed;
	uint64_t placed_ops;
	uint64_t mmu_bytes; /* of each GPU's and its NIC's, while they are empty */

	/* Of all replicas. */
	double traffic_bytes;
	double stripes;
	double packets_in_flight;
};

/* Of a graph that runs. */
struct work {
	uint64_t ops;
	uint64_t words; /* of atomics */
	uint64_t width; /* operations that are under way at once */
	uint64_t terms; /* of the sums in a switch that are open at once */
	uint64_t term_bytes;
	double stripes; /* a page is one for each station that it is striped over */
	uint64_t used_ports;
	double packets_in_flight;
	double pages_in_flight;
	double stripes_in_flight;
};

static uint64_t heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

/* Both backends are one source. Settings that it refuses are for the run to report. */
static uint64_t weigh_mmu(const struct settings *settings)
{
	uint64_t before = heap_bytes(), after;
	struct error ignored;
	struct linkmmu *mmu;

	if (linkmmu_open(LINKMMU_BACKEND_LOCAL, &mmu))
		return 0;
	settings_apply(settings, mmu, 0, &ignored);
	after = heap_bytes();
	linkmmu_close(mmu);
	return after - min_u64(after, before);
}

/* At its first prefetch a TLB takes as much again, to remember what it has displaced. */
static uint64_t weigh_mmus(const struct experiment_spec *spec, const struct pod *pod)
{
	const struct settings *settings = &spec->settings;
	uint32_t gpus = pod->gpus;
	uint64_t bytes = 0;

	for (enum network network = 0; network < count_networks(settings, gpus); network++) {
		struct settings of_network = settings_of_network(settings, network);
		const struct linkmmu_config *mmu = &of_network.mmu;

		bytes += weigh_mmu(&of_network);
		if (spec->options.warm != WARM_NONE)
			bytes += ((uint64_t)mmu->stations * mmu->l1.entries + mmu->l2.entries) *
				 BYTES_PER_DISPLACED_ENTRY;
	}
	/* One alone does not show the gaps that malloc() leaves between many. */
	return bytes + bytes / HEAP_BYTES_PER_GAP;
}

static int add_placement(const struct experiment_spec *job, const struct graph *graph,
			 struct extent *extent, struct error *error)
{
	struct plan_needs needs = {};
	struct plan plan;
	int result = plan_init(&plan, graph, &job->settings, job->options.verify, error) ?:
			     plan_count_needs(&plan, &needs, error);

	plan_free(&plan);
	extent->placed.imports += needs.imports;
	extent->placed.table_bytes += needs.table_bytes;
	extent->placed.source_table_bytes += needs.source_table_bytes;
	extent->placed.data_bytes += needs.data_bytes;
	extent->placed.pinned_bytes += needs.pinned_bytes;
	extent->placed_ops += graph->ops.count;
	return result;
}

static void add_transfers(struct load *load, double count, uint64_t bytes,
			  const struct settings *settings)
{
	uint64_t turn = settings->fabric.burst * lanes_per_port(settings);
	bool is_ragged = bytes > settings->fabric.request && bytes % settings->fabric.request;

	load->requests += count * (double)div_round_up(bytes, settings->fabric.request);
	load->packets += count * (double)(div_round_up(bytes, turn) + 2UL * is_ragged);
	load->pages += count * (double)div_round_up(bytes, settings->mmu.page_size);
}

/* A port's tags and the graph's width bound what it has in flight. */
static void add_ports(struct work *work, uint64_t count, const struct load *load,
		      const struct settings *settings)
{
	double lanes = lanes_per_port(settings), tags = settings->fabric.tags * lanes;
	double stripes = fmin(load->pages * lanes, load->requests), share;

	if (!load->requests)
		return;
	share = fmin((double)work->width / (double)work->ops, tags / load->requests);
	work->used_ports += count;
	work->stripes += (double)count * stripes;
	work->packets_in_flight += (double)count * share * load->packets;
	work->pages_in_flight += (double)count * share * load->pages;
	work->stripes_in_flight += (double)count * share * stripes;
}

static int measure_loads(const struct graph *graph, const struct settings *settings,
			 struct work *work, struct error *error)
{
	size_t ports = ports_per_gpu(settings);
	struct load *loads = calloc(graph->gpus * ports, sizeof(*loads));

	if (!loads)
		return error_no_memory(error);
	array_for_each(op, &graph->ops)
		if (op_is_remote(op))
			add_transfers(&loads[op->from.gpu * ports +
					     (op->from.gpu + op->to.gpu + op->channel) % ports],
				      1, op->bytes, settings);
	for (size_t i = 0; i < graph->gpus * ports; i++)
		add_ports(work, 1, &loads[i], settings);
	free(loads);
	return 0;
}

/* Each channel of a rank has one sum open at a time. */
static int measure_sums(const struct graph *graph, struct work *work, struct error *error)
{
	bool *is_open = calloc((size_t)graph->gpus * MAX_CHANNELS, sizeof(*is_open));

	if (!is_open)
		return error_no_memory(error);
	array_for_each(op, &graph->ops) {
		size_t channel = (size_t)op->to.gpu * MAX_CHANNELS + op->channel;

		if (op->kind != OP_SUM || is_open[channel])
			continue;
		is_open[channel] = true;
		work->terms += op->legs;
		work->term_bytes += op->legs * op->bytes;
	}
	free(is_open);
	return 0;
}

/* Takes those with equally long chains of operations before them to run together. */
static int measure_width(const struct graph *graph, uint64_t *width, struct error *error)
{
	uint32_t *depths, *counts;

	*width = graph->ops.count;
	if (!graph->dependencies.count)
		return 0;
	depths = calloc(2 * graph->ops.count, sizeof(*depths));
	if (!depths)
		return error_no_memory(error);
	counts = depths + graph->ops.count;
	array_for_each(edge, &graph->dependencies)
		depths[edge->after] = max_u64(depths[edge->after], depths[edge->before] + 1);
	*width = 0;
	for (size_t op = 0; op < graph->ops.count; op++)
		*width = max_u64(*width, ++counts[depths[op]]);
	free(depths);
	return 0;
}

/* The first transfer of each strand stands for those that follow it. */
static int measure_strands(const struct graph *graph, const struct settings *settings,
			   struct work *work, struct error *error)
{
	const struct strands *strands = &graph->strands;
	struct graph first;
	int result;

	graph_init(&first, graph->gpus, false);
	for (uint32_t strand = 0; strand < strands->count; strand++) {
		struct op op;

		for (uint32_t index = 0; strands->make_op(strands->state, strand, index, &op);
		     index++)
			if (op_is_remote(&op))
				break;
		graph_add(&first, op);
	}
	work->ops = work->width = strands->count;
	result = graph_finish(&first, error) ?: measure_loads(&first, settings, work, error);
	work->stripes = fmax(work->stripes, (double)strands->bytes_sent * lanes_per_port(settings) /
						    (double)settings->mmu.page_size);
	graph_free(&first);
	return result;
}

/* A ring of slots names the same few pages over and over, and warming follows each once. */
static int count_distinct_stripes(const struct graph *graph, const struct settings *settings,
				  struct work *work, struct error *error)
{
	uint64_t page_size = settings->mmu.page_size, pages = 0;
	const struct covered *last = NULL;
	struct cover cover = {};
	int result = cover_add(&cover, graph, error);

	cover_join(&cover);
	array_for_each(range, &cover.ranges) {
		if (range->user == range->at.gpu)
			continue;
		pages += div_round_up(range->end, page_size) - range->at.offset / page_size;
		pages -= last && last->user == range->user && last->channel == range->channel &&
			 last->at.gpu == range->at.gpu && last->at.buffer == range->at.buffer &&
			 (last->end - 1) / page_size == range->at.offset / page_size;
		last = range;
	}
	cover_free(&cover);
	work->stripes = fmin(work->stripes, (double)pages * lanes_per_port(settings));
	return result;
}

static int measure_graph(const struct graph *graph, const struct experiment_spec *spec,
			 struct work *work, struct error *error)
{
	const struct settings *settings = &spec->settings;

	if (graph->strands.count && !graph->strands.laps)
		return measure_strands(graph, settings, work, error);
	work->ops = graph->ops.count;
	if (settings->runtime == RUNTIME_NCCL && measure_sums(graph, work, error))
		return -1;
	if (measure_width(graph, &work->width, error) ||
	    measure_loads(graph, settings, work, error))
		return -1;
	return spec->options.warm == WARM_NONE ?
		       0 :
		       count_distinct_stripes(graph, settings, work, error);
}

static void measure_random(const struct replica *replica, struct work *work)
{
	const struct settings *settings = &replica->spec->settings;
	const struct graph *graph = &replica->workload->graph;
	uint32_t pool = settings->random.pool.end - settings->random.pool.first;
	uint64_t accessors = (graph->members.count ?: graph->gpus) - pool ?: pool;
	uint64_t bytes = settings->random.access;
	struct load load = {};

	work->ops = work->width = settings->random.count * accessors;
	/* Each word is a request, as if the access had that many full ones. */
	if (settings->random.op == RANDOM_ATOMIC) {
		work->words = work->ops * div_round_up(bytes, sizeof(uint64_t));
		bytes = div_round_up(bytes, sizeof(uint64_t)) * settings->fabric.request;
	}
	add_transfers(&load, (double)settings->random.count / ports_per_gpu(settings), bytes,
		      settings);
	add_ports(work, accessors * ports_per_gpu(settings), &load, settings);
}

/* The first shape stands for all. That of random is too large to build only for this. */
static int measure_work(const struct replica *replica, struct work *work, struct error *error)
{
	const struct workload *workload = replica->workload;
	struct graph graph = {};
	bool failed;

	if (!workload->routine.ops)
		return measure_graph(&workload->graph, replica->spec, work, error);
	if (workload->is_range)
		measure_random(replica, work);
	if (workload->is_range || !workload->routine.shapes.count)
		return 0;
	failed = replica_build(replica, 0, 0, &graph, error) ||
		 measure_graph(&graph, replica->spec, work, error);
	graph_free(&graph);
	return failed ? -1 : 0;
}

static double traffic_bytes(const struct replica *replica, const struct work *work)
{
	const struct experiment_spec *spec = replica->spec;
	uint64_t port_bytes = BYTES_PER_USED_PORT +
			      BYTES_PER_USED_LANE * (uint64_t)lanes_per_port(&spec->settings);
	double bytes = (double)(work->used_ports * port_bytes + work->width * BYTES_PER_RUNNING_OP +
				(work->ops - work->width) * BYTES_PER_WAITING_OP);

	bytes += work->packets_in_flight * BYTES_PER_PACKET +
		 work->pages_in_flight * BYTES_PER_PAGE_IN_FLIGHT +
		 work->stripes_in_flight * BYTES_PER_STRIPE_IN_FLIGHT;
	bytes += (double)(work->terms * BYTES_PER_TERM);
	if (spec->options.verify)
		bytes += (double)(work->term_bytes * BYTES_PER_CHECKED_TERM_BYTE);
	if (spec->options.warm != WARM_NONE)
		bytes += work->stripes * BYTES_PER_WARMED_STRIPE;
	if (spec->options.warm == WARM_PREFETCH && lanes_per_port(&spec->settings) > 1)
		bytes += fmin(work->stripes,
			      (double)work->width * lanes_per_port(&spec->settings)) *
			 BYTES_PER_PREFETCHED_STRIPE;
	if (!replica->workload->is_range)
		return bytes;
	if (spec->settings.random.op != RANDOM_WRITE)
		bytes += work->packets_in_flight * BYTES_PER_RESPONSE;
	if (spec->options.verify)
		bytes += (double)(work->ops * BYTES_PER_CHECKED_ACCESS +
				  work->words * BYTES_PER_CHECKED_WORD);
	return bytes + work->pages_in_flight * BYTES_PER_SCATTERED_PAGE;
}

static int add_replica(const struct replica *replica, struct extent *extent, struct error *error)
{
	struct work work = {};

	for (uint32_t set = 0; set <= replica_routine(replica)->buffer_sets; set++)
		if (add_placement(replica->spec, replica_buffers(replica, set), extent, error))
			return -1;
	if (measure_work(replica, &work, error))
		return -1;
	extent->traffic_bytes += traffic_bytes(replica, &work) +
				 (double)replica_routine(replica)->phases.count * BYTES_PER_PHASE;
	extent->stripes += work.stripes;
	extent->packets_in_flight += work.packets_in_flight;
	return 0;
}

static uint64_t useful_workers(const struct extent *extent)
{
	return 1 + (uint64_t)extent->packets_in_flight / PACKETS_PER_WORKER;
}

static uint64_t count_workers(const struct experiment_spec *spec, const struct pod *pod,
			      const struct extent *extent)
{
	return min_u64(run_workers(&spec->options, useful_workers(extent)), pod->gpus);
}

/* A process pays only for the entries of a large cache that it comes to use. */
static uint64_t untouched_bytes(const struct experiment_spec *spec, const struct pod *pod,
				const struct extent *extent)
{
	uint64_t gpus = pod->gpus, all = gpus * extent->mmu_bytes;
	uint64_t touched = gpus * TOUCHED_BYTES_PER_MMU +
			   (uint64_t)extent->stripes * TOUCHED_BYTES_PER_PAGE;

	if (spec->options.backend != LINKMMU_BACKEND_LOCAL)
		return 0;
	return all - min_u64(all, touched);
}

/* Under ECN each NIC has one for every destination, in the run's fabric and in the ideal one. */
static uint64_t throttle_bytes(const struct settings *settings, uint64_t gpus)
{
	if (count_networks(settings, gpus) == 1 || !settings->net.ecn)
		return 0;
	return 2 * gpus * gpus * sizeof(struct throttle);
}

static struct memory_need estimate(const struct experiment_spec *spec, const struct pod *pod,
				   const struct extent *extent)
{
	const struct run_options *options = &spec->options;
	uint64_t gpus = pod->gpus;
	uint64_t nics = gpus * (count_networks(&spec->settings, gpus) - 1);
	uint64_t workers = count_workers(spec, pod, extent);
	uint64_t mmus = gpus * extent->mmu_bytes + extent->placed.table_bytes;
	uint64_t own =
		extent->placed.source_table_bytes + extent->placed.imports * BYTES_PER_IMPORT +
		extent->placed_ops * sizeof(struct target) +
		(gpus * ports_per_gpu(&spec->settings) + nics) * BYTES_PER_PORT +
		(options->verify ? extent->placed.data_bytes : 0) + workers * BYTES_PER_WORKER +
		min_u64(workers, useful_workers(extent)) * BYTES_PER_BUSY_WORKER +
		throttle_bytes(&spec->settings, gpus) + (uint64_t)extent->traffic_bytes;

	return (struct memory_need){
		.resident = own + mmus - untouched_bytes(spec, pod, extent),
		.mapped = own + (options->backend == LINKMMU_BACKEND_LOCAL ? mmus : 0) +
			  (workers - 1) * HOST_STACK_BYTES,
	};
}

static int claim_runs(const struct experiment_spec *spec, const struct pod *pod, uint32_t runs,
		      struct error *error)
{
	struct extent extent = { .mmu_bytes = weigh_mmus(spec, pod) };
	struct memory_need need;

	for_each_tenant(tenant, pod)
		for_each_replica(replica, tenant)
			if (add_replica(replica, &extent, error))
				return -1;
	need = estimate(spec, pod, &extent);
	need.resident *= runs;
	need.mapped *= runs;
	return plan_claim_memory(&extent.placed, spec->options.verify, need, error);
}

int pod_check_fit(const struct experiment_spec *spec, const struct pod *pod, struct error *error)
{
	return claim_runs(spec, pod, 1, error);
}

bool pod_fits_times(const struct experiment_spec *spec, const struct pod *pod, uint32_t runs)
{
	struct error ignored;

	return !claim_runs(spec, pod, runs, &ignored);
}
