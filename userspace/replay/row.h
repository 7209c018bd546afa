/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The columns of a trace, and what the cells of one row mean. */
#ifndef REPLAY_ROW_H
#define REPLAY_ROW_H

#include <linkmmu.h>

#include "util/csv.h"

#define TRACE_MAX_REQUESTS UINT32_MAX

/* A row's op is one of these or an enum linkmmu_op. */
enum table_op {
	TRACE_OP_MAP = 0x80,
	TRACE_OP_UNMAP,
	TRACE_OP_INVALIDATE,
	TRACE_OP_RESET,
	TRACE_OP_FREE,
};

struct trace_row {
	uint64_t time_ps;
	uint64_t interval_ps;
	uint64_t npa;
	uint64_t bytes; /* of each request, or of the range, where 0 means the page at @npa */
	union {
		struct {
			uint64_t value;
			uint64_t compare;
		};
		struct {
			uint64_t spa;
			uint64_t page_size;
		};
	};
	uint32_t line;
	uint32_t count;
	uint16_t station;
	uint16_t source;
	uint8_t op;
	uint8_t flags; /* enum linkmmu_burst_flags or enum linkmmu_map_flags */
	uint8_t rights;
	bool timed : 1;
	bool has_data : 1;
	bool aligns : 1; /* a request ends at the next multiple of @bytes */
};

const char *trace_op_name(unsigned int op);

static inline bool op_is_request(unsigned int op)
{
	return op < TRACE_OP_MAP;
}

static inline bool op_is_atomic(unsigned int op)
{
	return op == LINKMMU_OP_FETCH_ADD || op == LINKMMU_OP_SWAP || op == LINKMMU_OP_COMPARE_SWAP;
}

static inline uint64_t first_request_bytes(const struct trace_row *row)
{
	return row->aligns ? row->bytes - row->npa % row->bytes : row->bytes;
}

/* The address after a row's last request. */
static inline uint64_t requests_end(const struct trace_row *row)
{
	return row->npa + first_request_bytes(row) + (row->count - 1) * row->bytes;
}

extern const struct csv_format trace_format;

/* From the current row of @csv. */
int row_parse(struct trace_row *row, const struct csv *csv, const struct linkmmu_config *config,
	      struct error *error);

#endif /* REPLAY_ROW_H */
