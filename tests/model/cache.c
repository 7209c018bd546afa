// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "model/cache.h"

#include <string.h>

#define SRRIP_AGE_ON_ARRIVAL 2
#define SRRIP_AGE_OF_VICTIM 3
#define MOST_REMEMBERED 4096

void cache_init(struct cache *cache, const struct linkmmu_tlb_config *config, uint64_t seed)
{
	*cache = (struct cache){
		.config = *config,
		.lines = zeroed(config->entries, sizeof(struct line)),
		.draws = seed,
	};
	if (config->ways == LINKMMU_WAYS_FULL)
		cache->config.ways = config->entries;
}

void cache_free(struct cache *cache)
{
	free(cache->lines);
	array_free(&cache->awaited);
	array_free(&cache->replaced);
	array_free(&cache->displaced);
	*cache = (struct cache){};
}

static bool has_policy(const struct cache *cache, const char *name)
{
	return !strcmp(cache->config.policy, name);
}

static struct line *set_of(const struct cache *cache, struct range page)
{
	uint64_t sets = cache->config.entries / cache->config.ways;
	uint64_t number = page.start / page.size;

	if (cache->config.index == LINKMMU_INDEX_HASH)
		number = mix(number);
	return &cache->lines[number % sets * cache->config.ways];
}

static void touch(struct cache *cache, struct line *line)
{
	if (has_policy(cache, "fifo"))
		return;
	line->tick = ++cache->ticks;
	line->age = 0;
}

static struct line *oldest_of_age(struct line *set, uint32_t ways, unsigned int least_age)
{
	struct line *oldest = NULL;

	for (struct line *line = set; line < set + ways; line++)
		if (line->age >= least_age && (!oldest || line->tick < oldest->tick))
			oldest = line;
	return oldest;
}

static struct line *choose_victim(struct cache *cache, struct line *set)
{
	uint32_t ways = cache->config.ways;

	if (has_policy(cache, "random"))
		return &set[(mix(++cache->draws) >> 32) * ways >> 32];
	if (!has_policy(cache, "srrip"))
		return oldest_of_age(set, ways, 0);
	while (!oldest_of_age(set, ways, SRRIP_AGE_OF_VICTIM))
		for (uint32_t way = 0; way < ways; way++)
			set[way].age++;
	return oldest_of_age(set, ways, SRRIP_AGE_OF_VICTIM);
}

/* The way that was emptied last, or else the first. Only the random policy can tell. */
static struct line *choose_empty(const struct cache *cache, struct line *set)
{
	struct line *empty = NULL;

	for (struct line *line = set; line < set + cache->config.ways; line++)
		if (!line->held && (!empty || line->tick > empty->tick))
			empty = line;
	return empty;
}

static void forget(struct cache *cache, struct line *line)
{
	if (cache->uses)
		uses_note_departure(cache->uses, line->leaf.page);
	line->held = false;
	line->tick = ++cache->ticks;
}

static size_t drop_displaced(struct cache *cache, struct range range,
			     bool (*matches)(struct range, struct range))
{
	size_t before = cache->displaced.count;

	cache->displaced.count = 0;
	for (size_t i = 0; i < before; i++)
		if (!matches(cache->displaced.items[i], range))
			cache->displaced.items[cache->displaced.count++] =
				cache->displaced.items[i];
	return before - cache->displaced.count;
}

size_t cache_forget_displaced(struct cache *cache, struct range range)
{
	return drop_displaced(cache, range, range_overlaps);
}

static void note_displaced(struct cache *cache, struct range page)
{
	drop_displaced(cache, page, range_equal);
	if (cache->displaced.count == cache->config.entries)
		drop_displaced(cache, cache->displaced.items[0], range_equal);
	list_add(&cache->displaced, page);
}

static void land(struct cache *cache, const struct line *fill)
{
	struct line *set = set_of(cache, fill->leaf.page);
	struct line *line;

	for (line = set; line < set + cache->config.ways; line++) {
		if (line->held && range_equal(line->leaf.page, fill->leaf.page)) {
			struct line earlier = fill->due < line->due ? *fill : *line;

			earlier.held = true;
			earlier.tick = line->tick;
			earlier.age = line->age;
			*line = earlier;
			touch(cache, line);
			return;
		}
	}
	line = choose_empty(cache, set);
	if (!line) {
		line = choose_victim(cache, set);
		forget(cache, line);
		line->gone = max_u64(line->due, fill->due);
		list_add(&cache->replaced, *line);
		if (cache->evictions)
			++*cache->evictions;
		if (fill->prefetch)
			note_displaced(cache, line->leaf.page);
	}
	*line = *fill;
	line->held = true;
	line->tick = ++cache->ticks;
	line->age = SRRIP_AGE_ON_ARRIVAL;
}

static bool lands_before(const struct line *a, const struct line *b)
{
	return a->due < b->due || (a->due == b->due && a->tick < b->tick);
}

static void advance(struct cache *cache, uint64_t time)
{
	struct line *fills = cache->awaited.items;

	cache->latest_lookup = max_u64(cache->latest_lookup, time);
	while (cache->awaited.count) {
		size_t first = 0;

		for (size_t i = 1; i < cache->awaited.count; i++)
			if (lands_before(&fills[i], &fills[first]))
				first = i;
		if (fills[first].due > cache->latest_lookup)
			return;
		land(cache, &fills[first]);
		list_drop(&cache->awaited, first);
	}
}

/* Of lines of one kind that serve equally soon, the smallest, and then the first. */
static struct line *sooner(struct line *best, struct line *line, uint64_t npa, uint64_t time)
{
	int order;

	if (!range_has(line->leaf.page, npa))
		return best;
	if (!best)
		return line;
	order = compare_u64(max_u64(line->due, time), max_u64(best->due, time)) ?:
			compare_u64(line->leaf.page.size, best->leaf.page.size);
	return order < 0 ? line : best;
}

static struct line *soonest_of(struct line *lines, size_t count, bool held, uint64_t npa,
			       uint64_t time)
{
	struct line *best = NULL;

	for (size_t i = 0; i < count; i++)
		if (lines[i].held == held)
			best = sooner(best, &lines[i], npa, time);
	return best;
}

static struct line *soonest_replaced(const struct cache *cache, uint64_t npa, uint64_t time)
{
	size_t replaced = cache->replaced.count;
	struct line *best = NULL;

	for (size_t age = 1; age <= min_u64(replaced, MOST_REMEMBERED); age++)
		if (cache->replaced.items[replaced - age].gone > time)
			best = sooner(best, &cache->replaced.items[replaced - age], npa, time);
	return best;
}

struct line *cache_find(const struct cache *cache, uint64_t npa, uint64_t time)
{
	struct line *kinds[] = {
		soonest_of(cache->lines, cache->config.entries, true, npa, time),
		soonest_replaced(cache, npa, time),
		soonest_of(cache->awaited.items, cache->awaited.count, false, npa, time),
	};
	struct line *best = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i] && (!best || max_u64(kinds[i]->due, time) < max_u64(best->due, time)))
			best = kinds[i];
	return best;
}

struct line *cache_lookup(struct cache *cache, uint64_t npa, uint64_t time)
{
	advance(cache, time);
	return cache_find(cache, npa, time);
}

bool cache_hit(struct cache *cache, struct line *line, uint64_t time)
{
	if (line->due > time)
		return false;
	if (line->held)
		touch(cache, line);
	return true;
}

void cache_fill(struct cache *cache, struct line fill)
{
	fill.tick = ++cache->ticks;
	drop_displaced(cache, fill.leaf.page, range_equal);
	if (cache->config.entries)
		list_add(&cache->awaited, fill);
}

void cache_invalidate(struct cache *cache, struct range range, uint64_t time)
{
	advance(cache, time);
	cache_forget_displaced(cache, range);
	for (size_t i = 0; i < cache->replaced.count; i++)
		if (range_overlaps(cache->replaced.items[i].leaf.page, range))
			cache->replaced.items[i].gone = 0;
	for (uint32_t i = 0; i < cache->config.entries; i++)
		if (cache->lines[i].held && range_overlaps(cache->lines[i].leaf.page, range))
			forget(cache, &cache->lines[i]);
	for (size_t i = cache->awaited.count; i--;) {
		if (range_overlaps(cache->awaited.items[i].leaf.page, range)) {
			forget(cache, &cache->awaited.items[i]);
			list_drop(&cache->awaited, i);
		}
	}
}
