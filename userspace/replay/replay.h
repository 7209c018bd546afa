/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Feeds a replay file to one Link MMU. */
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include "config/settings.h"
#include "replay/result.h"

/* Leaves the results ready for spool_read(). */
int replay_run(struct replay *replay, struct replay_file *file, const struct settings *settings,
	       enum linkmmu_backend backend, struct error *error);

#endif /* REPLAY_REPLAY_H */
