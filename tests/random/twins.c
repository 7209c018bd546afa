// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "random/twins.h"

#include <sys/mman.h>

#define MOST_FAULTS 64

struct areas {
	uint8_t memory[MEMORY_SIZE];
	uint8_t completions[COMPLETIONS_SIZE];
	__u64 handles[HANDLES][2];
	uint8_t bursts[(CALL_BURSTS + 1) * LARGEST_STRUCT];
	union {
		union any_args args;
		uint8_t bytes[LARGEST_STRUCT];
	};
};

/* Without its id. */
static struct linkmmu_counters counters_of(const struct twin *twin)
{
	struct linkmmu_counters counters = test_counters(twin->mmu);

	counters.id = 0;
	return counters;
}

void twins_open(struct twins *twins, uint64_t seed)
{
	uint64_t *words;

	*twins = (struct twins){ .tested.mmu = test_open() };
	assert_int_equal(linkmmu_open(LINKMMU_BACKEND_LOCAL, &twins->reference.mmu), 0);
	if (test_backend() == LINKMMU_BACKEND_KERNEL)
		twins->tested.bad_pointer = BAD_POINTER;
	twins->tested.areas = test_pages(sizeof(struct areas));
	twins->reference.areas = test_pages(sizeof(struct areas));

	words = (uint64_t *)twins->tested.areas->memory;
	for (size_t i = 0; i < MEMORY_SIZE / sizeof(*words); i++)
		words[i] = mix(seed + i);
	memcpy(twins->reference.areas->memory, words, MEMORY_SIZE);

	twins->state.limits = test_limits(twins->tested.mmu);
	twins->state.config = test_config(twins->tested.mmu);
	twins->state.counters = counters_of(&twins->tested);
}

void twins_close(struct twins *twins)
{
	linkmmu_close(twins->tested.mmu);
	linkmmu_close(twins->reference.mmu);
	munmap(twins->tested.areas, sizeof(struct areas));
	munmap(twins->reference.areas, sizeof(struct areas));
}

static uint64_t resolve(const struct twin *twin, uint64_t pointer, const void *area)
{
	if (pointer == BAD_POINTER)
		return twin->bad_pointer;
	return pointer ? (uintptr_t)area + pointer - AREA : 0;
}

/* As a client would whose struct has @size bytes. */
static void lay_out(uint8_t *to, size_t size, const void *from, size_t known, bool junk)
{
	if (size > LARGEST_STRUCT)
		size = known;
	memset(to, 0, size);
	memcpy(to, from, known);
	if (junk && size > known)
		to[size - 1] = 1;
}

static void lay_out_batch(const struct twin *twin, const struct call *call,
			  struct linkmmu_submit *submit)
{
	size_t stride = min_u64(submit->burst_size, LARGEST_STRUCT);
	uint8_t *to = twin->areas->bursts + (submit->bursts > AREA ? submit->bursts - AREA : 0);

	for (uint32_t i = 0; i < min_u64(submit->nr_bursts, CALL_BURSTS); i++, to += stride) {
		struct linkmmu_burst burst = call->bursts[i];

		burst.data = resolve(twin, burst.data, twin->areas->memory);
		lay_out(to, stride, &burst, sizeof(burst), call->junk_in_tails && i % 2);
	}
	submit->bursts = resolve(twin, submit->bursts, twin->areas->bursts);
	submit->completions = resolve(twin, submit->completions, twin->areas->completions);
}

/* Leaves the reply in the areas, without what is the file's own. Returns an errno. */
static int make_call(const struct twin *twin, const struct call *call)
{
	const struct layout *layout = &command_layouts[_IOC_NR(call->command)];
	union any_args *args = &twin->areas->args;
	int error;

	lay_out(twin->areas->bytes, call->args.header.size, &call->args, layout->size,
		call->junk_in_tails);
	if (call->command == LINKMMU_SUBMIT)
		lay_out_batch(twin, call, &args->submit);
	if (call->command == LINKMMU_PIN)
		args->pin.address = resolve(twin, args->pin.address, twin->areas->memory);
	if (call->command == LINKMMU_IMPORT_HANDLE) {
		const __u64 *handle = twin->areas->handles[args->import.handle[0] % HANDLES];

		args->import.handle[0] = handle[0];
		args->import.handle[1] ^= handle[1];
	}

	error = -linkmmu_ioctl(twin->mmu, call->command, args);
	if (call->command == LINKMMU_EXPORT && !error)
		memcpy(twin->areas->handles[args->export.export_id % HANDLES], args->export.handle,
		       sizeof(args->export.handle));
	if (call->command == LINKMMU_EXPORT)
		memset(args->export.handle, 0, sizeof(args->export.handle));
	if (call->command == LINKMMU_IMPORT_HANDLE)
		memset(args->import.handle, 0, sizeof(args->import.handle));
	for (size_t i = 0; i < layout->count; i++)
		if (layout->fields[i].role == FIELD_POINTER)
			field_set(args, &layout->fields[i], 0);
	if (call->command == LINKMMU_GET_COUNTERS)
		args->counters.id = 0;
	/* The module's are parameters. */
	if (call->command == LINKMMU_GET_LIMITS)
		memset(twin->areas->bytes + layout->start, 0, layout->size - layout->start);
	return error;
}

static const char *compare_results(const struct twins *twins, const struct call *call)
{
	const struct areas *tested = twins->tested.areas, *reference = twins->reference.areas;
	const struct linkmmu_submit *submit = &tested->args.submit;
	size_t written;

	if (memcmp(tested->bytes, reference->bytes, sizeof(tested->bytes)))
		return "the replies differ";
	if (call->command != LINKMMU_SUBMIT)
		return NULL;
	if (!submit->reason && submit->size >= sizeof(*submit) &&
	    submit->bursts_done != submit->nr_bursts)
		return "an accepted batch is not done";
	written = (size_t)submit->completions_done * submit->completion_size + 256;
	if (memcmp(tested->completions, reference->completions, min_u64(written, COMPLETIONS_SIZE)))
		return "the completions differ";
	return memcmp(tested->memory, reference->memory, MEMORY_SIZE) ? "the memory differs" : NULL;
}

static const char *compare_states(struct twins *twins, bool may_change)
{
	struct linkmmu_counters counters = counters_of(&twins->tested);
	struct linkmmu_counters expected = counters_of(&twins->reference);
	struct linkmmu_config config = test_config(twins->tested.mmu);

	if (memcmp(&counters, &expected, sizeof(counters)))
		return "the counters differ";
	twins->state.counters.violations = counters.violations;
	if (!may_change && (memcmp(&counters, &twins->state.counters, sizeof(counters)) ||
			    memcmp(&config, &twins->state.config, sizeof(config))))
		return "a refused call changed something";
	if (counters.clock_ps > LINKMMU_TIME_MAX)
		return "the clock has passed the end of time";
	if (!counters.mapped_bytes && counters.table_pages != 1)
		return "an empty table has pages beside its root";
	twins->state.counters = counters;
	twins->state.config = config;
	return NULL;
}

const char *twins_call(struct twins *twins, const struct call *call, enum linkmmu_reason *reason)
{
	const union any_args *reply = &twins->tested.areas->args;
	int error = make_call(&twins->tested, call);
	bool partly_done = call->command == LINKMMU_SUBMIT && reply->submit.bursts_done;

	*reason = reply->header.reason;
	if (reply->header.size < sizeof(reply->header))
		*reason = LINKMMU_ERR_STRUCT_SHORT;
	if (error != abi_errno(*reason))
		return "the errno does not go with the reason";
	if (error != make_call(&twins->reference, call))
		return "the errnos differ";
	if (call->command == LINKMMU_EXPORT && !error)
		twins->state.last_export_id = reply->export.export_id;
	if (call->command == LINKMMU_IMPORT_HANDLE && !error)
		twins->state.last_import = reply->import;
	return compare_results(twins, call) ?: compare_states(twins, !error || partly_done);
}

const char *twins_read_faults(struct twins *twins, size_t room)
{
	struct linkmmu_fault tested[MOST_FAULTS], reference[MOST_FAULTS];
	int count = linkmmu_read_faults(twins->tested.mmu, tested, min_u64(room, MOST_FAULTS));

	if (count != linkmmu_read_faults(twins->reference.mmu, reference,
					 min_u64(room, MOST_FAULTS)) ||
	    (count > 0 && memcmp(tested, reference, count * sizeof(*tested))))
		return "the faults differ";
	return NULL;
}
