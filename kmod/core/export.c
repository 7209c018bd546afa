// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/export.h"

void lmmu_exports_init(struct lmmu_exports *exports)
{
	INIT_LIST_HEAD(&exports->all);
	INIT_LIST_HEAD(&exports->revoked);
	INIT_LIST_HEAD(&exports->finished);
	INIT_LIST_HEAD(&exports->ending);
}

static void free_import(struct lmmu_exports *exports, struct lmmu_import *import)
{
	list_del_init(&import->node);
	list_del_init(&import->ending_node);
	list_del_init(&import->by_id.node);
	exports->nr_imports--;
	kfree(import);
}

static void free_export(struct lmmu_exports *exports, struct lmmu_export *export)
{
	list_del_init(&export->node);
	list_del_init(&export->state_node);
	list_del_init(&export->by_id.node);
	list_del_init(&export->by_handle.node);
	list_del_init(&export->by_buffer.node);
	exports->nr_exports--;
	kfree(export);
}

void lmmu_exports_clear(struct lmmu_exports *exports)
{
	struct lmmu_export *export;
	struct lmmu_import *import;

	lmmu_list_for_each(export, &exports->all, node) {
		lmmu_for_each_import(import, export)
			free_import(exports, import);
		free_export(exports, export);
	}
	lmmu_index_clear(&exports->by_id);
	lmmu_index_clear(&exports->by_handle);
	lmmu_index_clear(&exports->by_buffer);
	lmmu_index_clear(&exports->imports_by_id);
}

static bool is_full(const struct lmmu *mmu)
{
	return mmu->exports.nr_exports + mmu->exports.nr_imports >= mmu->quotas.exports;
}

static enum linkmmu_reason check_quota(struct lmmu *mmu)
{
	if (is_full(mmu))
		lmmu_exports_tidy(mmu);
	return is_full(mmu) ? LINKMMU_ERR_MAX_EXPORTS : LINKMMU_OK;
}

enum linkmmu_reason lmmu_export_prepare(struct lmmu *mmu, struct lmmu_export **export)
{
	struct lmmu_exports *exports = &mmu->exports;
	enum linkmmu_reason reason = check_quota(mmu);
	u32 count = exports->nr_exports + 1;

	if (reason)
		return reason;
	if (lmmu_index_reserve(&exports->by_id, count) ||
	    lmmu_index_reserve(&exports->by_handle, count) ||
	    lmmu_index_reserve(&exports->by_buffer, count))
		return LINKMMU_ERR_NO_MEMORY;
	*export = kzalloc(sizeof(**export), LMMU_GFP);
	if (!*export)
		return LINKMMU_ERR_NO_MEMORY;
	(*export)->id = exports->last_export_id + 1;
	get_random_bytes((*export)->handle, sizeof((*export)->handle));
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_import_prepare(struct lmmu *mmu, struct lmmu_import **import)
{
	struct lmmu_exports *exports = &mmu->exports;
	enum linkmmu_reason reason = check_quota(mmu);

	if (!reason)
		reason = lmmu_index_reserve(&exports->imports_by_id, exports->nr_imports + 1);
	if (reason)
		return reason;
	*import = kmalloc(sizeof(**import), LMMU_GFP);
	if (!*import)
		return LINKMMU_ERR_NO_MEMORY;
	**import = (struct lmmu_import){ .id = exports->last_import_id + 1, .mapped = true };
	return LINKMMU_OK;
}

void lmmu_export_commit(struct lmmu *mmu, struct lmmu_export *export)
{
	struct lmmu_exports *exports = &mmu->exports;

	INIT_LIST_HEAD(&export->imports);
	INIT_LIST_HEAD(&export->state_node);
	INIT_LIST_HEAD(&export->by_buffer.node);
	list_add_tail(&export->node, &exports->all);
	lmmu_index_add(&exports->by_id, &export->by_id, export->id);
	lmmu_index_add(&exports->by_handle, &export->by_handle, export->handle[0]);
	if (export->buffer)
		lmmu_index_add(&exports->by_buffer, &export->by_buffer, export->buffer);
	exports->nr_exports++;
	exports->last_export_id++;
}

void lmmu_import_commit(struct lmmu *mmu, struct lmmu_import *import)
{
	struct lmmu_exports *exports = &mmu->exports;

	INIT_LIST_HEAD(&import->ending_node);
	list_add_tail(&import->node, &import->export->imports);
	lmmu_index_add(&exports->imports_by_id, &import->by_id, import->id);
	exports->nr_imports++;
	exports->last_import_id++;
}

void lmmu_export_changed(struct lmmu *mmu, struct lmmu_export *export)
{
	list_del_init(&export->state_node);
	if (export->released && export->reused)
		list_add_tail(&export->state_node, &mmu->exports.finished);
	else if (export->revoked && !export->reused)
		list_add_tail(&export->state_node, &mmu->exports.revoked);
}

/* After a change to mapped or cached_until_ps. Most have ended, or end after all the others. */
static void import_changed(struct lmmu *mmu, struct lmmu_import *import)
{
	struct list_head *ending = &mmu->exports.ending, *prev;

	list_del_init(&import->ending_node);
	if (import->mapped || import->cached_until_ps == LINKMMU_NEVER)
		return;
	prev = lmmu_import_serves(import, mmu->clock_ps) ? ending->prev : ending;
	for (; prev != ending; prev = prev->prev, cond_resched()) {
		if (list_entry(prev, struct lmmu_import, ending_node)->cached_until_ps <=
		    import->cached_until_ps)
			break;
	}
	list_add(&import->ending_node, prev);
}

void lmmu_exports_tidy(struct lmmu *mmu)
{
	struct lmmu_exports *exports = &mmu->exports;
	struct lmmu_export *export;
	struct lmmu_import *import;

	lmmu_list_for_each(import, &exports->ending, ending_node) {
		if (lmmu_import_serves(import, mmu->clock_ps))
			break;
		export = import->export;
		free_import(exports, import);
		lmmu_export_changed(mmu, export);
	}
	lmmu_list_for_each(export, &exports->finished, state_node) {
		list_del_init(&export->state_node);
		if (list_empty(&export->imports))
			free_export(exports, export);
	}
}

struct lmmu_export *lmmu_find_export(const struct lmmu *mmu, u64 id)
{
	struct lmmu_key *key = lmmu_index_find(&mmu->exports.by_id, id, NULL);

	return key ? container_of(key, struct lmmu_export, by_id) : NULL;
}

struct lmmu_export *lmmu_find_handle(const struct lmmu *mmu, const u64 handle[2])
{
	struct lmmu_key *key = NULL;

	/* The time taken can tell of a few bits of the first word, and nothing of the second. */
	while ((key = lmmu_index_find(&mmu->exports.by_handle, handle[0], key))) {
		struct lmmu_export *export = container_of(key, struct lmmu_export, by_handle);

		if (export->handle[1] == handle[1])
			return export->revoked ? NULL : export;
	}
	return NULL;
}

struct lmmu_export *lmmu_next_export_of(const struct lmmu *mmu, u64 buffer,
					const struct lmmu_export *after)
{
	struct lmmu_key *key;

	key = lmmu_index_find(&mmu->exports.by_buffer, buffer, after ? &after->by_buffer : NULL);
	return key ? container_of(key, struct lmmu_export, by_buffer) : NULL;
}

struct lmmu_import *lmmu_find_import(const struct lmmu *mmu, u64 id)
{
	struct lmmu_key *key = lmmu_index_find(&mmu->exports.imports_by_id, id, NULL);

	return key ? container_of(key, struct lmmu_import, by_id) : NULL;
}

enum linkmmu_reason lmmu_import_admit(const struct lmmu *mmu, const struct lmmu_import *import,
				      const struct linkmmu_burst *burst)
{
	const struct lmmu_export *export = import->export;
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

void lmmu_import_shoot_down(struct lmmu *mmu, struct lmmu_import *import)
{
	import->cached_until_ps = min(import->cached_until_ps, lmmu_shootdown_done_ps(mmu));
	import->shot_down = true;
	import_changed(mmu, import);
}

void lmmu_import_unmap(struct lmmu *mmu, struct lmmu_import *import)
{
	import->mapped = false;
	import_changed(mmu, import);
}

static void end_import(struct lmmu *mmu, struct lmmu_import *import)
{
	import->cached_until_ps = 0;
	lmmu_import_unmap(mmu, import);
}

void lmmu_forget_source(struct lmmu *mmu, u16 source)
{
	struct lmmu_export *export;
	struct lmmu_import *import;

	lmmu_for_each_export(export, mmu) {
		lmmu_for_each_import(import, export) {
			if (import->source == source)
				end_import(mmu, import);
		}
	}
	lmmu_exports_tidy(mmu);
}

void lmmu_forget_peer(struct lmmu *mmu, u64 peer)
{
	struct lmmu_export *export;
	struct lmmu_import *import;

	lmmu_for_each_export(export, mmu) {
		lmmu_for_each_import(import, export) {
			if (import->peer == peer)
				end_import(mmu, import);
		}
	}
	lmmu_exports_tidy(mmu);
}

void lmmu_exports_reset(struct lmmu *mmu)
{
	struct lmmu_export *export;
	struct lmmu_import *import;

	lmmu_for_each_export(export, mmu) {
		export->invalidated_ps = 0;
		lmmu_for_each_import(import, export) {
			import->cached_until_ps = 0;
			import_changed(mmu, import);
		}
	}
	lmmu_exports_tidy(mmu);
}
