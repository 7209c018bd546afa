// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "config/keys.h"
#include "config/presets.h"
#include "config/rules.h"
#include "unit/unit.h"

/* A value other than the default for every key, written as the key prints it. */
static const char *const changes[][2] = {
	{ "stations", "3" },
	{ "page_size", "4K" },
	{ "l1.entries", "12" },
	{ "l1.ways", "4" },
	{ "l1.latency", "1.5ns" },
	{ "l1.mshrs", "5" },
	{ "l1.policy", "fifo" },
	{ "l1.index", "hash" },
	{ "l2.entries", "32768" },
	{ "l2.ways", "full" },
	{ "l2.latency", "2ns" },
	{ "l2.mshrs", "6" },
	{ "l2.policy", "srrip" },
	{ "l2.index", "hash" },
	{ "pwc.entries", "0/7/14/21" },
	{ "pwc.ways", "7" },
	{ "pwc.latency", "3ns" },
	{ "walkers", "8" },
	{ "walk.read_latency", "4ns" },
	{ "prefetcher", "next-page" },
	{ "invalidate.latency", "5ns" },
	{ "flush_on_map", "true" },
	{ "seed", "9223372036854775807" },
	{ "max_gpus", "72" },
	{ "node_gpus", "1024" },
	{ "domain_gpus", "8" },
	{ "ranks", "0-3/8/10" },
	{ "fabric.bandwidth", "100TB/s" },
	{ "fabric.chip_latency", "1ms" },
	{ "fabric.link_latency", "1ns" },
	{ "fabric.switch_latency", "0ns" },
	{ "fabric.memory_latency", "6us" },
	{ "fabric.request", "4" },
	{ "fabric.overhead", "20" },
	{ "fabric.burst", "2M" },
	{ "fabric.merge", "false" },
	{ "fabric.tags", "1048576" },
	{ "fabric.credits", "512" },
	{ "fabric.ber", "1e-09" },
	{ "fabric.route", "address" },
	{ "fabric.ordered", "false" },
	{ "fabric.switch_sums", "false" },
	{ "fabric.launch", "5us" },
	{ "fabric.copy_bandwidth", "50GB/s" },
	{ "fabric.copy_latency", "1us" },
	{ "layout", "per-source" },
	{ "layout.stride", "2T" },
	{ "net.layout", "rack" },
	{ "net.radix", "40" },
	{ "net.oversubscription", "1.5" },
	{ "net.routing", "ecmp" },
	{ "net.bandwidth", "25GB/s" },
	{ "net.link_latency", "1us" },
	{ "net.switch_latency", "2us" },
	{ "net.packet", "1K" },
	{ "net.overhead", "7" },
	{ "net.burst", "8K" },
	{ "net.buffer", "1M" },
	{ "net.flow_control", "pfc" },
	{ "net.ecn", "100K" },
	{ "net.switch_sums", "false" },
	{ "nic.page_size", "4K" },
	{ "nic.l1.entries", "12" },
	{ "nic.l1.ways", "3" },
	{ "nic.l1.latency", "1.5ns" },
	{ "nic.l1.mshrs", "5" },
	{ "nic.l1.policy", "fifo" },
	{ "nic.l1.index", "hash" },
	{ "nic.l2.entries", "32768" },
	{ "nic.l2.ways", "full" },
	{ "nic.l2.latency", "2ns" },
	{ "nic.l2.mshrs", "6" },
	{ "nic.l2.policy", "srrip" },
	{ "nic.l2.index", "hash" },
	{ "nic.pwc.entries", "0/7/14/21" },
	{ "nic.pwc.ways", "7" },
	{ "nic.pwc.latency", "3ns" },
	{ "nic.walkers", "8" },
	{ "nic.walk.read_latency", "4ns" },
	{ "nic.prefetcher", "next-page" },
	{ "nic.invalidate.latency", "5ns" },
	{ "nic.flush_on_map", "true" },
	{ "nic.path", "root" },
	{ "nic.bar1", "256M" },
	{ "nic.tags", "9" },
	{ "nic.pcie_bandwidth", "32GB/s" },
	{ "nic.pcie_latency", "3us" },
	{ "nic.root_latency", "4us" },
	{ "nic.root_packet", "128" },
	{ "runtime", "nccl" },
	{ "nccl.gpu", "ampere" },
	{ "nccl.protocol", "ll128" },
	{ "nccl.pxn", "false" },
	{ "nccl.collnet", "true" },
	{ "nccl.efficiency", "0.5" },
	{ "nccl.switch_efficiency", "0.6" },
	{ "nccl.channel_rate", "9GB/s" },
	{ "nccl.simple_step", "5us" },
	{ "nccl.ll_step", "6us" },
	{ "nccl.ll128_step", "8us" },
	{ "nccl.net_step", "9us" },
	{ "nccl.least_part", "1M" },
	{ "collective.channels", "4" },
	{ "collective.chunk", "64K" },
	{ "staging", "host" },
	{ "staging.size", "64K" },
	{ "staging.slots", "2" },
	{ "random.access", "8" },
	{ "random.count", "100" },
	{ "random.op", "atomic" },
	{ "random.zipf", "1.1" },
	{ "random.pool", "8-15" },
	{ "pretranslate.pages", "3" },
	{ "prefetch.distance", "7" },
	{ "prefetch.level", "l2" },
	{ "map.lead", "2us" },
	{ "map.rate", "1000" },
	{ "moe.layers", "3" },
	{ "moe.launch", "3us" },
	{ "moe.efficiency", "0.75" },
	{ "moe.gather", "pull" },
	{ "moe.barrier", "4us" },
	{ "moe.dispatch_bytes", "0.5" },
	{ "moe.gather_bytes", "4" },
	{ "moe.attention_time", "1us" },
	{ "moe.expert_time", "2us" },
	{ "moe.send", "per-gpu" },
	{ "moe.buffers", "slots" },
	{ "moe.reuse", "false" },
	{ "moe.zipf", "1.25" },
	{ "moe.tensor_parallel", "2" },
	{ "trace.buffers", "registered" },
	{ "trace.element_bytes", "0.5" },
	{ "trace.tflops", "900" },
	{ "trace.memory_rate", "800GB/s" },
	{ "cost.compare", "1.5" },
	{ "cost.walker", "512" },
};

static struct settings defaults(void)
{
	struct settings settings;
	struct error error;

	assert_int_equal(settings_init(&settings, &error), 0);
	return settings;
}

static void set(struct settings *settings, const char *name, const char *value)
{
	struct error error;

	if (settings_set(settings, name, value, &error))
		fail_msg("%s", error.message);
}

static void each_key_sets_its_own_field_and_prints_it_back(void **state)
{
	struct settings settings = defaults();
	struct error error;

	assert_int_equal(ARRAY_SIZE(changes), nr_keys);
	for (size_t i = 0; i < nr_keys; i++) {
		struct settings before = settings;

		set(&settings, changes[i][0], changes[i][1]);
		assert_string_equal(key_format(&keys[i], &settings).text, changes[i][1]);
		for (size_t j = 0; j < nr_keys; j++)
			assert_int_equal(key_differs(&keys[j], &before, &settings), i == j);
	}
	assert_int_equal(settings_check(&settings, &error), 0);
}

static void settings_reach_the_link_mmu(void **state)
{
	struct linkmmu_config config = { .size = sizeof(config) };
	struct settings settings = defaults();
	struct linkmmu *mmu = test_open();
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
		set(&settings, changes[i][0], changes[i][1]);
	assert_int_equal(settings_apply(&settings, mmu, 17, &error), 0);
	assert_int_equal(linkmmu_get_config(mmu, &config), 0);
	assert_int_equal(config.gpu, 17);
	assert_int_equal(config.l1.latency_ps, 1500);
	assert_int_equal(config.l2.ways, LINKMMU_WAYS_FULL);
	assert_int_equal(config.pwc_entries[3], 21);
	assert_int_equal(config.flags, LINKMMU_CONFIG_FLUSH_ON_MAP);
	assert_string_equal(config.l2.policy, "srrip");

	set(&settings, "l1.ways", "5");
	assert_refused(settings_apply(&settings, mmu, 17, &error), &error,
		       "l1.ways: 5 does not divide l1.entries=12");
	linkmmu_close(mmu);
}

static void other_spellings_are_understood(void **state)
{
	static const char *const cases[][3] = {
		{ "L1.Policy", "FIFO", "fifo" },
		{ "l2.ways", "Full", "full" },
		{ "pwc.entries", "8", "8/8/8/8" },
		{ "fabric.ordered", "off", "false" },
		{ "flush_on_map", "1", "true" },
		{ "page_size", "1GiB", "1G" },
		{ "fabric.bandwidth", "200Gbps", "25GB/s" },
	};
	struct settings settings = defaults();
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		set(&settings, cases[i][0], cases[i][1]);
		assert_string_equal(key_format(key_find(cases[i][0], &error), &settings).text,
				    cases[i][2]);
	}
}

static void a_bad_value_is_explained_and_changes_nothing(void **state)
{
	static const char *const cases[][3] = {
		{ "l2.entires", "1", "unknown key 'l2.entires'; did you mean 'l2.entries'?" },
		{ "colour", "1", "'linkmmu keys' lists them" },
		{ "walkers", "", "walkers: the value is missing" },
		{ "walkers", "0", "walkers: 0 is out of range; use 1 to " },
		{ "walkers", "4294967297", "walkers: '4294967297' is too large" },
		{ "stations", "0", "stations: 0 is out of range; use 1 to " },
		{ "l1.mshrs", "0", "l1.mshrs: 0 is out of range; use 1 to " },
		{ "l2.latency", "1000s", "l2.latency: 1000s is out of range; use 0ns to " },
		{ "l1.latency", "50", "l1.latency: '50' is not a time" },
		{ "page_size", "48K", "page_size: 48K is not a power of two from 4K to 1G" },
		{ "l1.ways", "0", "l1.ways: '0' is neither 'full' nor" },
		{ "l1.policy", "lur", "did you mean 'lru'?" },
		{ "l2.policy", "plru-tree", "srrip" },
		{ "l2.policy", "least-recently-used", "too long" },
		{ "prefetcher", "next_page", "did you mean 'next-page'?" },
		{ "l2.index", "xor", "l2.index: unknown value 'xor' (known: modulo, hash)" },
		{ "pwc.entries", "1/2/3", "neither one count nor four" },
		{ "pwc.entries", "1/2/3/4/5", "neither one count nor four" },
		{ "pwc.entries", "1//3/4", "neither one count nor four" },
		{ "fabric.ordered", "ture", "did you mean 'true'?" },
		{ "fabric.request", "2", "use 4 to 4K" },
		{ "fabric.request", "8K", "use 4 to 4K" },
		{ "fabric.request", "96", "fabric.request: 96 is not a power of two" },
		{ "fabric.burst", "4M", "use 4 to 2M" },
		{ "fabric.tags", "0", "use 1 to 1048576" },
		{ "fabric.link_latency", "1.001ms", "use 0ns to 1ms" },
		{ "fabric.bandwidth", "999kB/s", "use 1MB/s to 100TB/s" },
		{ "node_gpus", "1025", "use 1 to 1024" },
		{ "layout.stride", "0", "neither 'packed' nor a size" },
	};
	struct settings before = defaults(), settings = before;
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(settings_set(&settings, cases[i][0], cases[i][1], &error), &error,
			       cases[i][2]);
	for (size_t i = 0; i < nr_keys; i++)
		assert_false(key_differs(&keys[i], &before, &settings));
}

static void keys_are_checked_against_each_other(void **state)
{
	static const char *const cases[][3] = {
		{ "l2.entries", "33", "l2.ways: 2 does not divide l2.entries=33" },
		{ "pwc.ways", "32", "pwc.ways: 32 does not divide pwc.entries=16/32/64/128" },
		{ "l1.mshrs", "1000000", "l1.mshrs: 1000000 is too many" },
		{ "fabric.burst", "384", "384 is not a multiple of fabric.request=256" },
		{ "fabric.link_latency", "999ps", "must add up to 1ns or more" },
		{ "layout.stride", "3M", "3M is not a multiple of page_size=2M" },
	};
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct settings settings = defaults();

		set(&settings, "fabric.switch_latency", "0");
		set(&settings, cases[i][0], cases[i][1]);
		assert_refused(settings_check(&settings, &error), &error, cases[i][2]);
	}
}

int run_settings_tests(void)
{
	const struct CMUnitTest settings[] = {
		cmocka_unit_test(each_key_sets_its_own_field_and_prints_it_back),
		cmocka_unit_test(settings_reach_the_link_mmu),
		cmocka_unit_test(other_spellings_are_understood),
		cmocka_unit_test(a_bad_value_is_explained_and_changes_nothing),
		cmocka_unit_test(keys_are_checked_against_each_other),
	};

	return cmocka_run_group_tests(settings, NULL, NULL);
}
