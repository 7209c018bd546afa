/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The fabric of Documentation/model.rst, as plainly as it can be put: one list of events, no
 * windows, no merging, and a step for each request. It knows no bundle: every station has its own
 * links, port, tags and credits. It shares no code with the fabric.
 *
 * Both must also follow these rules, which are too fine for the manual:
 * - A transfer goes to the back of its port as its burst starts, and a new one joins there. Those
 *   that become ready together join by destination, from the next rank up, then in graph order.
 * - A burst ends with its page. The short request at either end of a transfer is a burst alone.
 * - A burst takes its tags before it crosses the source's chip, and then waits for its credits. It
 *   has no more requests than the port has tags, and frees them all at its last response.
 * - At a switch's output, ties go to the lower source. Of a request and a response that could both
 *   start onto a link, the kind that did not send last goes first.
 * - A request takes a credit for each 64 bytes of data. A port has them back a link's latency after
 *   the switch has sent it on, and an output a link's and a switch's after the station has.
 * - A load for a sum takes a tag but no credit, and a term of the sum credits but no tag.
 * - A GPU's copies to or from its host run one after the other, in the order of their readiness.
 */
#ifndef TESTS_FABRIC_MODEL_H
#define TESTS_FABRIC_MODEL_H

#include "experiment/run.h"
#include "model/basics.h"

/* What makes a run hard. */
enum hardship {
	HARD_TAG_STALL,
	HARD_PORT_CREDIT_STALL,
	HARD_OUTPUT_CREDIT_STALL,
	HARD_RESPONSE_CREDIT_STALL,
	HARD_SWITCH_QUEUE,
	HARD_SWITCH_TIE,
	HARD_CHANNEL_TIE, /* between a request and a response */
	HARD_ORDERED_WAIT,
	HARD_JOIN_OF_BUSY_PORT,
	HARD_COPY_QUEUE,
	HARD_LATE_CONTRIBUTION, /* that came after another to the same sum */
	HARD_CUT_FOR_OTHER_LEG,
	HARD_LONG_BURST, /* that takes longer to send than to reach its station */
	HARD_REPLAY,
	HARD_PROBE,
	HARD_PREFETCH_ON_THE_WAY,
	HARD_FLUSH,
	HARDSHIPS,
};

/* How often each has come up, in all models so far. */
extern uint64_t hardships[HARDSHIPS];

ARRAY_STRUCT(samples, uint64_t);

struct trips {
	uint64_t requests;
	unsigned __int128 ps[TRIP_PARTS];
	struct samples latencies[LATENCY_KINDS];
};

/* Over the requests between different GPUs. All zeros is an empty one. */
struct measures {
	bool keeps_latencies;
	uint64_t bytes_sent;
	struct trips trips[2]; /* by whether they were translated */
};

struct model_submission {
	const struct graph *graph;
	const struct target *targets;
	enum warm warm;
	uint64_t prepare_ps;
	uint64_t start_ps;
	uint64_t translation_ps; /* in a model without Link MMUs */
	struct measures *measures; /* to add to */
	uint64_t end_ps;
};

/* Submissions that share a pod. */
struct model_round {
	const struct settings *settings;
	const struct placement *placement; /* NULL for no Link MMUs */
	struct model_submission *submissions;
	size_t nr_submissions;
	uint64_t seed; /* of the link errors */
	uint64_t credit_wait_ps[CREDIT_HOPS];
	uint64_t replays;
};

/* Until all submissions have ended. Only the Link MMUs keep anything for a later round. */
void model_play(struct model_round *round);

/* A graph that is run, perhaps again and again, on a pod of its own. */
struct exercise {
	struct settings settings;
	struct graph graph;
	enum warm warm;
	uint64_t compute_ps;
	uint32_t repeats; /* after the first time */
};

enum model_detail {
	MODEL_TIMES, /* leaves out the tails and the cost of hits, which are slow to find */
	MODEL_EVERYTHING,
};

/* What all of its runs together must give, with data if the graph keeps expectations. */
struct run_result model_run(const struct exercise *exercise, enum model_detail detail);

/* Takes the counts, means and tails into @result, and frees @measures. */
void measures_conclude(struct measures *measures, struct run_result *result);

/* On the local backend, which is faster, and the kernel's must give the same. */
struct placement *model_place(const struct graph *graph, const struct settings *settings);
struct linkmmu_counters sum_counters(const struct placement *placement);

#endif /* TESTS_FABRIC_MODEL_H */
