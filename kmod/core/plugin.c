// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/plugin.h"

static const struct lmmu_policy *const policies[] = {
	&lmmu_policy_lru,
	&lmmu_policy_fifo,
	&lmmu_policy_random,
	&lmmu_policy_srrip,
};

static const struct lmmu_prefetcher no_prefetcher = { .name = "none" };

static const struct lmmu_prefetcher *const prefetchers[] = {
	&no_prefetcher,
	&lmmu_prefetcher_next_page,
};

const struct lmmu_policy *lmmu_find_policy(const char name[LINKMMU_NAME_SIZE])
{
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++)
		if (!strncmp(name, policies[i]->name, LINKMMU_NAME_SIZE))
			return policies[i];
	return NULL;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_find_policy);

const struct lmmu_prefetcher *lmmu_find_prefetcher(const char name[LINKMMU_NAME_SIZE])
{
	for (size_t i = 0; i < ARRAY_SIZE(prefetchers); i++)
		if (!strncmp(name, prefetchers[i]->name, LINKMMU_NAME_SIZE))
			return prefetchers[i];
	return NULL;
}

const char *lmmu_plugin_name(enum linkmmu_plugin_kind kind, u32 index)
{
	if (kind == LINKMMU_PLUGIN_POLICY && index < ARRAY_SIZE(policies))
		return policies[array_index_nospec(index, ARRAY_SIZE(policies))]->name;
	if (kind == LINKMMU_PLUGIN_PREFETCHER && index < ARRAY_SIZE(prefetchers))
		return prefetchers[array_index_nospec(index, ARRAY_SIZE(prefetchers))]->name;
	return NULL;
}
