// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/schedule.h"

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
	if ((op->kind == OP_TRANSFER) == (op->from.gpu == op->to.gpu))
		return error_failed(&schedule->error,
				    "transfers, and only transfers, must go to another GPU");
	if (check_range(schedule, op->from, bytes))
		return -1;
	return check_range(schedule, op->to, bytes);
}

static uint32_t add_op(struct schedule *schedule, struct op op)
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
	return add_op(schedule, (struct op){ from, to, { bytes }, channel, OP_TRANSFER });
}

uint32_t schedule_copy(struct schedule *schedule, struct location from, struct location to,
		       uint64_t bytes)
{
	return add_op(schedule, (struct op){ from, to, { bytes }, 0, OP_COPY });
}

uint32_t schedule_reduce(struct schedule *schedule, struct location from, struct location to,
			 uint64_t bytes)
{
	return add_op(schedule, (struct op){ from, to, { bytes }, 0, OP_REDUCE });
}

uint32_t schedule_wait(struct schedule *schedule, uint32_t gpu, uint64_t duration_ps)
{
	struct location here = location_at(gpu, BUFFER_INPUT, 0);

	return add_op(schedule, (struct op){ here, here, { duration_ps }, 0, OP_WAIT });
}

uint32_t schedule_to_host(struct schedule *schedule, struct location from, struct location to,
			  uint64_t bytes)
{
	return add_op(schedule, (struct op){ from, to, { bytes }, 0, OP_TO_HOST });
}

uint32_t schedule_from_host(struct schedule *schedule, struct location from, struct location to,
			    uint64_t bytes)
{
	return add_op(schedule, (struct op){ from, to, { bytes }, 0, OP_FROM_HOST });
}

void schedule_depend(struct schedule *schedule, uint32_t before, uint32_t after)
{
	struct dependency *slot;

	if (schedule->error.status)
		return;
	if (before >= after || after >= schedule->ops.count) {
		error_set(&schedule->error, STATUS_FAILED, "operation %u cannot wait for %u", after,
			  before);
		return;
	}
	slot = array_push(&schedule->dependencies);
	if (slot)
		*slot = (struct dependency){ before, after };
	else
		(void)error_no_memory(&schedule->error);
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
		[BUFFER_INPUT] = "input",
		[BUFFER_OUTPUT] = "output",
		[BUFFER_SCRATCH] = "scratch",
		[BUFFER_STAGING] = "staging",
	};

	return names[buffer];
}
