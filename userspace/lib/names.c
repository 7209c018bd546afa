// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Words for the ABI's numbers. */
#include <errno.h>
#include <string.h>

#include <linkmmu.h>

#include "core/names.h"

static const char *const reasons[] = {
	[LINKMMU_OK] = "success",
	[LINKMMU_ERR_STRUCT_SHORT] = "a struct is shorter than its first layout",
	[LINKMMU_ERR_STRUCT_TAIL] = "a struct has fields that this module does not know",
	[LINKMMU_ERR_RESERVED] = "a reserved or unused field is not zero",
	[LINKMMU_ERR_FLAGS] = "a flag is unknown, or does not apply",
	[LINKMMU_ERR_POINTER] = "a pointer leads to memory that cannot be read or written",
	[LINKMMU_ERR_NO_MEMORY] = "out of memory",
	[LINKMMU_ERR_KILLED] = "the caller was killed",
	[LINKMMU_ERR_CONFIG_RANGE] = "a setting is outside its range",
	[LINKMMU_ERR_WAYS] = "the ways do not divide the entries",
	[LINKMMU_ERR_INDEX] = "the index function is unknown",
	[LINKMMU_ERR_PLUGIN] = "there is no such plug-in",
	[LINKMMU_ERR_LAST_PLUGIN] = "there are no more plug-ins",
	[LINKMMU_ERR_PAGE_SIZE] = "the page size is not 4K, 2M or 1G",
	[LINKMMU_ERR_TIME_BACKWARDS] = "time runs backwards",
	[LINKMMU_ERR_STATION_BACKWARDS] = "time runs backwards on the station",
	[LINKMMU_ERR_TIME_RANGE] = "modelled time passes 2^62 ps (53 days)",
	[LINKMMU_ERR_EMPTY] = "the length or the count is zero",
	[LINKMMU_ERR_UNALIGNED] = "an address or the length is not aligned to the page size",
	[LINKMMU_ERR_NPA_RANGE] = "the NPA does not fit in 57 bits",
	[LINKMMU_ERR_SPA_RANGE] = "the SPA does not fit in 57 bits",
	[LINKMMU_ERR_RIGHTS] = "the rights are unknown",
	[LINKMMU_ERR_SOURCE] = "the source is not below 1024",
	[LINKMMU_ERR_OVERLAP] = "the range overlaps a mapping",
	[LINKMMU_ERR_SPLITS_PAGE] = "the range covers only part of a mapped page",
	[LINKMMU_ERR_NOT_MAPPED] = "nothing is mapped there",
	[LINKMMU_ERR_STATION] = "there is no such station",
	[LINKMMU_ERR_OP] = "the operation is unknown",
	[LINKMMU_ERR_REQUEST] = "a request is empty or crosses a multiple of 4K",
	[LINKMMU_ERR_ATOMIC] = "an atomic must be 4 or 8 bytes, aligned to its size",
	[LINKMMU_ERR_PREFETCH] = "a prefetch must be one request, with no data",
	[LINKMMU_ERR_CROSSES_PAGE] = "the burst leaves its page",
	[LINKMMU_ERR_COMPLETION_ROOM] = "there is no room for the burst's completions",
	[LINKMMU_ERR_PINNED] = "the range overlaps pinned memory",
	[LINKMMU_ERR_SPLITS_PIN] = "the range covers only part of a pin",
	[LINKMMU_ERR_NOT_PINNED] = "nothing is pinned there",
	[LINKMMU_ERR_UNPINNABLE] = "the memory is absent, read-only or cannot stay pinned",
	[LINKMMU_ERR_MEMLOCK] = "the limit on locked memory (ulimit -l) is reached",
	[LINKMMU_ERR_MAX_ENTRIES] = "entries, MSHRs and walkers pass the limit max_entries",
	[LINKMMU_ERR_MAX_TABLE_PAGES] = "the page table passes the limit max_table_pages",
	[LINKMMU_ERR_MAX_FILLS] = "the misses that wait pass the limit max_fills",
	[LINKMMU_ERR_MAX_BATCH] = "the batch passes the limit max_batch",
	[LINKMMU_ERR_MAX_BURST] = "the burst passes max_burst_requests or max_burst_data",
	[LINKMMU_ERR_MAX_PINNED] = "pinned memory passes the limit max_pinned_bytes",
};

static const char *const backends[] = {
	[LINKMMU_BACKEND_KERNEL] = "kernel",
	[LINKMMU_BACKEND_LOCAL] = "local",
};

#define AT_INDEX(value, word) [value] = word,

static const char *const outcomes[] = { LMMU_OUTCOME_NAMES(AT_INDEX) };
static const char *const ops[] = { LMMU_OP_NAMES(AT_INDEX) };
static const char *const statuses[] = { LMMU_STATUS_NAMES(AT_INDEX) };
static const char *const causes[] = { LMMU_CAUSE_NAMES(AT_INDEX) };

static const char *look_up(const char *const *words, size_t table_size, unsigned int value)
{
	return value < table_size / sizeof(*words) && words[value] ? words[value] : "unknown";
}

const char *linkmmu_reason_text(unsigned int reason)
{
	return look_up(reasons, sizeof(reasons), reason);
}

const char *linkmmu_open_error_text(int error)
{
	if (error != -ENOSPC)
		return strerror(-error);
	return "this user's open Link MMUs have reached the limit max_user_instances; close some, or raise it in /sys/module/linkmmu/parameters/";
}

const char *linkmmu_backend_name(unsigned int backend)
{
	return look_up(backends, sizeof(backends), backend);
}

const char *linkmmu_outcome_name(unsigned int outcome)
{
	return look_up(outcomes, sizeof(outcomes), outcome);
}

const char *linkmmu_op_name(unsigned int op)
{
	return look_up(ops, sizeof(ops), op);
}

const char *linkmmu_status_name(unsigned int status)
{
	return look_up(statuses, sizeof(statuses), status);
}

const char *linkmmu_cause_name(unsigned int cause)
{
	return look_up(causes, sizeof(causes), cause);
}
