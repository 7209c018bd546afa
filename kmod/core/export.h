/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Exports, and the remote GPUs' imports of them. An import is the part of an importer's
 * page table and TLB that leads here. Keeping it with the exporter lets the checker see
 * it, and no call needs two Link MMUs.
 */
#ifndef LMMU_EXPORT_H
#define LMMU_EXPORT_H

#include "host.h"

struct lmmu;

struct lmmu_export {
	u64 id;
	u64 handle[2];
	u64 npa;
	u64 length; /* 0 for a physical one */
	u64 buffer;
	u64 invalidated_ps; /* see lmmu_check_early_invalidation() */
	u32 imports;
	bool revoked; /* at least in part */
	bool released; /* its memory was freed, or it names none */
	bool reused; /* its NPAs were given back, or it has none */
};

struct lmmu_import {
	u64 id;
	u64 export_id;
	u64 peer; /* the file that made it, or 0 for the owner */
	u64 cached_until_ps; /* LINKMMU_NEVER from a fill until a shootdown */
	u16 source;
	bool mapped;
	bool shot_down; /* ever */
};

/* An array of either, by rising id. */
struct lmmu_records {
	void *items;
	u32 count;
	u32 room;
};

struct lmmu_exports {
	struct lmmu_records exports;
	struct lmmu_records imports;
	u64 last_export_id;
	u64 last_import_id;
};

/* There may be a million, so these yield. */
#define lmmu_for_each_record(record, records)                                          \
	for ((record) = (records).items;                                               \
	     (record) && (record) < (typeof(record))(records).items + (records).count; \
	     (record)++, cond_resched())
#define lmmu_for_each_export(export, mmu) lmmu_for_each_record(export, (mmu)->exports.exports)
#define lmmu_for_each_import(import, mmu) lmmu_for_each_record(import, (mmu)->exports.imports)

/* Forgets all exports and imports. */
void lmmu_exports_clear(struct lmmu_exports *exports);

/*
 * Each makes room for one, and gives it its id. Fill it in, and commit it or leave it.
 * These and lmmu_exports_tidy() move the records.
 */
enum linkmmu_reason lmmu_export_prepare(struct lmmu *mmu, struct lmmu_export **export);
enum linkmmu_reason lmmu_import_prepare(struct lmmu *mmu, struct lmmu_import **import);
void lmmu_export_commit(struct lmmu *mmu);
void lmmu_import_commit(struct lmmu *mmu, struct lmmu_export *export);

/* Forgets the imports that have ended, and the exports with nothing left to do. */
void lmmu_exports_tidy(struct lmmu *mmu);

/* NULL if there is none. */
struct lmmu_export *lmmu_find_export(const struct lmmu *mmu, u64 id);
struct lmmu_export *lmmu_find_handle(const struct lmmu *mmu, const u64 handle[2]);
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
void lmmu_import_shoot_down(const struct lmmu *mmu, struct lmmu_import *import);

/* End all imports of a GPU that reboots, and of a peer's file that was closed. */
void lmmu_forget_source(struct lmmu *mmu, u16 source);
void lmmu_forget_peer(struct lmmu *mmu, u64 peer);

/* For a clock that starts again. */
void lmmu_exports_reset(struct lmmu *mmu);

#endif /* LMMU_EXPORT_H */
