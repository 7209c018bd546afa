// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/session.h"

#include <errno.h>
#include <string.h>

int session_refused(const struct session *session, int result, unsigned int reason)
{
	const char *cause = reason ? linkmmu_reason_text(reason) : strerror(-result);

	if (!reason || result == -ENOMEM || result == -EFAULT || result == -EINTR)
		return error_failed(session->error, "%s", cause);
	return error_bad_input(session->error, "%s", cause);
}

uint64_t session_page_size(const struct session *session, uint64_t npa, uint64_t fallback)
{
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = npa };

	return linkmmu_get_leaf(session->mmu, &leaf) ? fallback : leaf.page_size;
}

bool session_next_mistake(const struct session *session, struct linkmmu_violation_record *record)
{
	*record = (struct linkmmu_violation_record){ .size = sizeof(*record) };
	while (!linkmmu_read_violation(session->mmu, record))
		if (record->kind < REPLAY_MISTAKES &&
		    (record->kind != LINKMMU_STALE_USE || session->replay->timed))
			return true;
	return false;
}
