// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The figures are those of NCCL 2.30. As there, times are in us and rates in GB/s. */
#include "workloads/nccl/tuner.h"

#include <math.h>

#include "graph/protocol.h"

#define KIB 1024ULL
#define BYTES_PER_US_AT_1_GB_PER_S 1e3

/* What NCCL expects of the nominal rates. */
#define LINK_SHARE 0.8
#define NIC_SHARE 0.96

/* Some limits differ for one node, for two, and for more. */
#define SCALES 3

struct generation {
	uint32_t channels;
	uint32_t switch_channels[2]; /* in one node, and in several */
	double switch_share;
	double ll_rate; /* in one node */
	double ring_ll128_rate; /* from here on, of each ring */
	double tree_rate[SCALES];
	double tree_ll128_rate[SCALES];
	double switch_tree_rate[SCALES];
};

/* clang-format off */
static const struct generation generations[] = {
	[NCCL_AMPERE] = {
		24, { 16, 16 }, 0.85, 87.7, 20,
		{ 24, 23.6, 17.8 }, { 20, 20, 20 }, { 0, 23.6, 17.8 },
	},
	[NCCL_HOPPER] = {
		24, { 16, 16 }, 0.85, 141, 36.7,
		{ 38.7, 41.4, 36 }, { 36.7, 36.7, 29 }, { 0, 57.7, 45.5 },
	},
	[NCCL_BLACKWELL] = {
		32, { 24, 32 }, 0.74, 282, 34.5,
		{ 70, 42.8, 24 }, { 55.6, 31.67, 20 }, { 0, 96, 43.8 },
	},
};

/* Between nodes the host limits LL, whatever the GPU. */
static const double ll_rates[SCALES] = { 0, 39, 20.4 };

static const struct latency {
	double base, link_hop, net_hop;
} latencies[NCCL_ALGORITHMS][PROTOCOLS] = {
	[NCCL_RING] = {
		[PROTOCOL_LL] = { 6.6, 0.6, 2.7 },
		[PROTOCOL_LL128] = { 14, 1.9, 4 },
		[PROTOCOL_SIMPLE] = { 8.4, 3.4, 14 },
	},
	[NCCL_TREE] = {
		[PROTOCOL_LL] = { 6.8, 0.6, 5 },
		[PROTOCOL_LL128] = { 14, 1.25, 8.5 },
		[PROTOCOL_SIMPLE] = { 8.4, 4, 14 },
	},
	[NCCL_SWITCH][PROTOCOL_SIMPLE] = { 25, 0, 18 },
	[NCCL_SWITCH_TREE][PROTOCOL_SIMPLE] = { 25, 0, 20.9 },
};

/* The tenths of its rate that a tree reaches, for each power of two from 64 bytes on. */
static const uint8_t tree_tenths[PROTOCOLS][23] = {
	[PROTOCOL_LL] =     { 10, 10, 10, 10,  9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10 },
	[PROTOCOL_LL128] =  { 10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9,  9,  9, 10, 10 },
	[PROTOCOL_SIMPLE] = {  9,  9,  9,  9,  9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7,  7,  8,  9,  9 },
};
/* clang-format on */

static const struct generation *generation_of(const struct comm *comm)
{
	return &generations[comm->settings->nccl.gpu];
}

static uint32_t scale_of(const struct comm *comm)
{
	return min_u64(comm->nodes - 1, SCALES - 1);
}

static uint32_t log2_down(uint64_t value)
{
	return 63 - __builtin_clzll(value | 1);
}

uint32_t tuner_rings(const struct comm *comm)
{
	uint32_t most = generation_of(comm)->channels / 2;

	return comm->nodes == 1 ? most : min_u64(most, comm->least_local);
}

/* Each ring gets two, or four if there are few. */
uint32_t tuner_channels(const struct comm *comm)
{
	return tuner_rings(comm) * (tuner_rings(comm) <= 4 ? 4 : 2);
}

static double link_rate(const struct comm *comm)
{
	return LINK_SHARE * comm->settings->mmu.stations *
	       (double)comm->settings->fabric.bandwidth / 1e9;
}

static double nic_rate(const struct comm *comm)
{
	return NIC_SHARE * (double)comm->settings->net.bandwidth / 1e9;
}

/* Of all rings together. */
static double bus_rate(const struct comm *comm)
{
	return comm->nodes == 1 ? link_rate(comm) : tuner_rings(comm) * nic_rate(comm);
}

static double ll_rate(const struct comm *comm)
{
	return comm->nodes == 1 ? generation_of(comm)->ll_rate : ll_rates[scale_of(comm)];
}

struct estimate {
	double latency;
	double rate; /* the size over the rest of the time */
};

static struct estimate estimate_ring(const struct comm *comm, const struct tuning *tuning,
				     uint64_t size)
{
	const struct latency *latency = &latencies[NCCL_RING][tuning->protocol];
	uint32_t rounds = collectives[tuning->collective].rounds;
	double steps = rounds * (comm->ranks - 1), net_steps = rounds * (comm->nodes - 1);
	double rate = bus_rate(comm), link_hop = latency->link_hop, net_hop = latency->net_hop;
	struct estimate estimate;

	if (tuning->protocol == PROTOCOL_LL)
		rate = fmin(rate / 2, ll_rate(comm));
	if (tuning->protocol == PROTOCOL_LL128)
		rate = fmin(rate * 0.92,
			    tuner_channels(comm) / 2.0 * generation_of(comm)->ring_ll128_rate);
	if (tuning->collective == COLLECTIVE_BROADCAST)
		return (struct estimate){ latency->base + (comm->nodes > 1 ? net_hop : link_hop),
					  rate };

	/* Each step posts to the network, and with one rank in a node nothing hides that. */
	if (comm->nodes > 1)
		link_hop = fmax(link_hop, 1);
	if (comm->nodes == comm->ranks)
		net_hop = latencies[NCCL_TREE][tuning->protocol].net_hop;
	estimate.latency = latency->base + (steps - net_steps) * link_hop + net_steps * net_hop;
	estimate.rate = rate * comm->ranks / steps;
	if (tuning->protocol == PROTOCOL_SIMPLE && rounds == 2 && comm->nodes > 1 &&
	    size >= 64ULL * tuner_channels(comm) * comm->ranks)
		estimate.latency *= 1.4;
	return estimate;
}

static struct estimate estimate_tree(const struct comm *comm, const struct tuning *tuning,
				     uint64_t size)
{
	const struct latency *latency = &latencies[NCCL_TREE][tuning->protocol];
	const struct generation *generation = generation_of(comm);
	uint32_t scale = scale_of(comm), power = log2_down(size >> 6);
	uint32_t chain = comm->ranks / comm->nodes - 1;
	double rings = tuner_channels(comm) / 2.0;
	double rate = fmin(bus_rate(comm) * 0.92, rings * generation->tree_rate[scale]);

	if (tuning->protocol == PROTOCOL_LL)
		rate = fmin(rate / 3.8, ll_rate(comm));
	if (tuning->protocol == PROTOCOL_LL128)
		rate = fmin(rate * (comm->nodes == 1 ? 7.0 / 9 : 120.0 / 128),
			    rings * generation->tree_ll128_rate[scale]);
	if (power < ARRAY_SIZE(tree_tenths[0]))
		rate *= tree_tenths[tuning->protocol][power] / 10.0;
	return (struct estimate){
		latency->base +
			2 * (chain * latency->link_hop + log2_down(comm->nodes) * latency->net_hop),
		rate / 2,
	};
}

static struct estimate estimate_switch(const struct comm *comm, const struct tuning *tuning)
{
	const struct latency *latency = &latencies[tuning->algorithm][PROTOCOL_SIMPLE];
	const struct generation *generation = generation_of(comm);
	double heads = tuner_heads(comm), net_hops = comm->nodes > 1;
	double rate = 2 * generation->switch_share * link_rate(comm) * (heads - 1) / (heads + 1);

	if (tuning->algorithm == NCCL_SWITCH_TREE) {
		net_hops = 2 * log2_down(comm->nodes);
		rate = fmin(rate, heads * fmin(nic_rate(comm) * (comm->nodes == 2 ? 2 : 1),
					       generation->switch_tree_rate[scale_of(comm)]));
	} else if (comm->nodes > 1) {
		/* The network's sums carry each byte once, not twice. */
		rate = fmin(heads > 1 ? rate : INFINITY, 2 * heads * nic_rate(comm));
	}
	return (struct estimate){ latency->base + net_hops * latency->net_hop,
				  rate * comm->ranks / (2 * (comm->ranks - 1)) };
}

static double estimate_us(const struct comm *comm, const struct tuning *tuning, uint64_t size)
{
	struct estimate estimate;

	if (tuning->algorithm == NCCL_RING)
		estimate = estimate_ring(comm, tuning, size);
	else if (tuning->algorithm == NCCL_TREE)
		estimate = estimate_tree(comm, tuning, size);
	else
		estimate = estimate_switch(comm, tuning);
	return estimate.latency + (double)size / (estimate.rate * BYTES_PER_US_AT_1_GB_PER_S);
}

static int check_sums(const struct comm *comm, enum nccl_algorithm algorithm, struct error *error)
{
	const struct settings *settings = comm->settings;

	if (algorithm == NCCL_SWITCH_TREE && (comm->nodes == 1 || comm->least_local == 1))
		return error_bad_input(
			error,
			"--algo switch-tree needs several scale-up domains, with two ranks or more in each");
	if (settings->staging.mode == STAGING_HOST)
		return error_bad_input(
			error,
			"staging: sums in the switch need the GPUs' own memory; use another --algo, or staging=direct");
	if (settings->nccl.protocol != PROTOCOL_AUTO && settings->nccl.protocol != PROTOCOL_SIMPLE)
		return error_bad_input(
			error,
			"nccl.protocol: sums in the switch go by Simple; use another --algo, or nccl.protocol=auto");
	return comm_check_sums(comm, algorithm == NCCL_SWITCH, error);
}

/* Whether NCCL considers it unasked. */
static bool is_candidate(const struct comm *comm, const struct tuning *tuning)
{
	struct error ignored;

	if (tuning->algorithm == NCCL_RING)
		return true;
	if (tuning->collective != COLLECTIVE_ALLREDUCE)
		return false;
	if (tuning->algorithm == NCCL_TREE)
		return true;
	if (check_sums(comm, tuning->algorithm, &ignored))
		return false;
	if (tuning->algorithm == NCCL_SWITCH && comm->nodes > 1)
		return comm->settings->nccl.collnet;
	return comm->least_local > 2;
}

static bool has_protocol(const struct comm *comm, const struct tuning *tuning)
{
	const struct settings *settings = comm->settings;

	if (tuning->algorithm >= NCCL_SWITCH)
		return tuning->protocol == PROTOCOL_SIMPLE;
	if (settings->nccl.protocol != PROTOCOL_AUTO)
		return tuning->protocol == settings->nccl.protocol;
	/* LL128 relies on stores of 128 bytes arriving whole, which a root complex may split. */
	return tuning->protocol != PROTOCOL_LL128 ||
	       (settings->staging.mode != STAGING_HOST &&
		(comm->nodes == 1 || settings->nic.path == NIC_BY_SWITCH));
}

/* A channel is used only if each of its threads gets enough. */
static uint32_t count_channels(const struct comm *comm, const struct tuning *tuning, uint64_t size)
{
	static const uint32_t least_bytes[PROTOCOLS] = {
		[PROTOCOL_LL] = 512 * 8, [PROTOCOL_LL128] = 640 * 8, [PROTOCOL_SIMPLE] = 512 * 64
	};
	uint64_t each = least_bytes[tuning->protocol];

	if (comm->settings->collective.channels != AUTOMATIC)
		return comm->settings->collective.channels;
	if (tuning->algorithm >= NCCL_SWITCH)
		return generation_of(comm)->switch_channels[comm->nodes > 1];
	if (tuning->algorithm == NCCL_RING && tuning->protocol == PROTOCOL_LL)
		each *= comm->ranks;
	return max_u64(1, min_u64(tuner_channels(comm), size / each));
}

/* Halves @chunk, down to @least, while @bytes make fewer than @wanted of them. */
static uint64_t shrink(uint64_t chunk, uint64_t bytes, double wanted, uint64_t least)
{
	while (chunk > least && (double)bytes < wanted * (double)chunk)
		chunk /= 2;
	return chunk;
}

static uint64_t tree_chunk(const struct comm *comm, enum protocol protocol, uint64_t bytes)
{
	double local = (double)comm->ranks / comm->nodes;
	double steps = 1 + log2_down(comm->nodes) + local / 10;
	double depth = local - 1 + log2_down(comm->nodes);
	uint64_t chunk = protocol_slot_payload(protocol);

	if (protocol == PROTOCOL_LL128) {
		chunk = shrink(chunk, bytes, steps * 64 / local, 128 * KIB);
		return shrink(chunk, bytes, steps * 16 / local, 32 * KIB);
	}
	chunk = shrink(chunk, bytes, 8 * depth, 128 * KIB);
	chunk = shrink(chunk, bytes, 4 * depth, 64 * KIB);
	return shrink(chunk, bytes, depth, 32 * KIB);
}

static uint64_t switch_chunk(const struct comm *comm, enum nccl_algorithm algorithm, uint64_t bytes)
{
	uint64_t chunk = SWITCH_SLOT_BYTES;

	bytes /= tuner_heads(comm);
	if (algorithm == NCCL_SWITCH_TREE) {
		chunk = comm->nodes >= 4 ? 64 * KIB : shrink(chunk, bytes, 4, 64 * KIB);
		return shrink(chunk, bytes, 1, 32 * KIB);
	}
	chunk = shrink(chunk, bytes, 64, 64 * KIB);
	chunk = shrink(chunk, bytes, 8, 32 * KIB);
	return shrink(chunk, bytes, 2, 16 * KIB);
}

static uint64_t choose_chunk(const struct comm *comm, const struct tuning *tuning, uint64_t size)
{
	uint64_t asked = comm->settings->collective.chunk, bytes = size / tuning->channels;
	uint64_t most = protocol_slot_payload(tuning->protocol);

	if (tuning->algorithm >= NCCL_SWITCH)
		most = SWITCH_SLOT_BYTES;
	if (asked != AUTOMATIC)
		return min_u64(asked, most);
	if (tuning->algorithm >= NCCL_SWITCH)
		return switch_chunk(comm, tuning->algorithm, bytes);
	return tuning->algorithm == NCCL_TREE ? tree_chunk(comm, tuning->protocol, bytes) : most;
}

int tuner_choose(struct tuning *tuning, const struct comm *comm, uint64_t size, struct error *error)
{
	enum nccl_algorithm asked = tuning->algorithm;
	struct tuning trial = *tuning;
	double best_us = INFINITY;

	if (asked != NCCL_AUTO && asked >= NCCL_SWITCH && check_sums(comm, asked, error))
		return -1;
	tuning->protocol = PROTOCOL_SIMPLE;
	for (trial.algorithm = 0; trial.algorithm < NCCL_ALGORITHMS; trial.algorithm++) {
		if (asked == NCCL_AUTO ? !is_candidate(comm, &trial) : trial.algorithm != asked)
			continue;
		for (trial.protocol = PROTOCOL_SIMPLE; trial.protocol < PROTOCOLS;
		     trial.protocol++) {
			if (!has_protocol(comm, &trial) ||
			    estimate_us(comm, &trial, size) >= best_us)
				continue;
			best_us = estimate_us(comm, &trial, size);
			*tuning = trial;
		}
	}
	tuning->channels = count_channels(comm, tuning, size);
	tuning->chunk = choose_chunk(comm, tuning, size);
	return 0;
}
