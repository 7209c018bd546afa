// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Chakra's nodes wait for each other by ids, which may come in any order and point ahead. */
#include <inttypes.h>

#include "workloads/trace/chakra/rank.h"

enum mark {
	UNSEEN,
	ON_PATH,
	DONE,
};

struct frame {
	uint32_t place;
	uint32_t wait; /* the next to follow */
};

struct walk {
	const struct chakra_ids *ids;
	const struct capture *capture;
	uint32_t first_node;
	uint8_t *marks;

	ARRAY(struct frame) path;
	int (*visit)(void *context, uint32_t node, uint64_t id, struct error *error);
	void *context;
};

void chakra_ids_free(struct chakra_ids *ids)
{
	array_free(&ids->ids);
	array_free(&ids->open);
	free(ids->by_id);
}

static uint32_t place_of_nth(const struct chakra_ids *ids, uint32_t nth)
{
	return ids->by_id ? ids->by_id[nth] : nth;
}

/* Returns NO_NODE if there is none, and may do so too while shuffled ids are not sorted. */
static uint32_t find(const struct chakra_ids *ids, uint64_t id)
{
	uint32_t low = 0, high = ids->ids.count;

	if (high && ids->ids.items[high - 1] == id)
		return high - 1;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2, place = place_of_nth(ids, middle);

		if (ids->ids.items[place] == id)
			return place;
		if (ids->ids.items[place] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return NO_NODE;
}

int chakra_ids_add(struct chakra_ids *ids, struct capture *capture, uint64_t id,
		   const uint64_t *waits_for, size_t count, struct error *error)
{
	uint32_t first = capture_last_rank(capture)->first_node;

	for (size_t i = 0; i < count; i++) {
		struct open_wait open = { waits_for[i], capture->waits.count, ids->ids.count };
		uint32_t place = find(ids, waits_for[i]);

		if (place == NO_NODE && !array_append(&ids->open, open))
			return error_no_memory(error);
		capture_wait(capture, place == NO_NODE ? first : first + place, false);
	}
	if (ids->ids.count && id <= ids->ids.items[ids->ids.count - 1])
		ids->is_shuffled = true;
	return array_append(&ids->ids, id) ? capture_check(capture, error) : error_no_memory(error);
}

static int compare_places(const void *left, const void *right, void *context)
{
	const uint64_t *ids = context;

	return compare_u64(ids[*(const uint32_t *)left], ids[*(const uint32_t *)right]);
}

static int sort_ids(struct chakra_ids *ids, struct error *error)
{
	const uint64_t *items = ids->ids.items;

	ids->by_id = calloc(ids->ids.count, sizeof(*ids->by_id));
	if (!ids->by_id)
		return error_no_memory(error);
	for (uint32_t i = 0; i < ids->ids.count; i++)
		ids->by_id[i] = i;
	qsort_r(ids->by_id, ids->ids.count, sizeof(*ids->by_id), compare_places, ids->ids.items);
	for (uint32_t i = 1; i < ids->ids.count; i++)
		if (items[ids->by_id[i]] == items[ids->by_id[i - 1]])
			return error_bad_input(error, "node %" PRIu64 " is there twice",
					       items[ids->by_id[i]]);
	return 0;
}

static int settle(const struct chakra_ids *ids, struct capture *capture, struct error *error)
{
	array_for_each(open, &ids->open) {
		uint32_t place = find(ids, open->id);

		if (place == NO_NODE)
			return error_bad_input(error,
					       "node %" PRIu64 " depends on node %" PRIu64
					       ", which is missing; is the file cut off?",
					       ids->ids.items[open->node], open->id);
		capture->waits.items[open->wait].node = capture_last_rank(capture)->first_node +
							place;
	}
	return 0;
}

static int enter(struct walk *walk, uint32_t place, struct error *error)
{
	struct frame frame = { place,
			       walk->capture->nodes.items[walk->first_node + place].first_wait };

	if (walk->marks[place] == DONE)
		return 0;
	walk->marks[place] = ON_PATH;
	return array_append(&walk->path, frame) ? 0 : error_no_memory(error);
}

static int follow(struct walk *walk, uint32_t from, struct node_wait wait, struct error *error)
{
	const uint64_t *ids = walk->ids->ids.items;
	uint32_t to = wait.node - walk->first_node;

	if (wait.is_guess)
		return 0;
	if (walk->marks[to] == ON_PATH)
		return error_bad_input(error,
				       "node %" PRIu64 " depends on node %" PRIu64
				       ", which closes a cycle of dependencies",
				       ids[from], ids[to]);
	return enter(walk, to, error);
}

static int walk_from(struct walk *walk, uint32_t place, struct error *error)
{
	const struct capture *capture = walk->capture;
	int result = enter(walk, place, error);

	while (!result && walk->path.count) {
		struct frame *top = &walk->path.items[walk->path.count - 1];
		uint32_t node = walk->first_node + top->place;

		if (top->wait < node_end_wait(capture, node)) {
			result = follow(walk, top->place, capture->waits.items[top->wait++], error);
			continue;
		}
		walk->marks[top->place] = DONE;
		walk->path.count--;
		if (capture->nodes.items[node].kind == NODE_CALL)
			result = walk->visit(walk->context, node, walk->ids->ids.items[top->place],
					     error);
	}
	return result;
}

int chakra_ids_finish(struct chakra_ids *ids, struct capture *capture,
		      int (*visit)(void *context, uint32_t node, uint64_t id, struct error *error),
		      void *context, struct error *error)
{
	struct walk walk = { ids, capture, capture_last_rank(capture)->first_node, .visit = visit,
			     .context = context };
	int result = 0;

	if ((ids->is_shuffled && sort_ids(ids, error)) || settle(ids, capture, error))
		return -1;
	walk.marks = calloc(ids->ids.count + 1, sizeof(*walk.marks));
	if (!walk.marks)
		return error_no_memory(error);
	for (uint32_t i = 0; !result && i < ids->ids.count; i++)
		result = walk_from(&walk, place_of_nth(ids, i), error);
	array_free(&walk.path);
	free(walk.marks);
	return result;
}
