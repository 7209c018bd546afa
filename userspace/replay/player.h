/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the parts of a replay share while it runs. */
#ifndef REPLAY_PLAYER_H
#define REPLAY_PLAYER_H

#include "replay/replay.h"
#include "util/array.h"

/* Bursts that wait to be submitted together. */
struct batch {
	struct linkmmu_burst *bursts;
	uint32_t *lines;
	struct linkmmu_completion *completions;
	struct linkmmu_atomic *data; /* one for each request; reads and writes pack theirs */
	uint32_t nr_bursts;
	uint32_t nr_requests;
};

/* The memory behind requests that carry data. */
struct backing {
	ARRAY(uint64_t) npa_pages; /* that such requests touch, in order */
	char *memory;
	size_t pinned_pages;
};

struct player {
	struct replay *replay;
	struct linkmmu *mmu;
	struct linkmmu_limits limits;
	struct batch batch;
	struct backing backing;
	struct error *error;
};

int player_record(struct player *player, const struct replay_result *result);

/* Takes the Link MMU's violations, and puts them down to @line, or with 0 to the batch's. */
void player_collect_violations(struct player *player, uint32_t line);

/* Makes an error of a refused call, to which the caller adds what was asked. */
int player_refused(struct player *player, int result, unsigned int reason);

int batch_init(struct player *player);
void batch_free(struct batch *batch);
/* Queues as many of @row's requests as make one burst, and takes them off @row. */
int batch_add(struct player *player, struct trace_row *row, uint32_t most);
int batch_submit(struct player *player);

/* Notes where @row's requests go. Call it for every row with data, before any backing_add(). */
int backing_note(struct player *player, const struct trace_row *row);
/* Pins memory wherever a noted request can get to through @map. */
int backing_add(struct player *player, const struct linkmmu_map *map);
/* Only after the Link MMU is closed. */
void backing_free(struct backing *backing);

/* Makes the mappings and memory that the trace takes for granted, and leaves the Link MMU cold. */
int table_prepare(struct player *player, struct trace *trace, uint64_t page_size);
/* Carries out a map, an unmap or an invalidation. The batch must be empty. */
int table_play(struct player *player, const struct trace_row *row);
/* Empties the caches, and sets the clock and the counters to 0. The batch must be empty. */
int table_reset(struct player *player);
/* The size of the page that is mapped at @npa, or @fallback if none is. */
uint64_t table_page_size(struct player *player, uint64_t npa, uint64_t fallback);

#endif /* REPLAY_PLAYER_H */
