// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A batch on both sides of a pair, compared request by request. */
#include <string.h>

#include "model/pair.h"
#include "support/abi.h"

static void note_reached(struct reached *reached, const struct linkmmu_burst *burst,
			 const struct linkmmu_completion *request)
{
	reached->requests++;
	if (burst->op == LINKMMU_OP_PREFETCH || request->outcome == LINKMMU_UNTRANSLATED)
		return;
	reached->outcome_with_cause[request->outcome][request->cause]++;
	reached->reads[request->reads]++;
	reached->op_with_data[burst->op] += burst->data && !request->cause;
	if (request->flags & LINKMMU_COMPLETION_STALE) {
		reached->stale_outcome[request->outcome]++;
		reached->stale_without_memory += request->cause == LINKMMU_CAUSE_NOT_PINNED;
	}
}

static void log_request(struct pair *pair, const char *side,
			const struct linkmmu_completion *request)
{
	pair_log(pair, "  %s: arrival %llu done %llu %s cause %s spa %#llx reads %u flags %u\n",
		 side, request->arrival_ps, request->done_ps,
		 linkmmu_outcome_name(request->outcome), linkmmu_cause_name(request->cause),
		 request->spa, request->reads, request->flags);
}

static void compare_request(struct pair *pair, const struct linkmmu_completion *actual,
			    const struct linkmmu_completion *expected)
{
	if (!memcmp(actual, expected, sizeof(*actual)) || pair->difference[0])
		return;
	log_request(pair, "actual", actual);
	log_request(pair, "model ", expected);
	pair_expect(pair, "a request's burst", actual->burst, expected->burst);
	pair_expect(pair, "a request's arrival", actual->arrival_ps, expected->arrival_ps);
	pair_expect(pair, "a request's outcome", actual->outcome, expected->outcome);
	pair_expect(pair, "a request's reads", actual->reads, expected->reads);
	pair_expect(pair, "a request's done time", actual->done_ps, expected->done_ps);
	pair_expect(pair, "a request's cause", actual->cause, expected->cause);
	pair_expect(pair, "a request's status", actual->status, expected->status);
	pair_expect(pair, "a request's SPA", actual->spa, expected->spa);
	pair_expect(pair, "a request's flags", actual->flags, expected->flags);
	pair_expect(pair, "a difference in a completion's padding", true, false);
}

static void compare_completions(struct pair *pair, const struct linkmmu_burst *bursts,
				const struct linkmmu_submit *submit, uint32_t requests)
{
	const struct linkmmu_completion *expected = pair->expected->completions;
	uint64_t completed = 0;

	for (uint32_t i = 0; i < submit->completions_done; i++)
		completed += pair->actual->completions[i].count;
	pair_expect(pair, "the number of requests completed", completed, requests);
	for (uint32_t i = 0; i < submit->completions_done && !pair->difference[0]; i++) {
		const struct linkmmu_completion *run = &pair->actual->completions[i];

		pair_expect(pair, "an empty completion", !run->count, false);
		for (uint32_t n = 0; n < run->count; n++, expected++) {
			const struct linkmmu_burst *burst = &bursts[expected->burst];
			struct linkmmu_completion actual = abi_request(burst, run, n);

			compare_request(pair, &actual, expected);
			note_reached(pair->reached, burst, expected);
		}
	}
}

static void compare_data(struct pair *pair, const struct linkmmu_burst *bursts, uint32_t count)
{
	const struct buffers *actual = pair->actual, *expected = pair->expected;
	bool any_data = false;

	for (uint32_t i = 0; i < count; i++) {
		if (!bursts[i].data)
			continue;
		any_data = true;
		pair_expect(pair, "a difference in a burst's data",
			    memcmp(actual->data[i], expected->data[i], abi_data_size(&bursts[i])) !=
				    0,
			    false);
	}
	if (any_data)
		pair_expect(pair, "a difference in memory",
			    memcmp(actual->memory, expected->memory, sizeof(actual->memory)) != 0,
			    false);
}

static void log_burst(struct pair *pair, const struct linkmmu_burst *burst)
{
	pair_log(pair, "burst: time %llu interval %llu npa %#llx count %u bytes %u station %u",
		 burst->time_ps, burst->interval_ps, burst->npa, burst->count, burst->bytes,
		 burst->station);
	pair_log(pair, " source %u %s flags %u%s\n", burst->source, linkmmu_op_name(burst->op),
		 burst->flags, burst->data ? " with data" : "");
}

static enum linkmmu_reason run_model(struct pair *pair, struct linkmmu_burst burst, uint32_t index,
				     uint32_t *requests)
{
	struct linkmmu_completion *completions = &pair->expected->completions[*requests];
	enum linkmmu_reason reason;

	if (burst.data)
		burst.data = (uintptr_t)pair->expected->data[index];
	reason = model_burst(&pair->model, &burst, completions);
	if (reason)
		return reason;
	for (uint32_t i = 0; i < burst.count; i++)
		completions[i].burst = index;
	*requests += burst.count;
	return LINKMMU_OK;
}

void pair_submit(struct pair *pair, struct linkmmu_burst *bursts, uint32_t count)
{
	struct linkmmu_submit submit = abi_submit(bursts, count, pair->actual->completions,
						  ARRAY_SIZE(pair->actual->completions));
	enum linkmmu_reason reason = LINKMMU_OK;
	uint32_t accepted = 0, requests = 0;

	for (uint32_t i = 0; i < count; i++) {
		log_burst(pair, &bursts[i]);
		if (bursts[i].data) {
			bursts[i].data = (uintptr_t)pair->actual->data[i];
			memcpy(pair->expected->data[i], pair->actual->data[i],
			       abi_data_size(&bursts[i]));
		}
		if (!reason)
			reason = run_model(pair, bursts[i], i, &requests);
		accepted += !reason;
	}
	pair_call(pair, LINKMMU_SUBMIT, &submit, reason);
	pair_expect(pair, "bursts_done", submit.bursts_done, accepted);
	compare_completions(pair, bursts, &submit, requests);
	compare_data(pair, bursts, count);
}
