// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ioctls that concern a Link MMU as a whole. */
#include "core/invalidation.h"
#include "core/lifecycle.h"
#include "ioctl/call.h"

enum linkmmu_reason lmmu_ioctl_get_limits(struct lmmu *mmu, struct lmmu_call *call)
{
	call->args.limits = (struct linkmmu_limits){
		.size = call->args.header.size,
		.max_latency_ps = LMMU_MAX_LATENCY_PS,
		.max_pinned_bytes = mmu->quotas.pinned_bytes,
		.max_stations = LMMU_MAX_STATIONS,
		.max_entries = mmu->quotas.entries,
		.max_table_pages = mmu->quotas.table_pages,
		.max_fills = mmu->quotas.fills,
		.max_batch = mmu->quotas.batch,
		.max_burst_requests = LMMU_MAX_BURST_REQUESTS,
		.max_burst_data = LMMU_MAX_BURST_DATA,
		.max_faults = LMMU_MAX_FAULTS,
		.max_user_instances = lmmu_max_user_instances,
		.max_exports = mmu->quotas.exports,
	};
	return lmmu_reply(call);
}

enum linkmmu_reason lmmu_ioctl_get_plugin(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_plugin *plugin = &call->args.plugin;
	const char *name;

	if (plugin->kind > LINKMMU_PLUGIN_PREFETCHER)
		return LINKMMU_ERR_PLUGIN;
	name = lmmu_plugin_name(plugin->kind, plugin->index);
	if (!name)
		return LINKMMU_ERR_LAST_PLUGIN;
	strscpy_pad(plugin->name, name, sizeof(plugin->name));
	return lmmu_reply(call);
}

enum linkmmu_reason lmmu_ioctl_get_config(struct lmmu *mmu, struct lmmu_call *call)
{
	struct lmmu_header header = call->args.header;

	call->args.config = mmu->config;
	call->args.header = header;
	return lmmu_reply(call);
}

enum linkmmu_reason lmmu_ioctl_set_config(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_config *config = &call->args.config;
	struct lmmu_hierarchy *hierarchy;
	enum linkmmu_reason reason;

	reason = lmmu_config_check(config, mmu->quotas.entries);
	if (reason)
		return reason;
	hierarchy = lmmu_hierarchy_create(config, mmu->quotas.fills, &mmu->counters);
	if (!hierarchy)
		return LINKMMU_ERR_NO_MEMORY;

	reason = lmmu_reply(call);
	if (reason)
		lmmu_hierarchy_destroy(hierarchy);
	else
		lmmu_reconfigure(mmu, config, hierarchy);
	return reason;
}

enum linkmmu_reason lmmu_ioctl_get_counters(struct lmmu *mmu, struct lmmu_call *call)
{
	struct lmmu_header header = call->args.header;

	lmmu_get_counters(mmu, &call->args.counters);
	call->args.header = header;
	return lmmu_reply(call);
}

enum linkmmu_reason lmmu_ioctl_reset(struct lmmu *mmu, struct lmmu_call *call)
{
	const struct linkmmu_reset *reset = &call->args.reset;
	enum linkmmu_reason reason;

	reason = lmmu_check_flags(reset->flags, 0, reset->reserved) ?: lmmu_reply(call);
	if (!reason)
		lmmu_reset(mmu);
	return reason;
}

enum linkmmu_reason lmmu_ioctl_wait(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_wait *wait = &call->args.wait;
	enum linkmmu_reason reason = lmmu_check_flags(wait->flags, 0, wait->reserved);

	if (reason)
		return reason;
	if (wait->time_ps > LINKMMU_TIME_MAX)
		return LINKMMU_ERR_TIME_RANGE;
	wait->left_ps = 0;
	if (lmmu_follows_host(mmu) && wait->time_ps > mmu->clock_ps)
		wait->left_ps = wait->time_ps - min(wait->time_ps, lmmu_host_time_ps(mmu));
	reason = lmmu_reply(call);
	if (!reason && !wait->left_ps)
		lmmu_advance_clock(mmu, wait->time_ps);
	return reason;
}
