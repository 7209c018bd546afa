// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Which results of an earlier model this one would not give. Each rule goes by a row's cells
 * alone. If they leave a doubt, the row is affected.
 */
#include <math.h>
#include <string.h>

#include "cli/sweep/resume/stored.h"
#include "util/text.h"

static bool is(const struct stored_row *row, const char *name, const char *text)
{
	return !strcmp(stored_cell(row, name), text);
}

/* Infinite for a word such as "full", and for what the row does not record. */
static double number(const struct stored_row *row, const char *name)
{
	struct error ignored;
	double amount;

	return parse_amount(stored_cell(row, name), &amount, &ignored) ? INFINITY : amount;
}

static bool is_random(const struct stored_row *row)
{
	return is(row, "workload", "random");
}

static bool reads_a_file(const struct stored_row *row)
{
	return !is(row, "file", "") || !is(row, "model", "");
}

static bool sums_where_no_switch_can(const struct stored_row *row)
{
	return is(row, "algo", "switch") && is(row, "fabric.switch_sums", "false");
}

static bool stripes(const struct stored_row *row)
{
	return is(row, "fabric.route", "address") && !is(row, "stations", "1");
}

static bool may_congest_with_chunks(const struct stored_row *row)
{
	if (is(row, "algo", "tree") && !is(row, "fabric.credits", "unlimited"))
		return true;
	return is(row, "stations", "1") && (is(row, "algo", "tree") || is(row, "algo", "switch") ||
					    is(row, "workload", "broadcast"));
}

/* A collective's busiest GPU makes at most one in so many of the pod's walks. */
static double walk_sharers(const struct stored_row *row)
{
	double gpus = number(row, "gpus"), node_gpus = number(row, "node_gpus");
	double nodes = ceil(gpus / node_gpus);

	if (is(row, "algo", "tree"))
		return fmax(1, floor(nodes / 2));
	if (is(row, "workload", "broadcast"))
		return fmax(1, nodes - 1);
	/* A ring enters each node at one GPU, and a node that is not full receives more. */
	if (is(row, "algo", "ring") || is(row, "workload", "sendrecv") || fmod(gpus, node_gpus))
		return nodes;
	return gpus;
}

/* That takes a prefetch, an L1 that is off or evicts, or a wait for an MSHR or a walker. */
static bool may_look_up_out_of_order(const struct stored_row *row)
{
	static const char *const limits[] = { "l1.entries", "l1.ways", "l1.mshrs", "l2.mshrs",
					      "walkers" };
	double walks = is(row, "warmup", "0") ?
			       number(row, "walk") :
			       number(row, "first_walk") + number(row, "steady_walk");

	if (!is(row, "warm", "none") || !is(row, "prefetcher", "none"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		if (walks > number(row, limits[i]) * walk_sharers(row))
			return true;
	}
	return false;
}

static bool is_nvidias(const struct stored_row *row)
{
	static const char *const presets[] = { "a100", "h100", "b200", "nvl72", NULL };

	return text_is_one_of(stored_cell(row, "preset"), presets);
}

static bool beats_its_ideal(const struct stored_row *row)
{
	return number(row, "slowdown") < 1 || number(row, "first_slowdown") < 1 ||
	       number(row, "steady_slowdown") < 1;
}

static const struct {
	unsigned int model_version; /* the first that has it */
	bool (*may_affect)(const struct stored_row *row);
	const char *cause;
} corrections[] = {
	{ 2, is_random, "the results of random have been corrected" },
	{ 2, reads_a_file,
	  "they have no digest of their input file, and the reading of such files has been corrected" },
	{ 2, sums_where_no_switch_can,
	  "their preset cannot sum in the switch (fabric.switch_sums), which has been corrected" },
	{ 2, stripes, "striping over the stations (fabric.route=address) has been corrected" },
	{ 2, may_congest_with_chunks,
	  "the size and the order of their chunks have been corrected" },
	{ 2, may_look_up_out_of_order,
	  "the Link MMU's timing has been corrected, and they may depend on that" },
	{ 2, is_nvidias, "their preset has been corrected (runtime, l2.entries)" },
	{ 2, beats_its_ideal, "they have a slowdown below 1, which has been corrected" },
};

const char *stored_correction(const struct stored_row *row)
{
	for (size_t i = 0; i < ARRAY_SIZE(corrections); i++) {
		if (row->model_version < corrections[i].model_version &&
		    corrections[i].may_affect(row))
			return corrections[i].cause;
	}
	return NULL;
}
