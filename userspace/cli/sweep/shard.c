// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/sweep/shard.h"

#include <stdio.h>
#include <string.h>

#include "util/macros.h"
#include "util/mix.h"
#include "util/units.h"

int shard_parse(const char *text, struct shard *shard, struct error *error)
{
	char copy[32], *rest = copy;
	uint64_t number, count;

	if ((size_t)snprintf(copy, sizeof(copy), "%s", text) >= sizeof(copy) ||
	    parse_count(strsep(&rest, "/"), &number, error) || !rest ||
	    parse_count(rest, &count, error))
		return error_bad_input(error, "'%.64s' is not K/N, as in 1/4", text);
	if (!count || count > MAX_SHARDS)
		return error_bad_input(error, "'%s': there can be 1 to %u shards", text,
				       MAX_SHARDS);
	if (!number || number > count)
		return error_bad_input(error, "'%s': shards are numbered from 1 to %s", text, rest);
	*shard = (struct shard){ .number = number, .count = count };
	return 0;
}

/* Equal costs are shuffled, or one shard might get all the points of a slow setting. */
static int costliest_first(const void *a, const void *b)
{
	const struct point *first = a, *second = b;

	if (first->cost != second->cost)
		return first->cost > second->cost ? -1 : 1;
	return compare_u64(mix_golden(first->number, 0), mix_golden(second->number, 0));
}

static int by_number(const void *a, const void *b)
{
	return compare_u64(((const struct point *)a)->number, ((const struct point *)b)->number);
}

static uint32_t least_loaded(const double *loads, uint32_t count)
{
	uint32_t least = 0;

	for (uint32_t i = 1; i < count; i++) {
		if (loads[i] < loads[least])
			least = i;
	}
	return least;
}

int shard_select(const struct shard *shard, struct points *points, struct error *error)
{
	double *loads = calloc(shard->count, sizeof(*loads));
	size_t kept = 0;

	if (!loads)
		return error_no_memory(error);
	array_sort(points, costliest_first);
	array_for_each(point, points) {
		uint32_t taker = least_loaded(loads, shard->count);

		loads[taker] += point->cost;
		if (taker + 1 == shard->number)
			points->items[kept++] = *point;
	}
	points->count = kept;
	array_sort(points, by_number);
	free(loads);
	return 0;
}
