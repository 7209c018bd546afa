// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/usage.h"

#include "experiment/sizing/reuse.h"
#include "util/macros.h"

const char *const miss_cause_names[MISS_CAUSES] = {
	[MISS_COLD] = "cold",
	[MISS_CAPACITY] = "capacity",
	[MISS_CONFLICT] = "conflict",
};

/* Only the thread that owns the GPU writes it. */
struct gpu_usage {
	struct reuse *stations;
	struct reuse l2;
	struct reuse all;
	struct reuse tables[LINKMMU_WALK_CACHES];
	struct miss_counts misses; /* a curve's point has the uses that miss last there */
	struct last_packet *sources;
	uint32_t round_distance; /* of the latest page that a source has resumed */
};

static void miss_counts_add(struct miss_counts *sum, const struct miss_counts *part, int sign)
{
	for (size_t i = 0; i < sizeof(*sum) / sizeof(uint64_t); i++)
		((uint64_t *)sum)[i] += sign * ((const uint64_t *)part)[i];
}

static enum miss_cause cause_of_miss(const struct linkmmu_tlb_config *tlb, uint32_t distance)
{
	bool has_sets = tlb->ways != LINKMMU_WAYS_FULL && tlb->ways < tlb->entries;

	if (distance == REUSE_COLD)
		return MISS_COLD;
	return has_sets && distance < tlb->entries ? MISS_CONFLICT : MISS_CAPACITY;
}

static void count_distance(struct miss_counts *misses, enum stream stream, uint32_t distance,
			   uint32_t uses)
{
	if (distance)
		misses->curves[stream][CURVE_POINTS - 1 - __builtin_clz(distance)] += uses;
}

/* Between the @turns of a merged burst, the other sources would have had theirs. */
static void count_merged(struct gpu_usage *gpu, const uint32_t distances[STREAMS], bool resumes,
			 uint32_t turns)
{
	if (resumes) {
		gpu->round_distance = distances[STREAM_GPU];
		count_distance(&gpu->misses, STREAM_L1, distances[STREAM_L1], turns - 1);
	}
	count_distance(&gpu->misses, STREAM_GPU, gpu->round_distance, turns - 1);
}

static void count_use(const struct linkmmu_config *config, struct miss_counts *misses,
		      enum stream stream, uint32_t distance, const struct linkmmu_completion *done)
{
	const struct linkmmu_tlb_config *tlb = stream == STREAM_L1 ? &config->l1 : &config->l2;
	unsigned int first_miss = stream == STREAM_L1 ? LINKMMU_L2_HIT : LINKMMU_WALK;

	count_distance(misses, stream, distance, 1);
	if (stream < TLB_LEVELS && tlb->entries && done->outcome >= first_miss)
		misses->causes[stream][cause_of_miss(tlb, distance)] += done->count;
}

static int begin_run(void *context, const struct placement *first, struct error *error)
{
	struct usage_meter *meter = context;

	meter->finder = page_finder_of(first, meter->network);
	meter->gpus = calloc(placement_gpus(first), sizeof(*meter->gpus));
	if (!meter->gpus)
		return error_no_memory(error);
	meter->nr_gpus = placement_gpus(first);
	for (uint32_t gpu = 0; gpu < meter->nr_gpus; gpu++) {
		meter->gpus[gpu].stations = calloc(meter->config->stations, sizeof(struct reuse));
		meter->gpus[gpu].sources = calloc(meter->nr_gpus, sizeof(struct last_packet));
		if (!meter->gpus[gpu].stations || !meter->gpus[gpu].sources)
			return error_no_memory(error);
	}
	return 0;
}

static bool note_tables(struct gpu_usage *gpu, uint64_t npa, uint64_t page_size)
{
	uint32_t distance;

	for (unsigned int level = 0;
	     level < LINKMMU_WALK_CACHES && BIT(walk_cache_shift(level)) > page_size; level++)
		if (!reuse_note(&gpu->tables[level], npa >> walk_cache_shift(level), 0, 0,
				&distance))
			return false;
	return true;
}

static bool note_completion(const struct usage_meter *meter, struct gpu_usage *gpu,
			    const struct linkmmu_burst *burst,
			    const struct linkmmu_completion *done, bool is_first)
{
	uint64_t last_ps = done->arrival_ps + (done->count - 1) * burst->interval_ps;
	uint64_t size = page_finder_size(&meter->finder, gpu - meter->gpus, burst->npa);
	/* The middle of a page is that of no other, whatever their sizes. */
	uint64_t page = ((burst->npa & -size) + size / 2) / (LINKMMU_PAGE_4K / 2);
	uint32_t known_pages = gpu->all.pages, distances[STREAMS] = {};
	bool is_request = burst->op != LINKMMU_OP_PREFETCH;
	struct reuse *const reuses[STREAMS] = {
		[STREAM_L1] = &gpu->stations[burst->station],
		[STREAM_L2] = &gpu->l2,
		[STREAM_GPU] = &gpu->all,
	};
	const bool seen_by[STREAMS] = {
		[STREAM_L1] = !(burst->flags & LINKMMU_BURST_SKIP_L1),
		[STREAM_L2] = done->outcome >= LINKMMU_L2_HIT,
		[STREAM_GPU] = true,
	};

	for (enum stream stream = 0; stream < STREAMS; stream++) {
		if (!seen_by[stream])
			continue;
		if (!reuse_note(reuses[stream], page, done->arrival_ps, last_ps,
				&distances[stream]))
			return false;
		if (is_request)
			count_use(meter->config, &gpu->misses, stream, distances[stream], done);
	}
	if (is_first)
		count_merged(gpu, distances,
			     burst_resumes(burst, size, &gpu->sources[burst->source]),
			     burst_turns(burst, meter->network, meter->settings));
	gpu->misses.requests += is_request ? done->count : 0;
	return gpu->all.pages == known_pages || note_tables(gpu, burst->npa, size);
}

static void note_flush(const struct usage_meter *meter, struct gpu_usage *gpu)
{
	for (uint32_t station = 0; station < meter->config->stations; station++)
		reuse_flush(&gpu->stations[station]);
	reuse_flush(&gpu->l2);
	reuse_flush(&gpu->all);
}

static int observe_batch(void *context, const struct observed_batch *batch, struct error *error)
{
	const struct usage_meter *meter = context;
	struct gpu_usage *gpu = &meter->gpus[batch->gpu];

	if (batch->network != meter->network)
		return 0;
	if (batch->passing_map)
		note_flush(meter, gpu);
	for (size_t i = 0; i < batch->nr_completions; i++) {
		const struct linkmmu_completion *done = &batch->completions[i];

		if (done->outcome != LINKMMU_UNTRANSLATED &&
		    !note_completion(meter, gpu, &batch->bursts[done->burst], done,
				     !i || done->burst != done[-1].burst))
			return error_no_memory(error);
	}
	return 0;
}

static bool keep_most(const struct reuse *reuse, uint32_t *footprint, uint32_t *working_set)
{
	uint32_t live;

	if (!reuse_most_live(reuse, &live))
		return false;
	*footprint = max_u64(*footprint, reuse->pages);
	*working_set = max_u64(*working_set, live);
	return true;
}

static bool add_gpu(const struct usage_meter *meter, const struct gpu_usage *gpu,
		    struct usage *usage)
{
	uint32_t sources = 0;

	miss_counts_add(&usage->misses, &gpu->misses, 1);
	for (unsigned int level = 0; level < LINKMMU_WALK_CACHES; level++)
		usage->tables[level] = max_u64(usage->tables[level], gpu->tables[level].pages);
	for (uint32_t source = 0; source < meter->nr_gpus; source++)
		sources += !!gpu->sources[source].page;
	usage->remote_sources = max_u64(usage->remote_sources, sources);
	for (uint32_t station = 0; station < meter->config->stations; station++)
		if (!keep_most(&gpu->stations[station], &usage->footprint.station,
			       &usage->working_set.station))
			return false;
	return keep_most(&gpu->all, &usage->footprint.gpu, &usage->working_set.gpu);
}

/* Each of the ways in which a GPU can be the one that needs the most. */
static uint64_t load_of(const struct gpu_usage *gpu, unsigned int way)
{
	const uint64_t loads[BUSY_GPUS] = {
		gpu->all.pages,
		gpu->misses.requests,
		gpu->misses.causes[STREAM_L1][MISS_COLD],
		gpu->misses.causes[STREAM_L1][MISS_CAPACITY],
	};

	return loads[way];
}

static void find_busy_gpus(const struct usage_meter *meter, struct usage *usage)
{
	for (unsigned int way = 0; way < BUSY_GPUS; way++) {
		uint64_t most = 0;
		bool is_found = false;

		for (uint32_t i = 0; i < usage->nr_busy_gpus; i++)
			most = max_u64(most, load_of(&meter->gpus[usage->busy_gpus[i]], way));
		most += most / 2;
		for (uint32_t gpu = 0; gpu < meter->nr_gpus; gpu++) {
			if (load_of(&meter->gpus[gpu], way) <= most)
				continue;
			most = load_of(&meter->gpus[gpu], way);
			usage->busy_gpus[usage->nr_busy_gpus] = gpu;
			is_found = true;
		}
		usage->nr_busy_gpus += is_found;
	}
}

static int add_up(void *context, enum state state, struct error *error)
{
	struct usage_meter *meter = context;
	struct usage *usage = &meter->of[state];

	*usage = (struct usage){};
	for (uint32_t gpu = 0; gpu < meter->nr_gpus; gpu++)
		if (!add_gpu(meter, &meter->gpus[gpu], usage))
			return error_no_memory(error);

	/* What misses in one cache misses in every smaller one. */
	for (enum stream stream = 0; stream < STREAMS; stream++)
		for (int point = CURVE_POINTS - 1; point > 0; point--)
			usage->misses.curves[stream][point - 1] +=
				usage->misses.curves[stream][point];
	if (state == STATE_STEADY)
		miss_counts_add(&usage->misses, &meter->of[STATE_FIRST].misses, -1);
	find_busy_gpus(meter, usage);
	return 0;
}

void usage_meter_init(struct usage_meter *meter, const struct settings *settings,
		      enum network network)
{
	*meter = (struct usage_meter){
		.observer = { begin_run, observe_batch, add_up, meter },
		.settings = settings,
		.config = mmu_of_network(settings, network),
		.network = network,
	};
}

void usage_meter_free(struct usage_meter *meter)
{
	for (uint32_t i = 0; meter->gpus && i < meter->nr_gpus; i++) {
		struct gpu_usage *gpu = &meter->gpus[i];

		for (uint32_t station = 0; gpu->stations && station < meter->config->stations;
		     station++)
			reuse_free(&gpu->stations[station]);
		free(gpu->stations);
		free(gpu->sources);
		reuse_free(&gpu->l2);
		reuse_free(&gpu->all);
		for (unsigned int level = 0; level < LINKMMU_WALK_CACHES; level++)
			reuse_free(&gpu->tables[level]);
	}
	free(meter->gpus);
	meter->gpus = NULL;
}
