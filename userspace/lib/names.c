// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Words for the ABI's numbers. */
#include <errno.h>
#include <string.h>

#include <linkmmu.h>

#include "core/names.h"
#include "core/reason.h"
#include "core/violation.h"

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
	return lmmu_reason_text(reason) ?: "unknown";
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

const char *linkmmu_violation_name(unsigned int kind)
{
	return lmmu_violation_name(kind);
}
