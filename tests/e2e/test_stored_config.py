# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A config file of the first release keeps its meaning."""

import pytest

pytestmark = pytest.mark.host_only

SAMPLE = "tests/samples/config-1.ini"
MEANING = {
    "stations": 8, "page_size": "4K",
    "l1.entries": 64, "l1.ways": 4, "l1.latency": "2.5ns", "l1.mshrs": 16, "l1.policy": "fifo",
    "l1.index": "hash",
    "l2.entries": 1024, "l2.ways": "full", "l2.latency": "0ns", "l2.mshrs": 32,
    "l2.policy": "srrip", "l2.index": "hash",
    "pwc.entries": "2/4/8/0", "pwc.ways": "full", "pwc.latency": "20ns",
    "walkers": 7, "walk.read_latency": "150ns", "prefetcher": "next-page",
    "invalidate.latency": "2.56ns", "flush_on_map": True, "seed": 42,
    "max_gpus": 72, "node_gpus": 2,
    "fabric.bandwidth": "50GB/s", "fabric.chip_latency": "100ns", "fabric.link_latency": "200ns",
    "fabric.switch_latency": "250ns", "fabric.memory_latency": "130ns", "fabric.request": "128",
    "fabric.overhead": "24", "fabric.burst": "1536", "fabric.tags": 512, "fabric.credits": 4096,
    "fabric.route": "address", "fabric.ordered": False, "fabric.launch": "7400ns",
    "fabric.copy_bandwidth": "55GB/s", "fabric.copy_latency": "1us",
    "layout": "per-source", "layout.stride": "2T",
    "collective.channels": 2, "collective.chunk": "64K",
    "staging": "ring", "staging.size": "1M", "staging.slots": 4,
    "random.access": "32", "random.count": 100,
    "pretranslate.pages": 3, "prefetch.distance": 2, "prefetch.level": "l2", "map.lead": "1ms",
    "moe.dispatch_bytes": 0.5, "moe.gather_bytes": 4, "moe.attention_time": "20us",
    "moe.expert_time": "1ms", "moe.send": "per-gpu", "moe.buffers": "slots", "moe.reuse": False,
    "moe.zipf": 1.125,
}


def test_the_stored_sample_sets_what_it_always_did_and_runs(linkmmu):
    run = linkmmu.alltoall(4, "64K", "", "--config", SAMPLE, "--verify")
    assert {key: run["config"][key] for key in MEANING} == MEANING
    assert run["verified"] is True
