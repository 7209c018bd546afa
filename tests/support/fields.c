// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/fields.h"

/* clang-format off */
#define FIELD(type, member, ...)	{ FIELD_OF(type, member), .role = __VA_ARGS__ }
#define NUMBER(type, member, ...)	FIELD(type, member, FIELD_NUMBER, .bad = { __VA_ARGS__ })
#define POINTER(type, member, ...)	FIELD(type, member, FIELD_POINTER, .bad = { __VA_ARGS__ })
#define NAME(type, member)		FIELD(type, member, FIELD_NAME)
#define OUT(type, member)		FIELD(type, member, FIELD_OUT)
#define ALL_OUT(type)									\
	{ .name = #type, .offset = sizeof(struct abi_header),				\
	  .size = sizeof(struct linkmmu_##type) - sizeof(struct abi_header), .role = FIELD_OUT }

#define BAD(bits, why)		{ (bits), LINKMMU_ERR_##why }
#define FROM(bit, why)		BAD(UINT64_MAX << (bit), why)
#define KNOWN(bits, why)	BAD(~(uint64_t)(bits), why)
#define ALIGNED(size)		BAD((size) - 1, UNALIGNED)
#define RESERVED		KNOWN(0, RESERVED)
#define NPA			FROM(LINKMMU_ADDRESS_BITS, NPA_RANGE)
#define SPA			FROM(LINKMMU_ADDRESS_BITS, SPA_RANGE)
#define TIME			FROM(62, TIME_RANGE)
#define LATENCY			FROM(40, LATENCY)
/* No module parameter allows this many. */
#define QUOTA(why)		FROM(27, why)
/* clang-format on */

static const struct field limits[] = { ALL_OUT(limits) };
static const struct field current_config[] = { ALL_OUT(config) };
static const struct field counters[] = { ALL_OUT(counters) };

static const struct field plugin[] = {
	NUMBER(plugin, kind, FROM(1, PLUGIN)),
	NUMBER(plugin, index, FROM(8, LAST_PLUGIN)),
	OUT(plugin, name),
};

static const struct field config[] = {
	OUT(config, refused_field),
	NUMBER(config, flags,
	       KNOWN(LINKMMU_CONFIG_FLUSH_ON_MAP | LINKMMU_CONFIG_NIC |
			     LINKMMU_CONFIG_TIMED_INVALIDATION | LINKMMU_CONFIG_HOST_CLOCK,
		     FLAGS)),
	NUMBER(config, gpu),
	NUMBER(config, stations, FROM(8, STATION_COUNT)),
	NUMBER(config, page_size, FROM(0, PAGE_SIZE)),
	NUMBER(config, seed),
	NUMBER(config, l1.latency_ps, LATENCY),
	NUMBER(config, l1.entries, QUOTA(MAX_ENTRIES)),
	NUMBER(config, l1.ways, FROM(6, WAYS)),
	NUMBER(config, l1.mshrs, QUOTA(MAX_ENTRIES)),
	NUMBER(config, l1.index, FROM(1, INDEX)),
	NAME(config, l1.policy),
	NUMBER(config, l2.latency_ps, LATENCY),
	NUMBER(config, l2.entries, QUOTA(MAX_ENTRIES)),
	NUMBER(config, l2.ways, FROM(2, WAYS)),
	NUMBER(config, l2.mshrs, QUOTA(MAX_ENTRIES)),
	NUMBER(config, l2.index, FROM(1, INDEX)),
	NAME(config, l2.policy),
	NUMBER(config, pwc_entries[0], QUOTA(MAX_ENTRIES)),
	NUMBER(config, pwc_entries[1], QUOTA(MAX_ENTRIES)),
	NUMBER(config, pwc_entries[2], QUOTA(MAX_ENTRIES)),
	NUMBER(config, pwc_entries[3], QUOTA(MAX_ENTRIES)),
	NUMBER(config, pwc_ways, FROM(2, WAYS)),
	NUMBER(config, walkers, QUOTA(MAX_ENTRIES)),
	NUMBER(config, pwc_latency_ps, LATENCY),
	NUMBER(config, read_latency_ps, LATENCY),
	NUMBER(config, invalidate_latency_ps, LATENCY),
	NAME(config, prefetcher),
};

static const struct field reset[] = {
	NUMBER(reset, flags, KNOWN(0, FLAGS)),
	NUMBER(reset, reserved, RESERVED),
};

static const struct field map[] = {
	NUMBER(map, flags,
	       KNOWN(LINKMMU_MAP_NOW | LINKMMU_MAP_NO_INVALIDATE | LINKMMU_MAP_REPLACE |
			     LINKMMU_MAP_SPARSE | LINKMMU_MAP_RETRY,
		     FLAGS)),
	NUMBER(map, rights, KNOWN(LINKMMU_RIGHTS_ALL, RIGHTS)),
	NUMBER(map, source, FROM(0, SOURCE)),
	NUMBER(map, time_ps, TIME),
	NUMBER(map, npa, ALIGNED(PAGE_2M), NPA),
	NUMBER(map, spa, ALIGNED(PAGE_2M), SPA),
	NUMBER(map, length, ALIGNED(PAGE_2M), NPA),
	NUMBER(map, page_size, KNOWN(PAGE_2M, PAGE_SIZE)),
	OUT(map, done_ps),
};

static const struct field unmap[] = {
	NUMBER(unmap, flags, KNOWN(LINKMMU_MAP_NOW | LINKMMU_MAP_NO_INVALIDATE, FLAGS)),
	NUMBER(unmap, reserved, RESERVED),
	NUMBER(unmap, time_ps, TIME),
	NUMBER(unmap, npa, ALIGNED(PAGE_4K), NPA),
	NUMBER(unmap, length, ALIGNED(PAGE_4K), NPA),
	OUT(unmap, done_ps),
	OUT(unmap, unmapped_bytes),
};

static const struct field invalidate[] = {
	NUMBER(invalidate, flags, KNOWN(LINKMMU_MAP_NOW, FLAGS)),
	NUMBER(invalidate, reserved, RESERVED),
	NUMBER(invalidate, time_ps, TIME),
	NUMBER(invalidate, npa, NPA),
	NUMBER(invalidate, length, NPA),
	OUT(invalidate, done_ps),
};

static const struct field leaf[] = {
	NUMBER(leaf, npa, NPA), OUT(leaf, spa),	   OUT(leaf, page_size),
	OUT(leaf, rights),	OUT(leaf, source), NUMBER(leaf, reserved, RESERVED),
	OUT(leaf, span),
};

static const struct field pin[] = {
	NUMBER(pin, flags, KNOWN(0, FLAGS)),	 NUMBER(pin, reserved, RESERVED),
	NUMBER(pin, spa, ALIGNED(PAGE_4K), SPA), NUMBER(pin, length, ALIGNED(PAGE_4K), SPA),
	POINTER(pin, address, ALIGNED(PAGE_4K)),
};

static const struct field unpin[] = {
	NUMBER(unpin, flags, KNOWN(LINKMMU_UNPIN_UNBACKED | LINKMMU_UNPIN_KEEP, FLAGS)),
	NUMBER(unpin, reserved, RESERVED),
	NUMBER(unpin, spa, ALIGNED(PAGE_4K), SPA),
	NUMBER(unpin, length, ALIGNED(PAGE_4K), SPA),
	OUT(unpin, unpinned_bytes),
	NUMBER(unpin, buffer),
};

static const struct field submit[] = {
	NUMBER(submit, flags, KNOWN(0, FLAGS)),
	NUMBER(submit, burst_size, FROM(12, STRUCT_TAIL)),
	NUMBER(submit, completion_size, FROM(12, STRUCT_TAIL)),
	POINTER(submit, bursts),
	POINTER(submit, completions),
	NUMBER(submit, nr_bursts, QUOTA(MAX_BATCH)),
	NUMBER(submit, nr_completions, BAD(SCENE_REQUESTS, COMPLETION_ROOM)),
	OUT(submit, bursts_done),
	OUT(submit, completions_done),
	NUMBER(submit, import_id, FROM(1, NO_IMPORT)),
};

static const struct field wait[] = {
	NUMBER(wait, flags, KNOWN(0, FLAGS)),
	NUMBER(wait, reserved, RESERVED),
	NUMBER(wait, time_ps, TIME),
	OUT(wait, left_ps),
};

static const struct field inject[] = {
	NUMBER(inject, kind, FROM(2, INJECTION)),
	NUMBER(inject, reserved, RESERVED),
	NUMBER(inject, skip),
	NUMBER(inject, count),
	NUMBER(inject, value, FROM(0, INJECTION)),
};

static const struct field violation[] = { ALL_OUT(violation_record) };

static const struct field audit[] = {
	NUMBER(audit, flags, KNOWN(LINKMMU_AUDIT_FINAL, FLAGS)),
	NUMBER(audit, reserved, RESERVED),
	NUMBER(audit, buffer),
};

static const struct field export[] = {
	NUMBER(export, flags, KNOWN(LINKMMU_EXPORT_PHYSICAL, FLAGS),
	       BAD(LINKMMU_EXPORT_PHYSICAL, FLAG_CONFLICT)),
	NUMBER(export, reserved, RESERVED),
	NUMBER(export, npa, ALIGNED(PAGE_4K), NPA),
	NUMBER(export, length, ALIGNED(PAGE_4K), NPA),
	NUMBER(export, buffer),
	OUT(export, export_id),
	OUT(export, handle),
};

static const struct field unexport[] = {
	NUMBER(unexport, flags, KNOWN(LINKMMU_UNEXPORT_SHOOT_DOWN | LINKMMU_UNEXPORT_REUSE, FLAGS)),
	NUMBER(unexport, reserved, RESERVED),
	NUMBER(unexport, export_id, FROM(0, NO_EXPORT)),
	OUT(unexport, done_ps),
	OUT(unexport, importers),
};

static const struct field withdraw[] = {
	NUMBER(withdraw, flags, KNOWN(LINKMMU_MAP_NO_INVALIDATE, FLAGS)),
	NUMBER(withdraw, reserved, RESERVED),
	NUMBER(withdraw, import_id, FROM(0, NO_IMPORT)),
	OUT(withdraw, done_ps),
};

static const struct field import[] = {
	NUMBER(import_handle, flags, KNOWN(0, FLAGS)),
	NUMBER(import_handle, source, FROM(10, SOURCE)),
	NUMBER(import_handle, handle[0], FROM(0, NO_EXPORT)),
	NUMBER(import_handle, handle[1], FROM(0, NO_EXPORT)),
	OUT(import_handle, import_id),
	OUT(import_handle, npa),
	OUT(import_handle, length),
};

static const struct field tenant[] = {
	NUMBER(tenant, flags, KNOWN(0, FLAGS)),
	NUMBER(tenant, tenant, FROM(6, TENANT)),
	NUMBER(tenant, npa, NPA),
};

static const struct field evictions[] = {
	NUMBER(evictions, by, FROM(6, TENANT)),
	NUMBER(evictions, of, FROM(6, TENANT)),
	OUT(evictions, l1),
	OUT(evictions, l2),
};

static const struct field burst[] = {
	NUMBER(burst, time_ps, TIME),
	NUMBER(burst, interval_ps, TIME),
	NUMBER(burst, npa, NPA),
	POINTER(burst, data),
	NUMBER(burst, count, FROM(16, MAX_BURST)),
	NUMBER(burst, bytes, FROM(12, REQUEST)),
	NUMBER(burst, station, FROM(4, STATION)),
	NUMBER(burst, source, FROM(10, SOURCE)),
	NUMBER(burst, op, FROM(3, OP)),
	NUMBER(burst, flags,
	       KNOWN(LINKMMU_BURST_NOW | LINKMMU_BURST_PHYSICAL | LINKMMU_BURST_SKIP_L1, FLAGS),
	       BAD(LINKMMU_BURST_SKIP_L1, FLAG_CONFLICT)),
	NUMBER(burst, reserved, RESERVED),
};

#define COMMAND(name, type, fields)                                                             \
	[_IOC_NR(LINKMMU_##name)] = { sizeof(struct abi_header), sizeof(struct linkmmu_##type), \
				      fields, ARRAY_SIZE(fields) }

const struct layout command_layouts[SCENE_COMMANDS] = {
	COMMAND(GET_LIMITS, limits, limits),
	COMMAND(GET_PLUGIN, plugin, plugin),
	COMMAND(GET_CONFIG, config, current_config),
	COMMAND(SET_CONFIG, config, config),
	COMMAND(GET_COUNTERS, counters, counters),
	COMMAND(RESET, reset, reset),
	COMMAND(MAP, map, map),
	COMMAND(UNMAP, unmap, unmap),
	COMMAND(INVALIDATE, invalidate, invalidate),
	COMMAND(GET_LEAF, leaf, leaf),
	COMMAND(PIN, pin, pin),
	COMMAND(UNPIN, unpin, unpin),
	COMMAND(SUBMIT, submit, submit),
	COMMAND(WAIT, wait, wait),
	COMMAND(INJECT, inject, inject),
	COMMAND(READ_VIOLATION, violation_record, violation),
	COMMAND(AUDIT, audit, audit),
	COMMAND(SET_TENANT, tenant, tenant),
	COMMAND(GET_EVICTIONS, evictions, evictions),
	COMMAND(EXPORT, export, export),
	COMMAND(UNEXPORT, unexport, unexport),
	COMMAND(WITHDRAW, withdraw, withdraw),
	COMMAND(IMPORT_HANDLE, import_handle, import),
};

const struct layout burst_layout = { 0, sizeof(struct linkmmu_burst), burst, ARRAY_SIZE(burst) };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a field is the start of a uint64_t");

uint64_t field_get(const void *in, const struct field *field)
{
	uint64_t value = 0;

	memcpy(&value, (const char *)in + field->offset, field->size);
	return value;
}

void field_set(void *in, const struct field *field, uint64_t value)
{
	memcpy((char *)in + field->offset, &value, field->size);
}
