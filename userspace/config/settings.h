/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Everything that a key can set, from the Link MMU to the workloads. */
#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include <linkmmu.h>

#include "util/error.h"
#include "util/macros.h"

#define POD_MAX_GPUS LINKMMU_SOURCES
#define MODEL_MAX_LAYERS 1024
#define MAX_CHANNELS 256
#define AFFINITY_TEXT_BYTES 160

enum route {
	ROUTE_PAIR,
	ROUTE_ADDRESS,
	ROUTES,
};

enum layout {
	LAYOUT_SHARED,
	LAYOUT_PER_SOURCE,
	LAYOUTS,
};

#define LAYOUT_STRIDE_PACKED 0
#define UNLIMITED 0
#define AUTOMATIC 0
#define CREDIT_BYTES 64

struct fabric_settings {
	uint64_t bandwidth; /* bytes per second, for each station and direction */
	uint64_t chip_latency_ps; /* a GPU's on-chip fabric, crossed once each way at each end */
	uint64_t link_latency_ps;
	uint64_t switch_latency_ps;
	uint64_t memory_latency_ps;
	uint64_t request; /* a power of two up to 4 KiB */
	uint64_t burst; /* a multiple of request, up to 2 MiB */
	uint64_t overhead; /* bytes on the wire for each request, besides its data */
	uint64_t launch_ps;
	uint64_t copy_bandwidth; /* between a GPU and its host, in each direction, or UNLIMITED */
	uint64_t copy_latency_ps;
	double ber;
	uint32_t tags;
	uint32_t credits; /* of each buffer at the end of a link, or UNLIMITED */
	enum route route;
	bool ordered;
	bool switch_sums;
	bool merge;
};

enum prefetch_level {
	PREFETCH_TO_L1,
	PREFETCH_TO_L2,
};

struct warm_settings {
	uint64_t map_lead_ps;
	uint32_t map_rate; /* in a second, on each GPU; 0 for one before each collective */
	uint32_t pretranslate_pages; /* of each stream, or UNLIMITED */
	uint32_t prefetch_distance;
	enum prefetch_level prefetch_level;
};

struct collective_settings {
	uint64_t chunk; /* or AUTOMATIC */
	uint32_t channels; /* or AUTOMATIC */
};

enum runtime {
	RUNTIME_NONE,
	RUNTIME_NCCL,
};

enum protocol {
	PROTOCOL_AUTO, /* in an operation, plain data */
	PROTOCOL_SIMPLE,
	PROTOCOL_LL,
	PROTOCOL_LL128,
	PROTOCOLS,
};

enum nccl_gpu {
	NCCL_AMPERE,
	NCCL_HOPPER,
	NCCL_BLACKWELL,
};

struct nccl_settings {
	uint64_t channel_rate;
	uint64_t simple_step_ps;
	uint64_t ll_step_ps;
	uint64_t ll128_step_ps;
	uint64_t net_step_ps;
	uint64_t least_part; /* of a message, on a channel */
	uint32_t efficiency; /* these two in thousandths */
	uint32_t switch_efficiency;
	enum nccl_gpu gpu;
	enum protocol protocol;
	bool pxn;
	bool collnet;
};

/* With an @end of 0, all. */
struct ranks {
	uint32_t first;
	uint32_t end;
};

enum random_op {
	RANDOM_WRITE,
	RANDOM_READ,
	RANDOM_ATOMIC,
};

struct random_settings {
	uint64_t access;
	uint32_t count;
	uint32_t zipf; /* in thousandths */
	struct ranks pool;
	enum random_op op;
};

enum moe_send {
	MOE_SEND_PER_EXPERT,
	MOE_SEND_PER_GPU,
};

enum moe_buffers {
	MOE_BUFFERS_PACKED,
	MOE_BUFFERS_SLOTS,
};

enum moe_gather {
	MOE_GATHER_PUSHES,
	MOE_GATHER_PULLS,
};

struct moe_settings {
	uint64_t launch_ps;
	uint64_t barrier_ps; /* before a gather that pulls */
	uint64_t attention_ps;
	uint64_t expert_ps;
	uint32_t layers; /* or UNLIMITED */
	uint32_t efficiency; /* these four in thousandths */
	uint32_t dispatch_bytes;
	uint32_t gather_bytes;
	uint32_t zipf;
	uint32_t tensor_parallel;
	enum moe_send send;
	enum moe_gather gather;
	enum moe_buffers buffers;
	bool reuse;
};

enum trace_buffers {
	TRACE_BUFFERS_RUNTIME,
	TRACE_BUFFERS_REGISTERED,
};

struct trace_settings {
	uint64_t memory_rate; /* bytes per second */
	uint32_t tflops;
	uint32_t element_bytes; /* in thousandths */
	enum trace_buffers buffers;
};

/* Traffic enters a GPU through a Link MMU of each. */
enum network {
	NETWORK_SCALE_UP,
	NETWORK_SCALE_OUT,
	NETWORKS,
};

/* Whose that Link MMU is: "gpu" or "nic". */
extern const char *const network_mmu_names[NETWORKS];

/* What joins scale-up domains: a NIC for each GPU, and a network of leaves and spines. */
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

enum staging {
	STAGING_DIRECT,
	STAGING_RING,
	STAGING_HOST,
};

struct staging_settings {
	uint64_t size; /* of one connection's ring */
	uint32_t slots;
	enum staging mode;
};

/* In bits of storage. */
struct cost_settings {
	uint32_t compare; /* in thousandths */
	uint32_t walker;
};

/* The key "ranks". */
struct affinity {
	char text[AFFINITY_TEXT_BYTES]; /* "packed", "spread", or a list as in "0-3/8-11" */
};

struct settings {
	struct linkmmu_config mmu;
	struct fabric_settings fabric;
	struct net_settings net;
	struct nic_settings nic;
	struct nccl_settings nccl;
	struct warm_settings warm;
	struct collective_settings collective;
	struct random_settings random;
	struct moe_settings moe;
	struct trace_settings trace;
	struct staging_settings staging;
	struct cost_settings cost;
	uint32_t max_gpus;
	uint32_t node_gpus;
	uint32_t domain_gpus; /* or UNLIMITED */
	struct affinity affinity;
	enum runtime runtime;
	enum layout layout;
	uint64_t layout_stride;
	const struct preset *preset; /* that they started from; see presets.h */
};

static inline enum network network_between(const struct settings *settings, uint32_t from,
					   uint32_t to)
{
	uint32_t gpus = settings->domain_gpus;

	return gpus == UNLIMITED || from / gpus == to / gpus ? NETWORK_SCALE_UP : NETWORK_SCALE_OUT;
}

/* That a pod of @gpus has. */
static inline uint32_t count_networks(const struct settings *settings, uint32_t gpus)
{
	return network_between(settings, 0, gpus - 1) + 1;
}

static inline const struct linkmmu_config *mmu_of_network(const struct settings *settings,
							  enum network network)
{
	return network == NETWORK_SCALE_UP ? &settings->mmu : &settings->nic.mmu;
}

/* Its place in its domain. */
static inline uint32_t rail_of(const struct settings *settings, uint32_t gpu)
{
	return settings->domain_gpus == UNLIMITED ? gpu : gpu % settings->domain_gpus;
}

/*
 * The scale-out network is a fabric like the other, with a NIC as its one station. These are
 * @settings with the Link MMU, the links and the packets of @network.
 */
struct settings settings_of_network(const struct settings *settings, enum network network);

/* From a port to the station at the other end. */
static inline uint64_t fabric_network_ps(const struct fabric_settings *fabric)
{
	return 2 * fabric->link_latency_ps + fabric->switch_latency_ps;
}

/* From a station until the data is in memory. */
static inline uint64_t fabric_store_ps(const struct fabric_settings *fabric)
{
	return fabric->chip_latency_ps + fabric->memory_latency_ps;
}

/* From the start of a transfer to its end, without serialisation and translation. */
static inline uint64_t hop_latency_ps(const struct settings *settings)
{
	const struct fabric_settings *fabric = &settings->fabric;

	return fabric->chip_latency_ps + fabric_network_ps(fabric) + fabric_store_ps(fabric);
}

/* From there until the sender has the response. */
static inline uint64_t fabric_response_ps(const struct fabric_settings *fabric)
{
	return 2 * fabric->chip_latency_ps + fabric_network_ps(fabric);
}

/* The links over which a GPU stripes are the lanes of one port. Any other link is a port. */
static inline uint32_t lanes_per_port(const struct settings *settings)
{
	return settings->fabric.route == ROUTE_ADDRESS ? settings->mmu.stations : 1;
}

static inline uint32_t ports_per_gpu(const struct settings *settings)
{
	return settings->fabric.route == ROUTE_ADDRESS ? 1 : settings->mmu.stations;
}

/* How many a request with @bytes of data takes. */
static inline uint32_t credits_for(uint64_t bytes)
{
	return div_round_up(bytes, CREDIT_BYTES);
}

#endif /* CONFIG_SETTINGS_H */
