/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The words for the ABI's enums. Tracepoints and the library take them from these
 * lists, so that they cannot differ. NAME(value, word) is the user's to define.
 */
#ifndef LMMU_NAMES_H
#define LMMU_NAMES_H

/* clang-format off */
#define LMMU_OUTCOME_NAMES(NAME)					\
	NAME(LINKMMU_L1_HIT, "l1_hit")					\
	NAME(LINKMMU_L1_PENDING, "l1_pending")				\
	NAME(LINKMMU_L2_HIT, "l2_hit")					\
	NAME(LINKMMU_L2_PENDING, "l2_pending")				\
	NAME(LINKMMU_WALK, "walk")					\
	NAME(LINKMMU_UNTRANSLATED, "untranslated")

#define LMMU_OP_NAMES(NAME)						\
	NAME(LINKMMU_OP_READ, "read")					\
	NAME(LINKMMU_OP_WRITE, "write")					\
	NAME(LINKMMU_OP_FETCH_ADD, "fetch-add")				\
	NAME(LINKMMU_OP_SWAP, "swap")					\
	NAME(LINKMMU_OP_COMPARE_SWAP, "compare-swap")			\
	NAME(LINKMMU_OP_PREFETCH, "prefetch")

#define LMMU_STATUS_NAMES(NAME)						\
	NAME(LINKMMU_STATUS_OKAY, "okay")				\
	NAME(LINKMMU_STATUS_TARGET_ABORT, "target_abort")		\
	NAME(LINKMMU_STATUS_DECODE_ERROR, "decode_error")		\
	NAME(LINKMMU_STATUS_PROTECTION_VIOLATION, "protection_violation") \
	NAME(LINKMMU_STATUS_RETRY, "retry")

#define LMMU_CAUSE_NAMES(NAME)						\
	NAME(LINKMMU_CAUSE_NONE, "none")				\
	NAME(LINKMMU_CAUSE_UNMAPPED, "unmapped")			\
	NAME(LINKMMU_CAUSE_SOURCE, "source")				\
	NAME(LINKMMU_CAUSE_RIGHTS, "rights")				\
	NAME(LINKMMU_CAUSE_NOT_PINNED, "not_pinned")			\
	NAME(LINKMMU_CAUSE_RETRY, "retry")
/* clang-format on */

#endif /* LMMU_NAMES_H */
