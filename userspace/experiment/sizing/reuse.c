// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/reuse.h"

#include <stdlib.h>

#include "util/array.h"
#include "util/macros.h"
#include "util/mix.h"

#define LEAST_ROOM 16

static struct reuse_page *find_bucket(const struct reuse *reuse, uint64_t tag)
{
	uint32_t at = tag * GOLDEN_RATIO_64 >> 32;

	for (;; at++) {
		struct reuse_page *bucket = &reuse->buckets[at & (reuse->room - 1)];

		if (bucket->tag == tag || !bucket->tag)
			return bucket;
	}
}

/* Turns count from 1. */
static void mark(struct reuse *reuse, uint32_t turn, int change)
{
	for (; turn < reuse->room; turn += turn & -turn)
		reuse->latest[turn] += change;
}

static uint32_t pages_up_to(const struct reuse *reuse, uint32_t turn)
{
	uint32_t count = 0;

	for (; turn; turn &= turn - 1)
		count += reuse->latest[turn];
	return count;
}

/* Closes the gaps between the turns, and leaves room for as many again and more. */
static bool renumber(struct reuse *reuse)
{
	struct reuse fresh = { .room = max_u64(reuse->room, LEAST_ROOM) };

	if (reuse->pages >= fresh.room / 2)
		fresh.room *= 2;
	fresh.buckets = calloc(fresh.room, sizeof(*fresh.buckets));
	fresh.latest = calloc(fresh.room, sizeof(*fresh.latest));
	if (!fresh.room || !fresh.buckets || !fresh.latest) {
		reuse_free(&fresh);
		return false;
	}

	for (uint32_t i = 0; i < reuse->room; i++) {
		struct reuse_page page = reuse->buckets[i];

		if (!page.tag)
			continue;
		page.turn = pages_up_to(reuse, page.turn);
		*find_bucket(&fresh, page.tag) = page;
		mark(&fresh, page.turn, 1);
	}
	reuse_free(reuse);
	reuse->buckets = fresh.buckets;
	reuse->latest = fresh.latest;
	reuse->room = fresh.room;
	reuse->turns = reuse->pages;
	return true;
}

bool reuse_note(struct reuse *reuse, uint64_t page, uint64_t first_ps, uint64_t last_ps,
		uint32_t *distance)
{
	struct reuse_page *known;

	if ((reuse->turns + 1 >= reuse->room || reuse->pages > reuse->room / 2) && !renumber(reuse))
		return false;
	known = find_bucket(reuse, page + 1);
	*distance = REUSE_COLD;
	if (known->tag && known->turn == reuse->turns && known->flushes == reuse->flushes) {
		known->last_ps = max_u64(known->last_ps, last_ps);
		*distance = 0;
		return true;
	}
	if (!known->tag) {
		*known = (struct reuse_page){ .tag = page + 1, .first_ps = first_ps };
		reuse->pages++;
	} else {
		if (known->flushes == reuse->flushes)
			*distance = reuse->pages - pages_up_to(reuse, known->turn);
		mark(reuse, known->turn, -1);
	}
	known->last_ps = max_u64(known->last_ps, last_ps);
	known->flushes = reuse->flushes;
	known->turn = ++reuse->turns;
	mark(reuse, known->turn, 1);
	return true;
}

bool reuse_most_live(const struct reuse *reuse, uint32_t *pages)
{
	/* Twice the time, plus one for an end, which so comes after the starts of that time. */
	uint64_t *edges = calloc(2 * (size_t)reuse->pages + 1, sizeof(*edges));
	uint32_t live = 0;
	size_t count = 0;

	if (!edges)
		return false;
	for (uint32_t i = 0; i < reuse->room; i++) {
		if (!reuse->buckets[i].tag)
			continue;
		edges[count++] = 2 * reuse->buckets[i].first_ps;
		edges[count++] = 2 * reuse->buckets[i].last_ps + 1;
	}
	qsort(edges, count, sizeof(*edges), compare_u64_items);

	*pages = 0;
	for (size_t i = 0; i < count; i++) {
		live += edges[i] % 2 ? -1 : 1;
		*pages = max_u64(*pages, live);
	}
	free(edges);
	return true;
}

void reuse_free(struct reuse *reuse)
{
	free(reuse->buckets);
	free(reuse->latest);
}
