// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table behind parsing, printing, help and errors. A new key is a row here and in paper.ini. */
#include "config/keys.h"

#include <strings.h>

#include "util/macros.h"
#include "util/suggest.h"

#define MAX_FABRIC_LATENCY_PS (PS_PER_SECOND / 1000)
#define MAX_ELEMENT_BYTES 8ULL
#define MAX_ZIPF_EXPONENT 8ULL
#define MAX_TFLOPS 1000000
#define MAX_COMPARE_BITS 1000ULL
#define MAX_SLOTS 64
#define MAX_RADIX 512
#define MAX_OVERSUBSCRIPTION 64ULL
#define MIN_EFFICIENCY 250
#define MIN_RATE 1000000
#define MAX_RATE 100000000000000

#define KEY(key_name, field, key_type, key_meaning, ...)                            \
	{                                                                           \
		.name = key_name, .offset = offsetof(struct settings, field),       \
		.size = sizeof(((struct settings *)NULL)->field), .type = key_type, \
		.meaning = key_meaning, __VA_ARGS__                                 \
	}

#define INDEX_WORDS                                                              \
	{                                                                        \
		[LINKMMU_INDEX_MODULO] = "modulo", [LINKMMU_INDEX_HASH] = "hash" \
	}

/* Those of a Link MMU, be it a GPU's or a NIC's. */
/* clang-format off */
#define MMU_KEYS(scope, config) \
	KEY(scope "page_size", config.page_size, KEY_SIZE, "Size of a page: a power of two, 4K to 1G"), \
	KEY(scope "l1.entries", config.l1.entries, KEY_COUNT, \
	    "Entries in each station's TLB; 0 turns it off"), \
	KEY(scope "l1.ways", config.l1.ways, KEY_COUNT, "Entries in a set of the L1, or full", \
	    .zero_word = "full"), \
	KEY(scope "l1.latency", config.l1.latency_ps, KEY_TIME, "Time for an L1 lookup"), \
	KEY(scope "l1.mshrs", config.l1.mshrs, KEY_COUNT, "Pages that each L1 can wait for at once", \
	    .least = 1), \
	KEY(scope "l1.policy", config.l1.policy, KEY_PLUGIN, \
	    "Replacement in the L1: lru, fifo, random or srrip", .plugin = LINKMMU_PLUGIN_POLICY), \
	KEY(scope "l1.index", config.l1.index, KEY_WORD, "How the L1 finds a page's set: modulo or hash", \
	    .words = INDEX_WORDS), \
	KEY(scope "l2.entries", config.l2.entries, KEY_COUNT, "Entries in the shared TLB; 0 turns it off"), \
	KEY(scope "l2.ways", config.l2.ways, KEY_COUNT, "Entries in a set of the L2, or full", \
	    .zero_word = "full"), \
	KEY(scope "l2.latency", config.l2.latency_ps, KEY_TIME, "Time for an L2 lookup"), \
	KEY(scope "l2.mshrs", config.l2.mshrs, KEY_COUNT, "Pages that the L2 can wait for at once", \
	    .least = 1), \
	KEY(scope "l2.policy", config.l2.policy, KEY_PLUGIN, \
	    "Replacement in the L2: lru, fifo, random or srrip", .plugin = LINKMMU_PLUGIN_POLICY), \
	KEY(scope "l2.index", config.l2.index, KEY_WORD, "How the L2 finds a page's set: modulo or hash", \
	    .words = INDEX_WORDS), \
	KEY(scope "pwc.entries", config.pwc_entries, KEY_LEVELS, \
	    "Entries in each walk cache, root first, or one number for all"), \
	KEY(scope "pwc.ways", config.pwc_ways, KEY_COUNT, "Entries in a set of a walk cache, or full", \
	    .zero_word = "full"), \
	KEY(scope "pwc.latency", config.pwc_latency_ps, KEY_TIME, "Time to probe the walk caches"), \
	KEY(scope "walkers", config.walkers, KEY_COUNT, "Walks that can be under way at once", .least = 1), \
	KEY(scope "walk.read_latency", config.read_latency_ps, KEY_TIME, \
	    "Time to read one page-table entry"), \
	KEY(scope "prefetcher", config.prefetcher, KEY_PLUGIN, "Hardware prefetcher: none or next-page", \
	    .plugin = LINKMMU_PLUGIN_PREFETCHER), \
	KEY(scope "invalidate.latency", config.invalidate_latency_ps, KEY_TIME, \
	    "Least time that an invalidation takes"), \
	KEY(scope "flush_on_map", config.flags, KEY_SWITCH, \
	    "Each map and unmap invalidates everything, as in amdgpu", \
	    .flag = LINKMMU_CONFIG_FLUSH_ON_MAP)
/* clang-format on */

const struct key keys[] = {
	KEY("stations", mmu.stations, KEY_COUNT, "Stations on a GPU, each with a port and an L1",
	    .least = 1),
	MMU_KEYS("", mmu),
	/* Up to the largest whole number that jansson can write. */
	KEY("seed", mmu.seed, KEY_COUNT, "Seed of the random policy and of random workloads",
	    .most = INT64_MAX),

	KEY("max_gpus", max_gpus, KEY_COUNT,
	    "Most GPUs that the real system has; a larger run says so", .least = 2,
	    .most = POD_MAX_GPUS),
	KEY("node_gpus", node_gpus, KEY_COUNT,
	    "GPUs in a node; traffic among them is not translated", .least = 1,
	    .most = POD_MAX_GPUS),
	KEY("domain_gpus", domain_gpus, KEY_COUNT,
	    "GPUs in a scale-up domain, or all; traffic between domains takes NICs", .least = 1,
	    .most = POD_MAX_GPUS, .zero_word = "all"),
	KEY("ranks", affinity, KEY_AFFINITY,
	    "The ranks' GPUs: packed, spread over the domains, or a list such as 0-3/8-11"),
	KEY("fabric.bandwidth", fabric.bandwidth, KEY_RATE,
	    "Rate of each station, in each direction", .least = MIN_RATE, .most = MAX_RATE),
	KEY("fabric.chip_latency", fabric.chip_latency_ps, KEY_TIME,
	    "Time to cross a GPU's on-chip fabric", .most = MAX_FABRIC_LATENCY_PS),
	KEY("fabric.link_latency", fabric.link_latency_ps, KEY_TIME,
	    "Time on the link between a GPU and the switch", .most = MAX_FABRIC_LATENCY_PS),
	KEY("fabric.switch_latency", fabric.switch_latency_ps, KEY_TIME,
	    "Time to cross the switch, without queueing", .most = MAX_FABRIC_LATENCY_PS),
	KEY("fabric.memory_latency", fabric.memory_latency_ps, KEY_TIME,
	    "Time for a store in the destination's HBM", .most = MAX_FABRIC_LATENCY_PS),
	KEY("fabric.request", fabric.request, KEY_SIZE, "Bytes in a request, a power of two",
	    .least = 4, .most = LINKMMU_PAGE_4K, .power_of_two = true),
	KEY("fabric.overhead", fabric.overhead, KEY_SIZE,
	    "Bytes that headers and framing add to each request", .most = LINKMMU_PAGE_4K),
	KEY("fabric.burst", fabric.burst, KEY_SIZE,
	    "Bytes that a port sends of one transfer on each link before the next", .least = 4,
	    .most = LINKMMU_PAGE_2M),
	KEY("fabric.merge", fabric.merge, KEY_SWITCH,
	    "Simulate turns as one where that changes nothing, and a huge all-reduce roughly"),
	KEY("fabric.tags", fabric.tags, KEY_COUNT, "Requests that a port can have outstanding",
	    .least = 1, .most = 1 << 20),
	KEY("fabric.credits", fabric.credits, KEY_COUNT,
	    "64-byte credits at each end of a link, or unlimited", .least = 1, .most = 1 << 24,
	    .zero_word = "unlimited"),
	KEY("fabric.ber", fabric.ber, KEY_ERROR_RATE, "Bit error rate of each link, such as 1e-9"),
	KEY("fabric.route", fabric.route, KEY_WORD,
	    "What picks a request's station: pair or address",
	    .words = { [ROUTE_PAIR] = "pair", [ROUTE_ADDRESS] = "address" }),
	KEY("fabric.ordered", fabric.ordered, KEY_SWITCH,
	    "A miss holds up the requests behind it on its station"),
	KEY("fabric.switch_sums", fabric.switch_sums, KEY_SWITCH,
	    "The switch can sum and multicast, as --algo switch needs"),
	KEY("fabric.launch", fabric.launch_ps, KEY_TIME,
	    "Time that software takes to launch a collective", .most = MAX_FABRIC_LATENCY_PS),
	KEY("fabric.copy_bandwidth", fabric.copy_bandwidth, KEY_RATE,
	    "Rate of copies between a GPU and its host, or unlimited", .least = MIN_RATE,
	    .most = MAX_RATE, .zero_word = "unlimited"),
	KEY("fabric.copy_latency", fabric.copy_latency_ps, KEY_TIME,
	    "Latency of a copy between a GPU and its host", .most = MAX_FABRIC_LATENCY_PS),
	KEY("layout", layout, KEY_WORD, "A buffer's NPA ranges: shared or per-source",
	    .words = { [LAYOUT_SHARED] = "shared", [LAYOUT_PER_SOURCE] = "per-source" }),
	KEY("layout.stride", layout_stride, KEY_SIZE,
	    "Distance between per-source ranges, or packed", .least = LINKMMU_PAGE_4K,
	    .most = 1ULL << (LINKMMU_ADDRESS_BITS - 1), .zero_word = "packed", .typical = "2T"),

	KEY("net.layout", net.layout, KEY_WORD,
	    "Which NICs share a leaf switch: those of a rail, or those of a rack",
	    .words = { [NET_RAILS] = "rail", [NET_RACKS] = "rack" }),
	KEY("net.radix", net.radix, KEY_COUNT, "Ports of a switch; half of a leaf's go to NICs",
	    .least = 2, .most = MAX_RADIX),
	KEY("net.oversubscription", net.oversubscription, KEY_DECIMAL,
	    "A leaf's rate to its NICs over that to the spines", .least = THOUSANDTHS,
	    .most = MAX_OVERSUBSCRIPTION * THOUSANDTHS),
	KEY("net.routing", net.routing, KEY_WORD,
	    "What picks a spine: ecmp for each connection, or spray for each burst",
	    .words = { [NET_ECMP] = "ecmp", [NET_SPRAY] = "spray" }),
	KEY("net.bandwidth", net.bandwidth, KEY_RATE, "Rate of each link, in each direction",
	    .least = MIN_RATE, .most = MAX_RATE),
	KEY("net.link_latency", net.link_latency_ps, KEY_TIME, "Time on each link",
	    .least = PS_PER_NS, .most = MAX_FABRIC_LATENCY_PS),
	KEY("net.switch_latency", net.switch_latency_ps, KEY_TIME,
	    "Time to cross a leaf or a spine, without queueing", .most = MAX_FABRIC_LATENCY_PS),
	KEY("net.packet", net.packet, KEY_SIZE, "Bytes of data in a packet, a power of two",
	    .least = 64, .most = LINKMMU_PAGE_4K, .power_of_two = true),
	KEY("net.overhead", net.overhead, KEY_SIZE,
	    "Bytes that headers and framing add to each packet", .most = LINKMMU_PAGE_4K),
	KEY("net.burst", net.burst, KEY_SIZE,
	    "Bytes that a NIC sends of one transfer before the next", .least = 64,
	    .most = LINKMMU_PAGE_2M),
	KEY("net.buffer", net.buffer, KEY_SIZE, "Bytes that the far end of a link can hold",
	    .least = 64, .most = LINKMMU_PAGE_1G),
	KEY("net.flow_control", net.flow_control, KEY_WORD,
	    "What keeps a buffer from overflowing: credits, or pfc's pauses",
	    .words = { [NET_CREDITS] = "credits", [NET_PFC] = "pfc" }),
	KEY("net.ecn", net.ecn, KEY_SIZE,
	    "Bytes in a queue from which switches make senders slow down, or off", .least = 1,
	    .most = LINKMMU_PAGE_1G, .zero_word = "off"),
	KEY("net.switch_sums", net.switch_sums, KEY_SWITCH,
	    "The network's switches can sum and multicast, as SHARP does"),

	MMU_KEYS("nic.", nic.mmu),
	KEY("nic.path", nic.path, KEY_WORD,
	    "From a NIC to its GPU: by a PCIe switch, the root complex, or the host's memory",
	    .words = { [NIC_BY_SWITCH] = "switch",
		       [NIC_BY_ROOT] = "root",
		       [NIC_BY_HOST] = "host" }),
	KEY("nic.bar1", nic.bar1, KEY_SIZE, "The most memory of a GPU that its NIC can register",
	    .least = 1, .most = 1ULL << 50),
	KEY("nic.tags", nic.tags, KEY_COUNT, "Packets that a NIC can have outstanding", .least = 1,
	    .most = 1 << 20),
	KEY("nic.pcie_bandwidth", nic.pcie_bandwidth, KEY_RATE,
	    "Rate of a NIC's PCIe link, in each direction", .least = MIN_RATE, .most = MAX_RATE),
	KEY("nic.pcie_latency", nic.pcie_latency_ps, KEY_TIME, "Time between a NIC and memory",
	    .most = MAX_FABRIC_LATENCY_PS),
	KEY("nic.root_latency", nic.root_latency_ps, KEY_TIME,
	    "Time that the root complex adds to that", .most = MAX_FABRIC_LATENCY_PS),
	KEY("nic.root_packet", nic.root_packet, KEY_SIZE,
	    "Bytes in a packet that the root complex passes on to a GPU", .least = 4,
	    .most = LINKMMU_PAGE_4K),

	KEY("runtime", runtime, KEY_WORD,
	    "What runs a collective: none, for the textbook's schedule, or nccl",
	    .words = { [RUNTIME_NONE] = "none", [RUNTIME_NCCL] = "nccl" }),
	KEY("nccl.gpu", nccl.gpu, KEY_WORD,
	    "The GPU that NCCL tunes for: ampere, hopper or blackwell",
	    .words = { [NCCL_AMPERE] = "ampere",
		       [NCCL_HOPPER] = "hopper",
		       [NCCL_BLACKWELL] = "blackwell" }),
	KEY("nccl.protocol", nccl.protocol, KEY_WORD, "NCCL's protocol: auto, simple, ll or ll128",
	    .words = { [PROTOCOL_AUTO] = "auto",
		       [PROTOCOL_SIMPLE] = "simple",
		       [PROTOCOL_LL] = "ll",
		       [PROTOCOL_LL128] = "ll128" }),
	KEY("nccl.pxn", nccl.pxn, KEY_SWITCH,
	    "Data for another rail goes to that rail's GPU first"),
	KEY("nccl.collnet", nccl.collnet, KEY_SWITCH,
	    "--algo auto may sum in the network's switches"),
	KEY("nccl.efficiency", nccl.efficiency, KEY_DECIMAL,
	    "Share of a scale-up link's rate that NCCL's kernels reach", .least = MIN_EFFICIENCY,
	    .most = THOUSANDTHS),
	KEY("nccl.switch_efficiency", nccl.switch_efficiency, KEY_DECIMAL,
	    "The same, for those that sum in the switch", .least = MIN_EFFICIENCY,
	    .most = THOUSANDTHS),
	KEY("nccl.channel_rate", nccl.channel_rate, KEY_RATE,
	    "Rate at which one channel moves data", .least = MIN_RATE, .most = MAX_RATE),
	KEY("nccl.simple_step", nccl.simple_step_ps, KEY_TIME,
	    "Time that a channel spends on each slice besides, with Simple",
	    .most = MAX_FABRIC_LATENCY_PS),
	KEY("nccl.ll_step", nccl.ll_step_ps, KEY_TIME, "The same with LL",
	    .most = MAX_FABRIC_LATENCY_PS),
	KEY("nccl.ll128_step", nccl.ll128_step_ps, KEY_TIME, "The same with LL128",
	    .most = MAX_FABRIC_LATENCY_PS),
	KEY("nccl.net_step", nccl.net_step_ps, KEY_TIME,
	    "The same with Simple or LL128, for a slice to or from a NIC",
	    .most = MAX_FABRIC_LATENCY_PS),
	KEY("nccl.least_part", nccl.least_part, KEY_SIZE,
	    "Bytes of a send for which it takes one more channel", .least = 1,
	    .most = LINKMMU_PAGE_1G),

	KEY("collective.channels", collective.channels, KEY_COUNT,
	    "Channels of a built-in collective, or auto", .least = 1, .most = MAX_CHANNELS,
	    .zero_word = "auto"),
	KEY("collective.chunk", collective.chunk, KEY_SIZE,
	    "Bytes in a chunk of a tree or a broadcast, or auto", .least = 256, .most = 1ULL << 40,
	    .zero_word = "auto", .typical = "64K"),
	KEY("staging", staging.mode, KEY_WORD,
	    "How data goes: direct, through a ring, or through the host",
	    .words = { [STAGING_DIRECT] = "direct",
		       [STAGING_RING] = "ring",
		       [STAGING_HOST] = "host" }),
	KEY("staging.size", staging.size, KEY_SIZE, "Bytes in the ring of each connection",
	    .least = MAX_SLOTS, .most = LINKMMU_PAGE_1G),
	KEY("staging.slots", staging.slots, KEY_COUNT, "Slices that a ring holds", .least = 1,
	    .most = MAX_SLOTS),
	KEY("random.access", random.access, KEY_SIZE, "Bytes in each access of the random workload",
	    .least = 1, .most = LINKMMU_PAGE_2M),
	KEY("random.count", random.count, KEY_COUNT,
	    "Accesses that each GPU makes in the random workload", .least = 1, .most = 1 << 24),
	KEY("random.op", random.op, KEY_WORD, "What those accesses are: write, read or atomic",
	    .words = { [RANDOM_WRITE] = "write",
		       [RANDOM_READ] = "read",
		       [RANDOM_ATOMIC] = "atomic" }),
	KEY("random.zipf", random.zipf, KEY_DECIMAL, "Exponent of their places' skew; 0 is none",
	    .most = MAX_ZIPF_EXPONENT * THOUSANDTHS),
	KEY("random.pool", random.pool, KEY_RANKS,
	    "Ranks whose memory the others access, as in 8-15, or all"),

	KEY("pretranslate.pages", warm.pretranslate_pages, KEY_COUNT,
	    "Pages that a source pre-translates on each station of each peer, or all", .least = 1,
	    .most = UINT32_MAX, .zero_word = "all"),
	KEY("prefetch.distance", warm.prefetch_distance, KEY_COUNT,
	    "Pages that software prefetch keeps ahead of each source", .least = 1, .most = 4096),
	KEY("prefetch.level", warm.prefetch_level, KEY_WORD,
	    "What software prefetch fills: the l1 of the source's station, or only l2",
	    .words = { [PREFETCH_TO_L1] = "l1", [PREFETCH_TO_L2] = "l2" }),
	KEY("map.lead", warm.map_lead_ps, KEY_TIME,
	    "With flush_on_map: time from a GPU's last map to each collective",
	    .most = PS_PER_SECOND, .typical = "1s"),
	KEY("map.rate", warm.map_rate, KEY_COUNT,
	    "With flush_on_map: maps a second on each GPU, or one per-collective", .least = 1,
	    .most = 1000000, .zero_word = "per-collective", .typical = "1000"),

	KEY("moe.layers", moe.layers, KEY_COUNT, "MoE layers of the model that are run, or all",
	    .least = 1, .most = MODEL_MAX_LAYERS, .zero_word = "all"),
	KEY("moe.launch", moe.launch_ps, KEY_TIME, "Time to launch a dispatch or a gather",
	    .most = MAX_FABRIC_LATENCY_PS),
	KEY("moe.efficiency", moe.efficiency, KEY_DECIMAL,
	    "Share of a scale-up link's rate that those kernels reach", .least = MIN_EFFICIENCY,
	    .most = THOUSANDTHS),
	KEY("moe.gather", moe.gather, KEY_WORD,
	    "How results come back: the experts push them, or their owners pull",
	    .words = { [MOE_GATHER_PUSHES] = "push", [MOE_GATHER_PULLS] = "pull" }),
	KEY("moe.barrier", moe.barrier_ps, KEY_TIME,
	    "Time until all know that the results can be pulled", .most = MAX_FABRIC_LATENCY_PS),
	KEY("moe.dispatch_bytes", moe.dispatch_bytes, KEY_DECIMAL,
	    "Bytes for each element of a token sent to an expert", .least = 1,
	    .most = MAX_ELEMENT_BYTES * THOUSANDTHS),
	KEY("moe.gather_bytes", moe.gather_bytes, KEY_DECIMAL,
	    "Bytes for each element of an expert's result", .least = 1,
	    .most = MAX_ELEMENT_BYTES * THOUSANDTHS),
	KEY("moe.attention_time", moe.attention_ps, KEY_TIME, "Compute time before each dispatch",
	    .most = PS_PER_SECOND),
	KEY("moe.expert_time", moe.expert_ps, KEY_TIME, "Compute time before each gather",
	    .most = PS_PER_SECOND),
	KEY("moe.send", moe.send, KEY_WORD, "How often a token is sent: once per-expert or per-gpu",
	    .words = { [MOE_SEND_PER_EXPERT] = "per-expert", [MOE_SEND_PER_GPU] = "per-gpu" }),
	KEY("moe.buffers", moe.buffers, KEY_WORD,
	    "Where tokens land: packed, or slots for each expert and source",
	    .words = { [MOE_BUFFERS_PACKED] = "packed", [MOE_BUFFERS_SLOTS] = "slots" }),
	KEY("moe.reuse", moe.reuse, KEY_SWITCH,
	    "All layers use the same buffers, not fresh ones each"),
	KEY("moe.zipf", moe.zipf, KEY_DECIMAL,
	    "Exponent of --routing zipf; 0 is random without skew",
	    .most = MAX_ZIPF_EXPONENT * THOUSANDTHS),
	KEY("moe.tensor_parallel", moe.tensor_parallel, KEY_COUNT,
	    "GPUs that share each layer's attention, and all-reduce after it", .least = 1,
	    .most = POD_MAX_GPUS),

	KEY("trace.buffers", trace.buffers, KEY_WORD,
	    "Where a trace's data lands: runtime, or registered buffers",
	    .words = { [TRACE_BUFFERS_RUNTIME] = "runtime",
		       [TRACE_BUFFERS_REGISTERED] = "registered" }),
	KEY("trace.element_bytes", trace.element_bytes, KEY_DECIMAL,
	    "Bytes for each element, in a trace from STAGE", .least = 1,
	    .most = MAX_ELEMENT_BYTES * THOUSANDTHS),
	KEY("trace.tflops", trace.tflops, KEY_COUNT, "TFLOP/s of compute that has no duration",
	    .least = 1, .most = MAX_TFLOPS),
	KEY("trace.memory_rate", trace.memory_rate, KEY_RATE,
	    "Rate of memory for compute that has no duration", .least = MIN_RATE, .most = MAX_RATE),

	KEY("cost.compare", cost.compare, KEY_DECIMAL,
	    "For size: bits that it costs to compare one bit of a tag",
	    .most = MAX_COMPARE_BITS * THOUSANDTHS),
	KEY("cost.walker", cost.walker, KEY_COUNT, "For size: bits that a walker costs", .least = 1,
	    .most = 1 << 24),
};

const size_t nr_keys = ARRAY_SIZE(keys);

_Static_assert(ARRAY_SIZE(keys) <= MAX_KEYS, "raise MAX_KEYS");

const struct key *key_find(const char *name, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < nr_keys; i++) {
		if (!strcasecmp(name, keys[i].name))
			return &keys[i];
	}
	for (size_t i = 0; i < nr_keys; i++)
		suggest_offer(&suggestion, keys[i].name);
	if (suggestion.nearest[0])
		suggest_explain(&suggestion, "key", error);
	else
		error_set(error, STATUS_BAD_INPUT, "unknown key '%.64s'; 'linkmmu keys' lists them",
			  name);
	return NULL;
}

const struct key *key_at(size_t offset)
{
	for (size_t i = 0; i < nr_keys; i++) {
		if (offset >= keys[i].offset && offset < keys[i].offset + keys[i].size)
			return &keys[i];
	}
	return NULL;
}
