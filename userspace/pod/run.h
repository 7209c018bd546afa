/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * One run of a schedule through the Link MMUs, from cold. If that does not show the
 * time with free translation, a second run finds it.
 */
#ifndef POD_RUN_H
#define POD_RUN_H

#include "pod/fabric/fabric.h"

#define RUN_MAX_WORKERS 1024

struct run_options {
	enum linkmmu_backend backend;
	uint32_t workers; /* 0 chooses by the machine and the work; no result depends on it */
	bool verify; /* needs a schedule that keeps its expectations */
	const struct observer *observer; /* or NULL */
};

/* The parts of a request's round trip, from leaving the port to the response. */
enum trip_part {
	TRIP_SERIALISATION,
	TRIP_NETWORK, /* two links and the switch */
	TRIP_SWITCH_QUEUE,
	TRIP_TRANSLATION,
	TRIP_ORDERED_WAIT, /* translated, but behind a request that is not */
	TRIP_MEMORY, /* the destination's on-chip fabric and memory */
	TRIP_RESPONSE,
	TRIP_PARTS,
};

struct run_result {
	uint64_t time_ps;
	uint64_t ideal_time_ps;
	uint64_t bytes_sent; /* between different GPUs */
	uint64_t requests_sent;
	uint64_t bytes_verified;
	uint64_t credit_wait_ps[CREDIT_HOPS]; /* as in struct fabric_totals */
	/* Means over the translated requests, or over all if none is translated. */
	double trip_ps[TRIP_PARTS];
	double translation_share;
	/* Summed over the GPUs, but for id and clock_ps, which are 0. */
	struct linkmmu_counters counters;
};

int run_schedule(const struct schedule *schedule, const struct settings *settings,
		 const struct run_options *options, struct run_result *result, struct error *error);

/* The same on a placement that the caller made, and may have tampered with. */
int run_placed(const struct placement *placement, const struct schedule *schedule,
	       const struct settings *settings, const struct run_options *options,
	       struct run_result *result, struct error *error);

int run_read_counters(const struct placement *placement, uint32_t gpu,
		      struct linkmmu_counters *counters, struct error *error);

#endif /* POD_RUN_H */
