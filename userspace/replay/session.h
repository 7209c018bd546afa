/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The Link MMU of a replay while it is open. */
#ifndef REPLAY_SESSION_H
#define REPLAY_SESSION_H

#include "replay/result.h"

struct session {
	struct replay *replay;
	struct linkmmu *mmu;
	struct linkmmu_limits limits;
	struct error *error;
};

/* Makes an error of a refused call, to which the caller adds what was asked. */
int session_refused(const struct session *session, int result, unsigned int reason);

/* The size of the page that is mapped at @npa, or @fallback if none is. */
uint64_t session_page_size(const struct session *session, uint64_t npa, uint64_t fallback);

/* Takes the next violation that is the file's mistake. False if there is none. */
bool session_next_mistake(const struct session *session, struct linkmmu_violation_record *record);

#endif /* REPLAY_SESSION_H */
