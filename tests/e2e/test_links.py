# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Striped links, merged turns and link errors, on the presets of real systems."""

import pytest

host_only = pytest.mark.host_only


@host_only
@pytest.mark.parametrize("gpus", [8, 19, 72])
@pytest.mark.parametrize("size", ["64K", "1M", "16M"])
def test_striping_hides_no_cold_miss(run, gpus, size):
    """Every link is busy from the start, so each is held up for a whole walk."""
    result = run("alltoall", gpus, size, "runtime=none", "--preset", "nvl72")
    assert result["time_ns"] - result["ideal_time_ns"] == pytest.approx(1280, rel=0.05)


@host_only
def test_a_striped_ring_takes_longer_for_more(run):
    results = [run("allreduce", 72, f"{size}M", "runtime=none", "--preset", "nvl72")
               for size in (24, 25, 32)]
    times = [result["time_ns"] for result in results]
    assert times == sorted(times) and all(result["slowdown"] > 1 for result in results)


@host_only
@pytest.mark.parametrize("preset, gpus", [("roce-400g", 6), ("ib-ndr", 5), ("pcie5", 8)])
def test_a_large_tree_on_one_link_is_no_faster_for_translation(run, preset, gpus):
    result = run("allreduce --algo tree", gpus, "128M", "", "--preset", preset, "--iters", 2)
    instant = run("allreduce --algo tree", gpus, "128M",
                  "l1.latency=0 l2.latency=0 pwc.latency=0 walk.read_latency=0", "--preset", preset)
    for state in ("first", "steady"):
        assert result[state]["time_ns"] >= result[state]["ideal_time_ns"]
        assert result[state]["time_ns"] > 0.99 * instant["time_ns"]
    assert result["steady"]["time_ns"] < 1.01 * result["first"]["time_ns"]


@host_only
@pytest.mark.parametrize("workload", ["alltoall", "allreduce", "allreduce --algo tree"])
def test_the_burst_hardly_changes_a_striped_time(run, workload):
    coarse, fine = (run(workload, 8, "16M", f"fabric.burst={burst}", "--preset", "ualink-200g")
                    for burst in ("4K", 256))
    assert coarse["time_ns"] == pytest.approx(fine["time_ns"], rel=0.02)


@pytest.mark.parametrize("workload, gpus, size, preset", [
    ("alltoall", 8, "32M", "paper"), ("allreduce", 8, "32M", "ualink-200g"),
    pytest.param("alltoall", 72, "64M", "nvl72", marks=host_only),
    pytest.param("allreduce --algo tree", 3, "128M", "nvl72", marks=host_only),
    pytest.param("allreduce --algo direct", 16, "128M", "paper", marks=host_only),
    pytest.param("alltoall --set walkers=8", 32, "128M", "paper", marks=host_only),
    pytest.param("allgather", 17, "64M", "ib-ndr", marks=host_only),
])
def test_merging_changes_nothing(run, workload, gpus, size, preset):
    merged, plain = (run(workload, gpus, size, f"fabric.merge={merge}", "--preset", preset)
                     for merge in ("true", "false"))
    for field in "time_ns", "ideal_time_ns":
        assert merged[field] == pytest.approx(plain[field], rel=0.001)
    for kind, tails in plain["latency_ns"].items():
        assert merged["latency_ns"][kind] == pytest.approx(tails, rel=0.01)
    assert merged["outcomes"]["walk"] == plain["outcomes"]["walk"]


@host_only
@pytest.mark.parametrize("ber", [1e-8, 1e-7, 1e-6])
def test_errors_cost_a_link_what_go_back_n_does(run, ber):
    """A flit takes 6.4 ns, and its replay comes two link latencies after it."""
    def busy_ns(rate):
        settings = f"stations=1 fabric.tags=1000000 fabric.ber={rate}"
        return run("sendrecv", 2, "1G", settings)["time_ns"]

    odds, flits = 1 - (1 - ber) ** (640 * 8), 1 + 600 / 6.4
    assert busy_ns(0) / busy_ns(ber) == pytest.approx((1 - odds) / (1 + (flits - 1) * odds),
                                                      rel=0.05)


def test_errors_follow_the_seed_and_lose_no_data(run):
    def attempt(seed, *args):
        result = run("allreduce", 4, "256K", f"fabric.ber=1e-5 seed={seed}", "--preset",
                     "ualink-200g", "--verify", *args)
        assert result["bytes_verified"] == 4 << 18
        return result["time_ns"], result["counters"]["link_replays"]

    assert attempt(1) == attempt(1, "--workers", 4) != attempt(2)
