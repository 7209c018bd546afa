/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Plays a recording to a Link MMU of another design, with a rough stand-in for the fabric.
 * That gives estimates, which only choose the designs that are worth a run.
 */
#ifndef EXPERIMENT_SIZING_PLAYBACK_H
#define EXPERIMENT_SIZING_PLAYBACK_H

#include "experiment/sizing/recording.h"

struct estimate {
	double time_ps; /* good only beside that of another design */
	uint64_t p99_ps;
	bool ends_merging; /* by a miss that holds up its sender, or comes in the middle of a page */
};

/* Opens a Link MMU with the pages of @recording. The caller closes it, also after a failure. */
int playback_open(const struct recording *recording, enum linkmmu_backend backend,
		  struct linkmmu **mmu, struct error *error);

/* @settings are of the recording's network. With @is_crowded, jobs may hide each other's pauses. */
int playback_estimate(const struct recording *recording, struct linkmmu *mmu,
		      const struct settings *settings, bool is_crowded,
		      struct estimate estimates[STATES], struct error *error);

#endif /* EXPERIMENT_SIZING_PLAYBACK_H */
