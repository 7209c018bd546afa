# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The built-in collectives: their data, their traffic, and their times against the textbook."""

import math

import pytest

K, M = 2**10, 2**20

# For each: the bytes that the pod sends, in sizes, and busbw over algbw. Both go by the GPUs.
WORKLOADS = {
    "allreduce --algo ring": (lambda n: 2 * (n - 1), lambda n: 2 * (n - 1) / n),
    "allreduce --algo tree": (lambda n: 2 * (n - 1), lambda n: 2 * (n - 1) / n),
    "allreduce --algo direct": (lambda n: 2 * (n - 1), lambda n: 2 * (n - 1) / n),
    "allgather --algo ring": (lambda n: n - 1, lambda n: (n - 1) / n),
    "allgather --algo direct": (lambda n: n - 1, lambda n: (n - 1) / n),
    "reducescatter --algo ring": (lambda n: n - 1, lambda n: (n - 1) / n),
    "reducescatter --algo direct": (lambda n: n - 1, lambda n: (n - 1) / n),
    "broadcast --root 1": (lambda n: n - 1, lambda n: 1),
    "sendrecv": (lambda n: n, lambda n: 1),
}

# The default fabric: one hop and the last response in ns, and all stations in bytes per ns.
ALPHA = 120 + 300 + 300 + 300 + 120 + 150
RESPONSE = 120 + 900 + 120
BANDWIDTH = 16 * 100


def without(result, *fields):
    return {field: value for field, value in result.items() if field not in fields}


@pytest.mark.host_only
@pytest.mark.parametrize("workload", WORKLOADS)
def test_data_traffic_and_bandwidths(run, workload):
    sent, bus_factor = WORKLOADS[workload]
    has_shares = workload.startswith(("allgather", "reducescatter"))
    cases = [(2, 70001), (3, 3), (4, 256 * K), (5, 513), (6, 4099), (7, 100001), (12, 24 * K),
             (17, 40000), (31, 997)]
    for gpus, size in cases + ([] if has_shares else [(9, 1), (9, 4)]):
        result = run(workload, gpus, size, "", "--verify")
        size -= size % gpus if has_shares else 0
        assert result["size"] == size
        assert result["bytes_sent"] == sent(gpus) * size
        assert result["bytes_verified"] == size * (1 if workload.startswith("reduces") else gpus)
        assert result["algbw_gb_per_s"] == pytest.approx(size / result["time_ns"])
        assert result["busbw_gb_per_s"] == pytest.approx(
            bus_factor(gpus) * size / result["time_ns"])


@pytest.mark.host_only
@pytest.mark.parametrize("workload", [*WORKLOADS, "random"])
def test_no_timing_upsets_the_data_and_data_upsets_no_timing(run, workload):
    for settings, *args in [
        ("page_size=4K walkers=1 walk.read_latency=5us fabric.ordered=false",),
        ("layout=per-source fabric.route=address fabric.tags=4", "--warm", "prefetch"),
        ("layout=per-source layout.stride=2T fabric.credits=16 stations=3", "--iters", 2),
        ("collective.channels=5 collective.chunk=1000 node_gpus=1", "--warm", "pretranslate"),
        ("staging=ring staging.size=8K",),
    ]:
        settings += " random.count=100"
        verified = run(workload, 11, 150001, settings, *args, "--verify", "--workers", 2)
        assert without(verified, "verified", "bytes_verified") == run(workload, 11, 150001,
                                                                      settings, *args)


@pytest.mark.heavy
@pytest.mark.parametrize("workload, size", [
    ("allreduce --algo ring", "50K"), ("allreduce --algo tree", "50K"),
    ("reducescatter --algo direct", "50K"), ("random", "64G"),
])
def test_the_backends_agree(run, workload, size):
    args = workload, 5, size, "random.count=100", "--verify"
    assert without(run(*args), "backend") == without(run(*args, backend="local"), "backend")


@pytest.mark.host_only
def test_tree_wins_when_small_and_ring_when_large(run):
    def times(size, bandwidth, settings=""):
        textbook = {"ring": 2 * 63 * ALPHA + 2 * 63 / 64 * size / bandwidth,
                    "tree": 2 * math.log2(64) * ALPHA + 2 * size / bandwidth}
        found = {algo: run(f"allreduce --algo {algo}", 64, size, settings)["ideal_time_ns"]
                 for algo in textbook}
        for algo, cost in textbook.items():
            assert cost <= found[algo] <= 1.1 * cost, algo
        return found

    for size in 1 * K, 1 * M:
        small = times(size, BANDWIDTH)
        assert small["tree"] < small["ring"] / 5
    # 16 MiB take as long here as 12.5 GiB on the default fabric, and far less to simulate.
    large = times(16 * M, 2, "stations=2 fabric.bandwidth=1GB/s")
    assert large["ring"] < large["tree"]


@pytest.mark.host_only
@pytest.mark.parametrize("route", ["pair", "address"])
@pytest.mark.parametrize("workload, hops, sizes", [
    ("allreduce --algo ring", 14, 14 / 8), ("allreduce --algo tree", 6, 2),
    ("allreduce --algo direct", 2, 14 / 8), ("allgather --algo ring", 7, 7 / 8),
    ("allgather --algo direct", 1, 7 / 8), ("reducescatter --algo ring", 7, 7 / 8),
    ("reducescatter --algo direct", 1, 7 / 8), ("broadcast", 7, 1), ("sendrecv", 1, 1),
])
def test_each_uses_all_stations(run, workload, hops, sizes, route):
    textbook = hops * ALPHA + sizes * 32 * M / BANDWIDTH + RESPONSE
    result = run(workload, 8, 32 * M, f"fabric.route={route}")
    assert result["ideal_time_ns"] == pytest.approx(textbook, rel=0.06)


@pytest.mark.host_only
@pytest.mark.parametrize("setting, link_rate", [("fabric.tags=256", 256 * 256 / (ALPHA + RESPONSE)),
                                                ("fabric.credits=512", 512 * 64 / 900),
                                                ("fabric.overhead=64", 80)])
def test_a_pipeline_keeps_pace_with_slower_links(run, setting, link_rate):
    textbook = 15 * ALPHA + 32 * M / (16 * link_rate)
    assert textbook < run("broadcast", 16, 32 * M, setting)["ideal_time_ns"] < 1.2 * textbook


@pytest.mark.host_only
def test_a_trees_chunks_leave_tags_for_its_other_edges(run):
    textbook = 2 * math.log2(16) * ALPHA + 2 * 256 * M / 100
    result = run("allreduce --algo tree", 16, 256 * M, "stations=1")
    assert result["ideal_time_ns"] < 1.03 * textbook


@pytest.mark.host_only
def test_the_keys_set_channels_and_chunks(run):
    result = run("broadcast", 2, 8 * M, "collective.channels=4 collective.chunk=64K")
    assert (result["channels"], result["chunks"]) == (4, 32)
    assert result["ideal_time_ns"] == pytest.approx(ALPHA + 8 * M / 400 + RESPONSE, abs=1)
    assert [run("allreduce", 8, size)["channels"] for size in (8, 64 * K, 8 * M)] == [1, 3, 16]


@pytest.mark.host_only
@pytest.mark.parametrize("workload, hops", [("allreduce --algo tree", 20), ("broadcast", 1023),
                                            ("allreduce --algo ring", 2046)])
def test_the_largest_pod(run, workload, hops):
    result = run(workload, 1024, 8, "", "--verify")
    assert result["ideal_time_ns"] == pytest.approx(hops * ALPHA + RESPONSE, rel=0.001)


@pytest.mark.host_only
def test_names_and_defaults(linkmmu, run):
    for typed, name in [("all_reduce", "allreduce"), ("all_gather", "allgather"),
                        ("Reduce-Scatter", "reducescatter"), ("broadcast", "broadcast")]:
        result = run(typed, 4, "4K")
        assert (result["workload"], result["collective"], result["algo"]) == (name, name, "ring")
    text = linkmmu("run", "allreduce", "--algo", "Tree", "--gpus", 4, "--size", "4K").stdout
    assert "Algorithm: tree, on 8 channels\n" in text


@pytest.mark.host_only
@pytest.mark.parametrize("workload", ["allreduce", "allgather", "reducescatter"])
@pytest.mark.parametrize("preset", ["paper", "nvl72"])
def test_a_ring_is_the_same_when_it_is_written_out(run, tmp_path, workload, preset):
    args = workload, 7, 3000001, "", "--preset", preset, "--verify"
    assert without(run(*args, "--timeline", tmp_path / "t.json"), "timeline") == run(*args)


@pytest.mark.host_only
@pytest.mark.parametrize("line, message", [
    ("allreduce --algo rign --gpus 4 --size 4K", "did you mean 'ring'?"),
    ("allgather --algo tree --gpus 4 --size 4K", "allgather: unknown --algo 'tree'"),
    ("sendrecv --algo ring --gpus 4 --size 4K", "sendrecv takes no --algo"),
    ("allreduce --root 0 --gpus 4 --size 4K", "allreduce takes no --root"),
    ("broadcast --root 4 --gpus 4 --size 4K", "--root: 4 is out of range; use 0 to 3"),
    ("allreduce --gpus 4 --size 0", "size 0 is too small"),
    ("allgather --gpus 4 --size 3", "size 3 is too small"),
    ("random --gpus 4 --size 63", "random.access is 64"),
    ("allreduce --gpus 1024 --size 1G --set collective.channels=32 --warm prefetch",
     "allreduce takes 67,043,328 transfers, over the limit"),
    ("broadcast --gpus 64 --size 1T --set collective.chunk=256", "a larger collective.chunk"),
    ("random --gpus 1024 --size 1T --set random.count=100000", "a lower random.count"),
])
def test_refusals(linkmmu, line, message):
    assert message in linkmmu.refuses("run", *line.split())
