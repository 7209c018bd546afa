/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The checker. It follows no sequence of steps: whenever something is given up, it looks at
 * what can still reach it. It changes nothing that a request could see, and never fails.
 */
#ifndef LMMU_CHECKER_H
#define LMMU_CHECKER_H

#include "core/export.h"

/* Before memory is unpinned, and for an unpin that has found none. */
void lmmu_check_unpin(struct lmmu *mmu, const struct linkmmu_unpin *unpin);
void lmmu_check_empty_unpin(struct lmmu *mmu, const struct linkmmu_unpin *unpin);

/* After SPAs were pinned or mapped. */
void lmmu_check_spa_reuse(struct lmmu *mmu, u64 spa, u64 length);

/* Marks the NPAs of @export as given back. It is NULL for one that has ended. */
void lmmu_check_npa_reuse(struct lmmu *mmu, struct lmmu_export *export);

/* Likewise for the revoked exports that a new one overlaps. */
void lmmu_check_new_export(struct lmmu *mmu, u64 npa, u64 length);

/*
 * Before an invalidation that acts ahead of the clock. It leaves no entry by which a missing wait
 * would show, so the revoked exports that had one remember when it is done.
 */
void lmmu_check_early_invalidation(struct lmmu *mmu, const struct lmmu_invalidation *invalidation);

/* For requests that used a stale entry, that found no memory, and that came through an import. */
void lmmu_check_stale_use(struct lmmu *mmu, const struct linkmmu_burst *burst,
			  struct lmmu_leaf used, struct lmmu_leaf live);
void lmmu_check_abort(struct lmmu *mmu, const struct linkmmu_burst *burst,
		      const struct linkmmu_completion *done);
void lmmu_check_import_use(struct lmmu *mmu, const struct lmmu_export *export,
			   const struct linkmmu_burst *burst);

/* See struct linkmmu_audit. */
void lmmu_audit(struct lmmu *mmu, u64 buffer, bool final);

#endif /* LMMU_CHECKER_H */
