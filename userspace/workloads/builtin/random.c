// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Accesses to random places, the worst case for a TLB. In each round every GPU goes to the peer at
 * one random distance, so all peers get the same number. Each iteration draws anew.
 */
#include <inttypes.h>
#include <math.h>

#include "util/macros.h"
#include "util/mix.h"
#include "util/units.h"
#include "workloads/channels.h"

#define SHUFFLE_ROUNDS 4

/* Memory for the whole range is worth avoiding if it is this many times what is touched. */
#define SPARSE_RATIO 4

struct accesses {
	struct settings settings;
	struct ranks pool;
	uint32_t gpus;
	uint32_t accessors;
	uint64_t places;
	bool verify;
};

/* Where @index goes in a shuffle of @count: a Feistel network, run until it lands in range. */
static uint64_t shuffled(uint64_t key, uint64_t index, uint64_t count)
{
	unsigned int half_bits = (65 - __builtin_clzll(count)) / 2;
	uint64_t low = (1ULL << half_bits) - 1;

	do {
		for (unsigned int round = 0; round < SHUFFLE_ROUNDS; round++) {
			uint64_t noise = splitmix64(splitmix64(key, round), index & low);

			index = (index & low) << half_bits | ((index >> half_bits ^ noise) & low);
		}
	} while (index >= count);
	return index;
}

/* The integral of x^-skew from 1 to @x. */
static double zipf_area(double skew, double x)
{
	return skew == 1 ? log(x) : expm1((1 - skew) * log(x)) / (1 - skew);
}

/* From 0 to @count - 1, with weights of (rank + 1)^-skew: Hoermann's rejection-inversion. */
static uint64_t zipf_rank(uint64_t key, double skew, uint64_t count)
{
	double least = zipf_area(skew, 1.5) - 1, most = zipf_area(skew, (double)count + 0.5);

	for (uint64_t draw = 0;; draw++) {
		double area = least + (most - least) * uniform_of(splitmix64(key, draw));
		double x = exp(skew == 1 ? area : log1p((1 - skew) * area) / (1 - skew));
		double rank = fmin(fmax(round(x), 1), (double)count);

		if (area >= zipf_area(skew, rank + 0.5) - pow(rank, -skew))
			return (uint64_t)rank - 1;
	}
}

/* That of the @number-th access to @peer. Without skew, none comes again before all have come. */
static uint64_t draw_place(const struct accesses *accesses, uint64_t seed, uint32_t peer,
			   uint64_t number)
{
	const struct settings *settings = &accesses->settings;
	uint64_t key = splitmix64(seed, peer);

	if (!settings->random.zipf)
		return shuffled(key + number / accesses->places, number % accesses->places,
				accesses->places);

	/* The popular places are the same in every iteration. */
	number = zipf_rank(splitmix64(key, number), (double)settings->random.zipf / THOUSANDTHS,
			   accesses->places);
	return shuffled(splitmix64(settings->mmu.seed, peer), number, accesses->places);
}

static uint32_t pool_size(const struct accesses *accesses)
{
	return accesses->pool.end - accesses->pool.first;
}

static bool pool_is_all(const struct accesses *accesses)
{
	return pool_size(accesses) == accesses->gpus;
}

static uint32_t accessor_gpu(const struct accesses *accesses, uint32_t accessor)
{
	return pool_is_all(accesses) || accessor < accesses->pool.first ?
		       accessor :
		       accessor + pool_size(accesses);
}

/* A store's data depends only on its place, so it does not matter which of several comes last. */
static enum buffer local_buffer(const struct accesses *accesses)
{
	return accesses->settings.random.op == RANDOM_WRITE ? BUFFER_COMMON : BUFFER_INPUT;
}

static void add_access(const struct accesses *accesses, struct graph *graph, uint32_t gpu,
		       uint32_t round, struct location remote)
{
	static const enum op_kind kinds[] = {
		[RANDOM_WRITE] = OP_TRANSFER, [RANDOM_READ] = OP_READ, [RANDOM_ATOMIC] = OP_ATOMIC
	};
	const struct random_settings *random = &accesses->settings.random;
	uint64_t slot = random->op == RANDOM_WRITE ?
				remote.offset / random->access % random->count :
				round;
	struct location local = location_at(gpu, local_buffer(accesses), slot * random->access);

	graph_add(graph,
		  (struct op){ local,
			       remote,
			       { random->access },
			       channel_by_station(&accesses->settings, gpu, remote.gpu, round),
			       .kind = kinds[random->op] });
	if (random->op == RANDOM_WRITE)
		graph_expect(graph, remote, local, random->access);
	if (random->op == RANDOM_READ)
		graph_expect(graph, local, remote, random->access);
}

static void add_round(const struct accesses *accesses, struct graph *graph, uint64_t seed,
		      uint32_t round)
{
	uint32_t peers = pool_size(accesses), self = pool_is_all(accesses);
	uint32_t distance = self +
			    splitmix64(splitmix64(seed, accesses->gpus), round) % (peers - self);

	for (uint32_t i = 0; i < accesses->accessors; i++) {
		uint32_t peer = accesses->pool.first + (i + distance) % peers;
		uint64_t number = round * div_round_up(accesses->accessors, peers) + i / peers;
		uint64_t offset = draw_place(accesses, seed, peer, number) *
				  accesses->settings.random.access;

		add_access(accesses, graph, accessor_gpu(accesses, i), round,
			   location_at(peer, BUFFER_OUTPUT, offset));
	}
}

static int compare_expectations(const void *left, const void *right)
{
	return compare_locations(((const struct expectation *)left)->at,
				 ((const struct expectation *)right)->at);
}

static int build_iteration(void *state, uint32_t iteration, uint32_t shape, struct graph *graph,
			   struct error *error)
{
	const struct accesses *accesses = state;
	uint64_t seed = accesses->settings.mmu.seed ^ mix_golden(iteration, 0);

	graph_init(graph, accesses->gpus, accesses->verify);
	for (uint32_t round = 0; round < accesses->settings.random.count; round++)
		add_round(accesses, graph, seed, round);
	/* Two for one place would mean their sum. */
	array_sort_unique(&graph->expectations, compare_expectations);
	return graph_finish(graph, error);
}

static const struct routine_ops random_ops = { .build = build_iteration, .free = free };

static void register_buffers(const struct accesses *accesses, struct graph *graph)
{
	const struct random_settings *random = &accesses->settings.random;
	uint64_t range = accesses->places * random->access;
	uint64_t frames = (uint64_t)random->count * accesses->accessors / pool_size(accesses) *
			  div_round_up(random->access, LINKMMU_PAGE_4K);

	if (range / SPARSE_RATIO > frames * LINKMMU_PAGE_4K)
		graph->sparse_bytes = max_u64(frames, 1) * LINKMMU_PAGE_4K;
	for (uint32_t i = 0; i < accesses->accessors; i++) {
		uint32_t gpu = accessor_gpu(accesses, i);
		struct location local = location_at(gpu, local_buffer(accesses), 0);

		graph_copy(graph, local, local, random->count * random->access);
		for (uint32_t peer = accesses->pool.first; peer < accesses->pool.end; peer++)
			if (peer != gpu)
				graph_import(graph, gpu, location_at(peer, BUFFER_OUTPUT, 0),
					     range);
	}
}

static int check_request(const struct workload_request *request, struct error *error)
{
	const struct random_settings *random = &request->settings->random;

	if (request->size < random->access)
		return error_bad_input(
			error,
			"size %" PRIu64
			" is too small: it is the range that the accesses fall in, and random.access is %" PRIu64,
			request->size, random->access);
	if (random->pool.end > request->gpus)
		return error_bad_input(error, "random.pool: rank %u is out of range; use 0 to %u",
				       random->pool.end - 1, request->gpus - 1);
	if (random->op == RANDOM_ATOMIC && random->access != sizeof(uint32_t) &&
	    random->access % sizeof(uint64_t))
		return error_bad_input(
			error,
			"random.access: atomics take 4 bytes or a multiple of 8, not %" PRIu64,
			random->access);
	if (random->op != RANDOM_WRITE && request->settings->staging.mode != STAGING_DIRECT)
		return error_bad_input(
			error,
			"staging: only stores go through rings; use random.op=write, or staging=direct");
	return 0;
}

int workload_random(const struct workload_request *request, struct workload *workload,
		    struct error *error)
{
	const struct random_settings *random = &request->settings->random;
	struct accesses wanted = {
		.settings = *request->settings,
		.pool = random->pool.end ? random->pool : (struct ranks){ 0, request->gpus },
		.gpus = request->gpus,
		.places = request->size / random->access,
		.verify = request->verify,
	};
	struct accesses *accesses;

	wanted.accessors = wanted.gpus - (pool_is_all(&wanted) ? 0 : pool_size(&wanted));
	if (check_request(request, error) ||
	    workload_init(workload, request, "random", request->gpus, 1, error) ||
	    workload_check_transfers(workload, (uint64_t)random->count * wanted.accessors, error))
		return -1;
	accesses = malloc(sizeof(*accesses));
	if (!accesses)
		return error_no_memory(error);
	*accesses = wanted;
	workload->routine = (struct routine){ .ops = &random_ops, .state = accesses };
	routine_append(&workload->routine, 0, routine_add_shape(&workload->routine, OWN_BUFFERS));
	workload->algbw_bytes = random->count * random->access;
	workload->is_range = true;
	register_buffers(accesses, &workload->graph);
	return workload_finish(workload, error);
}
