/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the uapi header says in words, as code. Nothing here needs cmocka. */
#ifndef TESTS_SUPPORT_ABI_H
#define TESTS_SUPPORT_ABI_H

#include <stdbool.h>

#include <linkmmu.h>

/* How every ioctl's struct begins. */
struct __attribute__((may_alias)) abi_header {
	uint32_t size;
	uint32_t reason;
};

/* The errno that goes with a reason, as a positive number; -1 if there is no such reason. */
int abi_errno(enum linkmmu_reason reason);

/* The fields of struct linkmmu_counters from clock_ps on. */
struct abi_field {
	const char *name;
	size_t offset;
};

extern const struct abi_field abi_counters[];
extern const size_t abi_counter_count;

uint64_t abi_counter(const struct linkmmu_counters *counters, size_t index);

bool abi_is_atomic(unsigned int op);

/* The bytes behind a burst's data pointer. */
size_t abi_data_size(const struct linkmmu_burst *burst);

struct linkmmu_submit abi_submit(const struct linkmmu_burst *bursts, uint32_t count,
				 struct linkmmu_completion *completions, uint32_t room);

/* Request number @index of @completion, as a completion of its own. */
struct linkmmu_completion abi_request(const struct linkmmu_burst *burst,
				      const struct linkmmu_completion *completion, uint32_t index);

#endif /* TESTS_SUPPORT_ABI_H */
