// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Nothing ties a call to those of other ranks but its order. So each rank has a queue of calls for
 * each group, and each pair of ranks one of sends and one of receives, whose n-th calls meet.
 */
#include <inttypes.h>

#include "workloads/trace/trace.h"

#define COLLECTIVES CALL_KINDS

/* What PyTorch reduces for one. */
#define BARRIER_BYTES 4

struct queue_key {
	uint32_t group;
	uint32_t kind; /* CALL_SEND, CALL_RECV or COLLECTIVES */
	uint32_t from; /* places in the group; where one rank stands for all, 0 and the distance */
	uint32_t to;
	uint32_t tag;
};

ARRAY_STRUCT(queue, uint32_t);

struct matcher {
	struct traced_job *trace;
	struct capture *capture;
	uint32_t everyone; /* a list */
	struct intern keys;

	ARRAY(struct queue) queues;
	struct intern buffer_sets;
	bool *has_met; /* for each group */
};

/* The calls of one operation. */
struct meeting {
	const struct call *calls[POD_MAX_GPUS];
	uint32_t count;
};

static const struct call_group *group_at(const struct matcher *matcher, uint32_t group)
{
	return interned(&matcher->capture->groups, group);
}

static uint32_t list_of(const struct matcher *matcher, uint32_t group)
{
	uint32_t list = group_at(matcher, group)->members;

	return interned_length(&matcher->capture->lists, list) ? list : matcher->everyone;
}

static struct members members_of(const struct matcher *matcher, uint32_t group)
{
	return members_in(&matcher->capture->lists, list_of(matcher, group));
}

static struct trace_node *node_of(const struct matcher *matcher, const struct call *call)
{
	return &matcher->capture->nodes.items[call->node];
}

static struct place_text place_of(const struct matcher *matcher, const struct call *call)
{
	return capture_place(matcher->capture, call_args(matcher->capture, call)->file,
			     call->place);
}

static uint64_t size_of(const struct matcher *matcher, const struct call_args *args)
{
	return args->bytes * (args->is_share ? members_of(matcher, args->group).count : 1);
}

static void leave_out(struct trace_node *node, uint64_t duration_ps)
{
	node->kind = NODE_IDLE;
	node->resource = NO_RESOURCE;
	node->duration_ps = duration_ps;
}

static int enqueue(struct matcher *matcher, const struct queue_key *key, const struct call *call,
		   struct error *error)
{
	int queue = intern(&matcher->keys, key, sizeof(*key));

	if (queue < 0 ||
	    ((size_t)queue == matcher->queues.count &&
	     !array_append(&matcher->queues, (struct queue){})) ||
	    !array_append(&matcher->queues.items[queue], call - matcher->capture->calls.items))
		return error_no_memory(error);
	return 0;
}

static struct queue find_queue(const struct matcher *matcher, struct queue_key key)
{
	int queue = intern_find(&matcher->keys, &key, sizeof(key));

	return queue < 0 ? (struct queue){} : matcher->queues.items[queue];
}

static const struct call *call_in(const struct matcher *matcher, struct queue queue, size_t nth)
{
	return &matcher->capture->calls.items[queue.items[nth]];
}

static int enqueue_pairwise(struct matcher *matcher, struct queue_key key, const struct call *call,
			    struct error *error)
{
	const struct call_args *args = call_args(matcher->capture, call);
	uint32_t count = members_of(matcher, key.group).count, own = key.from;
	uint32_t peer = args->peer == NOT_KNOWN && count == 2 ? !own : args->peer;
	struct trace_node *node = node_of(matcher, call);

	if (peer == NOT_KNOWN)
		capture_note(matcher->capture, NOTE_PASSED_OVER,
			     "a %s without a peer; only its duration counts",
			     call_names[args->kind]);
	if (peer == NOT_KNOWN || peer == own) {
		leave_out(node, peer == own ? 0 : node->duration_ps);
		return 0;
	}
	if (peer >= count)
		return error_bad_input(error,
				       "%s: the peer of this %s, rank %u, is missing: there are %u",
				       place_of(matcher, call).text, call_names[args->kind], peer,
				       count);
	key.kind = args->kind;
	key.from = args->kind == CALL_SEND ? own : peer;
	key.to = args->kind == CALL_SEND ? peer : own;
	key.tag = args->tag;
	if (matcher->trace->stands_in)
		key = (struct queue_key){ key.group, key.kind,
					  .to = (key.to + count - key.from) % count };
	return enqueue(matcher, &key, call, error);
}

/* One group may be given by its ranks in one file, and as all ranks in another. */
static int settle_group(struct matcher *matcher, const struct call *call, uint32_t *group,
			struct error *error)
{
	struct capture *capture = matcher->capture;
	uint32_t given = call_args(capture, call)->group;
	struct call_group whole = { group_at(matcher, given)->name, list_of(matcher, given) };
	int settled = intern(&capture->groups, &whole, sizeof(whole));

	*group = settled;
	return settled < 0 ? error_no_memory(error) : 0;
}

static int enqueue_call(struct matcher *matcher, const struct captured_rank *rank,
			const struct call *call, struct error *error)
{
	const struct call_args *args = call_args(matcher->capture, call);
	struct members members = members_of(matcher, args->group);
	struct queue_key key = { .kind = COLLECTIVES, .from = members_find(members, rank->rank) };

	if (key.from == NOT_KNOWN)
		return error_bad_input(
			error, "%s: rank %u is not in its group, '%s'",
			place_of(matcher, call).text, rank->rank,
			(const char *)interned(&matcher->capture->names,
					       group_at(matcher, args->group)->name));
	if (rank == trace_lowest_rank(matcher->trace)) {
		matcher->trace->own_calls[args->kind]++;
		matcher->trace->own_bytes[args->kind] += size_of(matcher, args);
	}
	if (members.count == 1) {
		leave_out(node_of(matcher, call), 0);
		capture_note(matcher->capture, NOTE_PASSED_OVER,
			     "a call in a group of one rank, which sends nothing");
		return 0;
	}
	if (settle_group(matcher, call, &key.group, error))
		return -1;
	return call_is_pairwise(args->kind) ? enqueue_pairwise(matcher, key, call, error) :
					      enqueue(matcher, &key, call, error);
}

/* Each group has buffers of its own, as each of NCCL's communicators has; so has each sender. */
static int choose_buffers(struct matcher *matcher, const struct queue_key *key,
			  struct pattern *pattern, struct error *error)
{
	uint32_t owner[] = { key->group, NOT_KNOWN };
	int set;

	if (key->kind != COLLECTIVES)
		owner[1] = matcher->trace->stands_in ? key->to : key->from;
	set = intern(&matcher->buffer_sets, owner, sizeof(owner));
	pattern->buffers = REGISTERED_BUFFERS + 1 + set;
	return set < 0 ? error_no_memory(error) : 0;
}

static uint32_t list_addresses(struct matcher *matcher, const struct meeting *meeting)
{
	struct pattern_addresses addresses[POD_MAX_GPUS];

	if (!matcher->trace->uses_addresses)
		return NOT_KNOWN;
	for (uint32_t i = 0; i < meeting->count; i++) {
		const struct call_args *args = call_args(matcher->capture, meeting->calls[i]);

		addresses[i] = (struct pattern_addresses){ args->input, args->output };
	}
	if (meeting->count == 2 && matcher->trace->stands_in)
		addresses[0].output = addresses[1].output;
	return capture_list(matcher->capture, addresses,
			    (matcher->trace->stands_in ? 1 : meeting->count) * sizeof(*addresses));
}

/* The first @joined calls become the operation's node. Any other waits for it. */
static int add_operation(struct matcher *matcher, const struct queue_key *key,
			 struct pattern pattern, const struct meeting *meeting, uint32_t joined,
			 struct error *error)
{
	struct traced_job *trace = matcher->trace;
	const struct call *first = meeting->calls[0];
	struct operation operation = { .place = first->place,
				       .node = first->node,
				       .file = call_args(matcher->capture, first)->file,
				       .rank = node_of(matcher, first)->rank,
				       .own_kind = CALL_KINDS };
	int number;

	if (!pattern.bytes) {
		for (uint32_t i = 0; i < meeting->count; i++)
			leave_out(node_of(matcher, meeting->calls[i]), 0);
		return 0;
	}
	for (uint32_t i = 0; i < meeting->count; i++) {
		struct trace_node *node = node_of(matcher, meeting->calls[i]);

		if (node->duration_ps &&
		    (!operation.measured_ps || node->duration_ps < operation.measured_ps))
			operation.measured_ps = node->duration_ps;
		if (node->rank == trace_lowest_rank(trace)->rank &&
		    operation.own_kind == CALL_KINDS)
			operation.own_kind = call_args(matcher->capture, meeting->calls[i])->kind;
		node->kind = i < joined ? NODE_CALL : NODE_ARRIVAL;
		node->resource = i < joined ? node->resource : NO_RESOURCE;
		node->operation = trace->operations.count;
		node->next_member = i + 1 < joined ? meeting->calls[i + 1]->node : NO_NODE;
	}
	operation.is_own_recv = trace->stands_in && meeting->count == 2;
	trace->is_measured |= operation.measured_ps;
	pattern.addresses = list_addresses(matcher, meeting);
	if (choose_buffers(matcher, key, &pattern, error))
		return -1;
	operation.pattern = number = intern(&trace->patterns, &pattern, sizeof(pattern));
	if (number < 0 || !array_append(&trace->operations, operation))
		return error_no_memory(error);
	return capture_check(matcher->capture, error);
}

static int refuse_mismatch(const struct matcher *matcher, const struct call *call,
			   const struct call *other, struct error *error)
{
	const struct call_args *a = call_args(matcher->capture, call);
	const struct call_args *b = call_args(matcher->capture, other);

	if (a->kind == b->kind && size_of(matcher, a) == size_of(matcher, b))
		return error_bad_input(error,
				       "%s: this %s has root %u, which does not match %u at %s",
				       place_of(matcher, call).text, call_names[a->kind], a->peer,
				       b->peer, place_of(matcher, other).text);
	return error_bad_input(error,
			       "%s: rank %u's %s of %" PRIu64
			       " bytes does not match rank %u's %s of %" PRIu64 " bytes at %s",
			       place_of(matcher, call).text, node_of(matcher, call)->rank,
			       call_names[a->kind], size_of(matcher, a),
			       node_of(matcher, other)->rank, call_names[b->kind],
			       size_of(matcher, b), place_of(matcher, other).text);
}

static int refuse_unmatched(const struct matcher *matcher, const struct call *call, size_t nth,
			    uint32_t rank, struct error *error)
{
	const struct capture *capture = matcher->capture;
	enum call_kind kind = call_args(capture, call)->kind;

	return error_bad_input(
		error, "%s: this %s has no match: rank %u has only %zu %s, in %s; is that cut off?",
		place_of(matcher, call).text, call_names[kind], rank, nth,
		kind == CALL_SEND ? "such receives" :
		kind == CALL_RECV ? "such sends" :
				    "collectives of its group",
		capture->files.items[capture->ranks.items[rank].file]);
}

static struct pattern pattern_of(const struct matcher *matcher, const struct queue_key *key,
				 const struct call_args *args, uint32_t peer)
{
	return (struct pattern){
		.bytes = size_of(matcher, args),
		.kind = call_is_pairwise(args->kind) ? CALL_SEND : args->kind,
		.members = list_of(matcher, key->group),
		.communicator = NOT_KNOWN,
		.peer = peer,
		.rows = NOT_KNOWN,
	};
}

/* In an all-to-all, each member may send other amounts. */
static void list_rows(struct matcher *matcher, const struct meeting *meeting,
		      struct pattern *pattern)
{
	struct pattern_row rows[POD_MAX_GPUS];
	bool is_even = true, is_guessed = false;

	for (uint32_t i = 0; i < meeting->count; i++) {
		const struct call_args *args = call_args(matcher->capture, meeting->calls[i]);

		rows[i] = (struct pattern_row){ size_of(matcher, args), args->splits };
		is_even &= rows[i].bytes == rows[0].bytes && args->splits == NOT_KNOWN;
		is_guessed |= rows[i].bytes != rows[0].bytes && args->splits == NOT_KNOWN;
		pattern->bytes = max_u64(pattern->bytes, rows[i].bytes);
	}
	if (is_guessed)
		capture_note(
			matcher->capture, NOTE_ASSUMED,
			"Where the sizes of an all-to-all differ by rank, each sends equal shares of its own.");
	if (!is_even)
		pattern->rows = capture_list(matcher->capture, rows,
					     meeting->count * sizeof(*rows));
}

static int meet(struct matcher *matcher, const struct queue_key *key, const struct meeting *meeting,
		struct error *error)
{
	struct capture *capture = matcher->capture;
	const struct call_args *first = call_args(capture, meeting->calls[0]);
	struct pattern pattern = pattern_of(matcher, key, first, first->peer);

	for (uint32_t i = 1; i < meeting->count; i++) {
		const struct call_args *args = call_args(capture, meeting->calls[i]);
		/* NCCL's own all-to-all has one count for all; PyTorch's need not. */
		bool may_differ = (args->kind == CALL_ALLTOALL && !args->is_share) ||
				  args->kind == CALL_BARRIER;

		if (args->kind != first->kind || args->peer != first->peer ||
		    (size_of(matcher, args) != pattern.bytes && !may_differ))
			return refuse_mismatch(matcher, meeting->calls[i], meeting->calls[0],
					       error);
	}
	if (call_has_root(pattern.kind) && pattern.peer == NOT_KNOWN) {
		pattern.peer = 0;
		capture_note(capture, NOTE_ASSUMED, "The root of a %s is its group's first rank.",
			     call_names[pattern.kind]);
	}
	if (pattern.kind == CALL_REDUCE)
		capture_note(capture, NOTE_ASSUMED,
			     "A reduce runs as the broadcast whose chain ends at its root.");
	if (pattern.kind == CALL_BARRIER)
		pattern.bytes = BARRIER_BYTES;
	if (pattern.kind == CALL_ALLTOALL) {
		list_rows(matcher, meeting, &pattern);
		pattern.peer = matcher->trace->stands_in ? key->from : NOT_KNOWN;
	}
	return add_operation(matcher, key, pattern, meeting, meeting->count, error);
}

static int match_collectives(struct matcher *matcher, const struct queue_key *key,
			     struct error *error)
{
	struct members members = members_of(matcher, key->group);
	struct queue queues[POD_MAX_GPUS];
	struct meeting meeting;
	uint32_t longest = 0;

	if (matcher->has_met[key->group])
		return 0;
	matcher->has_met[key->group] = true;
	meeting.count = matcher->trace->stands_in ? 1 : members.count;
	for (uint32_t i = 0; i < meeting.count; i++) {
		queues[i] = find_queue(matcher, meeting.count == 1 ?
							*key :
							(struct queue_key){ key->group, COLLECTIVES,
									    .from = i });
		longest = queues[i].count > queues[longest].count ? i : longest;
	}
	for (size_t nth = 0; nth < queues[longest].count; nth++) {
		for (uint32_t i = 0; i < meeting.count; i++) {
			if (nth == queues[i].count)
				return refuse_unmatched(matcher,
							call_in(matcher, queues[longest], nth), nth,
							members.ranks[i], error);
			meeting.calls[i] = call_in(matcher, queues[i], nth);
		}
		if (meet(matcher, key, &meeting, error))
			return -1;
	}
	return 0;
}

/* A send starts when its sender is ready, as into the runtime's buffers; the receive waits for it. */
static int match_pair(struct matcher *matcher, const struct queue_key *key,
		      const struct meeting *meeting, struct error *error)
{
	struct members members = members_of(matcher, key->group);
	uint32_t pair[] = { members.ranks[key->from], members.ranks[key->to] };
	struct pattern pattern =
		pattern_of(matcher, key, call_args(matcher->capture, meeting->calls[0]), key->to);

	if (matcher->trace->stands_in) {
		capture_note(
			matcher->capture, NOTE_ASSUMED,
			"Each rank of a group sends as many places on as the traced one does.");
		return add_operation(matcher, key, pattern, meeting, 1, error);
	}
	if (call_args(matcher->capture, meeting->calls[1])->bytes != pattern.bytes)
		return refuse_mismatch(matcher, meeting->calls[1], meeting->calls[0], error);
	if (matcher->capture->has_communicators &&
	    matcher->trace->request.settings->runtime == RUNTIME_NCCL)
		pattern.communicator = pattern.members;
	pattern.members = capture_list(matcher->capture, pair, sizeof(pair));
	pattern.peer = NOT_KNOWN;
	return add_operation(matcher, key, pattern, meeting, 1, error);
}

static int match_pairs(struct matcher *matcher, struct queue_key key, struct error *error)
{
	struct members members = members_of(matcher, key.group);
	enum call_kind kind = key.kind;
	struct queue sends, receives;
	struct meeting meeting;

	key.kind = CALL_RECV;
	receives = find_queue(matcher, key);
	key.kind = CALL_SEND;
	sends = find_queue(matcher, key);
	if (kind == CALL_RECV && sends.count)
		return 0;
	for (size_t nth = 0; nth < max_u64(sends.count, receives.count); nth++) {
		meeting.count = 0;
		if (nth < sends.count)
			meeting.calls[meeting.count++] = call_in(matcher, sends, nth);
		if (nth < receives.count)
			meeting.calls[meeting.count++] = call_in(matcher, receives, nth);
		if (meeting.count == 1 && !matcher->trace->stands_in)
			return refuse_unmatched(
				matcher, meeting.calls[0], nth,
				members.ranks[nth < sends.count ? key.to : key.from], error);
		if (match_pair(matcher, &key, &meeting, error))
			return -1;
	}
	return 0;
}

static int check_members(const struct matcher *matcher, const struct call *call,
			 struct error *error)
{
	struct members members = members_of(matcher, call_args(matcher->capture, call)->group);
	bool seen[POD_MAX_GPUS] = {};

	for (uint32_t i = 0; i < members.count; i++) {
		uint32_t rank = members.ranks[i];

		if (rank >= matcher->capture->world || seen[rank])
			return error_bad_input(error, "%s: its group has rank %u %s",
					       place_of(matcher, call).text, rank,
					       rank < matcher->capture->world ?
						       "twice" :
						       "although the job has no such rank");
		seen[rank] = true;
	}
	return 0;
}

static int match_all(struct matcher *matcher, struct error *error)
{
	struct capture *capture = matcher->capture;

	array_for_each(rank, &capture->ranks)
		for (uint32_t i = rank->first_call; i < rank->end_call; i++)
			if (enqueue_call(matcher, rank, &capture->calls.items[i], error))
				return -1;
	matcher->has_met = calloc(intern_count(&capture->groups) + 1, sizeof(bool));
	if (!matcher->has_met)
		return error_no_memory(error);
	for (size_t i = 0; i < matcher->queues.count; i++) {
		const struct queue_key *key = interned(&matcher->keys, i);

		if (check_members(matcher, call_in(matcher, matcher->queues.items[i], 0), error) ||
		    (key->kind == COLLECTIVES ? match_collectives(matcher, key, error) :
						match_pairs(matcher, *key, error)))
			return -1;
	}
	return capture_check(capture, error);
}

int trace_match(struct traced_job *trace, struct error *error)
{
	struct matcher matcher = { trace, .capture = &trace->capture };
	uint32_t everyone[POD_MAX_GPUS];
	int result;

	for (uint32_t rank = 0; rank < POD_MAX_GPUS; rank++)
		everyone[rank] = rank;
	matcher.everyone = capture_list(&trace->capture, everyone,
					trace->capture.world * sizeof(*everyone));
	result = capture_check(&trace->capture, error) ?: match_all(&matcher, error);

	array_for_each(queue, &matcher.queues)
		array_free(queue);
	array_free(&matcher.queues);
	intern_free(&matcher.keys);
	intern_free(&matcher.buffer_sets);
	free(matcher.has_met);
	return result;
}
