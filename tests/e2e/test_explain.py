# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What a run says of itself: tail latencies, the cost of hits and of misses, and a busy link."""

import csv
import math

import pytest

from conftest import names

host_only = pytest.mark.host_only


@pytest.mark.parametrize("workload, size", [("alltoall", "2M"), ("random", "4G")])
def test_the_tails_are_those_of_the_replayed_requests(linkmmu, run, tmp_path, workload, size):
    """Both GPUs of an all-to-all fare alike, and a pool of one takes all of random."""
    trace = tmp_path / "trace.csv"
    result = run(workload, 2, size, "node_gpus=1 random.pool=0 random.count=2000", "--trace", trace)
    rows = csv.DictReader(linkmmu("replay", trace).stdout.splitlines())
    times = sorted(float(row["latency_ns"]) for row in rows if row["op"] == "write")
    tails = result["latency_ns"]["translation"]
    for name, share in ("p50", 0.5), ("p99", 0.99), ("p999", 0.999):
        exact = times[math.ceil(share * len(times)) - 1]
        assert exact <= tails[name] <= exact * 1.008
    assert tails["max"] == times[-1]


@host_only
def test_a_round_trip_behind_a_cold_miss_has_all_of_it(run):
    tails = run("alltoall", 16, "1M")["latency_ns"]["round_trip"]
    assert set(tails.values()) == {2.56 + 900 + 1280 + 270 + 1140}


@host_only
@pytest.mark.parametrize("workload, hops", [("alltoall", 1), ("allgather", 7)])
@pytest.mark.parametrize("preset", ["paper", "nvl72"])
def test_a_warm_run_pays_for_hits_alone(run, workload, hops, preset):
    result = run(workload, 8, "64K", "node_gpus=1 runtime=none", "--preset", preset, "--iters", 2)
    cold, steady = result["first"], result["steady"]
    assert steady["translation_cost_ns"] == {"hits": 50 * hops, "misses": 0}
    assert cold["translation_cost_ns"]["hits"] == 50 * hops
    assert sum(cold["translation_cost_ns"].values()) == \
        pytest.approx(cold["time_ns"] - cold["ideal_time_ns"])
    assert cold["translation_cost_ns"]["misses"] >= 1200


@host_only
def test_a_link_with_two_destinations_is_named(linkmmu, run):
    assert "busiest_link" not in run("alltoall", 16, "16M")
    assert "busiest_link" not in run("alltoall", 17, "16M", "fabric.route=address")
    link = run("alltoall", 17, "16M")["busiest_link"]
    peers = [peer for peer in range(17)
             if peer != link["gpu"] and (peer + link["gpu"]) % 16 == link["station"]]
    assert len(peers) == 2 and link["load_over_mean"] == pytest.approx(2, rel=0.01)
    text = linkmmu("run", "alltoall", "--gpus", 17, "--size", "16M").stdout
    assert names(text, f"GPU {link['gpu']}", f"station {link['station']}")


@host_only
def test_the_links_into_a_pool_are_named(run):
    link = run("random", 8, "1M", "random.pool=5", "--preset", "h100")["busiest_link"]
    assert (link["gpu"], link["direction"], link["stations"]) == (5, "in", 18)
