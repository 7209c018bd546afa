// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/mmu.h"

#define FIRST_ROOM 8

static_assert(offsetof(struct lmmu_export, id) == 0 && offsetof(struct lmmu_import, id) == 0);

void lmmu_exports_clear(struct lmmu_exports *exports)
{
	kvfree(exports->exports.items);
	kvfree(exports->imports.items);
	exports->exports = (struct lmmu_records){};
	exports->imports = (struct lmmu_records){};
}

static enum linkmmu_reason make_room(struct lmmu *mmu, struct lmmu_records *records, size_t size)
{
	const struct lmmu_exports *all = &mmu->exports;
	u32 room = records->room ? 2 * records->room : FIRST_ROOM;
	void *items;

	if (all->exports.count + all->imports.count >= mmu->quotas.exports)
		lmmu_exports_tidy(mmu);
	if (all->exports.count + all->imports.count >= mmu->quotas.exports)
		return LINKMMU_ERR_MAX_EXPORTS;
	if (records->count < records->room)
		return LINKMMU_OK;
	items = kvmalloc_array(room, size, LMMU_GFP);
	if (!items)
		return LINKMMU_ERR_NO_MEMORY;
	if (records->count)
		memcpy(items, records->items, records->count * size);
	kvfree(records->items);
	records->items = items;
	records->room = room;
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_export_prepare(struct lmmu *mmu, struct lmmu_export **export)
{
	struct lmmu_records *exports = &mmu->exports.exports;
	enum linkmmu_reason reason = make_room(mmu, exports, sizeof(**export));

	if (reason)
		return reason;
	*export = (struct lmmu_export *)exports->items + exports->count;
	**export = (struct lmmu_export){ .id = mmu->exports.last_export_id + 1 };
	get_random_bytes((*export)->handle, sizeof((*export)->handle));
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_import_prepare(struct lmmu *mmu, struct lmmu_import **import)
{
	struct lmmu_records *imports = &mmu->exports.imports;
	enum linkmmu_reason reason = make_room(mmu, imports, sizeof(**import));

	if (reason)
		return reason;
	*import = (struct lmmu_import *)imports->items + imports->count;
	**import = (struct lmmu_import){ .id = mmu->exports.last_import_id + 1, .mapped = true };
	return LINKMMU_OK;
}

void lmmu_export_commit(struct lmmu *mmu)
{
	mmu->exports.exports.count++;
	mmu->exports.last_export_id++;
}

void lmmu_import_commit(struct lmmu *mmu, struct lmmu_export *export)
{
	mmu->exports.imports.count++;
	mmu->exports.last_import_id++;
	export->imports++;
}

void lmmu_exports_tidy(struct lmmu *mmu)
{
	struct lmmu_import *import, *imports = mmu->exports.imports.items;
	struct lmmu_export *export, *exports = mmu->exports.exports.items;
	u32 kept = 0;

	lmmu_for_each_import(import, mmu) {
		if (lmmu_import_serves(import, mmu->clock_ps))
			imports[kept++] = *import;
		else
			lmmu_find_export(mmu, import->export_id)->imports--;
	}
	mmu->exports.imports.count = kept;

	kept = 0;
	lmmu_for_each_export(export, mmu) {
		if (export->imports || !export->released || !export->reused)
			exports[kept++] = *export;
	}
	mmu->exports.exports.count = kept;
}

static int compare_ids(const void *first, const void *second)
{
	const u64 *a = first, *b = second;

	return *a < *b ? -1 : *a > *b;
}

static void *find(const struct lmmu_records *records, size_t size, u64 id)
{
	return records->count ? bsearch(&id, records->items, records->count, size, compare_ids) :
				NULL;
}

struct lmmu_export *lmmu_find_export(const struct lmmu *mmu, u64 id)
{
	return find(&mmu->exports.exports, sizeof(struct lmmu_export), id);
}

struct lmmu_import *lmmu_find_import(const struct lmmu *mmu, u64 id)
{
	return find(&mmu->exports.imports, sizeof(struct lmmu_import), id);
}

struct lmmu_export *lmmu_find_handle(const struct lmmu *mmu, const u64 handle[2])
{
	struct lmmu_export *export;

	lmmu_for_each_export(export, mmu) {
		/* In one step, so that the time taken tells nothing of a guess. */
		if (!((export->handle[0] ^ handle[0]) | (export->handle[1] ^ handle[1])))
			return export->revoked ? NULL : export;
	}
	return NULL;
}

enum linkmmu_reason lmmu_import_admit(const struct lmmu *mmu, const struct lmmu_import *import,
				      const struct linkmmu_burst *burst)
{
	const struct lmmu_export *export = lmmu_find_export(mmu, import->export_id);
	u64 end = burst->npa + (u64)burst->count * burst->bytes;
	bool inside = burst->npa >= export->npa && end <= export->npa + export->length;

	if (!lmmu_import_serves(import, burst->time_ps))
		return LINKMMU_ERR_NO_IMPORT;
	if (burst->flags & LINKMMU_BURST_PHYSICAL)
		inside = !export->length;
	return inside && burst->source == import->source ? LINKMMU_OK : LINKMMU_ERR_OUTSIDE_IMPORT;
}

void lmmu_import_note_use(struct lmmu *mmu, struct lmmu_import *import,
			  const struct linkmmu_burst *burst)
{
	lmmu_check_import_use(mmu, lmmu_find_export(mmu, import->export_id), burst);
	if (burst->time_ps < import->cached_until_ps)
		return;
	if (!(burst->flags & LINKMMU_BURST_PHYSICAL)) {
		u64 pte = lmmu_live_leaf(mmu, burst->npa).pte;

		if (!pte || pte & LMMU_PTE_RETRY)
			return;
	}
	import->cached_until_ps = LINKMMU_NEVER;
}

u64 lmmu_shootdown_done_ps(const struct lmmu *mmu)
{
	return mmu->clock_ps +
	       (lmmu_invalidation_is_timed(mmu) ? mmu->config.invalidate_latency_ps : 0);
}

void lmmu_import_shoot_down(const struct lmmu *mmu, struct lmmu_import *import)
{
	import->cached_until_ps = min(import->cached_until_ps, lmmu_shootdown_done_ps(mmu));
	import->shot_down = true;
}

static void end_import(struct lmmu_import *import)
{
	import->mapped = false;
	import->cached_until_ps = 0;
}

void lmmu_forget_source(struct lmmu *mmu, u16 source)
{
	struct lmmu_import *import;

	lmmu_for_each_import(import, mmu) {
		if (import->source == source)
			end_import(import);
	}
	lmmu_exports_tidy(mmu);
}

void lmmu_forget_peer(struct lmmu *mmu, u64 peer)
{
	struct lmmu_import *import;

	lmmu_for_each_import(import, mmu) {
		if (import->peer == peer)
			end_import(import);
	}
	lmmu_exports_tidy(mmu);
}

void lmmu_exports_reset(struct lmmu *mmu)
{
	struct lmmu_export *export;
	struct lmmu_import *import;

	lmmu_for_each_export(export, mmu)
		export->invalidated_ps = 0;
	lmmu_for_each_import(import, mmu)
		import->cached_until_ps = 0;
	lmmu_exports_tidy(mmu);
}
