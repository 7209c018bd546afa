/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The JSON of PyTorch's profiler as a stream of flat records, of which only one is in memory. */
#ifndef WORKLOADS_TRACE_KINETO_EVENTS_H
#define WORKLOADS_TRACE_KINETO_EVENTS_H

#include <stdint.h>

#include "workloads/trace/files.h"

#define KINETO_MAX_DEPTH 64
#define KINETO_MAX_TOKEN_BYTES (64 << 20)
#define KINETO_MAX_FIELD_BYTES (64 << 10) /* of one that is read; the rest is cut off */

enum kineto_record {
	RECORD_EVENT, /* of traceEvents, with its args */
	RECORD_JOB, /* distributedInfo */
	RECORD_GROUP, /* of its pg_config */
};

enum kineto_field {
	FIELD_PHASE,
	FIELD_CATEGORY,
	FIELD_NAME,
	FIELD_PID,
	FIELD_TID,
	FIELD_START,
	FIELD_DURATION,

	FIELD_EXTERNAL_ID,
	FIELD_CORRELATION,
	FIELD_STREAM,
	FIELD_INPUT_DIMS,
	FIELD_INPUT_TYPE,
	FIELD_COLLECTIVE,
	FIELD_DTYPE,
	FIELD_IN_ELEMENTS,
	FIELD_OUT_ELEMENTS,
	FIELD_SPLITS,
	FIELD_FIRST_RANK,
	FIELD_RANK_STRIDE,
	FIELD_PEER_PLACE,
	FIELD_PEER_RANK,

	/* Of a group too. */
	FIELD_GROUP_NAME,
	FIELD_GROUP_SIZE,
	FIELD_GROUP_RANKS,

	FIELD_RANK,
	FIELD_WORLD,
	KINETO_FIELDS,
};

struct kineto_fields {
	ARRAY(char) texts[KINETO_FIELDS];
	uint64_t number; /* of an event, from 0 */
};

/* Empty if it is absent. A list is spelt as in "[[8,64,],]", be it one or a string in the file. */
static inline const char *field_text(const struct kineto_fields *fields, enum kineto_field field)
{
	return fields->texts[field].count ? fields->texts[field].items : "";
}

typedef int kineto_taker(void *context, enum kineto_record record,
			 const struct kineto_fields *fields, struct error *error);

/* Errors leave the name out. @has_events tells a profile from other JSON. */
int kineto_parse(const char *path, kineto_taker *take, void *context, bool *has_events,
		 struct error *error);

#endif /* WORKLOADS_TRACE_KINETO_EVENTS_H */
