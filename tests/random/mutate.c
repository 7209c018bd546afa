// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Any field may get any value, with two exceptions. The local backend trusts pointers, so
 * what they lead to must be there. And a call is either small or past a limit, never huge
 * and valid, which would take seconds.
 */
#include "random/call.h"

#define MOST_PAGES 2048
#define MOST_ENTRIES 8192
#define MOST_REQUESTS 600

static uint64_t draw_value(struct dice *dice, uint64_t old, size_t size)
{
	uint64_t bit = 1ULL << roll(dice, 8 * size);
	uint64_t step = pick(dice, 1, 1, 8, PAGE_4K, PAGE_2M);
	uint64_t edge = pick(dice, 0, bit, LINKMMU_WHOLE_SPACE, LINKMMU_TIME_MAX);
	uint64_t any = roll(dice, UINT64_MAX);

	return pick(dice, old ^ bit, old ^ bit, old + step, old - step, old * 2, old / 2, old << 32,
		    -old, edge, edge - step, edge + step, edge - old, any, any % 8);
}

static uint64_t draw_pointer(struct dice *dice, uint64_t old)
{
	uint64_t nudge = roll(dice, 64);

	return pick(dice, 0, BAD_POINTER, (old >= AREA ? old : AREA) + nudge);
}

static const char *mutate_field(struct dice *dice, void *in, const struct layout *layout)
{
	const struct field *field = &layout->fields[roll(dice, layout->count)];

	if (field->role == FIELD_POINTER) {
		field_set(in, field, draw_pointer(dice, field_get(in, field)));
	} else if (field->role == FIELD_NUMBER) {
		field_set(in, field, draw_value(dice, field_get(in, field), field->size));
	} else {
		size_t at = field->offset + roll(dice, field->size);

		((uint8_t *)in)[at] = roll(dice, 256);
	}
	return field->name;
}

static const char *mutate_once(struct dice *dice, struct call *call)
{
	uint32_t bursts = min_u64(call->args.submit.nr_bursts, CALL_BURSTS);

	call->junk_in_tails = one_in(dice, 2);
	if (one_in(dice, 12)) {
		call->args.header.size = draw_value(dice, call->args.header.size, 2);
		return "size";
	}
	if (call->command == LINKMMU_SUBMIT && bursts && !one_in(dice, 4))
		return mutate_field(dice, &call->bursts[roll(dice, bursts)], &burst_layout);
	return mutate_field(dice, &call->args, &command_layouts[_IOC_NR(call->command)]);
}

static bool fits(uint64_t pointer, uint64_t size, uint64_t area_size)
{
	return pointer >= AREA && size <= area_size && pointer - AREA <= area_size - size;
}

static bool can_map(const struct file_state *file, const struct linkmmu_map *map)
{
	uint64_t page_size = map->page_size ?: file->config.page_size;
	uint64_t leaves = map->length / (page_size < PAGE_2M ? PAGE_4K :
					 page_size < PAGE_1G ? PAGE_2M :
							       PAGE_1G);

	return map->flags & LINKMMU_MAP_SPARSE || leaves <= MOST_PAGES ||
	       leaves / 512 > file->limits.max_table_pages;
}

static bool can_pin(const struct file_state *file, const struct linkmmu_pin *pin)
{
	return pin->length > file->limits.max_pinned_bytes ||
	       fits(max_u64(pin->address, AREA), pin->length, MEMORY_SIZE);
}

static bool can_configure(const struct file_state *file, const struct linkmmu_config *config)
{
	uint64_t entries = ((uint64_t)config->l1.entries + config->l1.mshrs) *
			   min_u64(config->stations, file->limits.max_stations);

	/* Twins would see different times. */
	if (config->flags & LINKMMU_CONFIG_HOST_CLOCK)
		return false;
	entries += (uint64_t)config->l2.entries + config->l2.mshrs + config->walkers;
	for (int level = 0; level < LINKMMU_WALK_CACHES; level++)
		entries += config->pwc_entries[level];
	return entries <= MOST_ENTRIES || entries > file->limits.max_entries;
}

static bool can_serve(const struct file_state *file, const struct linkmmu_burst *burst)
{
	if (burst->count > MOST_REQUESTS)
		return burst->count > file->limits.max_burst_requests;
	return !burst->data || fits(burst->data, abi_data_size(burst), MEMORY_SIZE);
}

static bool can_submit(const struct file_state *file, const struct call *call)
{
	const struct linkmmu_submit *submit = &call->args.submit;
	uint64_t room = (uint64_t)submit->nr_completions * submit->completion_size;

	/* The local twin gets NULL for a bad pointer, which here would be a good one. */
	if (submit->completions == BAD_POINTER)
		return false;
	if (submit->nr_bursts > CALL_BURSTS)
		return submit->nr_bursts > file->limits.max_batch;
	for (uint32_t i = 0; i < submit->nr_bursts; i++)
		if (!can_serve(file, &call->bursts[i]))
			return false;
	return !submit->completions || submit->completion_size > LARGEST_STRUCT ||
	       fits(submit->completions, room, COMPLETIONS_SIZE);
}

static bool can_make(const struct file_state *file, const struct call *call)
{
	switch (call->command) {
	case LINKMMU_MAP:
		return can_map(file, &call->args.map);
	case LINKMMU_PIN:
		return can_pin(file, &call->args.pin);
	case LINKMMU_SET_CONFIG:
		return can_configure(file, &call->args.config);
	case LINKMMU_SUBMIT:
		return can_submit(file, call);
	default:
		return true;
	}
}

const char *mutate_call(struct dice *dice, const struct file_state *file, struct call *call)
{
	const struct call original = *call;
	const char *name;

	do {
		*call = original;
		do
			name = mutate_once(dice, call);
		while (one_in(dice, 4));
	} while (!can_make(file, call));
	return name;
}
