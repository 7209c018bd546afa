// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/checker.h"
#include "trace.h"

/* Gives it its number and its time, and counts, traces and queues it. */
static void announce(struct lmmu *mmu, struct linkmmu_violation_record *violation)
{
	struct lmmu_violation_queue *queue = &mmu->violations;

	violation->sequence = mmu->counters.violations++;
	violation->time_ps = mmu->clock_ps;
	if (queue->count < LMMU_MAX_VIOLATIONS)
		queue->ring[(queue->oldest + queue->count++) % LMMU_MAX_VIOLATIONS] = *violation;
	trace_linkmmu_violation(mmu, violation);
	lmmu_warn_of_violation(mmu, violation);
}

static void report(struct lmmu *mmu, enum linkmmu_violation_kind kind, struct lmmu_route route,
		   u64 buffer)
{
	struct linkmmu_violation_record violation = {
		.kind = kind,
		.npa = route.npa,
		.spa = route.spa,
		.buffer = buffer,
		.source = LINKMMU_ANY_SOURCE,
	};

	announce(mmu, &violation);
}

static void report_export(struct lmmu *mmu, enum linkmmu_violation_kind kind,
			  const struct lmmu_export *export)
{
	report(mmu, kind, (struct lmmu_route){ .npa = export->npa }, export->buffer);
}

/* One call can make a search for each of a million exports. A killed caller is spared them. */
static bool gives_up(const struct lmmu *mmu)
{
	return lmmu_pgtable_is_killed(&mmu->table);
}

/* What the Link MMU's TLBs reach */

/* Whether an unfinished invalidation will drop the entry with @tag. */
static bool is_being_invalidated(const struct lmmu *mmu, u64 tag)
{
	for (u32 i = 0; i < mmu->invalidations.count; i++) {
		const struct lmmu_invalidation *unfinished = &mmu->invalidations.unfinished[i];

		if (lmmu_tag_overlaps(tag, unfinished->npa,
				      unfinished->npa + unfinished->length - 1))
			return true;
	}
	return false;
}

/* Looks for an entry that is in @export's NPAs or else reaches @spas, and names the mistake. */
struct search {
	const struct lmmu *mmu;
	const struct lmmu_export *export;
	const struct lmmu_spas *spas;
	bool stale_only;

	bool found;
	enum linkmmu_violation_kind kind;
	struct lmmu_route route;
};

/* Goes on past an entry that only lacks a wait, since another may lack more. */
static bool examine(const struct lmmu_entry *entry, void *context)
{
	struct lmmu_leaf leaf = lmmu_entry_leaf(entry), live;
	struct lmmu_route route = { lmmu_tag_npa(entry->tag), lmmu_leaf_translate(leaf, 0) };
	struct search *search = context;

	if (search->export ?
		    !lmmu_export_overlaps(search->export, route.npa, lmmu_leaf_size(leaf)) :
		    !lmmu_route_meets(&route, lmmu_leaf_size(leaf), search->spas))
		return false;

	live = lmmu_live_leaf(search->mmu, route.npa);
	if (live.pte && lmmu_leaf_translate(live, route.npa) == route.spa) {
		if (search->stale_only)
			return false;
		search->kind = LINKMMU_MISSED_UNMAP;
	} else if (is_being_invalidated(search->mmu, entry->tag)) {
		search->kind = LINKMMU_MISSED_WAIT;
	} else {
		search->kind = LINKMMU_MISSED_INVALIDATE;
	}
	search->route = route;
	search->found = true;
	return search->kind != LINKMMU_MISSED_WAIT;
}

static bool search_tlbs(const struct lmmu *mmu, struct search *search)
{
	search->mmu = mmu;
	if (!gives_up(mmu))
		lmmu_hierarchy_has(mmu->hierarchy, mmu->clock_ps, examine, search);
	return search->found;
}

/* These checks return whether they found a mistake. Without stale entries, leaves tell all. */
static bool check_tlbs(struct lmmu *mmu, struct search *search, u64 buffer)
{
	if (!mmu->may_be_stale || !search_tlbs(mmu, search))
		return false;
	report(mmu, search->kind, search->route, buffer);
	return true;
}

void lmmu_check_early_invalidation(struct lmmu *mmu, const struct lmmu_invalidation *invalidation)
{
	struct lmmu_export *export;

	lmmu_for_each_revoked(export, mmu) {
		struct search search = { .export = export };

		if (lmmu_export_overlaps(export, invalidation->npa, invalidation->length) &&
		    search_tlbs(mmu, &search))
			export->invalidated_ps = max(export->invalidated_ps, invalidation->done_ps);
	}
}

/* What reaches an export */

/* Those that its importers use: its NPAs, or the SPAs of a physical one. */
static bool addresses_are_free(const struct lmmu_export *export)
{
	return export->length ? export->reused : export->released;
}

/* A driver's own table can only be asked page by page. */
static bool find_leaf(const struct lmmu *mmu, const struct lmmu_export *export,
		      struct lmmu_route *route)
{
	u64 npa = export->npa, last = npa + export->length - 1;
	struct lmmu_leaf leaf = lmmu_pgtable_next(&mmu->table, &npa, last);

	while (mmu->drivers_table && npa <= last) {
		leaf = lmmu_live_leaf(mmu, npa);
		if (leaf.pte)
			break;
		npa = (npa | (lmmu_leaf_size(leaf) - 1)) + 1;
		cond_resched();
	}
	*route = (struct lmmu_route){ npa, lmmu_leaf_translate(leaf, npa) };
	return leaf.pte;
}

static bool check_translations(struct lmmu *mmu, const struct lmmu_export *export)
{
	struct search search = { .export = export };
	struct lmmu_route route;

	if (gives_up(mmu))
		return false;
	if (find_leaf(mmu, export, &route))
		report(mmu, LINKMMU_MISSED_UNMAP, route, export->buffer);
	else if (check_tlbs(mmu, &search, export->buffer))
		return true;
	else if (export->invalidated_ps > mmu->clock_ps)
		report_export(mmu, LINKMMU_MISSED_WAIT, export);
	else
		return false;
	return true;
}

static enum linkmmu_violation_kind why_it_serves(const struct lmmu_import *import)
{
	if (import->mapped)
		return LINKMMU_MISSED_WITHDRAW;
	if (import->cached_until_ps != LINKMMU_NEVER)
		return LINKMMU_MISSED_WAIT;
	return import->shot_down ? LINKMMU_MISSED_RETRY : LINKMMU_MISSED_SHOOTDOWN;
}

/* Names one importer for each kind of mistake. */
static void check_importers(struct lmmu *mmu, const struct lmmu_export *export)
{
	struct linkmmu_violation_record violation = { .npa = export->npa,
						      .buffer = export->buffer };
	const struct lmmu_import *import;
	unsigned long reported = 0;

	if (gives_up(mmu))
		return;
	lmmu_for_each_import(import, export) {
		enum linkmmu_violation_kind kind = why_it_serves(import);

		if (!lmmu_import_serves(import, mmu->clock_ps) || reported & BIT(kind))
			continue;
		reported |= BIT(kind);
		violation.kind = kind;
		violation.source = import->source;
		announce(mmu, &violation);
	}
}

void lmmu_check_npa_reuse(struct lmmu *mmu, struct lmmu_export *export)
{
	if (!export || export->reused) {
		report_export(mmu, LINKMMU_DOUBLE_RELEASE, export ?: &(struct lmmu_export){});
		return;
	}
	check_importers(mmu, export);
	check_translations(mmu, export);
	export->reused = true;
	lmmu_export_changed(mmu, export);
}

/* The leaves in the range may be the new export's already, so only importers tell. */
void lmmu_check_new_export(struct lmmu *mmu, u64 npa, u64 length)
{
	struct lmmu_export *old;

	lmmu_for_each_revoked(old, mmu) {
		if (!lmmu_export_overlaps(old, npa, length))
			continue;
		check_importers(mmu, old);
		old->reused = true;
		lmmu_export_changed(mmu, old);
	}
}

/* Freeing and reusing memory */

#define for_each_freed(range, checker)                                                       \
	for ((range) = (checker).freed;                                                      \
	     (range) < (checker).freed + min_t(u64, (checker).frees, LMMU_REMEMBERED_FREES); \
	     (range)++)

static bool overlaps(const struct lmmu_freed *freed, u64 spa, u64 length)
{
	return spa < freed->spa + freed->length && freed->spa < spa + length;
}

static bool is_dangling(const struct lmmu *mmu, u64 spa)
{
	const struct lmmu_freed *freed;

	for_each_freed(freed, mmu->checker) {
		if (freed->dangling && overlaps(freed, spa, 1))
			return true;
	}
	return false;
}

static bool was_released(const struct lmmu *mmu, const struct linkmmu_unpin *unpin)
{
	const struct lmmu_export *export;
	const struct lmmu_freed *freed;

	if (unpin->buffer && unpin->flags & LINKMMU_UNPIN_UNBACKED) {
		lmmu_for_each_export_of(export, mmu, unpin->buffer) {
			if (!export->released)
				return false;
		}
		return true;
	}
	for_each_freed(freed, mmu->checker) {
		if (!freed->reused && overlaps(freed, unpin->spa, unpin->length))
			return true;
	}
	return false;
}

void lmmu_check_empty_unpin(struct lmmu *mmu, const struct linkmmu_unpin *unpin)
{
	/* "Whatever is left" names no buffer. */
	if (unpin->length < LINKMMU_WHOLE_SPACE && was_released(mmu, unpin))
		report(mmu, LINKMMU_DOUBLE_RELEASE, (struct lmmu_route){ .spa = unpin->spa },
		       unpin->buffer);
}

/* Their NPAs show what SPAs cannot: importers, a driver's own leaves, and a missing wait. */
static bool release_exports(struct lmmu *mmu, u64 buffer, bool found)
{
	struct lmmu_export *export;

	lmmu_for_each_export_of(export, mmu, buffer) {
		if (export->released)
			continue;
		if (!export->length)
			check_importers(mmu, export);
		else if (!export->reused && !found)
			found = check_translations(mmu, export);
		export->revoked = true;
		export->released = true;
		lmmu_export_changed(mmu, export);
	}
	lmmu_exports_tidy(mmu);
	return found;
}

static bool find_leaf_to(struct lmmu *mmu, const struct lmmu_spas *spas, struct lmmu_route *route)
{
	return lmmu_rmap_find(&mmu->checker.rmap, &mmu->table, spas, route);
}

void lmmu_check_unpin(struct lmmu *mmu, const struct linkmmu_unpin *unpin)
{
	struct lmmu_spas spas = { .first = unpin->spa, .last = unpin->spa + unpin->length - 1 };
	struct lmmu_checker *checker = &mmu->checker;
	struct lmmu_route route;
	bool found;

	if (!unpin->unpinned_bytes)
		lmmu_check_empty_unpin(mmu, unpin);
	if (!(unpin->flags & LINKMMU_UNPIN_UNBACKED))
		spas.only = &mmu->memory.regions;

	found = find_leaf_to(mmu, &spas, &route);
	if (found)
		report(mmu, LINKMMU_MISSED_UNMAP, route, unpin->buffer);
	else
		found = check_tlbs(mmu, &(struct search){ .spas = &spas }, unpin->buffer);
	if (unpin->buffer)
		found = release_exports(mmu, unpin->buffer, found);
	checker->freed[checker->frees++ % LMMU_REMEMBERED_FREES] =
		(struct lmmu_freed){ unpin->spa, unpin->length, .dangling = found };
}

void lmmu_check_spa_reuse(struct lmmu *mmu, u64 spa, u64 length)
{
	struct lmmu_spas spas = { .first = spa, .last = spa + length - 1 };
	struct lmmu_freed *freed;
	bool found;

	found = check_tlbs(mmu, &(struct search){ .spas = &spas, .stale_only = true }, 0);
	for_each_freed(freed, mmu->checker) {
		if (!overlaps(freed, spa, length))
			continue;
		freed->reused = true;
		if (spa <= freed->spa && spa + length >= freed->spa + freed->length)
			freed->dangling = found;
	}
}

/* Requests that meet a mistake */

static void report_request(struct lmmu *mmu, const struct linkmmu_burst *burst,
			   struct linkmmu_violation_record *violation)
{
	if (burst->flags & LINKMMU_BURST_PHYSICAL)
		violation->spa = burst->npa;
	else
		violation->npa = burst->npa;
	violation->source = burst->source;
	announce(mmu, violation);
}

/*
 * Between an unmap and the end of its invalidation, stale entries serve in any driver. One that
 * writes its own table cannot even start the invalidation in the same step as a change.
 */
void lmmu_check_stale_use(struct lmmu *mmu, const struct linkmmu_burst *burst,
			  struct lmmu_leaf used, struct lmmu_leaf live)
{
	u64 spa = lmmu_leaf_translate(used, burst->npa);
	struct linkmmu_violation_record violation = { .kind = LINKMMU_STALE_USE, .spa = spa };
	bool moved = live.pte && lmmu_leaf_translate(live, burst->npa) != spa &&
		     !mmu->drivers_table &&
		     !is_being_invalidated(mmu, lmmu_tag(burst->npa, used.shift));

	if (used.pte && (moved || is_dangling(mmu, spa)))
		report_request(mmu, burst, &violation);
}

void lmmu_check_abort(struct lmmu *mmu, const struct linkmmu_burst *burst,
		      const struct linkmmu_completion *done)
{
	struct linkmmu_violation_record violation = { .kind = LINKMMU_USE_AFTER_REVOKE,
						      .spa = done->spa };

	if (!(done->flags & LINKMMU_COMPLETION_STALE) && done->outcome != LINKMMU_UNTRANSLATED &&
	    is_dangling(mmu, done->spa))
		report_request(mmu, burst, &violation);
}

void lmmu_check_import_use(struct lmmu *mmu, const struct lmmu_export *export,
			   const struct linkmmu_burst *burst)
{
	struct linkmmu_violation_record violation = { .kind = LINKMMU_USE_AFTER_REVOKE,
						      .buffer = export->buffer };
	const struct lmmu_export *other;

	if (!addresses_are_free(export) || burst->op == LINKMMU_OP_PREFETCH)
		return;
	lmmu_for_each_export(other, mmu) {
		if (!export->length || other->reused || !lmmu_export_overlaps(other, burst->npa, 1))
			continue;
		violation.kind = burst->op == LINKMMU_OP_READ ? LINKMMU_LATE_LOAD :
								LINKMMU_LATE_STORE;
		violation.other_buffer = other->buffer;
	}
	report_request(mmu, burst, &violation);
}

/* Audits */

static void audit_revoke(struct lmmu *mmu, const struct lmmu_export *export)
{
	if (!addresses_are_free(export))
		check_importers(mmu, export);
	if (!export->reused)
		check_translations(mmu, export);
	if (!export->released)
		report_export(mmu, LINKMMU_MISSED_RELEASE, export);
	if (!export->reused)
		report_export(mmu, LINKMMU_MISSED_REUSE, export);
}

static void audit_memory(struct lmmu *mmu)
{
	struct lmmu_spas all = { 0, LINKMMU_WHOLE_SPACE - 1, &mmu->memory.regions };
	struct lmmu_route route = {};

	if (!mmu->memory.regions.mapped_bytes)
		return;
	if (find_leaf_to(mmu, &all, &route)) {
		report(mmu, LINKMMU_NEVER_REVOKED, route, 0);
		return;
	}
	route = (struct lmmu_route){};
	lmmu_pgtable_next(all.only, &route.spa, all.last);
	report(mmu, LINKMMU_MISSED_RELEASE, route, 0);
}

void lmmu_audit(struct lmmu *mmu, u64 buffer, bool final)
{
	const struct lmmu_export *export;
	bool memory_is_named = false;

	lmmu_for_each_export(export, mmu) {
		if (buffer && export->buffer != buffer)
			continue;
		if (export->revoked)
			audit_revoke(mmu, export);
		else if (final)
			report_export(mmu, LINKMMU_NEVER_REVOKED, export);
		memory_is_named |= !export->revoked || !export->released;
	}
	if (final && !buffer && !memory_is_named)
		audit_memory(mmu);
}
