// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/table.h"

#include "util/units.h"

#define RECENT_PAGES 4093

/* Most rows go to a page that is mapped already, and this saves asking. */
struct mapper {
	uint64_t page_size;
	uint64_t recent_ends[RECENT_PAGES];
};

static int map_page(struct table *table, struct mapper *mapper, uint64_t npa)
{
	uint64_t *recent_end = &mapper->recent_ends[npa % RECENT_PAGES];
	struct linkmmu_map map = {
		.size = sizeof(map),
		.flags = LINKMMU_MAP_NO_INVALIDATE,
		.rights = LINKMMU_RIGHTS_ALL,
		.source = LINKMMU_ANY_SOURCE,
		.npa = npa,
		.spa = npa,
		.length = mapper->page_size,
	};
	int result;

	if (*recent_end == npa + mapper->page_size)
		return 0;
	*recent_end = npa + mapper->page_size;
	if (session_page_size(table->session, npa, 0))
		return 0;

	result = linkmmu_map(table->session->mmu, &map);
	if (!result)
		return backing_add(&table->backing, &map);
	session_refused(table->session, result, map.reason);
	return error_context(table->session->error, "cannot map the page at %s",
			     format_address(npa).text);
}

static int map_touched_pages(struct table *table, const struct replay_row *row, void *context)
{
	uint64_t end = op_is_request(row->op) ? requests_end(row) : row->npa + 1;
	struct mapper *mapper = context;

	if (row->op == REPLAY_OP_INVALIDATE || row->op == REPLAY_OP_RESET ||
	    row->op == REPLAY_OP_FREE)
		return 0;
	for (uint64_t npa = row->npa & -mapper->page_size; npa < end; npa += mapper->page_size)
		if (map_page(table, mapper, npa))
			return -1;
	return 0;
}

static int note_data(struct table *table, const struct replay_row *row, void *context)
{
	return row->has_data ? backing_note(&table->backing, row) : 0;
}

static int visit_rows(struct table *table, struct replay_file *file,
		      int (*visit)(struct table *, const struct replay_row *, void *),
		      void *context)
{
	struct replay_row row;
	int more;

	if (spool_rewind(&file->rows, table->session->error))
		return -1;
	while ((more = spool_read(&file->rows, &row, table->session->error)) > 0)
		if (visit(table, &row, context))
			return error_context(table->session->error, "line %u", row.line);
	return more;
}

int table_reset(struct table *table)
{
	struct linkmmu_reset reset = { .size = sizeof(reset) };
	int result = linkmmu_reset(table->session->mmu, &reset);

	return result ? session_refused(table->session, result, reset.reason) : 0;
}

int table_prepare(struct table *table, struct replay_file *file, uint64_t page_size)
{
	struct mapper mapper = { .page_size = page_size };

	if (file->has_data && visit_rows(table, file, note_data, NULL))
		return -1;
	if (file->has_maps)
		return 0;
	if (visit_rows(table, file, map_touched_pages, &mapper))
		return -1;
	return table_reset(table);
}

static int play_map(struct table *table, const struct replay_row *row, struct replay_result *done)
{
	struct linkmmu_map map = {
		.size = sizeof(map),
		.flags = row->flags | LINKMMU_MAP_SPARSE,
		.rights = row->rights,
		.source = row->source,
		.time_ps = row->time_ps,
		.npa = done->npa,
		.spa = row->spa,
		.length = done->bytes,
		.page_size = row->page_size,
	};
	int result = linkmmu_map(table->session->mmu, &map);

	done->completion.done_ps = map.done_ps;
	done->completion.spa = map.spa;
	if (map.reason == LINKMMU_ERR_UNALIGNED)
		return error_bad_input(
			table->session->error,
			"unaligned: npa, spa (%s) and bytes must be multiples of the page size (%s)",
			format_address(map.spa).text, format_size(map.page_size).text);
	return result ? session_refused(table->session, result, map.reason) :
			backing_add(&table->backing, &map);
}

static int play_unmap(struct table *table, const struct replay_row *row, struct replay_result *done)
{
	struct linkmmu_unmap unmap = {
		.size = sizeof(unmap),
		.flags = row->flags,
		.time_ps = row->time_ps,
		.npa = done->npa,
		.length = done->bytes,
	};
	int result = linkmmu_unmap(table->session->mmu, &unmap);

	done->completion.done_ps = unmap.done_ps;
	return result ? session_refused(table->session, result, unmap.reason) : 0;
}

static int play_invalidate(struct table *table, const struct replay_row *row,
			   struct replay_result *done)
{
	struct linkmmu_invalidate invalidate = {
		.size = sizeof(invalidate),
		.time_ps = row->time_ps,
		.npa = done->npa,
		.length = done->bytes,
	};
	int result = linkmmu_invalidate(table->session->mmu, &invalidate);

	done->completion.done_ps = invalidate.done_ps;
	return result ? session_refused(table->session, result, invalidate.reason) : 0;
}

static int play_free(struct table *table, const struct replay_row *row, struct replay_result *done)
{
	struct linkmmu_wait wait = { .size = sizeof(wait), .time_ps = row->time_ps };
	struct linkmmu_unpin unpin = {
		.size = sizeof(unpin),
		.flags = LINKMMU_UNPIN_UNBACKED,
		.spa = row->spa,
		.length = done->bytes,
	};
	int result = linkmmu_wait(table->session->mmu, &wait) ?:
			     linkmmu_unpin(table->session->mmu, &unpin);

	done->completion.done_ps = row->time_ps;
	done->completion.spa = row->spa;
	return result ? session_refused(table->session, result, wait.reason ?: unpin.reason) : 0;
}

int table_play(struct table *table, const struct replay_row *row)
{
	struct replay_result done = {
		.completion = { .arrival_ps = row->time_ps, .count = 1 },
		.npa = row->npa,
		.bytes = row->bytes ?: row->page_size,
		.line = row->line,
		.source = row->source,
		.op = row->op,
	};
	struct linkmmu_violation_record mistake;
	bool frees = row->op == REPLAY_OP_FREE;
	int result;

	if (!row->bytes && row->op != REPLAY_OP_MAP) {
		done.bytes = session_page_size(table->session, row->npa, row->page_size);
		done.npa &= -done.bytes;
	}

	if (row->op == REPLAY_OP_MAP)
		result = play_map(table, row, &done);
	else if (row->op == REPLAY_OP_UNMAP)
		result = play_unmap(table, row, &done);
	else if (frees)
		result = play_free(table, row, &done);
	else
		result = play_invalidate(table, row, &done);

	if (result)
		return error_context(table->session->error, "line %u: cannot %s %s at %s %s",
				     row->line, replay_op_name(row->op),
				     format_size(done.bytes).text, frees ? "spa" : "npa",
				     format_address(frees ? row->spa : done.npa).text);
	while (session_next_mistake(table->session, &mistake))
		replay_note_mistake(table->session->replay, mistake.kind, row->line);
	return replay_record(table->session->replay, &done, table->session->error);
}
