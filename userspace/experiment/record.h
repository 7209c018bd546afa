/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* When each transfer and each walk of a run began and ended, kept by the GPU that received it. */
#ifndef EXPERIMENT_RECORD_H
#define EXPERIMENT_RECORD_H

#include <stdatomic.h>

#include "fabric/fabric.h"

#define RECORD_MAX_INTERVALS 1000000

enum interval_kind {
	INTERVAL_TRANSFER, /* from its first request leaving a port until its last is in memory */
	INTERVAL_WALK, /* from the arrival of the request that walked until it is translated */
	INTERVAL_KINDS,
};

struct interval {
	uint64_t start_ps;
	uint64_t end_ps;
	union {
		uint64_t npa; /* of a walk */
		uint64_t bytes; /* of a transfer */
	};
	uint32_t lane;
	uint16_t source;
	uint16_t station; /* of a transfer that is routed by address: any that it takes */
	uint16_t members; /* of a sum */
	uint8_t op_kind;
	uint8_t tenant; /* of a transfer */
	uint8_t reads;
	bool translated;
	bool in_nic; /* a walk of the NIC's Link MMU */
};

struct track {
	ARRAY(struct interval) intervals;
	uint32_t lanes;
};

struct interval_place {
	uint32_t gpu;
	uint32_t index;
};

struct record {
	uint32_t first_gpu;
	uint32_t end_gpu;
	struct track (*tracks)[INTERVAL_KINDS]; /* by GPU */
	ARRAY(struct interval_place) transfers; /* by operation, of all graphs in turn */
	size_t nr_transfers;
	atomic_size_t nr_walks;
};

/* For the GPUs from @first_gpu up to @end_gpu. Call record_free() also after a failure. */
int record_init(struct record *record, uint32_t first_gpu, uint32_t end_gpu, struct error *error);
void record_free(struct record *record);

/* For an observer's calls of the same names. */
int record_submitted(struct record *record, const struct submission *submission,
		     struct error *error);
int record_translated(struct record *record, const struct observed_batch *batch,
		      struct error *error);
void record_arrived(struct record *record, uint64_t op, uint32_t station, uint64_t left_ps,
		    uint64_t stored_ps);

/* Sorts each track by time, and gives each interval the lowest lane in which it overlaps no other. */
int record_end(struct record *record, struct error *error);

#endif /* EXPERIMENT_RECORD_H */
