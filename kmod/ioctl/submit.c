// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* LINKMMU_SUBMIT: carries bursts in, and data and completions out, a chunk at a time. */
#include "core/burst.h"
#include "core/checker.h"
#include "core/invalidation.h"
#include "ioctl/call.h"

#define CHUNK 64

#define FIRST_BURST_SIZE offsetofend(struct linkmmu_burst, reserved)
#define FIRST_COMPLETION_SIZE offsetofend(struct linkmmu_completion, reserved)

struct batch {
	struct lmmu *mmu;
	struct linkmmu_submit *args;
	struct lmmu_import *import; /* or NULL */
	bool may_be_physical;
	u64 completion_room;
	/* A result was not delivered. The burst under way must still be finished. */
	bool lost_results;
	/* A burst's data passes through here, so that a bad pointer shows before any effect. */
	void *data;
	size_t data_room;
	void *drivers_data; /* needs no such care */
	u32 nr_completions;
	struct linkmmu_burst bursts[CHUNK];
	struct linkmmu_completion completions[CHUNK + LMMU_L2_HIT_STEPS - 1];
	struct lmmu_hit hits[CHUNK];
};

/* Fetches up to *count bursts, and says how many. Fails only if the first one does. */
static enum linkmmu_reason fetch_bursts(struct batch *batch, u32 *count)
{
	const struct linkmmu_submit *args = batch->args;
	const char __user *from =
		u64_to_user_ptr(args->bursts + (u64)args->bursts_done * args->burst_size);

	if (args->burst_size == sizeof(*batch->bursts) &&
	    !copy_from_user(batch->bursts, from, *count * sizeof(*batch->bursts)))
		return LINKMMU_OK;

	/* One at a time finds the very burst that is at fault. */
	*count = 1;
	return lmmu_copy_struct_in(batch->bursts, sizeof(*batch->bursts), from, args->burst_size);
}

static bool copy_completions_out(const struct batch *batch, char __user *to)
{
	size_t user_size = batch->args->completion_size;
	size_t size = min_t(size_t, user_size, sizeof(*batch->completions));

	if (user_size == sizeof(*batch->completions))
		return !copy_to_user(to, batch->completions, batch->nr_completions * size);
	for (u32 i = 0; i < batch->nr_completions; i++, to += user_size)
		if (copy_to_user(to, &batch->completions[i], size) ||
		    clear_user(to + size, user_size - size))
			return false;
	return true;
}

static noinline void deliver_completions(struct batch *batch)
{
	struct linkmmu_submit *args = batch->args;
	u64 to = args->completions + (u64)args->completions_done * args->completion_size;

	if (args->completions && batch->nr_completions && !batch->lost_results) {
		if (copy_completions_out(batch, u64_to_user_ptr(to)))
			args->completions_done += batch->nr_completions;
		else
			batch->lost_results = true;
	}
	batch->nr_completions = 0;
	cond_resched();
}

static void add_completions(struct batch *batch, u32 count)
{
	batch->completion_room -= count;
	batch->nr_completions += count;
	if (batch->nr_completions >= CHUNK)
		deliver_completions(batch);
}

static inline void step_through(struct batch *batch, struct linkmmu_burst *burst, char *data)
{
	while (burst->count) {
		struct linkmmu_completion *done = &batch->completions[batch->nr_completions];

		lmmu_burst_step(batch->mmu, burst, data, done);
		done->burst = batch->args->bursts_done;
		if (data)
			data += done->count * lmmu_request_data_size(burst);
		add_completions(batch, 1);
	}
	batch->args->bursts_done++;
}

static enum linkmmu_reason step_through_with_data(struct batch *batch, struct linkmmu_burst *burst)
{
	size_t size = burst->count * lmmu_request_data_size(burst);
	void __user *user_data = u64_to_user_ptr(burst->data);

	if (size > batch->data_room) {
		kvfree(batch->data);
		batch->data = kvmalloc(size, LMMU_GFP);
		if (!batch->data)
			return LINKMMU_ERR_NO_MEMORY;
		batch->data_room = size;
	}

	/* Also for a read, since a request that faults must leave its part as it was. */
	if (copy_from_user(batch->data, user_data, size))
		return LINKMMU_ERR_POINTER;
	lmmu_burst_accept(batch->mmu, burst);
	step_through(batch, burst, batch->data);
	if (burst->op != LINKMMU_OP_WRITE && copy_to_user(user_data, batch->data, size))
		return LINKMMU_ERR_POINTER;
	return LINKMMU_OK;
}

static __always_inline enum linkmmu_reason serve_checked(struct batch *batch,
							 struct linkmmu_burst *burst)
{
	if (burst->count > batch->completion_room)
		return LINKMMU_ERR_COMPLETION_ROOM;
	if (burst->data && !batch->drivers_data)
		return step_through_with_data(batch, burst);
	lmmu_burst_accept(batch->mmu, burst);
	step_through(batch, burst, batch->drivers_data);
	return LINKMMU_OK;
}

/* Few batches need anything done for each burst. Those that do take no fast path. */
static bool must_watch(const struct batch *batch)
{
	return batch->import || batch->mmu->injections[LINKMMU_INJECT_FAULT].count ||
	       lmmu_pmu_counts_bursts();
}

static noinline enum linkmmu_reason serve_watched(struct batch *batch, struct linkmmu_burst *burst)
{
	const struct linkmmu_burst whole = *burst;
	struct linkmmu_counters before;
	struct lmmu *mmu = batch->mmu;
	enum linkmmu_reason reason;

	reason = batch->import ? lmmu_import_admit(mmu, batch->import, burst) : LINKMMU_OK;
	if (reason)
		return reason;
	lmmu_get_counters(mmu, &before);
	reason = serve_checked(batch, burst);

	/* It can have been served, though its data did not get back. */
	if (!burst->count && batch->import) {
		lmmu_check_import_use(mmu, batch->import->export, &whole);
		lmmu_import_note_use(mmu, batch->import, &whole);
	}
	lmmu_pmu_count_burst(mmu, &whole, &before);
	return reason;
}

static __always_inline enum linkmmu_reason serve_burst(struct batch *batch,
						       struct linkmmu_burst *burst, bool watched)
{
	enum linkmmu_reason reason;

	if (burst->flags & LINKMMU_BURST_PHYSICAL && !batch->may_be_physical)
		return LINKMMU_ERR_NOT_OWNER;
	reason = lmmu_burst_check(batch->mmu, burst);
	if (reason)
		return reason;
	return unlikely(watched) ? serve_watched(batch, burst) : serve_checked(batch, burst);
}

/* These two serve bursts for as long as their fast path takes them, and return how many. */
static u32 serve_l1_hits(struct batch *batch, const struct linkmmu_burst *bursts, u32 count)
{
	struct lmmu_hits hits = {
		.bursts = bursts,
		.completions = &batch->completions[batch->nr_completions],
		.scratch = batch->hits,
		.count = min_t(u32, count, CHUNK - batch->nr_completions),
		.first_index = batch->args->bursts_done,
		.room = batch->completion_room,
	};
	u32 served = lmmu_serve_hits(batch->mmu, &hits);

	batch->args->bursts_done += served;
	add_completions(batch, served);
	return served;
}

static u32 serve_l2_hits(struct batch *batch, struct linkmmu_burst *bursts, u32 count)
{
	u32 i;

	for (i = 0; i < count && bursts[i].count <= batch->completion_room; i++) {
		struct linkmmu_completion *done = &batch->completions[batch->nr_completions];
		u32 steps = lmmu_serve_l2_hit(batch->mmu, &bursts[i], done);

		if (!steps)
			break;
		done[0].burst = batch->args->bursts_done;
		done[1].burst = batch->args->bursts_done;
		add_completions(batch, steps);
		step_through(batch, &bursts[i], NULL);
		if (batch->lost_results)
			return i + 1;
	}
	return i;
}

static enum linkmmu_reason serve_chunk(struct batch *batch, u32 count)
{
	struct linkmmu_burst *burst = batch->bursts, *end = burst + count;
	bool watched = must_watch(batch);
	enum linkmmu_reason reason = LINKMMU_OK;

	while (!reason && burst < end) {
		u32 served = 0;

		if (!watched && lmmu_may_be_plain(burst))
			served = serve_l1_hits(batch, burst, end - burst) ?:
					 serve_l2_hits(batch, burst, end - burst);
		if (served)
			burst += served;
		else
			reason = serve_burst(batch, burst++, watched);

		if (batch->lost_results)
			return LINKMMU_ERR_POINTER;
		if (fatal_signal_pending(current))
			return LINKMMU_ERR_KILLED;
	}
	return reason;
}

static enum linkmmu_reason serve_batch(struct batch *batch)
{
	const struct linkmmu_submit *args = batch->args;
	enum linkmmu_reason reason = LINKMMU_OK;

	while (!reason && args->bursts_done < args->nr_bursts) {
		u32 count = min_t(u32, args->nr_bursts - args->bursts_done, CHUNK);

		reason = fetch_bursts(batch, &count);
		if (!reason)
			reason = serve_chunk(batch, count);
	}
	deliver_completions(batch);
	return batch->lost_results ? LINKMMU_ERR_POINTER : reason;
}

static enum linkmmu_reason check_submit(const struct lmmu *mmu, const struct linkmmu_submit *args)
{
	enum linkmmu_reason reason = lmmu_check_struct_size(args->burst_size, FIRST_BURST_SIZE);

	if (args->flags)
		return LINKMMU_ERR_FLAGS;
	if (args->nr_bursts > mmu->quotas.batch)
		return LINKMMU_ERR_MAX_BATCH;
	if (reason || !args->completions)
		return reason;
	return lmmu_check_struct_size(args->completion_size, FIRST_COMPLETION_SIZE);
}

static __always_inline enum linkmmu_reason create_batch(struct lmmu *mmu, struct lmmu_caller caller,
							struct linkmmu_submit *args,
							struct batch **created)
{
	struct lmmu_import *import = NULL;
	struct batch *batch;

	if (args->import_id) {
		import = lmmu_find_import(mmu, args->import_id);
		if (!import || (caller.peer && import->peer && caller.peer != import->peer))
			return LINKMMU_ERR_NO_IMPORT;
	}

	/* It lives for this call only, and charging a cgroup costs more than a small batch. */
	batch = kmalloc(sizeof(*batch), GFP_KERNEL);
	if (!batch)
		return LINKMMU_ERR_NO_MEMORY;
	memset(batch, 0, offsetof(struct batch, bursts));
	batch->mmu = mmu;
	batch->args = args;
	batch->import = import;
	batch->may_be_physical = caller.role == LMMU_OWNER;
	batch->completion_room = args->completions ? args->nr_completions : U64_MAX;
	*created = batch;
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_ioctl_submit(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_submit *args = &call->args.submit;
	enum linkmmu_reason reason = check_submit(mmu, args);
	struct batch *batch;

	args->bursts_done = 0;
	args->completions_done = 0;
	reason = reason ?: create_batch(mmu, call->caller, args, &batch);
	if (reason)
		return reason;

	reason = serve_batch(batch);
	kvfree(batch->data);
	kfree(batch);
	return reason ?: lmmu_reply(call);
}

enum linkmmu_reason lmmu_submit_for_driver(struct lmmu *mmu, u64 import_id,
					   struct linkmmu_burst *burst, void *data,
					   struct linkmmu_completion *done)
{
	struct linkmmu_submit args = { .import_id = import_id };
	enum linkmmu_reason reason;
	struct batch *batch;

	lmmu_catch_up(mmu);
	reason = create_batch(mmu, (struct lmmu_caller){ .role = LMMU_OWNER }, &args, &batch);
	if (reason)
		return reason;
	batch->drivers_data = data;
	burst->data = !!data;
	burst->count = 1;
	reason = serve_burst(batch, burst, true);
	if (!reason)
		*done = batch->completions[0];
	kfree(batch);
	return reason;
}
