/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A replay file: one Link MMU's requests and mappings, as run --trace writes and replay reads. */
#ifndef REPLAY_FILE_H
#define REPLAY_FILE_H

#include <stdbool.h>

#include <linkmmu.h>

#include "replay/spool.h"

#define REPLAY_MAX_REQUESTS UINT32_MAX

/* A row's op is one of these or an enum linkmmu_op. */
enum table_op {
	REPLAY_OP_MAP = 0x80,
	REPLAY_OP_UNMAP,
	REPLAY_OP_INVALIDATE,
	REPLAY_OP_RESET,
	REPLAY_OP_FREE,
};

struct replay_row {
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

const char *replay_op_name(unsigned int op);

static inline bool op_is_request(unsigned int op)
{
	return op < REPLAY_OP_MAP;
}

static inline bool op_is_atomic(unsigned int op)
{
	return op == LINKMMU_OP_FETCH_ADD || op == LINKMMU_OP_SWAP || op == LINKMMU_OP_COMPARE_SWAP;
}

static inline uint64_t first_request_bytes(const struct replay_row *row)
{
	return row->aligns ? row->bytes - row->npa % row->bytes : row->bytes;
}

/* The address after a row's last request. */
static inline uint64_t requests_end(const struct replay_row *row)
{
	return row->npa + first_request_bytes(row) + (row->count - 1) * row->bytes;
}

/* Read to its end, with each row checked as far as it can be on its own. */
struct replay_file {
	const char *name;
	struct spool rows;
	uint64_t nr_requests;
	bool has_maps;
	bool has_data;
};

/* @path may be "-", and must outlive @file. On failure there is nothing to free. */
int replay_file_read(struct replay_file *file, const char *path,
		     const struct linkmmu_config *config, struct error *error);
void replay_file_free(struct replay_file *file);

#endif /* REPLAY_FILE_H */
