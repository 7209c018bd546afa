// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "genl_config.h"
#include "core/reason.h"
#include "retune.h"

#define POLICY_U32 .type = NLA_U32
#define POLICY_U64 .type = NLA_U64
#define POLICY_STRING .type = NLA_NUL_STRING, .len = LINKMMU_NAME_SIZE - 1
#define SETTING_POLICY(NAME, attribute_type, config_member) \
	[LINKMMU_A_CONFIG_##NAME] = { POLICY_##attribute_type },

/* Types only. The ranges are lmmu_config_check()'s, as for the owner. */
const struct nla_policy lmmu_config_policy[] = { LINKMMU_CONFIG_ATTRS(SETTING_POLICY) };

#define FIELD(NAME, type, member)                                              \
	[LINKMMU_A_CONFIG_##NAME] = { offsetof(struct linkmmu_config, member), \
				      sizeof_field(struct linkmmu_config, member) },

static const struct field {
	u16 offset;
	u16 size;
} fields[] = { LINKMMU_CONFIG_ATTRS(FIELD) };

static bool is_string(int type)
{
	return lmmu_config_policy[type].type == NLA_NUL_STRING;
}

int lmmu_config_put(struct sk_buff *message, const struct linkmmu_config *config)
{
	struct nlattr *nest = nla_nest_start(message, LINKMMU_A_CONFIG);

	if (!nest)
		return -EMSGSIZE;
	for (int type = 1; type <= LINKMMU_A_CONFIG_MAX; type++) {
		const char *value = (const char *)config + fields[type].offset;

		if (is_string(type) ? nla_put_string(message, type, value) :
				      nla_put(message, type, fields[type].size, value))
			return -EMSGSIZE;
	}
	nla_nest_end(message, nest);
	return 0;
}

struct change {
	const struct lmmu *mmu;
	struct nlattr *given[LINKMMU_A_CONFIG_MAX + 1];
	struct linkmmu_config config;
};

/* Works out change->config from all that is given but @left_out, and checks it. */
static enum linkmmu_reason try_without(struct change *change, int left_out)
{
	change->config = change->mmu->config;
	for (int type = 1; type <= LINKMMU_A_CONFIG_MAX; type++) {
		char *value = (char *)&change->config + fields[type].offset;

		if (!change->given[type] || type == left_out)
			continue;
		if (is_string(type))
			nla_strscpy(value, change->given[type], fields[type].size);
		else
			nla_memcpy(value, change->given[type], fields[type].size);
	}
	return lmmu_config_check(&change->config, change->mmu->quotas.entries);
}

/* A rule between settings may refuse one that was not given, as ways are after new entries. */
static const struct nlattr *find_culprit(struct change *change)
{
	u32 refused = change->config.refused_field;

	for (int type = 1; type <= LINKMMU_A_CONFIG_MAX; type++) {
		if (change->given[type] && fields[type].offset == refused)
			return change->given[type];
	}
	for (int type = 1; type <= LINKMMU_A_CONFIG_MAX; type++) {
		if (!try_without(change, type) || change->config.refused_field != refused)
			return change->given[type];
	}
	return NULL;
}

static int explain(enum linkmmu_reason reason, struct netlink_ext_ack *extack)
{
	if (reason == LINKMMU_ERR_NO_MEMORY)
		NL_SET_ERR_MSG(extack, "the owner has no memory for the new caches");
	else if (reason)
		extack->_msg = lmmu_reason_text(reason); /* the macro takes only a literal */
	return lmmu_reason_errno(reason);
}

/* The owner's next bursts and maps were made for these. */
static const struct nlattr *find_fixed_setting(const struct change *change)
{
	if (change->config.stations != change->mmu->config.stations)
		return change->given[LINKMMU_A_CONFIG_STATIONS];
	if (change->config.page_size != change->mmu->config.page_size)
		return change->given[LINKMMU_A_CONFIG_PAGE_SIZE];
	if ((change->config.flags ^ change->mmu->config.flags) & LMMU_OWNERS_FLAGS)
		return change->given[LINKMMU_A_CONFIG_FLAGS];
	return NULL;
}

int lmmu_config_change(struct lmmu *mmu, const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	struct change change = { .mmu = mmu };
	const struct nlattr *fixed;
	enum linkmmu_reason reason;
	int error;

	error = nla_parse_nested(change.given, LINKMMU_A_CONFIG_MAX, nest, lmmu_config_policy,
				 extack);
	if (error)
		return error;
	reason = try_without(&change, LINKMMU_A_CONFIG_UNSPEC);

	fixed = find_fixed_setting(&change);
	if (fixed && reason != LINKMMU_ERR_FLAGS) {
		NL_SET_ERR_MSG_ATTR(extack, fixed, "only the owner can change this");
		return -EINVAL;
	}
	if (reason) {
		const struct nlattr *culprit = find_culprit(&change) ?: nest;

		NL_SET_BAD_ATTR(extack, culprit);
	} else if (memcmp(&change.config, &mmu->config, sizeof(change.config))) {
		reason = lmmu_retune(mmu, &change.config);
	}
	return explain(reason, extack);
}
