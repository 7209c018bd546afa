/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A configuration as netlink attributes, both ways. */
#ifndef LMMU_GENL_CONFIG_H
#define LMMU_GENL_CONFIG_H

#include <linux/linkmmu_netlink.h>
#include <net/netlink.h>

#include "core/mmu.h"

extern const struct nla_policy lmmu_config_policy[LINKMMU_A_CONFIG_MAX + 1];

int lmmu_config_put(struct sk_buff *message, const struct linkmmu_config *config);

/* Changes the settings in @nest, which has passed the policy. A refusal points at one. */
int lmmu_config_change(struct lmmu *mmu, const struct nlattr *nest, struct netlink_ext_ack *extack);

#endif /* LMMU_GENL_CONFIG_H */
