/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Exports, and the remote GPUs' imports of them. An import is the part of an importer's
 * page table and TLB that leads here. Keeping it with the exporter lets the checker see
 * it, and no call needs two Link MMUs.
 */
#ifndef LMMU_EXPORT_H
#define LMMU_EXPORT_H

#include "core/mmu.h"

struct lmmu_export {
	u64 id;
	u64 handle[2];
	u64 npa;
	u64 length; /* 0 for a physical one */
	u64 buffer;
	u64 invalidated_ps; /* see lmmu_check_early_invalidation() */
	struct list_head imports; /* oldest first */
	struct list_head node;
	struct list_head state_node; /* on the revoked or the finished, or neither */
	struct lmmu_key by_id, by_handle, by_buffer;
	bool revoked; /* at least in part */
	bool released; /* its memory was freed, or it names none */
	bool reused; /* its NPAs were given back, or it has none */
};

struct lmmu_import {
	u64 id;
	struct lmmu_export *export;
	u64 peer; /* the file that made it, or 0 for the owner */
	u64 cached_until_ps; /* LINKMMU_NEVER from a fill until a shootdown */
	struct list_head node;
	struct list_head ending_node;
	struct lmmu_key by_id;
	u16 source;
	bool mapped;
	bool shot_down; /* ever */
};

#define lmmu_for_each_export(export, mmu) lmmu_list_for_each(export, &(mmu)->exports.all, node)
#define lmmu_for_each_revoked(export, mmu) \
	lmmu_list_for_each(export, &(mmu)->exports.revoked, state_node)
#define lmmu_for_each_import(import, export) lmmu_list_for_each(import, &(export)->imports, node)
#define lmmu_for_each_export_of(export, mmu, buffer)                      \
	for ((export) = lmmu_next_export_of(mmu, buffer, NULL); (export); \
	     (export) = lmmu_next_export_of(mmu, buffer, export), cond_resched())

void lmmu_exports_init(struct lmmu_exports *exports);

/* Forgets all exports and imports. */
void lmmu_exports_clear(struct lmmu_exports *exports);

/* Each makes one, with its id, and may tidy. Fill it in, and commit it or kfree() it. */
enum linkmmu_reason lmmu_export_prepare(struct lmmu *mmu, struct lmmu_export **export);
enum linkmmu_reason lmmu_import_prepare(struct lmmu *mmu, struct lmmu_import **import);
void lmmu_export_commit(struct lmmu *mmu, struct lmmu_export *export);
void lmmu_import_commit(struct lmmu *mmu, struct lmmu_import *import);

/* After a change to revoked, released or reused. */
void lmmu_export_changed(struct lmmu *mmu, struct lmmu_export *export);

/* Frees the imports that have ended, and the exports with nothing left to do. */
void lmmu_exports_tidy(struct lmmu *mmu);

/* NULL if there is none. */
struct lmmu_export *lmmu_find_export(const struct lmmu *mmu, u64 id);
struct lmmu_export *lmmu_find_handle(const struct lmmu *mmu, const u64 handle[2]);
struct lmmu_export *lmmu_next_export_of(const struct lmmu *mmu, u64 buffer,
					const struct lmmu_export *after);
struct lmmu_import *lmmu_find_import(const struct lmmu *mmu, u64 id);

static inline bool lmmu_export_overlaps(const struct lmmu_export *export, u64 npa, u64 length)
{
	return npa < export->npa + export->length && export->npa < npa + length;
}

static inline bool lmmu_import_serves(const struct lmmu_import *import, u64 time_ps)
{
	return import->mapped || time_ps < import->cached_until_ps;
}

/* Whether @burst, which has been checked, can come through @import. */
enum linkmmu_reason lmmu_import_admit(const struct lmmu *mmu, const struct lmmu_import *import,
				      const struct linkmmu_burst *burst);

/* After it has. */
void lmmu_import_note_use(struct lmmu *mmu, struct lmmu_import *import,
			  const struct linkmmu_burst *burst);

/* When a shootdown that starts at the clock is done. */
u64 lmmu_shootdown_done_ps(const struct lmmu *mmu);
void lmmu_import_shoot_down(struct lmmu *mmu, struct lmmu_import *import);
void lmmu_import_unmap(struct lmmu *mmu, struct lmmu_import *import);

/* End all imports of a GPU that reboots, and of a peer's file that was closed. */
void lmmu_forget_source(struct lmmu *mmu, u16 source);
void lmmu_forget_peer(struct lmmu *mmu, u64 peer);

/* For a clock that starts again. */
void lmmu_exports_reset(struct lmmu *mmu);

#endif /* LMMU_EXPORT_H */
