// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/rmap.h"
#include "core/yield.h"

/* After this many, a new snapshot costs less than going through them. */
#define MAX_UNSORTED 512

/* Consecutive NPAs that lead to consecutive SPAs, or once did. */
struct lmmu_extent {
	struct lmmu_route first;
	u64 length;
	u64 all_end; /* of the SPAs of this one and all before it, so a search can stop here */
};

void lmmu_rmap_clear(struct lmmu_rmap *rmap)
{
	kvfree(rmap->extents);
	*rmap = (struct lmmu_rmap){};
}

void lmmu_rmap_note_map(struct lmmu_rmap *rmap, struct lmmu_route first, u64 length)
{
	if (rmap->count - rmap->sorted == MAX_UNSORTED)
		lmmu_rmap_clear(rmap);
	if (rmap->extents)
		rmap->extents[rmap->count++] = (struct lmmu_extent){ first, .length = length };
}

bool lmmu_route_meets(struct lmmu_route *route, u64 length, const struct lmmu_spas *spas)
{
	u64 first = max(route->spa, spas->first), last = min(route->spa + length - 1, spas->last);

	if (first > last || (spas->only && !lmmu_pgtable_next(spas->only, &first, last).pte))
		return false;
	*route = (struct lmmu_route){ route->npa + first - route->spa, first };
	return true;
}

/* Moves @extent on to the next page or folded table up to @last. False if there is none. */
static bool next_extent(const struct lmmu_pgtable *table, struct lmmu_extent *extent, u64 last)
{
	u64 npa = extent->first.npa + extent->length;
	struct lmmu_leaf leaf = lmmu_pgtable_next(table, &npa, last);

	cond_resched();
	if (!leaf.pte)
		return false;
	extent->first = (struct lmmu_route){ npa, lmmu_leaf_translate(leaf, npa) };
	extent->length = (npa | (lmmu_pgtable_span(table, npa) - 1)) + 1 - npa;
	return true;
}

static bool search_table(const struct lmmu_pgtable *table, u64 first, u64 last,
			 const struct lmmu_spas *spas, struct lmmu_route *found)
{
	struct lmmu_extent extent = { .first.npa = first };

	while (!lmmu_pgtable_is_killed(table) && next_extent(table, &extent, last)) {
		*found = extent.first;
		if (lmmu_route_meets(found, extent.length, spas))
			return true;
	}
	return false;
}

/* Joins those that follow each other. Without @extents it only counts them. */
static u64 list_extents(const struct lmmu_pgtable *table, struct lmmu_extent *extents)
{
	struct lmmu_extent next = {}, run = {};
	u64 count = 0;

	while (next_extent(table, &next, LINKMMU_WHOLE_SPACE - 1)) {
		if (count && next.first.npa == run.first.npa + run.length &&
		    next.first.spa == run.first.spa + run.length) {
			run.length += next.length;
		} else {
			run = next;
			count++;
		}
		if (extents)
			extents[count - 1] = run;
	}
	return count;
}

static int compare_spas(const void *first, const void *second)
{
	const struct lmmu_extent *a = first, *b = second;

	/* There may be millions, and sort() does not yield. */
	cond_resched();
	if (a->first.spa != b->first.spa)
		return a->first.spa < b->first.spa ? -1 : 1;
	return a->first.npa < b->first.npa ? -1 : a->first.npa > b->first.npa;
}

static void take_snapshot(struct lmmu_rmap *rmap, const struct lmmu_pgtable *table)
{
	u64 count = list_extents(table, NULL);
	struct lmmu_extent *extents;
	u64 end = 0;

	if (count > INT_MAX / sizeof(*extents))
		return;
	extents = kvmalloc_array(count + MAX_UNSORTED, sizeof(*extents), LMMU_GFP);
	if (!extents)
		return;
	list_extents(table, extents);
	sort(extents, count, sizeof(*extents), compare_spas, NULL);
	for (u32 i = 0; i < count; i++) {
		end = max(end, extents[i].first.spa + extents[i].length);
		extents[i].all_end = end;
		lmmu_yield_sometimes(i);
	}
	*rmap = (struct lmmu_rmap){ extents, count, count };
}

static bool still_reaches(const struct lmmu_pgtable *table, const struct lmmu_extent *extent,
			  const struct lmmu_spas *spas, struct lmmu_route *found)
{
	u64 last_spa = min(extent->first.spa + extent->length - 1, spas->last);
	struct lmmu_route route = extent->first;

	return lmmu_route_meets(&route, extent->length, spas) &&
	       search_table(table, route.npa, route.npa + last_spa - route.spa, spas, found);
}

/* How many of the sorted ones start at @spa or below. */
static u32 count_up_to(const struct lmmu_rmap *rmap, u64 spa)
{
	u32 low = 0, high = rmap->sorted;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (rmap->extents[middle].first.spa <= spa)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool lmmu_rmap_find(struct lmmu_rmap *rmap, const struct lmmu_pgtable *table,
		    const struct lmmu_spas *spas, struct lmmu_route *found)
{
	if (!table->mapped_bytes) {
		lmmu_rmap_clear(rmap);
		return false;
	}
	if (!rmap->extents)
		take_snapshot(rmap, table);
	if (!rmap->extents)
		return search_table(table, 0, LINKMMU_WHOLE_SPACE - 1, spas, found);

	for (u32 i = count_up_to(rmap, spas->last);
	     i-- && rmap->extents[i].all_end > spas->first;) {
		if (still_reaches(table, &rmap->extents[i], spas, found))
			return true;
		lmmu_yield_sometimes(i);
	}
	for (u32 i = rmap->sorted; i < rmap->count; i++)
		if (still_reaches(table, &rmap->extents[i], spas, found))
			return true;
	return false;
}
