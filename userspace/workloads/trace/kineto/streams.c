// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A profile has times, but no dependencies. Work waits for that before it in its stream, and for
 * what ended in other streams while its own stood idle. The rest of a gap is the host's time, and
 * keeps its length. So with the measured durations, a run gives the measured times.
 */
#include "util/heap.h"
#include "workloads/trace/kineto/profile.h"

/* A shorter gap is the cost of starting a kernel, and counts as part of it. */
#define SHORT_GAP_NS 10000
#define MAX_CAUSES 8
#define CAUSES_SEARCHED 32
#define PRODUCERS_SEARCHED 1024 /* as many launches as CUDA queues */

struct running {
	int64_t end_ns;
	uint32_t work;
};

struct streams {
	struct profile *profile;
	const struct work **lasts; /* of each stream */

	ARRAY(struct running) running; /* a heap */
	ARRAY(uint32_t) ended; /* in that order */
	int64_t origin_ns;
};

struct causes {
	const struct work *before; /* in the same stream, or NULL */
	const struct work *others[MAX_CAUSES + 1];
	bool has_slack[MAX_CAUSES + 1]; /* it was the host that held the work up, not that */
	uint32_t count;
	int64_t ready_ns;
};

static bool ends_before(const struct running *a, const struct running *b)
{
	return a->end_ns != b->end_ns ? a->end_ns < b->end_ns : a->work < b->work;
}

static int compare_works(const void *left, const void *right)
{
	const struct work *a = left, *b = right;

	return compare_s64(a->start_ns, b->start_ns)		 ?:
		       compare_s64(a->end_ns, b->end_ns)	 ?:
		       compare_u64(a->first_call, b->first_call) ?:
								   compare_u64(a->stream, b->stream);
}

static int compare_syncs(const void *left, const void *right)
{
	const struct host_sync *a = left, *b = right;

	return compare_s64(a->start_ns, b->start_ns);
}

static bool host_waited_at(const struct profile *profile, int64_t ns)
{
	struct host_sync later = { .start_ns = ns + 1 };
	size_t begun = array_count_before(&profile->syncs, &later, compare_syncs);

	return begun && ns <= profile->syncs.items[begun - 1].end_ns + SHORT_GAP_NS;
}

/* Whether a collective had ended unnoticed by the time that the host launched @work. */
static bool has_slack(const struct profile *profile, const struct work *cause,
		      const struct work *work)
{
	const struct launch *launch;

	if (cause->kind != WORK_NCCL)
		return false;
	launch = profile_find_launch(profile, work->correlation);
	return launch && launch->at_ns > cause->end_ns && !host_waited_at(profile, cause->end_ns);
}

static void add_cause(const struct profile *profile, struct causes *causes,
		      const struct work *cause, const struct work *work)
{
	if (cause->stream == work->stream)
		return;
	for (uint32_t i = 0; i < causes->count; i++)
		if (causes->others[i]->stream == cause->stream)
			return;
	causes->has_slack[causes->count] = has_slack(profile, cause, work);
	if (!causes->has_slack[causes->count] && cause->end_ns > causes->ready_ns)
		causes->ready_ns = cause->end_ns;
	causes->others[causes->count++] = cause;
}

static const struct work *ended_ago(const struct streams *streams, size_t ago)
{
	return &streams->profile->works.items[streams->ended.items[streams->ended.count - 1 - ago]];
}

static struct causes find_causes(const struct streams *streams, const struct work *work)
{
	const struct work *before = streams->lasts[work->stream];
	struct causes causes = { before, .ready_ns = before ? before->end_ns : streams->origin_ns };

	for (size_t ago = 0; ago < min_u64(streams->ended.count, CAUSES_SEARCHED); ago++) {
		const struct work *cause = ended_ago(streams, ago);

		if ((before && cause->end_ns <= before->end_ns) || causes.count == MAX_CAUSES)
			break;
		add_cause(streams->profile, &causes, cause, work);
	}
	if (work->kind != WORK_NCCL)
		return causes;

	/* Even if its stream was busy, a collective needs the kernel that was launched before it. */
	for (size_t ago = 0; ago < min_u64(streams->ended.count, PRODUCERS_SEARCHED); ago++) {
		const struct work *cause = ended_ago(streams, ago);

		if (cause->kind == WORK_COMPUTE && cause->correlation <= work->correlation) {
			add_cause(streams->profile, &causes, cause, work);
			break;
		}
	}
	return causes;
}

static uint64_t ps_between(int64_t from_ns, int64_t to_ns)
{
	if (to_ns <= from_ns)
		return 0;
	return min_u64((uint64_t)to_ns - from_ns, CAPTURE_MAX_PS / PS_PER_NS + 1) * PS_PER_NS;
}

static void wait_for_others(struct capture *capture, const struct causes *causes, bool with_slack)
{
	for (uint32_t i = 0; i < causes->count; i++)
		if (causes->has_slack[i] == with_slack)
			capture_wait(capture, causes->others[i]->node, true);
}

static void wait_for_causes(struct capture *capture, const struct causes *causes)
{
	if (causes->before)
		capture_wait(capture, causes->before->node, false);
	wait_for_others(capture, causes, false);
}

/* @gap is the node of the host's time before it, if there is one. */
static uint32_t add_node(struct capture *capture, enum node_kind kind, uint64_t duration_ps,
			 const struct causes *causes, uint32_t gap)
{
	uint32_t node = capture_add_node(capture, kind, NO_RESOURCE, duration_ps);

	if (gap == NO_NODE)
		wait_for_causes(capture, causes);
	capture_wait(capture, gap, false);
	wait_for_others(capture, causes, true);
	return node;
}

/* The calls that share a kernel run at once. */
static uint32_t add_calls(struct profile *profile, const struct work *work,
			  const struct causes *causes, uint32_t gap)
{
	struct host_call *calls = profile->calls.items;
	uint32_t node;

	for (uint32_t i = work->first_call; i != NOT_KNOWN; i = calls[i].next)
		calls[i].node = add_node(profile->capture, NODE_CALL,
					 ps_between(work->start_ns, work->end_ns), causes, gap);
	if (calls[work->first_call].next == NOT_KNOWN)
		return calls[work->first_call].node;

	node = capture_add_node(profile->capture, NODE_IDLE, NO_RESOURCE, 0);
	for (uint32_t i = work->first_call; i != NOT_KNOWN; i = calls[i].next)
		capture_wait(profile->capture, calls[i].node, false);
	return node;
}

static void add_work(struct streams *streams, struct work *work)
{
	struct capture *capture = streams->profile->capture;
	struct causes causes = find_causes(streams, work);
	uint64_t gap_ps = ps_between(causes.ready_ns, work->start_ns);
	uint32_t gap = NO_NODE;

	if (gap_ps > (work->kind == WORK_COMPUTE ? SHORT_GAP_NS * PS_PER_NS : 0)) {
		gap = capture_add_node(capture, NODE_IDLE, NO_RESOURCE, gap_ps);
		wait_for_causes(capture, &causes);
	}
	/* A kernel may start before the last one of its stream has ended. */
	if (work->end_ns < causes.ready_ns)
		work->end_ns = causes.ready_ns;
	if (work->kind == WORK_COMPUTE)
		work->node = add_node(capture, NODE_COMPUTE,
				      ps_between(gap == NO_NODE ? causes.ready_ns : work->start_ns,
						 work->end_ns),
				      &causes, gap);
	else
		work->node = add_calls(streams->profile, work, &causes, gap);
	streams->lasts[work->stream] = work;
}

static int add_works(struct streams *streams, struct error *error)
{
	struct profile *profile = streams->profile;

	array_for_each(work, &profile->works) {
		struct running running = { .work = work - profile->works.items };

		while (streams->running.count && streams->running.items->end_ns <= work->start_ns) {
			if (!array_append(&streams->ended, streams->running.items->work))
				return error_no_memory(error);
			heap_drop_first(&streams->running, ends_before);
		}
		add_work(streams, work);
		running.end_ns = work->end_ns;
		if (work->kind != WORK_NO_KERNEL &&
		    !heap_push(&streams->running, running, ends_before))
			return error_no_memory(error);
	}
	return capture_check(profile->capture, error);
}

/* The time starts with the first kernel, or without any, with the first call. */
static int64_t measure(const struct profile *profile)
{
	int64_t start_ns = INT64_MAX, end_ns = INT64_MIN;

	array_for_each(work, &profile->works) {
		if (work->kind == WORK_NO_KERNEL)
			continue;
		start_ns = work->start_ns < start_ns ? work->start_ns : start_ns;
		end_ns = work->end_ns > end_ns ? work->end_ns : end_ns;
	}
	capture_last_rank(profile->capture)->measured_ps = ps_between(start_ns, end_ns);
	if (start_ns <= end_ns)
		return start_ns;
	capture_note(
		profile->capture, NOTE_ASSUMED,
		"The profile has no kernels, so collectives are as far apart as their calls were.");
	return profile->works.items[0].start_ns;
}

int profile_add_nodes(struct profile *profile, struct error *error)
{
	struct streams streams = { .profile = profile };
	int result;

	streams.lasts = calloc(intern_count(&profile->threads) + 1, sizeof(const struct work *));
	if (!streams.lasts)
		return error_no_memory(error);
	array_sort(&profile->works, compare_works);
	array_sort(&profile->syncs, compare_syncs);
	streams.origin_ns = measure(profile);
	result = add_works(&streams, error);
	array_free(&streams.running);
	array_free(&streams.ended);
	free(streams.lasts);
	return result;
}
