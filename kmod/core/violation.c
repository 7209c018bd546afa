// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/violation.h"

const char *lmmu_violation_name(unsigned int kind)
{
	static const char *const names[] = {
		[LINKMMU_MISSED_WITHDRAW] = "missed_withdraw",
		[LINKMMU_MISSED_UNMAP] = "missed_unmap",
		[LINKMMU_MISSED_INVALIDATE] = "missed_invalidate",
		[LINKMMU_MISSED_WAIT] = "missed_wait",
		[LINKMMU_MISSED_RELEASE] = "missed_release",
		[LINKMMU_MISSED_REUSE] = "missed_reuse",
		[LINKMMU_STALE_USE] = "stale_use",
		[LINKMMU_USE_AFTER_REVOKE] = "use_after_revoke",
		[LINKMMU_LATE_STORE] = "late_store",
		[LINKMMU_LATE_LOAD] = "late_load",
		[LINKMMU_MISSED_SHOOTDOWN] = "missed_shootdown",
		[LINKMMU_MISSED_RETRY] = "missed_retry",
		[LINKMMU_DOUBLE_RELEASE] = "double_release",
		[LINKMMU_NEVER_REVOKED] = "never_revoked",
	};

	return kind < ARRAY_SIZE(names) ? names[kind] : "unknown";
}
