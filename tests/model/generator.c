// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "model/generator.h"

#define CROWDED_TABLE 40

/* Often that of a single leaf, or of a short run, so that pages of one size meet. */
uint64_t draw_page_size(struct dice *dice)
{
	if (one_in(dice, 4))
		return LINKMMU_PAGE_4K << roll(dice, 19);
	/* A few of these fill a table, which a sparse map folds. */
	if (one_in(dice, 5))
		return pick(dice, LINKMMU_PAGE_2M, LINKMMU_PAGE_1G) / pick(dice, 2, 4);
	return pick(dice, LINKMMU_PAGE_4K, LINKMMU_PAGE_4K, LINKMMU_PAGE_4K, 2 * LINKMMU_PAGE_4K,
		    LINKMMU_PAGE_2M, LINKMMU_PAGE_2M, 2 * LINKMMU_PAGE_2M, LINKMMU_PAGE_1G);
}

static uint64_t draw_offset_in_1g(struct dice *dice)
{
	uint64_t offset = LINKMMU_PAGE_2M * pick(dice, 0, 0, 0, 1, 1, 2, 511);

	return offset + LINKMMU_PAGE_4K * pick(dice, 0, 0, 1, 1, 2, 3, 4, 511);
}

static uint64_t draw_fresh_npa(struct dice *dice)
{
	uint64_t npa = pick(dice, 0, 0, 0, 0, 0, 0, 1ULL << 39, (1ULL << 48) - LINKMMU_PAGE_1G,
			    1ULL << 56, LINKMMU_WHOLE_SPACE - 3 * LINKMMU_PAGE_1G);

	npa += LINKMMU_PAGE_1G * pick(dice, 0, 0, 1, 2);
	return npa + draw_offset_in_1g(dice);
}

/* Often one that was drawn lately, which finds it cached, in flight or stale. */
uint64_t draw_npa(struct generator *generator)
{
	const struct table *table = &generator->pair->model.table;
	struct dice *dice = &generator->dice;
	uint64_t *npa = &generator->recent_npas[roll(dice, ARRAY_SIZE(generator->recent_npas))];

	if (!one_in(dice, 3))
		return *npa;
	if (table->leaves.count && !one_in(dice, 8)) {
		struct range page = table->leaves.items[roll(dice, table->leaves.count)].page;

		*npa = page.start + draw_offset_in_1g(dice) % page.size;
	} else {
		*npa = draw_fresh_npa(dice);
	}
	return *npa;
}

uint64_t draw_spa(struct generator *generator)
{
	uint64_t base = pick(&generator->dice, 0, 0, 0, LINKMMU_PAGE_1G, 1ULL << 56);

	return base + draw_offset_in_1g(&generator->dice);
}

/* Now and then one that is just too early. */
uint64_t draw_time(struct generator *generator, uint64_t earliest)
{
	struct dice *dice = &generator->dice;

	if (earliest && one_in(dice, 200))
		return earliest - 1;
	if (one_in(dice, 3))
		return earliest;
	return earliest + generator->tick * roll(dice, generator->pace);
}

static void draw_when(struct generator *generator, __u32 *flags, __u64 *time)
{
	if (one_in(&generator->dice, 4))
		*flags |= LINKMMU_MAP_NOW;
	else
		*time = draw_time(generator, generator->pair->model.clocks.file);
}

/* A few pages: mostly of the size that is mapped there, if one is. */
static struct range draw_pages(struct generator *generator, uint64_t *page_size)
{
	struct dice *dice = &generator->dice;
	uint64_t npa = one_in(dice, 3) ? draw_fresh_npa(dice) : draw_npa(generator);
	const struct leaf *leaf = table_find(&generator->pair->model.table, npa);

	*page_size = draw_page_size(dice);
	if (generator->thrashes)
		*page_size = generator->pair->model.config.page_size;
	if (leaf && !one_in(dice, 4))
		*page_size = leaf->page.size;
	return (struct range){ npa - npa % *page_size, *page_size * pick(dice, 1, 1, 1, 2, 3, 5) };
}

static void generate_map(struct generator *generator)
{
	struct linkmmu_map map = { .size = sizeof(map) };
	struct dice *dice = &generator->dice;
	uint64_t page_size;
	struct range range = draw_pages(generator, &page_size);

	map.npa = range.start;
	map.length = range.size;
	map.spa = draw_spa(generator) / page_size * page_size;
	if (page_size != generator->pair->model.config.page_size || one_in(dice, 2))
		map.page_size = page_size;
	map.rights = one_in(dice, 5) ? roll(dice, LINKMMU_RIGHTS_ALL + 1) : LINKMMU_RIGHTS_ALL;
	map.source = one_in(dice, 6) ? roll(dice, GENERATOR_SOURCES) : LINKMMU_ANY_SOURCE;
	map.flags = pick(dice, 0, LINKMMU_MAP_REPLACE);
	map.flags |= pick(dice, 0, LINKMMU_MAP_SPARSE);
	map.flags |= pick(dice, 0, generator->careless);
	draw_when(generator, &map.flags, &map.time_ps);
	pair_map(generator->pair, map);
}

static struct range draw_range(struct generator *generator)
{
	uint64_t page_size;

	if (one_in(&generator->dice, 40))
		return (struct range){ 0, LINKMMU_WHOLE_SPACE };
	return draw_pages(generator, &page_size);
}

static void generate_unmap(struct generator *generator)
{
	struct range range = draw_range(generator);
	struct linkmmu_unmap unmap = {
		.size = sizeof(unmap),
		.flags = pick(&generator->dice, 0, generator->careless),
		.npa = range.start,
		.length = range.size,
	};

	draw_when(generator, &unmap.flags, &unmap.time_ps);
	pair_unmap(generator->pair, unmap);
}

static void generate_invalidate(struct generator *generator)
{
	struct linkmmu_invalidate invalidate = { .size = sizeof(invalidate) };
	struct range range = draw_range(generator);

	if (one_in(&generator->dice, 4))
		range = (struct range){ range_end(range) - 1, pick(&generator->dice, 1, 2) };
	invalidate.npa = range.start;
	invalidate.length = range.size;
	draw_when(generator, &invalidate.flags, &invalidate.time_ps);
	pair_invalidate(generator->pair, invalidate);
}

static void generate_pin(struct generator *generator)
{
	uint64_t pages = 1 + roll(&generator->dice, 4);
	struct range spa = { draw_spa(generator), pages * LINKMMU_PAGE_4K };

	pair_pin(generator->pair, spa, roll(&generator->dice, PAIR_MEMORY_PAGES - pages + 1));
}

static void generate_unpin(struct generator *generator)
{
	uint64_t pages = pick(&generator->dice, 1, 2, 4, 8, 1024);

	pair_unpin(generator->pair, (struct range){ draw_spa(generator), pages * LINKMMU_PAGE_4K });
}

static void generate_get_leaf(struct generator *generator)
{
	uint64_t npa = draw_npa(generator);

	pair_get_leaf(generator->pair, npa + roll(&generator->dice, LINKMMU_PAGE_4K));
}

static void generate_read_faults(struct generator *generator)
{
	pair_read_faults(generator->pair, pick(&generator->dice, 1, 7, 100, 300));
}

static void generate_reset(struct generator *generator)
{
	pair_reset(generator->pair);
}

static void generate_command(struct generator *generator)
{
	static const struct {
		void (*generate)(struct generator *generator);
		unsigned int percent;
	} commands[] = {
		{ generate_map, 38 },	      { generate_unmap, 14 }, { generate_invalidate, 14 },
		{ generate_pin, 8 },	      { generate_unpin, 5 },  { generate_get_leaf, 4 },
		{ generate_read_faults, 14 }, { generate_reset, 1 },  { generate_config, 2 },
	};
	unsigned int drawn = roll(&generator->dice, 100);
	size_t i = 0;

	while (drawn >= commands[i].percent)
		drawn -= commands[i++].percent;
	commands[i].generate(generator);
}

void generator_step(struct generator *generator)
{
	if (generator->pair->model.table.leaves.count > CROWDED_TABLE)
		generate_unmap(generator);
	else if (one_in(&generator->dice, generator->calm))
		generate_command(generator);
	else
		generate_batch(generator);
	pair_compare_counters(generator->pair);
}

void generator_start(struct generator *generator, struct pair *pair, struct dice start)
{
	struct dice *dice = &generator->dice;

	*generator = (struct generator){ .pair = pair, .dice = start };
	generator->tick = pick(dice, 1, 10000, 10000, 30000000000);
	generator->pace = pick(dice, 2, 5, 20, 100);
	generator->calm = pick(dice, 2, 3, 10);
	generator->thrashes = one_in(dice, 4);
	if (!generator->thrashes)
		generator->careless = pick(dice, 0, LINKMMU_MAP_NO_INVALIDATE);
	generate_config(generator);
	for (int i = 0; i < 8; i++) {
		generate_map(generator);
		generate_pin(generator);
	}
}
