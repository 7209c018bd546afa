# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Multicasts and sums in the switch, through `allreduce --algo switch`."""

from collections import Counter

import pytest

from test_record import counters, read_rows, read_slices, replay_as_told, sets

host_only = pytest.mark.host_only


def allreduce(linkmmu, gpus, size, settings="", *args, algo="switch", **how):
    return linkmmu.json("run", "allreduce", "--algo", algo, "--gpus", gpus, "--size", size,
                        *sets(settings), *args, **how)


@host_only
def test_a_small_one_takes_three_crossings_and_a_response(linkmmu):
    run = allreduce(linkmmu, 2, 512, "node_gpus=1")
    hop_ns, request_ns = 1290, 2.56
    assert run["ideal_time_ns"] == pytest.approx(3 * hop_ns + 1140 + 2 * request_ns, abs=0.01)
    # Each GPU walks once for the other's load, and once for its store.
    assert run["outcomes"]["walk"] == run["requests"] == 4
    assert run["time_ns"] - run["ideal_time_ns"] == pytest.approx(1280 + 470)


@host_only
@pytest.mark.parametrize("gpus, settings", [
    (2, ""), (5, ""), (8, ""), (5, "fabric.route=address"), (5, "fabric.credits=4096"),
])
def test_a_large_one_nears_the_textbook_cost(linkmmu, gpus, settings):
    run = allreduce(linkmmu, gpus, "128M", f"stations=2 fabric.burst=16K {settings}")
    textbook_ns = run["size"] * (1 + 1 / gpus) / 200
    assert 1 < run["ideal_time_ns"] / textbook_ns < 1.1


@host_only
def test_it_beats_the_ring_by_what_the_textbook_says(linkmmu):
    switch, ring = (allreduce(linkmmu, 8, "128M", "stations=2 fabric.burst=16K", algo=algo)
                    for algo in ("switch", "ring"))
    assert ring["ideal_time_ns"] / switch["ideal_time_ns"] == pytest.approx(14 / 9, rel=0.08)


@host_only
@pytest.mark.parametrize("gpus, size, settings", [
    (2, 1, ""), (7, 3, ""), (3, 100_003, "node_gpus=1"), (37, 20_011, ""),
    (6, 300_007, "layout=per-source page_size=4K collective.chunk=1K"),
    (6, 300_007, "fabric.route=address layout=per-source layout.stride=2T fabric.tags=3"),
    (5, 300_007, "fabric.credits=4 stations=3 collective.chunk=4K"),
])
def test_the_sums_are_right(linkmmu, gpus, size, settings):
    run = allreduce(linkmmu, gpus, size, settings, "--verify")
    assert run["bytes_verified"] == gpus * size
    assert run["bytes_sent"] == 2 * (gpus - 1) * size


@host_only
@pytest.mark.parametrize("warm", ["pretranslate", "prefetch"])
@pytest.mark.parametrize("route", ["pair", "address"])
def test_warming_finds_the_pages_of_loads_and_multicasts(linkmmu, warm, route):
    settings = f"node_gpus=1 layout=per-source fabric.route={route} prefetch.level=l1"
    run = allreduce(linkmmu, 5, 500_003, settings, "--warm", warm, "--compute", "20us")
    assert run["outcomes"]["l1_hit"] == run["requests"] == run["requests_sent"]


@pytest.mark.heavy
def test_members_translate_loads_and_stores(linkmmu, tmp_path):
    trace, timeline = tmp_path / "trace.csv", tmp_path / "timeline.json"
    command = (4, "64K", "node_gpus=2 stations=2 page_size=4K fabric.credits=64", "--verify")
    run = allreduce(linkmmu, *command, "--workers", 3, "--trace", trace, "--timeline", timeline)
    assert counters(replay_as_told(linkmmu, trace)) == counters(run.pop("trace"))
    requests = Counter()
    for row in read_rows(trace):
        requests[row["op"]] += int(row["count"] or 0)
    assert requests["read"] == requests["write"] == 2 * 16384 / 256

    slices = Counter(one["name"] for one in read_slices(timeline) if one["gpu"] == "GPU 0")
    assert slices["sum"] == slices["load by GPU 3"] == slices["multicast from GPU 1"] == 2
    del run["timeline"]
    assert {**run, "backend": "local"} == allreduce(linkmmu, *command, backend="local")


@pytest.mark.host_only
@pytest.mark.parametrize("preset", ["a100", "pcie5", "ualink-200g", "roce-400g"])
def test_a_switch_that_cannot_sum_refuses(linkmmu, preset):
    words = "run", "allreduce", "--algo", "switch", "--gpus", 8, "--size", "1M", "--preset", preset
    assert "fabric.switch_sums" in linkmmu.refuses(*words)
    assert linkmmu.json(*words, "--set", "fabric.switch_sums=true")["algo"] == "switch"
