/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A trace file, read to its end, with each row checked as far as it can be on its own. */
#ifndef REPLAY_TRACE_H
#define REPLAY_TRACE_H

#include "replay/row.h"
#include "replay/spool.h"

struct trace {
	const char *name;
	struct spool rows;
	uint64_t nr_rows;
	uint64_t nr_requests;
	bool has_maps;
	bool has_data;
};

/* @path may be "-", and must outlive the trace. On failure there is nothing to free. */
int trace_read(struct trace *trace, const char *path, const struct linkmmu_config *config,
	       struct error *error);
void trace_free(struct trace *trace);

#endif /* REPLAY_TRACE_H */
