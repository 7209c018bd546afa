// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "config/settings.h"

/* Of a PCIe packet: the usual largest payload, and its header and framing. */
#define PCIE_PAYLOAD 256
#define PCIE_OVERHEAD 24

const char *const network_mmu_names[NETWORKS] = {
	[NETWORK_SCALE_UP] = "gpu",
	[NETWORK_SCALE_OUT] = "nic",
};

/* A NIC's link runs no faster than PCIe can carry the data of its packets. */
static uint64_t nic_rate(const struct net_settings *net, const struct nic_settings *nic)
{
	uint64_t payload = nic->path == NIC_BY_ROOT ? nic->root_packet : PCIE_PAYLOAD;
	uint64_t data_rate = nic->pcie_bandwidth * payload / (payload + PCIE_OVERHEAD);

	return min_u64(net->bandwidth, data_rate * (net->packet + net->overhead) / net->packet);
}

struct settings settings_of_network(const struct settings *settings, enum network network)
{
	const struct net_settings *net = &settings->net;
	const struct nic_settings *nic = &settings->nic;
	struct settings other = *settings;

	if (network == NETWORK_SCALE_UP)
		return other;
	other.nic.mmu.seed = settings->mmu.seed;
	other.mmu = other.nic.mmu;
	other.fabric = (struct fabric_settings){
		.bandwidth = nic_rate(net, nic),
		.chip_latency_ps = nic->pcie_latency_ps +
				   (nic->path == NIC_BY_SWITCH ? 0 : nic->root_latency_ps),
		.link_latency_ps = net->link_latency_ps,
		.switch_latency_ps = net->switch_latency_ps,
		.memory_latency_ps = settings->fabric.memory_latency_ps,
		.request = net->packet,
		.burst = net->burst,
		.overhead = net->overhead,
		.tags = nic->tags,
		.credits = net->buffer / CREDIT_BYTES,
		.route = ROUTE_PAIR,
		.ordered = true,
		.switch_sums = net->switch_sums,
	};
	/* A registered region has the same addresses for every peer. */
	other.node_gpus = 1;
	other.layout = LAYOUT_SHARED;
	return other;
}
