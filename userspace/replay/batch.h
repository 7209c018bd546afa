/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Cuts rows into bursts, submits many at once, and turns their completions into results. */
#ifndef REPLAY_BATCH_H
#define REPLAY_BATCH_H

#include "replay/session.h"

/* Bursts that wait to be submitted together. */
struct batch {
	const struct session *session;
	struct linkmmu_burst *bursts;
	uint32_t *lines;
	struct linkmmu_completion *completions;
	struct linkmmu_atomic *data; /* one for each request; reads and writes pack theirs */
	uint32_t nr_bursts;
	uint32_t nr_requests;
};

/* Call batch_free() also after a failure. */
int batch_init(struct batch *batch, const struct session *session);
void batch_free(struct batch *batch);

/* Queues as many of @row's requests as make one burst, and takes them off @row. */
int batch_add(struct batch *batch, struct replay_row *row, uint32_t most);
int batch_submit(struct batch *batch);

#endif /* REPLAY_BATCH_H */
