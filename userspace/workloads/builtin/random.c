// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Small stores to random places, the worst case for a TLB. In each round every GPU stores to the
 * peer at one random distance, so all get the same number, and no place is stored to twice.
 */
#include <inttypes.h>

#include "util/macros.h"
#include "util/mix.h"
#include "workloads/channels.h"

#define SHUFFLE_ROUNDS 4

/* Memory for the whole range is worth avoiding if it is this many times what the stores touch. */
#define SPARSE_RATIO 4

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

static void add_round(const struct settings *settings, struct workload *workload, uint64_t round)
{
	uint64_t bytes = settings->random.access, seed = settings->mmu.seed;
	struct schedule *schedule = &workload->schedule;
	uint32_t gpus = schedule->gpus;
	uint32_t distance = 1 + splitmix64(splitmix64(seed, gpus), round) % (gpus - 1);

	for (uint32_t gpu = 0; gpu < gpus; gpu++) {
		uint32_t peer = (gpu + distance) % gpus;
		uint64_t place = shuffled(splitmix64(seed, peer), round, workload->size / bytes);
		struct location from = location_at(gpu, BUFFER_INPUT, round * bytes);
		struct location to = location_at(peer, BUFFER_OUTPUT, place * bytes);

		schedule_transfer(schedule, from, to, bytes,
				  channel_by_station(settings, gpu, peer, round));
		schedule_expect(schedule, to, from, bytes);
	}
}

int workload_random(const struct workload_request *request, struct workload *workload,
		    struct error *error)
{
	const struct random_settings *random = &request->settings->random;
	uint64_t rounds = min_u64(random->count, request->size / random->access);

	if (!rounds)
		return error_bad_input(
			error,
			"size %" PRIu64
			" is too small: it is the range that the stores fall in, and random.access is %" PRIu64,
			request->size, random->access);
	if (workload_init(workload, request, "random", request->gpus, 1, error) ||
	    workload_check_transfers(workload, rounds * request->gpus, error))
		return -1;
	workload->algbw_bytes = rounds * random->access;
	workload->scattered_stores = rounds;
	workload->schedule.sparse = workload->size / SPARSE_RATIO >
				    rounds * (random->access + LINKMMU_PAGE_4K);

	for (uint64_t round = 0; round < rounds; round++)
		add_round(request->settings, workload, round);
	return workload_finish(workload, error);
}
