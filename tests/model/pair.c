// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "model/pair.h"

#include <inttypes.h>
#include <string.h>

#include "support/abi.h"

void pair_expect(struct pair *pair, const char *what, uint64_t actual, uint64_t expected)
{
	if (actual != expected && !pair->difference[0])
		snprintf(pair->difference, sizeof(pair->difference),
			 "%s is %" PRIu64 " (%#" PRIx64 "), but the model has %" PRIu64
			 " (%#" PRIx64 ")",
			 what, actual, actual, expected, expected);
}

/* Returns whether both accepted the command. */
bool pair_call(struct pair *pair, unsigned int command, void *args, enum linkmmu_reason expected)
{
	int result = linkmmu_ioctl(pair->mmu, command, args);

	pair_expect(pair, "the reason", ((struct abi_header *)args)->reason, expected);
	pair_expect(pair, "errno", -result, abi_errno(expected));
	pair->reached->reason[expected]++;
	return !result && !expected;
}

void pair_compare_counters(struct pair *pair)
{
	struct linkmmu_counters actual = { .size = sizeof(actual) };

	pair_call(pair, LINKMMU_GET_COUNTERS, &actual, LINKMMU_OK);
	pair->model.counters.clock_ps = pair->model.clocks.file;
	/* The model has no checker. Its oracle is in tests/abi/checker.c. */
	pair->model.counters.violations = actual.violations;
	for (size_t i = 0; i < abi_counter_count; i++) {
		uint64_t expected = abi_counter(&pair->model.counters, i);

		pair_expect(pair, abi_counters[i].name, abi_counter(&actual, i), expected);
		pair->reached->counters |= (uint64_t)(expected != 0) << i;
	}
}

static struct buffers *new_buffers(void)
{
	struct buffers *buffers = aligned_alloc(LINKMMU_PAGE_4K, sizeof(*buffers));

	if (!buffers)
		abort();
	memset(buffers->memory, 0, sizeof(buffers->memory));
	return buffers;
}

void pair_init(struct pair *pair, struct linkmmu *mmu, struct reached *reached, FILE *log)
{
	struct linkmmu_config config = { .size = sizeof(config) };
	struct linkmmu_limits limits = { .size = sizeof(limits) };

	*pair = (struct pair){
		.mmu = mmu,
		.actual = new_buffers(),
		.expected = new_buffers(),
		.reached = reached,
		.log = log,
	};
	pair_call(pair, LINKMMU_GET_CONFIG, &config, LINKMMU_OK);
	pair_call(pair, LINKMMU_GET_LIMITS, &limits, LINKMMU_OK);
	config.stations = MODEL_STATIONS;
	model_init(&pair->model, &config, limits.max_faults);
	pair_set_config(pair, config);
}

void pair_free(struct pair *pair)
{
	model_free(&pair->model);
	free(pair->actual);
	free(pair->expected);
}

static void log_tlb(struct pair *pair, const char *name, const struct linkmmu_tlb_config *tlb)
{
	pair_log(pair, "  %s: entries %u ways %u mshrs %u latency %llu index %u %s\n", name,
		 tlb->entries, tlb->ways, tlb->mshrs, tlb->latency_ps, tlb->index, tlb->policy);
}

void pair_set_config(struct pair *pair, struct linkmmu_config config)
{
	pair_log(pair, "config: flags %u walkers %u read %llu invalidate %llu prefetcher %s\n",
		 config.flags, config.walkers, config.read_latency_ps, config.invalidate_latency_ps,
		 config.prefetcher);
	log_tlb(pair, "l1", &config.l1);
	log_tlb(pair, "l2", &config.l2);
	pair_log(pair, "  pwc: entries %u/%u/%u/%u ways %u latency %llu\n", config.pwc_entries[0],
		 config.pwc_entries[1], config.pwc_entries[2], config.pwc_entries[3],
		 config.pwc_ways, config.pwc_latency_ps);
	model_set_config(&pair->model, &config);
	pair_call(pair, LINKMMU_SET_CONFIG, &config, LINKMMU_OK);
}

void pair_reset(struct pair *pair)
{
	struct linkmmu_reset reset = { .size = sizeof(reset) };

	pair_log(pair, "reset\n");
	model_reset(&pair->model);
	pair_call(pair, LINKMMU_RESET, &reset, LINKMMU_OK);
}

static void expect_done(struct pair *pair, uint64_t done, struct time_bounds bounds)
{
	uint64_t unhindered = pair->model.clocks.file + pair->model.config.invalidate_latency_ps;

	pair_expect(pair, "the invalidation's done time", done,
		    min_u64(max_u64(done, bounds.earliest), bounds.latest));
	pair->reached->exact_waits += bounds.earliest == bounds.latest && done > unhindered;
}

void pair_map(struct pair *pair, struct linkmmu_map map)
{
	struct time_bounds done = {};

	pair_log(pair, "map: time %llu npa %#llx length %#llx page %#llx spa %#llx", map.time_ps,
		 map.npa, map.length, map.page_size, map.spa);
	pair_log(pair, " rights %u source %u flags %u\n", map.rights, map.source, map.flags);
	if (pair_call(pair, LINKMMU_MAP, &map, model_map(&pair->model, &map, &done)))
		expect_done(pair, map.done_ps, done);
}

void pair_unmap(struct pair *pair, struct linkmmu_unmap unmap)
{
	struct linkmmu_unmap expected = unmap;
	struct time_bounds done = {};

	pair_log(pair, "unmap: time %llu npa %#llx length %#llx flags %u\n", unmap.time_ps,
		 unmap.npa, unmap.length, unmap.flags);
	if (!pair_call(pair, LINKMMU_UNMAP, &unmap, model_unmap(&pair->model, &expected, &done)))
		return;
	pair_expect(pair, "unmapped_bytes", unmap.unmapped_bytes, expected.unmapped_bytes);
	expect_done(pair, unmap.done_ps, done);
}

void pair_invalidate(struct pair *pair, struct linkmmu_invalidate invalidate)
{
	struct time_bounds done = {};

	pair_log(pair, "invalidate: time %llu npa %#llx length %#llx flags %u\n",
		 invalidate.time_ps, invalidate.npa, invalidate.length, invalidate.flags);
	if (pair_call(pair, LINKMMU_INVALIDATE, &invalidate,
		      model_invalidate(&pair->model, &invalidate, &done)))
		expect_done(pair, invalidate.done_ps, done);
}

void pair_get_leaf(struct pair *pair, uint64_t npa)
{
	const struct leaf *live = table_find(&pair->model.table, npa);
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = npa };

	pair_log(pair, "get leaf: npa %#llx\n", leaf.npa);
	pair_call(pair, LINKMMU_GET_LEAF, &leaf, live ? LINKMMU_OK : LINKMMU_ERR_UNMAPPED);
	if (!live)
		return;
	pair_expect(pair, "the leaf's SPA", leaf.spa, live->spa + (npa - live->page.start));
	pair_expect(pair, "the leaf's size", leaf.page_size, live->page.size);
	pair_expect(pair, "the leaf's rights", leaf.rights, live->rights);
	pair_expect(pair, "the leaf's source", leaf.source, live->source);
}

void pair_pin(struct pair *pair, struct range spa, unsigned int first_page)
{
	size_t offset = first_page * LINKMMU_PAGE_4K;
	struct linkmmu_pin pin = {
		.size = sizeof(pin),
		.spa = spa.start,
		.length = spa.size,
		.address = (uintptr_t)pair->actual->memory + offset,
	};

	pair_log(pair, "pin: spa %#llx length %#llx from page %u\n", pin.spa, pin.length,
		 first_page);
	pair_call(pair, LINKMMU_PIN, &pin,
		  model_pin(&pair->model, spa, (uint8_t *)pair->expected->memory + offset));
}

void pair_unpin(struct pair *pair, struct range spa)
{
	struct linkmmu_unpin unpin = { .size = sizeof(unpin),
				       .spa = spa.start,
				       .length = spa.size };
	struct linkmmu_unpin expected = unpin;

	pair_log(pair, "unpin: spa %#llx length %#llx\n", unpin.spa, unpin.length);
	if (pair_call(pair, LINKMMU_UNPIN, &unpin, model_unpin(&pair->model, &expected)))
		pair_expect(pair, "unpinned_bytes", unpin.unpinned_bytes, expected.unpinned_bytes);
}

void pair_read_faults(struct pair *pair, size_t room)
{
	struct linkmmu_fault *queued = pair->model.faults.items;
	struct linkmmu_fault *faults = zeroed(room, sizeof(*faults));
	size_t count = min_u64(room, pair->model.faults.count);

	pair_log(pair, "read faults: room %zu\n", room);
	pair_expect(pair, "the number of faults", linkmmu_read_faults(pair->mmu, faults, room),
		    count);
	if (count) {
		pair_expect(pair, "a difference in the faults",
			    memcmp(faults, queued, count * sizeof(*faults)) != 0, false);
		pair->model.faults.count -= count;
		memmove(queued, queued + count, pair->model.faults.count * sizeof(*queued));
	}
	free(faults);
}
