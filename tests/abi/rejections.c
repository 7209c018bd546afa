// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Each row breaks one field of a valid request, and expects one reason with its errno. These
 * are the values at the edges and those that wrap; every_field.c tries single bits.
 */
#include "abi/suites.h"
#include "support/fields.h"

#define END LINKMMU_WHOLE_SPACE
#define TOO_SLOW (PS_PER_SECOND + 1)

struct breakage {
	struct field field;
	uint64_t value;
	enum linkmmu_reason reason;
	int line;
};

#define BREAK(type, member, value, reason)                                        \
	{                                                                         \
		{ FIELD_OF(type, member) }, value, LINKMMU_ERR_##reason, __LINE__ \
	}

struct rejections {
	unsigned int command;
	/* If set, the rows break the scene's burst, and this gives it its valid form. */
	void (*shape_burst)(struct linkmmu_burst *burst);
	const struct breakage *rows;
	size_t count;
};

static union any_args valid_args(struct scene *scene, const struct rejections *list)
{
	union any_args args = scene_args(scene, list->command);

	if (list->shape_burst) {
		list->shape_burst(&scene->burst);
		if (scene->burst.count > SCENE_REQUESTS)
			args.submit.completions = 0;
	}
	return args;
}

static void rejects(void **state)
{
	const struct rejections *list = *state;
	union any_args args;
	struct scene scene;

	scene_open(&scene);
	for (const struct breakage *row = list->rows; row < list->rows + list->count; row++) {
		args = valid_args(&scene, list);
		field_set(list->shape_burst ? (void *)&scene.burst : &args, &row->field,
			  row->value);
		assert_reason_at(scene.mmu, list->command, &args, row->reason,
				 (struct call_site){ __FILE__, row->line });
		if (list->command == LINKMMU_SET_CONFIG)
			assert_int_equal(args.config.refused_field, row->field.offset);
		if (list->command == LINKMMU_SUBMIT)
			assert_int_equal(args.submit.bursts_done + args.submit.completions_done, 0);
	}
	assert_scene_intact(&scene);
	args = valid_args(&scene, list);
	assert_accepted(scene.mmu, list->command, &args);
	scene_close(&scene);
}

static const struct breakage bad_plugins[] = {
	BREAK(plugin, kind, LINKMMU_PLUGIN_PREFETCHER + 1, PLUGIN),
	BREAK(plugin, index, UINT32_MAX, LAST_PLUGIN),
};

static const struct breakage bad_configs[] = {
	BREAK(config, stations, 0, STATION_COUNT),
	BREAK(config, stations, 257, STATION_COUNT),
	BREAK(config, page_size, 0, PAGE_SIZE),
	BREAK(config, page_size, 1ULL << 39, PAGE_SIZE),
	BREAK(config, l1.latency_ps, TOO_SLOW, LATENCY),
	BREAK(config, l1.entries, 1U << 31, MAX_ENTRIES),
	BREAK(config, l1.ways, 3, WAYS),
	BREAK(config, l1.mshrs, 0, NO_MSHRS),
	BREAK(config, l1.mshrs, UINT32_MAX, MAX_ENTRIES),
	BREAK(config, l1.index, LINKMMU_INDEX_HASH + 1, INDEX),
	BREAK(config, l1.policy[0], 'x', PLUGIN),
	BREAK(config, l2.latency_ps, TOO_SLOW, LATENCY),
	BREAK(config, l2.entries, 1U << 31, MAX_ENTRIES),
	BREAK(config, l2.ways, 3, WAYS),
	BREAK(config, l2.mshrs, 0, NO_MSHRS),
	BREAK(config, l2.mshrs, UINT32_MAX, MAX_ENTRIES),
	BREAK(config, l2.index, LINKMMU_INDEX_HASH + 1, INDEX),
	BREAK(config, l2.policy[0], 'x', PLUGIN),
	BREAK(config, pwc_entries[3], 1U << 31, MAX_ENTRIES),
	BREAK(config, pwc_ways, 32, WAYS),
	BREAK(config, walkers, 0, NO_WALKERS),
	BREAK(config, walkers, UINT32_MAX, MAX_ENTRIES),
	BREAK(config, pwc_latency_ps, TOO_SLOW, LATENCY),
	BREAK(config, read_latency_ps, TOO_SLOW, LATENCY),
	BREAK(config, invalidate_latency_ps, TOO_SLOW, LATENCY),
	BREAK(config, prefetcher[0], 0, PLUGIN),
};

static const struct breakage bad_maps[] = {
	BREAK(map, rights, 8, RIGHTS),
	BREAK(map, source, LINKMMU_SOURCES, SOURCE),
	BREAK(map, time_ps, SCENE_CLOCK - 1, TIME_BACKWARDS),
	BREAK(map, time_ps, LINKMMU_TIME_MAX + 1, TIME_RANGE),
	BREAK(map, flags, LINKMMU_MAP_NOW, FLAG_CONFLICT),
	BREAK(map, npa, SCENE_FREE + PAGE_4K, UNALIGNED),
	BREAK(map, npa, END, NPA_RANGE),
	BREAK(map, npa, -PAGE_2M, NPA_RANGE),
	BREAK(map, npa, SCENE_MAPPED, OVERLAP),
	BREAK(map, spa, PAGE_4K, UNALIGNED),
	BREAK(map, spa, END, SPA_RANGE),
	BREAK(map, spa, -PAGE_2M, SPA_RANGE),
	BREAK(map, length, 0, EMPTY),
	BREAK(map, length, PAGE_2M + PAGE_4K, UNALIGNED),
	BREAK(map, length, -SCENE_FREE, NPA_RANGE),
	BREAK(map, length, END / 2, MAX_TABLE_PAGES),
	BREAK(map, page_size, 3 * PAGE_4K, PAGE_SIZE),
	BREAK(map, page_size, PAGE_4K / 2, PAGE_SIZE),
	BREAK(map, page_size, 2 * PAGE_1G, PAGE_SIZE),
	BREAK(map, page_size, PAGE_1G, UNALIGNED),
};

static const struct breakage bad_unmaps[] = {
	BREAK(unmap, flags, LINKMMU_MAP_REPLACE, FLAGS),
	BREAK(unmap, flags, LINKMMU_MAP_SPARSE, FLAGS),
	BREAK(unmap, time_ps, SCENE_CLOCK - 1, TIME_BACKWARDS),
	BREAK(unmap, time_ps, LINKMMU_TIME_MAX + 1, TIME_RANGE),
	BREAK(unmap, flags, LINKMMU_MAP_NOW, FLAG_CONFLICT),
	BREAK(unmap, npa, SCENE_MAPPED + 1, UNALIGNED),
	BREAK(unmap, npa, SCENE_MAPPED + PAGE_4K, SPLITS_PAGE),
	BREAK(unmap, npa, SCENE_FREE, UNMAPPED),
	BREAK(unmap, npa, END - PAGE_4K, NPA_RANGE),
	BREAK(unmap, length, 0, EMPTY),
	BREAK(unmap, length, PAGE_2M + 1, UNALIGNED),
	BREAK(unmap, length, PAGE_2M - PAGE_4K, SPLITS_PAGE),
	BREAK(unmap, length, -SCENE_MAPPED, NPA_RANGE),
};

static const struct breakage bad_invalidations[] = {
	BREAK(invalidate, flags, LINKMMU_MAP_NO_INVALIDATE, FLAGS),
	BREAK(invalidate, time_ps, SCENE_CLOCK - 1, TIME_BACKWARDS),
	BREAK(invalidate, time_ps, LINKMMU_TIME_MAX + 1, TIME_RANGE),
	BREAK(invalidate, flags, LINKMMU_MAP_NOW, FLAG_CONFLICT),
	BREAK(invalidate, npa, END - 1, NPA_RANGE),
	BREAK(invalidate, length, 0, EMPTY),
	BREAK(invalidate, length, END, NPA_RANGE),
	BREAK(invalidate, length, UINT64_MAX, NPA_RANGE),
};

static const struct breakage bad_leaves[] = {
	BREAK(leaf, npa, SCENE_MAPPED - 1, UNMAPPED),
	BREAK(leaf, npa, END + SCENE_MAPPED, NPA_RANGE),
};

static const struct breakage bad_pins[] = {
	BREAK(pin, spa, SCENE_FREE + 1, UNALIGNED), BREAK(pin, spa, END - PAGE_4K, SPA_RANGE),
	BREAK(pin, spa, PAGE_4K, PINNED),	    BREAK(pin, length, 0, EMPTY),
	BREAK(pin, length, PAGE_4K + 1, UNALIGNED), BREAK(pin, length, -SCENE_FREE, SPA_RANGE),
	BREAK(pin, length, END / 2, MAX_PINNED),    BREAK(pin, address, PAGE_4K + 8, UNALIGNED),
	BREAK(pin, address, 0, UNPINNABLE),	    BREAK(pin, address, -PAGE_4K, UNPINNABLE),
};

static const struct breakage bad_unpins[] = {
	BREAK(unpin, spa, 1, UNALIGNED),
	BREAK(unpin, spa, END, SPA_RANGE),
	BREAK(unpin, spa, PAGE_4K, SPLITS_PIN),
	BREAK(unpin, spa, SCENE_PINNED, NOT_PINNED),
	BREAK(unpin, length, 0, EMPTY),
	BREAK(unpin, length, SCENE_PINNED + 1, UNALIGNED),
	BREAK(unpin, length, PAGE_4K, SPLITS_PIN),
};

static const struct breakage bad_submits[] = {
	BREAK(submit, burst_size, sizeof(struct linkmmu_burst) - 1, STRUCT_SHORT),
	BREAK(submit, burst_size, 4097, STRUCT_TAIL),
	BREAK(submit, completion_size, sizeof(struct linkmmu_completion) - 1, STRUCT_SHORT),
	BREAK(submit, completion_size, 4097, STRUCT_TAIL),
	BREAK(submit, bursts, 0, POINTER),
	BREAK(submit, nr_bursts, UINT32_MAX, MAX_BATCH),
	BREAK(submit, nr_completions, SCENE_REQUESTS - 1, COMPLETION_ROOM),
};

/* Without data, a hit takes a path of its own. */
static void as_plain(struct linkmmu_burst *burst)
{
	burst->data = 0;
}

static const struct breakage bad_writes[] = {
	BREAK(burst, time_ps, SCENE_CLOCK - 1, TIME_BACKWARDS),
	BREAK(burst, time_ps, LINKMMU_TIME_MAX + 1, TIME_RANGE),
	BREAK(burst, flags, LINKMMU_BURST_NOW, FLAG_CONFLICT),
	BREAK(burst, interval_ps, LINKMMU_TIME_MAX, TIME_RANGE),
	BREAK(burst, interval_ps, UINT64_MAX, TIME_RANGE),
	BREAK(burst, npa, END, NPA_RANGE),
	BREAK(burst, npa, END - 256, NPA_RANGE),
	BREAK(burst, npa, -256ULL, NPA_RANGE),
	BREAK(burst, npa, SCENE_MAPPED + PAGE_4K - 1, REQUEST),
	BREAK(burst, npa, SCENE_MAPPED + PAGE_2M - 256, CROSSES_PAGE),
	BREAK(burst, npa, SCENE_MAPPED - 256, CROSSES_PAGE),
	BREAK(burst, count, 0, EMPTY),
	BREAK(burst, count, SCENE_REQUESTS + 1, COMPLETION_ROOM),
	BREAK(burst, count, UINT32_MAX, MAX_BURST),
	BREAK(burst, bytes, 0, REQUEST),
	BREAK(burst, bytes, 3000, REQUEST),
	BREAK(burst, bytes, 2 * PAGE_4K, REQUEST),
	BREAK(burst, station, 16, STATION),
	BREAK(burst, station, SCENE_BUSY_STATION, STATION_BACKWARDS),
	BREAK(burst, source, LINKMMU_SOURCES, SOURCE),
	BREAK(burst, source, LINKMMU_ANY_SOURCE, SOURCE),
	BREAK(burst, op, LINKMMU_OP_PREFETCH + 1, OP),
	BREAK(burst, flags, LINKMMU_BURST_SKIP_L1, FLAG_CONFLICT),
};

static void as_atomic(struct linkmmu_burst *burst)
{
	burst->op = LINKMMU_OP_SWAP;
	burst->bytes = 8;
}

static const struct breakage bad_atomics[] = {
	BREAK(burst, bytes, 2, ATOMIC),
	BREAK(burst, bytes, 16, ATOMIC),
	BREAK(burst, npa, SCENE_MAPPED + 4, ATOMIC),
};

static void as_series(struct linkmmu_burst *burst)
{
	burst->count = 5;
	burst->bytes = 8;
}

/* Four of each of these are 0 in 64 bits, or end just before the first arrival. */
static const struct breakage bad_series[] = {
	BREAK(burst, interval_ps, 1ULL << 62, TIME_RANGE),
	BREAK(burst, interval_ps, 1ULL << 63, TIME_RANGE),
	BREAK(burst, interval_ps, (1ULL << 62) - 1, TIME_RANGE),
};

static void as_prefetch(struct linkmmu_burst *burst)
{
	burst->op = LINKMMU_OP_PREFETCH;
	burst->count = 1;
	burst->data = 0;
}

static const struct breakage bad_prefetches[] = {
	BREAK(burst, count, 2, PREFETCH),
	BREAK(burst, data, PAGE_4K, PREFETCH),
	BREAK(burst, flags, LINKMMU_BURST_PHYSICAL, FLAG_CONFLICT),
};

static void as_physical(struct linkmmu_burst *burst)
{
	burst->flags = LINKMMU_BURST_PHYSICAL;
	burst->npa = 0;
}

static const struct breakage bad_physical_writes[] = {
	BREAK(burst, npa, END - 256, SPA_RANGE),
	BREAK(burst, npa, PAGE_4K - 1, REQUEST),
};

#define REJECTS(command, shape_burst, rows)                                        \
	{                                                                          \
		.name = "rejects_" #rows, .test_func = rejects,                    \
		.initial_state = &(struct rejections){ command, shape_burst, rows, \
						       ARRAY_SIZE(rows) },         \
	}

int run_rejection_tests(void)
{
	const struct CMUnitTest tests[] = {
		REJECTS(LINKMMU_GET_PLUGIN, NULL, bad_plugins),
		REJECTS(LINKMMU_SET_CONFIG, NULL, bad_configs),
		REJECTS(LINKMMU_MAP, NULL, bad_maps),
		REJECTS(LINKMMU_UNMAP, NULL, bad_unmaps),
		REJECTS(LINKMMU_INVALIDATE, NULL, bad_invalidations),
		REJECTS(LINKMMU_GET_LEAF, NULL, bad_leaves),
		REJECTS(LINKMMU_PIN, NULL, bad_pins),
		REJECTS(LINKMMU_UNPIN, NULL, bad_unpins),
		REJECTS(LINKMMU_SUBMIT, NULL, bad_submits),
		REJECTS(LINKMMU_SUBMIT, as_plain, bad_writes),
		REJECTS(LINKMMU_SUBMIT, as_atomic, bad_atomics),
		REJECTS(LINKMMU_SUBMIT, as_series, bad_series),
		REJECTS(LINKMMU_SUBMIT, as_prefetch, bad_prefetches),
		REJECTS(LINKMMU_SUBMIT, as_physical, bad_physical_writes),
	};

	return cmocka_run_group_tests_name("rejections", tests, NULL, NULL);
}
