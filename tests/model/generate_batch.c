// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include "model/generator.h"
#include "support/abi.h"

static void draw_op(struct dice *dice, struct linkmmu_burst *burst)
{
	burst->op = one_in(dice, 2) ? LINKMMU_OP_WRITE : roll(dice, LINKMMU_OP_PREFETCH + 1);
	if (burst->op == LINKMMU_OP_PREFETCH) {
		burst->flags = pick(dice, 0, LINKMMU_BURST_SKIP_L1);
		burst->count = 1;
		burst->bytes = 1;
		return;
	}
	burst->flags = one_in(dice, 20) ? LINKMMU_BURST_PHYSICAL : 0;
	burst->count = 1 + roll(dice, pick(dice, 1, 4, 12, PAIR_MAX_REQUESTS));
	burst->bytes = abi_is_atomic(burst->op) ? pick(dice, 4, 8) :
						  pick(dice, 1, 24, 64, 256, 1024, 4096);
	burst->data = one_in(dice, 4) && abi_data_size(burst) <= PAIR_MAX_DATA;
}

static void make_plain(struct linkmmu_burst *burst)
{
	burst->op %= LINKMMU_OP_WRITE + 1;
	burst->flags = 0;
	burst->data = 0;
}

static void draw_address(struct generator *generator, struct linkmmu_burst *burst)
{
	const struct table *table = &generator->pair->model.table;
	uint32_t in_4k = LINKMMU_PAGE_4K / burst->bytes;
	bool physical = burst->flags & LINKMMU_BURST_PHYSICAL;
	struct dice *dice = &generator->dice;
	struct range page;

	burst->npa = physical ? draw_spa(generator) : draw_npa(generator);
	page = physical ? entry_span(burst->npa, 0) : table_page(table, burst->npa);
	/* Requests of an odd size would straddle the next 4 KiB. */
	if (LINKMMU_PAGE_4K % burst->bytes)
		page = entry_span(burst->npa, LEVELS - 1);
	burst->npa += burst->bytes * (one_in(dice, 2) ? roll(dice, in_4k) : 0);
	if (LINKMMU_PAGE_4K % burst->bytes || !one_in(dice, 50))
		burst->count = min_u64(burst->count, (range_end(page) - burst->npa) / burst->bytes);
}

static void draw_arrivals(struct generator *generator, struct linkmmu_burst *burst,
			  struct clocks *clocks)
{
	uint32_t stations = generator->pair->model.config.stations;
	struct dice *dice = &generator->dice;

	burst->station = roll(dice, stations);
	/* Prefer an idle station, so that the clock stays inside the others' bursts. */
	for (int tries = 0; tries < 2 && clocks->stations[burst->station] > clocks->file; tries++)
		burst->station = roll(dice, stations);
	burst->interval_ps = generator->tick * pick(dice, 0, 0, 1, 1, 2, 7);
	burst->interval_ps /= pick(dice, 1, 1, 3);
	if (one_in(dice, 8))
		burst->flags |= LINKMMU_BURST_NOW;
	else
		burst->time_ps = draw_time(generator,
					   max_u64(clocks->file, clocks->stations[burst->station]));
	clocks_accept(clocks, burst);
}

/* Few different values, so that a compare-and-swap often finds what it looks for. */
static void draw_atomics(struct dice *dice, struct linkmmu_atomic *atomics, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		atomics[i].operand = pick(dice, 0, 1, UINT32_MAX, 1ULL << 32, UINT64_MAX);
		atomics[i].compare = pick(dice, 0, 1, UINT32_MAX, 1ULL << 32, UINT64_MAX);
		atomics[i].result = roll(dice, UINT64_MAX);
	}
}

static void draw_data(struct dice *dice, const struct linkmmu_burst *burst, void *data)
{
	uint64_t word = roll(dice, UINT64_MAX);

	if (abi_is_atomic(burst->op)) {
		draw_atomics(dice, data, burst->count);
		return;
	}
	for (size_t at = 0; at < abi_data_size(burst); at += sizeof(word), word += word << 1 | 1)
		memcpy((uint8_t *)data + at, &word, sizeof(word));
}

void generate_batch(struct generator *generator)
{
	struct linkmmu_burst bursts[PAIR_MAX_BURSTS] = {};
	struct clocks clocks = generator->pair->model.clocks;
	struct dice *dice = &generator->dice;
	uint32_t count = 1 + roll(dice, PAIR_MAX_BURSTS);

	for (uint32_t i = 0; i < count; i++) {
		bursts[i].source = roll(dice, GENERATOR_SOURCES);
		draw_op(dice, &bursts[i]);
		if (generator->thrashes && !one_in(dice, 100))
			make_plain(&bursts[i]);
		draw_address(generator, &bursts[i]);
		draw_arrivals(generator, &bursts[i], &clocks);
		if (bursts[i].data)
			draw_data(dice, &bursts[i], generator->pair->actual->data[i]);
	}
	pair_submit(generator->pair, bursts, count);
}
