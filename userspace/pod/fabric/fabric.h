/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Runs a schedule over ports, one level of switches and, if asked, the Link MMUs. */
#ifndef POD_FABRIC_FABRIC_H
#define POD_FABRIC_FABRIC_H

#include "pod/fabric/observer.h"
#include "pod/fabric/uses.h"

/* How the TLBs are filled ahead of a collective's stores. */
enum warm {
	WARM_NONE,
	WARM_PRETRANSLATE, /* by the sources, with small requests across the fabric */
	WARM_PREFETCH, /* by each destination's own software */
	WARM_MODES,
};

extern const char *const warm_names[WARM_MODES];

struct fabric_job {
	const struct schedule *schedule;
	const struct settings *settings;
	const struct placement *placement;
	const struct observer *observer; /* or NULL */
	uint64_t compute_start_ps; /* no earlier than any Link MMU's last arrival */
	uint64_t start_ps; /* of the collective, when the compute time ends */
	enum warm warm;
	struct page_uses *kept_uses; /* or NULL; for jobs that differ only in their times */
	uint32_t workers; /* at least 1 */
	bool ideal; /* translation takes no time, and no Link MMU is asked */
	bool moves_data;
};

/* A bool that says whether requests are translated is one of these too. */
enum trip_kind {
	TRIPS_UNTRANSLATED,
	TRIPS_TRANSLATED,
	TRIP_KINDS,
};

/* A billion requests that wait for 20 ms each would overflow 64 bits of picoseconds. */
struct trip_sums {
	uint64_t requests;
	__uint128_t serialisation_ps;
	__uint128_t switch_queue_ps;
	__uint128_t station_ps; /* from the arrival until the station forwards it; if translated */
};

void trip_sums_add(struct trip_sums *sum, const struct trip_sums *part);

/* Who waits for credits: a port, or an output of the switch. */
enum credit_hop {
	HOP_TO_SWITCH,
	HOP_TO_STATION,
	CREDIT_HOPS,
};

struct fabric_totals {
	uint64_t end_ps;
	/*
	 * What end_ps would be with free translation, if that is known already, else 0.
	 * Translation reaches a sender only through tags, credits and dependencies. If
	 * nothing waited for tags or credits and the schedule has no dependencies, every burst
	 * would have left and arrived when it did.
	 */
	uint64_t ideal_end_ps;
	bool waited_for_tags;
	uint64_t credit_wait_ps[CREDIT_HOPS]; /* in all, of the link that waited longest */
	struct trip_sums trips[TRIP_KINDS];
};

int fabric_run(const struct fabric_job *job, struct fabric_totals *totals, struct error *error);

#endif /* POD_FABRIC_FABRIC_H */
