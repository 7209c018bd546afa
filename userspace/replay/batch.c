// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/batch.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"
#include "util/units.h"

#define BATCH_BURSTS 1024
#define BATCH_REQUESTS 65536

int batch_init(struct batch *batch, const struct session *session)
{
	batch->session = session;
	batch->bursts = calloc(BATCH_BURSTS, sizeof(*batch->bursts));
	batch->lines = calloc(BATCH_BURSTS, sizeof(*batch->lines));
	batch->completions = calloc(BATCH_REQUESTS, sizeof(*batch->completions));
	batch->data = calloc(BATCH_REQUESTS, sizeof(*batch->data));
	if (!batch->bursts || !batch->lines || !batch->completions || !batch->data)
		return error_no_memory(batch->session->error);
	return 0;
}

void batch_free(struct batch *batch)
{
	free(batch->bursts);
	free(batch->lines);
	free(batch->completions);
	free(batch->data);
}

/* No request may cross a multiple of 4K, as on the link. */
static uint64_t bytes_to_boundary(uint64_t npa)
{
	return LINKMMU_PAGE_4K - npa % LINKMMU_PAGE_4K;
}

static bool never_straddles(const struct replay_row *row)
{
	return LINKMMU_PAGE_4K % row->bytes == 0 && row->npa % row->bytes == 0;
}

static uint32_t burst_count(struct batch *batch, const struct replay_row *row, uint64_t most)
{
	uint64_t page_size = LINKMMU_PAGE_4K;

	if (most == 1 || row->op == LINKMMU_OP_PREFETCH || first_request_bytes(row) != row->bytes)
		return 1;

	most = min_u64(most, min_u64(BATCH_REQUESTS, batch->session->limits.max_burst_requests));
	if (row->has_data)
		most = min_u64(most, batch->session->limits.max_burst_data /
					     sizeof(struct linkmmu_atomic));
	if (most * row->bytes > bytes_to_boundary(row->npa) && never_straddles(row))
		page_size = session_page_size(batch->session, row->npa, page_size);
	most = min_u64(most, (page_size - row->npa % page_size) / row->bytes);
	return max_u64(most, 1);
}

static void put_values(struct linkmmu_atomic *data, const struct linkmmu_burst *burst,
		       const struct replay_row *row)
{
	uint64_t bytes = htole64(row->value);

	for (size_t i = 0; i < burst->count; i++) {
		if (op_is_atomic(row->op))
			data[i] = (struct linkmmu_atomic){ row->value, row->compare, 0 };
		else
			memcpy((char *)data + i * burst->bytes, &bytes, burst->bytes);
	}
}

static uint64_t get_value(const struct linkmmu_atomic *data, const struct linkmmu_burst *burst,
			  size_t request)
{
	uint64_t bytes = 0;

	if (op_is_atomic(burst->op))
		return data[request].result;
	memcpy(&bytes, (const char *)data + request * burst->bytes, burst->bytes);
	return le64toh(bytes);
}

static int add_burst(struct batch *batch, const struct replay_row *row, uint32_t count)
{
	struct linkmmu_burst *burst;

	if ((batch->nr_bursts == min_u64(BATCH_BURSTS, batch->session->limits.max_batch) ||
	     batch->nr_requests + count > BATCH_REQUESTS) &&
	    batch_submit(batch))
		return -1;

	batch->lines[batch->nr_bursts] = row->line;
	burst = &batch->bursts[batch->nr_bursts++];
	*burst = (struct linkmmu_burst){
		.time_ps = row->time_ps,
		.interval_ps = row->interval_ps,
		.npa = row->npa,
		.count = count,
		.bytes = first_request_bytes(row),
		.station = row->station,
		.source = row->source,
		.op = row->op,
		.flags = row->flags,
	};
	if (row->has_data) {
		burst->data = (uintptr_t)&batch->data[batch->nr_requests];
		put_values(&batch->data[batch->nr_requests], burst, row);
	}
	batch->nr_requests += count;
	return 0;
}

/* An atomic cannot be cut in two, so it is left for the Link MMU to refuse. */
static bool straddles(const struct replay_row *row)
{
	return first_request_bytes(row) > bytes_to_boundary(row->npa) && !op_is_atomic(row->op);
}

/* Both parts of @row's first request arrive at its time, each with its own bytes of the value. */
static int add_in_two(struct batch *batch, const struct replay_row *row)
{
	struct replay_row head = *row, tail = *row;

	head.bytes = bytes_to_boundary(row->npa);
	tail.npa += head.bytes;
	tail.bytes -= head.bytes;
	if (row->has_data)
		tail.value >>= 8 * head.bytes;
	return add_burst(batch, &head, 1) ?: add_burst(batch, &tail, 1);
}

int batch_add(struct batch *batch, struct replay_row *row, uint32_t most)
{
	uint32_t count = burst_count(batch, row, most);

	if (straddles(row) ? add_in_two(batch, row) : add_burst(batch, row, count))
		return -1;
	row->time_ps += count * row->interval_ps;
	row->npa += count * first_request_bytes(row);
	row->count -= count;
	return 0;
}

/* @first is the place in its burst of the completion's first request. */
static int record(struct batch *batch, const struct linkmmu_completion *completion, uint32_t first)
{
	const struct linkmmu_burst *burst = &batch->bursts[completion->burst];
	struct replay_result result = {
		.completion = *completion,
		.interval_ps = burst->interval_ps,
		.npa = burst->npa + (uint64_t)first * burst->bytes,
		.bytes = burst->bytes,
		.line = batch->lines[completion->burst],
		.station = burst->station,
		.source = burst->source,
		.op = burst->op,
		.has_value = burst->data && burst->op != LINKMMU_OP_WRITE &&
			     completion->status == LINKMMU_STATUS_OKAY,
	};

	if (!result.has_value)
		return replay_record(batch->session->replay, &result, batch->session->error);

	result.completion.count = 1;
	for (uint32_t i = 0; i < completion->count; i++) {
		result.value = get_value((void *)(uintptr_t)burst->data, burst, first + i);
		if (replay_record(batch->session->replay, &result, batch->session->error))
			return -1;
		result_advance(&result);
	}
	return 0;
}

static uint32_t line_of(const struct batch *batch, const struct linkmmu_violation_record *record)
{
	for (uint32_t i = 0; i < batch->nr_bursts; i++) {
		const struct linkmmu_burst *burst = &batch->bursts[i];

		if (burst->time_ps == record->time_ps && burst->source == record->source &&
		    record->npa - burst->npa < (uint64_t)burst->count * burst->bytes)
			return batch->lines[i];
	}
	return 0;
}

int batch_submit(struct batch *batch)
{
	struct linkmmu_submit submit = {
		.size = sizeof(submit),
		.burst_size = sizeof(*batch->bursts),
		.completion_size = sizeof(*batch->completions),
		.bursts = (uintptr_t)batch->bursts,
		.completions = (uintptr_t)batch->completions,
		.nr_bursts = batch->nr_bursts,
		.nr_completions = batch->nr_requests,
	};
	int result = batch->nr_bursts ? linkmmu_submit(batch->session->mmu, &submit) : 0;
	struct linkmmu_violation_record mistake;
	bool all_plain = true;
	uint32_t first = 0;

	if (result) {
		uint32_t refused = min_u64(submit.bursts_done, batch->nr_bursts - 1);
		const struct linkmmu_burst *burst = &batch->bursts[refused];

		session_refused(batch->session, result, submit.reason);
		return error_context(batch->session->error, "line %u: %s of %u bytes at npa %s",
				     batch->lines[refused], replay_op_name(burst->op), burst->bytes,
				     format_address(burst->npa).text);
	}

	for (uint32_t i = 0; i < submit.completions_done; i++) {
		const struct linkmmu_completion *completion = &batch->completions[i];

		if (record(batch, completion, first))
			return -1;
		all_plain &= !completion->flags && !completion->status;
		first += completion->count;
		if (first == batch->bursts[completion->burst].count)
			first = 0;
	}
	while (!all_plain && session_next_mistake(batch->session, &mistake))
		replay_note_mistake(batch->session->replay, mistake.kind, line_of(batch, &mistake));
	batch->nr_bursts = 0;
	batch->nr_requests = 0;
	return 0;
}
