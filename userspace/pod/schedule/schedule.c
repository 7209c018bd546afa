// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/schedule/schedule.h"

#define MAX_OPS (1U << 28)

void schedule_init(struct schedule *schedule, uint32_t gpus, bool keep_expectations)
{
	*schedule = (struct schedule){ .gpus = gpus, .keeps_expectations = keep_expectations };
}

void schedule_free(struct schedule *schedule)
{
	array_free(&schedule->ops);
	array_free(&schedule->dependencies);
	array_free(&schedule->expectations);
}

static int check_range(struct schedule *schedule, struct location at, uint64_t bytes)
{
	if (at.gpu >= schedule->gpus)
		return error_bad_input(&schedule->error, "GPU %u is not one of the %u in the pod",
				       (unsigned int)at.gpu, schedule->gpus);
	if (bytes > SCHEDULE_MAX_BUFFER_BYTES || at.offset + bytes > SCHEDULE_MAX_BUFFER_BYTES)
		return error_bad_input(&schedule->error,
				       "the %s buffer of GPU %u is larger than %llu TiB",
				       buffer_name(at.buffer), (unsigned int)at.gpu,
				       SCHEDULE_MAX_BUFFER_BYTES >> 40);
	return 0;
}

static int check_op(struct schedule *schedule, const struct op *op)
{
	uint64_t bytes = op->kind == OP_WAIT ? 0 : op->bytes;

	if (schedule->ops.count == MAX_OPS)
		return error_bad_input(&schedule->error, "the schedule has over %u operations",
				       MAX_OPS);
	if (op->kind != OP_WAIT && !bytes)
		return error_failed(&schedule->error, "an operation moves no bytes");
	if (!op->legs && (op->kind == OP_TRANSFER) == (op->from.gpu == op->to.gpu))
		return error_failed(&schedule->error,
				    "transfers, and only transfers, must go to another GPU");
	if (check_range(schedule, op->from, bytes))
		return -1;
	return check_range(schedule, op->to, bytes);
}

uint32_t schedule_add(struct schedule *schedule, struct op op)
{
	struct op *slot;

	if (schedule->error.status || check_op(schedule, &op))
		return 0;
	slot = array_push(&schedule->ops);
	if (!slot) {
		(void)error_no_memory(&schedule->error);
		return 0;
	}
	*slot = op;
	return schedule->ops.count - 1;
}

uint32_t schedule_transfer(struct schedule *schedule, struct location from, struct location to,
			   uint64_t bytes, uint32_t channel)
{
	return schedule_add(schedule,
			    (struct op){ from, to, { bytes }, channel, .kind = OP_TRANSFER });
}

uint32_t schedule_copy(struct schedule *schedule, struct location from, struct location to,
		       uint64_t bytes)
{
	return schedule_add(schedule, (struct op){ from, to, { bytes }, .kind = OP_COPY });
}

uint32_t schedule_reduce(struct schedule *schedule, struct location from, struct location to,
			 uint64_t bytes)
{
	return schedule_add(schedule, (struct op){ from, to, { bytes }, .kind = OP_REDUCE });
}

uint32_t schedule_wait(struct schedule *schedule, uint32_t gpu, uint64_t duration_ps)
{
	struct location here = location_at(gpu, BUFFER_INPUT, 0);

	return schedule_add(schedule, (struct op){ here, here, { duration_ps }, .kind = OP_WAIT });
}

uint32_t schedule_to_host(struct schedule *schedule, struct location from, struct location to,
			  uint64_t bytes)
{
	return schedule_add(schedule, (struct op){ from, to, { bytes }, .kind = OP_TO_HOST });
}

uint32_t schedule_from_host(struct schedule *schedule, struct location from, struct location to,
			    uint64_t bytes)
{
	return schedule_add(schedule, (struct op){ from, to, { bytes }, .kind = OP_FROM_HOST });
}

static void add_dependency(struct schedule *schedule, uint32_t before, uint32_t after)
{
	struct dependency dependency = { before, after };

	if (!schedule->error.status && !array_append(&schedule->dependencies, dependency))
		(void)error_no_memory(&schedule->error);
}

static bool are_members(const struct location *members, uint32_t count, uint32_t starter)
{
	for (uint32_t i = 1; i < count; i++)
		if (members[i].gpu <= members[i - 1].gpu)
			return false;
	return count > 1 || (count && members->gpu != starter);
}

/* Adds a leg between @here and each member, and returns the first. */
static uint32_t add_legs(struct schedule *schedule, struct op op, struct location here,
			 const struct location *members, uint32_t count)
{
	uint32_t first = schedule->ops.count;

	if (!schedule->error.status && !are_members(members, count, here.gpu))
		error_set(&schedule->error, STATUS_FAILED,
			  "a group needs another GPU, and each member once, by rank");
	schedule->has_groups = true;
	op.legs = count;
	for (uint32_t leg = 0; leg < count; leg++) {
		op.leg = leg;
		op.from = op.kind == OP_SUM ? members[leg] : here;
		op.to = op.kind == OP_SUM ? here : members[leg];
		schedule_add(schedule, op);
	}
	return first;
}

uint32_t schedule_multicast(struct schedule *schedule, struct location from,
			    const struct location *to, uint32_t count, uint64_t bytes,
			    uint32_t channel)
{
	struct op op = { .bytes = bytes, .channel = channel, .kind = OP_MULTICAST };

	return add_legs(schedule, op, from, to, count);
}

uint32_t schedule_switch_sum(struct schedule *schedule, const struct location *from, uint32_t count,
			     struct location to, uint64_t bytes, uint32_t channel)
{
	struct op op = { .bytes = bytes, .channel = channel, .kind = OP_LOAD };
	uint32_t loads = add_legs(schedule, op, to, from, count), contributions;

	op.kind = OP_SUM;
	contributions = add_legs(schedule, op, to, from, count);
	for (uint32_t leg = 0; leg < count; leg++)
		add_dependency(schedule, loads + leg, contributions + leg);
	return contributions + count - 1;
}

void schedule_depend(struct schedule *schedule, uint32_t before, uint32_t after)
{
	if (schedule->error.status)
		return;
	if (after >= schedule->ops.count || before >= schedule_first_leg(schedule, after)) {
		error_set(&schedule->error, STATUS_FAILED, "operation %u cannot wait for %u", after,
			  before);
		return;
	}
	add_dependency(schedule, schedule_last_leg(schedule, before),
		       schedule_first_leg(schedule, after));
}

void schedule_expect(struct schedule *schedule, struct location at, struct location from,
		     uint64_t bytes)
{
	struct expectation *slot;

	if (!schedule->keeps_expectations || schedule->error.status ||
	    check_range(schedule, at, bytes) || check_range(schedule, from, bytes))
		return;
	slot = array_push(&schedule->expectations);
	if (slot)
		*slot = (struct expectation){ at, from, bytes };
	else
		(void)error_no_memory(&schedule->error);
}

int schedule_finish(const struct schedule *schedule, struct error *error)
{
	if (!schedule->error.status)
		return 0;
	*error = schedule->error;
	return -1;
}

const char *buffer_name(enum buffer buffer)
{
	static const char *const names[BUFFER_COUNT] = {
		[BUFFER_INPUT] = "input",     [BUFFER_OUTPUT] = "output",
		[BUFFER_SCRATCH] = "scratch", [BUFFER_STAGING] = "staging",
		[BUFFER_RING] = "ring",
	};

	return names[buffer];
}
