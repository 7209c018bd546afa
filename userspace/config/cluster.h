/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What joins scale-up domains: a NIC for each GPU, and a network of leaves and spines. */
#ifndef CONFIG_CLUSTER_H
#define CONFIG_CLUSTER_H

#include <stdbool.h>
#include <stdint.h>

#include <linkmmu.h>

#include "util/error.h"

/* Traffic enters a GPU through a Link MMU of each. */
enum network {
	NETWORK_SCALE_UP,
	NETWORK_SCALE_OUT,
	NETWORKS,
};

/* Whose that Link MMU is: "gpu" or "nic". */
extern const char *const network_mmu_names[NETWORKS];

enum net_layout {
	NET_RAILS, /* a leaf has NIC k of several domains */
	NET_RACKS, /* a leaf has those of neighbouring GPUs */
};

enum net_routing {
	NET_ECMP,
	NET_SPRAY,
};

enum net_flow_control {
	NET_CREDITS,
	NET_PFC,
};

struct net_settings {
	uint64_t bandwidth;
	uint64_t link_latency_ps;
	uint64_t switch_latency_ps;
	uint64_t packet;
	uint64_t overhead;
	uint64_t burst;
	uint64_t buffer;
	uint64_t ecn; /* or 0 */
	uint32_t radix;
	uint32_t oversubscription; /* in thousandths */
	enum net_layout layout;
	enum net_routing routing;
	enum net_flow_control flow_control;
	bool switch_sums;
};

enum nic_path {
	NIC_BY_SWITCH,
	NIC_BY_ROOT,
	NIC_BY_HOST,
};

struct nic_settings {
	struct linkmmu_config mmu;
	uint64_t bar1;
	uint64_t pcie_bandwidth;
	uint64_t pcie_latency_ps;
	uint64_t root_latency_ps;
	uint64_t root_packet;
	uint32_t tags;
	enum nic_path path;
};

struct settings;

/* A part of settings_check(). */
int cluster_check(const struct settings *settings, struct error *error);

#endif /* CONFIG_CLUSTER_H */
