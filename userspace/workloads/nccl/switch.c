// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * NVLS. Every rank copies its input into buffers that the switch can read. Each head has the switch
 * sum its part over the node, and multicasts the result, which every rank then copies to its
 * output. Between the two, the heads of all nodes add up their sums: by a tree, or as SHARP does,
 * in just the same way in the network's switches.
 */
#include <math.h>

#include "graph/protocol.h"
#include "util/units.h"
#include "workloads/nccl/algorithms.h"

/* A head waits for the others' flags before it sums, and sets its own after it has multicast. */
#define STEPS_PER_ROUND 2

/*
 * Sizes on all ranks together. Past the first, which takes some 20 seconds, channels go in gangs.
 * Past the second, those merge their NICs' turns too.
 */
#define BYTES_TO_GANG (64ULL << 30)
#define BYTES_TO_MERGE_NIC_TURNS (384ULL << 30)

#define TREES 2

/* Channels that spread the owners of sums enough to keep the links evenly loaded. */
#define LEAST_SHARP_CHANNELS 8

/* Those who sum in one switch, on one channel. */
struct party {
	struct launch *launch;
	uint32_t channel;
	uint32_t slices;
	uint64_t data_ps; /* for every head to sum and multicast a full slice; 0 in the network */
	enum buffer source;
	uint32_t nr_members;
	uint32_t nr_owners;
	uint32_t first_owner; /* the others follow it among the members */
	const struct span *spans; /* by owner */
	uint16_t members[POD_MAX_GPUS];
};

enum direction {
	TO_SUM,
	FROM_MULTICAST,
	DIRECTIONS,
};

static uint32_t owner_rank(const struct party *party, uint32_t owner)
{
	return party->members[party->first_owner + owner];
}

static uint64_t slice_bytes(const struct party *party, uint32_t owner)
{
	return min_u64(party->spans[owner].bytes, party->launch->slice_bytes);
}

static bool uses_network(const struct party *party)
{
	return comm_crosses(party->launch->comm, party->members[0], party->members[1]);
}

/* Where @rank offers its term of @owner's part, or gets the result. */
static struct location place_of(const struct party *party, uint32_t rank, uint32_t owner,
				enum direction direction)
{
	const struct launch *launch = party->launch;
	struct location buffer = launch_buffer(launch, rank, USE_SWITCH, owner_rank(party, owner),
					       party->channel);

	if (launch->loop.registered)
		return location_at(rank, direction == TO_SUM ? party->source : BUFFER_OUTPUT, 0);
	/* The owner of a sum in the network is that of one in its node too. */
	if (uses_network(party))
		buffer = launch_buffer(launch, rank, USE_RELAY, rank, party->channel);
	return location_after(buffer, direction * launch->loop.slots * launch->slot_bytes);
}

static uint32_t series_of(const struct party *party, uint32_t owner, enum buffer from)
{
	uint32_t rank = owner_rank(party, owner);

	return launch_series(party->launch, location_at(rank, from, 0),
			     location_at(rank, BUFFER_OUTPUT, 0), party->spans[owner],
			     party->slices);
}

static void open_block(const struct party *party, struct block *block, uint32_t rank)
{
	block_open(block, party->launch, rank, party->channel, party->slices);
	block->uses_network = uses_network(party);
}

/* Between a rank's own buffer and NCCL's, for all owners. */
static void copy_parts(const struct party *party, struct block *block, enum direction direction)
{
	struct location own = location_at(block->rank, BUFFER_OUTPUT, 0);

	for (uint32_t owner = 0; owner < party->nr_owners && !party->launch->loop.registered;
	     owner++) {
		struct location place = place_of(party, block->rank, owner, direction);

		block->copy_bytes += slice_bytes(party, owner);
		if (!party->launch->loop.graph->keeps_expectations)
			continue;
		if (direction == TO_SUM)
			block_work(block, op_between(OP_COPY, own, place),
				   series_of(party, owner, party->source), 0);
		else
			block_work(block, op_between(OP_COPY, place, own),
				   series_of(party, owner, BUFFER_OUTPUT), 0);
	}
}

static uint64_t pace_of(const struct party *party, uint32_t owner)
{
	return max_u64((__uint128_t)slice_bytes(party, owner) * PS_PER_SECOND / party->data_ps, 1);
}

/* Adds a leg for each member, and returns the first. */
static uint32_t add_legs(const struct party *party, struct block *block, enum op_kind kind,
			 uint32_t owner)
{
	uint32_t series = series_of(party, owner,
				    kind == OP_MULTICAST ? BUFFER_OUTPUT : party->source);
	struct location here = location_at(block->rank, BUFFER_OUTPUT, 0);
	uint32_t first = party->launch->loop.cells.count;

	for (uint32_t leg = 0; leg < party->nr_members; leg++) {
		struct location there = place_of(party, party->members[leg], owner,
						 kind == OP_MULTICAST ? FROM_MULTICAST : TO_SUM);
		struct op op = kind == OP_SUM ? op_between(kind, there, here) :
						op_between(kind, here, there);

		op.leg = leg;
		op.legs = party->nr_members;
		if (kind == OP_MULTICAST && party->data_ps)
			op.rate = pace_of(party, owner);
		block_cell(block, op, series, 0);
	}
	return first;
}

/* As the switch sums NCCL's flags too, each side waits for one cell that stands for the other. */
static uint32_t join_blocks(const struct party *party, const struct bounds *blocks, uint32_t count)
{
	struct loop *loop = &party->launch->loop;
	uint32_t host = party->members[party->channel % max_u64(party->nr_members, 1)];
	uint32_t join = loop_wait(loop, host, party->slices, 0);

	for (uint32_t i = 0; i < count; i++)
		loop_link(loop, blocks[i].end, join, 0);
	return join;
}

/* The slots that @senders fill are free again once all @receivers have taken them. */
static void return_slots(const struct party *party, const struct bounds *senders,
			 uint32_t nr_senders, const struct bounds *receivers, uint32_t nr_receivers)
{
	struct loop *loop = &party->launch->loop;
	uint32_t taken = join_blocks(party, receivers, nr_receivers);

	for (uint32_t i = 0; i < nr_senders; i++)
		loop_link(loop, taken, senders[i].start, loop->slots);
}

/* @feeds is by member, or NULL if their terms are there from the start. @sums is by owner. */
static void sum(const struct party *party, const struct bounds *feeds, struct bounds *sums)
{
	struct loop *loop = &party->launch->loop;
	struct bounds offers[POD_MAX_GPUS];
	struct block block;
	uint32_t offered;

	for (uint32_t member = 0; member < party->nr_members; member++) {
		open_block(party, &block, party->members[member]);
		if (feeds)
			block_follow(&block, feeds[member]);
		copy_parts(party, &block, TO_SUM);
		offers[member] = block_close(&block);
	}
	offered = join_blocks(party, offers, party->nr_members);

	for (uint32_t owner = 0; owner < party->nr_owners; owner++) {
		uint32_t loads, terms;

		open_block(party, &block, owner_rank(party, owner));
		block.least_copy_ps = party->data_ps;
		loop_link(loop, offered, block.bounds.start, 0);
		loads = add_legs(party, &block, OP_LOAD, owner);
		terms = add_legs(party, &block, OP_SUM, owner);
		for (uint32_t leg = 0; leg < party->nr_members; leg++)
			loop_link(loop, loads + leg, terms + leg, 0);
		block_await(&block, terms + party->nr_members - 1);
		sums[owner] = block_close(&block);
	}
	return_slots(party, offers, party->nr_members, sums, party->nr_owners);
}

/* @feeds and @other_feeds, which may be NULL, are by owner, and @results by member. */
static void multicast(const struct party *party, const struct bounds *feeds,
		      const struct bounds *other_feeds, struct bounds *results)
{
	struct bounds casts[MAX_HEADS];
	uint32_t first_legs[MAX_HEADS];
	struct block block;

	for (uint32_t owner = 0; owner < party->nr_owners; owner++) {
		open_block(party, &block, owner_rank(party, owner));
		block_follow(&block, feeds[owner]);
		if (other_feeds)
			block_follow(&block, other_feeds[owner]);
		first_legs[owner] = add_legs(party, &block, OP_MULTICAST, owner);
		block_await(&block, first_legs[owner]);
		casts[owner] = block_close(&block);
	}
	for (uint32_t member = 0; member < party->nr_members; member++) {
		open_block(party, &block, party->members[member]);
		for (uint32_t owner = 0; owner < party->nr_owners; owner++)
			loop_link(&party->launch->loop, first_legs[owner] + member,
				  block.bounds.start, 0);
		copy_parts(party, &block, FROM_MULTICAST);
		results[member] = block_close(&block);
	}
	return_slots(party, casts, party->nr_owners, results, party->nr_members);
}

/* One channel of the whole collective. */
struct channel {
	struct party party;
	enum nccl_algorithm algorithm;
	uint64_t size;
	uint64_t data_ps;
	uint32_t channels;
	uint32_t heads;
	struct span spans[MAX_HEADS];
	struct bounds blocks[POD_MAX_GPUS]; /* the latest of each head, by node and then by head */
	struct bounds second_blocks[POD_MAX_GPUS]; /* in the second tree, if it takes both */
};

/* False if the node has one rank, and so nothing to sum. */
static bool invite_node(struct channel *channel, uint32_t node)
{
	struct party *party = &channel->party;
	const struct comm *comm = party->launch->comm;

	party->data_ps = channel->data_ps;
	party->source = BUFFER_INPUT;
	party->nr_members = comm_local_ranks(comm, node);
	party->nr_owners = channel->heads;
	party->first_owner = 0;
	party->spans = channel->spans;
	for (uint32_t local = 0; local < party->nr_members; local++)
		party->members[local] = comm_rank(comm, node, local);
	return party->nr_members > 1;
}

static struct bounds pass_input_on(struct channel *channel)
{
	struct party *party = &channel->party;
	struct location own = location_at(party->members[0], BUFFER_OUTPUT, 0);
	struct block block;

	block_open(&block, party->launch, own.gpu, party->channel, party->slices);
	block_work(&block, op_between(OP_COPY, own, own), series_of(party, 0, BUFFER_INPUT), 0);
	return block_close(&block);
}

/* The channels take turns at whose the sum is. */
static void sum_in_network(struct channel *channel, uint32_t head, struct bounds *blocks)
{
	struct party *party = &channel->party;
	const struct comm *comm = party->launch->comm;
	struct bounds summed;

	party->data_ps = 0;
	party->source = BUFFER_OUTPUT;
	party->nr_members = comm->nodes;
	party->nr_owners = 1;
	party->first_owner = party->channel * comm->nodes / channel->channels;
	party->spans = &channel->spans[head];
	for (uint32_t node = 0; node < comm->nodes; node++)
		party->members[node] = comm_rank(comm, node, head);
	sum(party, blocks, &summed);
	multicast(party, &summed, NULL, blocks);
}

static uint64_t skew_ps(const struct launch *launch)
{
	struct settings net = settings_of_network(launch->comm->settings, NETWORK_SCALE_OUT);
	uint64_t bytes = launch->slice_bytes / (launch->half ? TREES : 1);

	return (uint64_t)wire_time_ps(&net, bytes - bytes / launch->gang);
}

/*
 * A node is a leaf of one tree and may be near the root of the other, so its channels run many
 * steps apart. A gang joins them, and needs as many slots again to stall no more than they do.
 */
static struct bounds with_slack(const struct party *party, uint32_t node, uint32_t head,
				struct bounds block)
{
	struct loop *loop = &party->launch->loop;
	uint32_t cell;

	if (!party->launch->half)
		return block;
	cell = loop_wait(loop, comm_rank(party->launch->comm, node, head), party->slices, 0);
	loop_link(loop, block.end, cell, 0);
	loop_link(loop, cell, block.start, loop->slots);
	return (struct bounds){ cell, cell };
}

/* @number is the channel's among those of the trees. @results is as channel->blocks. */
static void sum_across_nodes(struct channel *channel, uint32_t head, uint32_t number,
			     struct bounds *results)
{
	const struct party *party = &channel->party;
	uint32_t nodes = party->launch->comm->nodes;
	struct bounds blocks[POD_MAX_GPUS] = {};

	for (uint32_t node = 0; node < nodes; node++)
		blocks[node] = with_slack(party, node, head,
					  channel->blocks[node * channel->heads + head]);
	if (channel->algorithm == NCCL_SWITCH)
		sum_in_network(channel, head, blocks);
	else
		tree_climb(&(struct climb){
			.launch = party->launch,
			.channel = number,
			.second = number % TREES,
			.head = head,
			.size = channel->size,
			.span = channel->spans[head],
			.slices = party->slices,
			.skew_ps = skew_ps(party->launch),
			.blocks = blocks,
		});
	for (uint32_t node = 0; node < nodes; node++)
		results[node * channel->heads + head] = with_slack(party, node, head, blocks[node]);
}

static bool takes_both_trees(const struct channel *channel)
{
	const struct launch *launch = channel->party.launch;

	return launch->gang > 1 && launch->comm->nodes > 1 && channel->algorithm != NCCL_SWITCH;
}

/* Half of a gang takes each tree. Its slots stay as far apart, for the pages of all its buffers. */
static void sum_in_both_trees(struct channel *channel, uint32_t head)
{
	struct launch *launch = channel->party.launch;
	uint32_t first = TREES * channel->party.channel;

	launch->gang /= TREES;
	launch->half = SECOND_HALF;
	sum_across_nodes(channel, head, first + 1, channel->second_blocks);
	launch->half = FIRST_HALF;
	sum_across_nodes(channel, head, first, channel->blocks);
	launch->half = BOTH_HALVES;
	launch->gang *= TREES;
}

static void add_channel(struct channel *channel)
{
	struct party *party = &channel->party;
	const struct comm *comm = party->launch->comm;
	bool both = takes_both_trees(channel);
	struct bounds results[POD_MAX_GPUS];

	for (uint32_t head = 0; head < channel->heads; head++)
		channel->spans[head] = nth_part((struct span){ 0, channel->size },
						party->channel * channel->heads + head,
						(uint64_t)channel->channels * channel->heads);
	for (uint32_t node = 0, first = 0; node < comm->nodes; node++, first += channel->heads) {
		if (invite_node(channel, node))
			sum(party, NULL, &channel->blocks[first]);
		else
			channel->blocks[first] = pass_input_on(channel);
	}
	for (uint32_t head = 0; head < channel->heads && comm->nodes > 1; head++) {
		if (both)
			sum_in_both_trees(channel, head);
		else
			sum_across_nodes(channel, head, party->channel, channel->blocks);
	}
	for (uint32_t node = 0, first = 0; node < comm->nodes; node++, first += channel->heads)
		if (invite_node(channel, node))
			multicast(party, &channel->blocks[first],
				  both ? &channel->second_blocks[first] : NULL, results);
}

static bool can_gang(const struct comm *comm, const struct tuning *tuning, uint32_t gang)
{
	if (tuning->channels % gang)
		return false;
	if (comm->nodes == 1)
		return true;
	return tuning->algorithm == NCCL_SWITCH ?
		       tuning->channels / gang % LEAST_SHARP_CHANNELS == 0 :
		       gang % TREES == 0;
}

static uint32_t count_buffer_pages(const struct comm *comm, const struct tuning *tuning)
{
	uint32_t each = div_round_up(DIRECTIONS * PROTOCOL_SLOTS * SWITCH_SLOT_BYTES,
				     comm->settings->mmu.page_size);

	return each * (tuner_heads(comm) - 1) * tuning->channels;
}

static bool exceeds(const struct launch *launch, uint64_t size, uint64_t on_all_ranks)
{
	return launch->hurries || size > on_all_ranks / launch->comm->ranks;
}

/*
 * The channels all take the same way and keep in step. So in a long run one with the rate and the
 * buffers of several takes the same time as those, in fewer events. The L2 must hold all
 * those buffers, or the order of the channels' requests would decide which of them walk.
 */
static uint32_t choose_gang(const struct launch *launch, const struct tuning *tuning, uint64_t size)
{
	const struct comm *comm = launch->comm;

	if (!comm->settings->fabric.merge || !exceeds(launch, size, BYTES_TO_GANG) ||
	    comm->settings->mmu.l2.entries < count_buffer_pages(comm, tuning))
		return 1;
	for (uint32_t gang = tuning->channels; gang > 1; gang--)
		if (can_gang(comm, tuning, gang))
			return gang;
	return 1;
}

/*
 * The threads set the pace, not the links. The link into a head is the busiest, with the load and
 * the result of every slice and its own sums. With full slots it is busy for the share of the
 * time that nccl.switch_efficiency says; with less in them, the steps take as long as before.
 */
static uint64_t time_data(const struct channel *channel, uint32_t nccl_channels)
{
	const struct settings *settings = channel->party.launch->comm->settings;
	const struct fabric_settings *fabric = &settings->fabric;
	uint64_t full = SWITCH_SLOT_BYTES * nccl_channels * channel->heads;
	double header_share = (double)fabric->overhead /
			      (double)(fabric->request + fabric->overhead);
	double full_ps = wire_time_ps(settings, full) * (1 + header_share + 1.0 / channel->heads) /
			 settings->mmu.stations * THOUSANDTHS / settings->nccl.switch_efficiency;
	double steps_ps = (double)(STEPS_PER_ROUND * settings->nccl.simple_step_ps);
	double fill =
		(double)(channel->party.launch->slice_bytes * channel->channels * channel->heads) /
		(double)full;

	return (uint64_t)fmin(1 + fill * fdim(full_ps, steps_ps), LINKMMU_TIME_MAX);
}

void nccl_switch(struct launch *launch, const struct tuning *tuning, struct workload *workload)
{
	struct sender *sender = &workload->graph.sender;
	const struct comm *comm = launch->comm;
	struct channel channel = {
		.party.launch = launch,
		.algorithm = tuning->algorithm,
		.size = workload->size,
		.heads = min_u64(tuner_heads(comm), workload->size),
	};

	launch->gang = choose_gang(launch, tuning, channel.size);
	launch->rate *= launch->gang;
	launch->slot_bytes = SWITCH_SLOT_BYTES * launch->gang;
	sender->efficiency = 0;
	sender->has_gangs = launch->gang > 1;
	sender->merges_nic_turns = sender->has_gangs && comm->nodes > 1 &&
				   exceeds(launch, channel.size, BYTES_TO_MERGE_NIC_TURNS);

	/* A sum cannot be empty. */
	channel.channels = min_u64(tuning->channels / launch->gang, channel.size / channel.heads);
	channel.party.slices = launch_slices(
		launch, largest_part(channel.size, (uint64_t)channel.channels * channel.heads),
		tuning->chunk * launch->gang);
	sender->gang_slice_bytes = launch->slice_bytes;
	channel.data_ps = time_data(&channel, tuning->channels);
	workload->chunks = channel.party.slices;
	for (; channel.party.channel < channel.channels; channel.party.channel++)
		add_channel(&channel);
}
