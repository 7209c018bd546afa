# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""--warm, --compute, --iters and --warmup, against times that are worked out by hand."""

import re

import pytest
from pytest import approx

from conftest import names

# In ns, at the defaults.
IDEAL = 3085.36
L1, L2, COLD_WALK, WARM_WALK = 50, 100, 1280, 470
ARRIVAL = 120 + 900 + 2.56
PROBE_ARRIVAL = 120 + 900 + 0.04
STREAMS = 16 * 12

host_only = pytest.mark.host_only


def warmed(linkmmu, mode, compute="0", settings="", *args, gpus=16, size="1M"):
    return linkmmu.alltoall(gpus, size, settings, "--warm", mode, "--compute", compute, *args)


def fates(run):
    return [run["warming"][name] for name in ("useful", "late", "wasted")]


@pytest.mark.heavy
@pytest.mark.parametrize("mode, compute, delay, wanted", [
    ("pretranslate", "5us", L1, [STREAMS, 0, 0]),
    ("pretranslate", "500ns", PROBE_ARRIVAL + COLD_WALK + 2.56 - 500 - ARRIVAL, [0, STREAMS, 0]),
    ("prefetch", "0", COLD_WALK - ARRIVAL, [0, STREAMS, 0]),
    ("prefetch", "300ns", L1, [STREAMS, 0, 0]),
])
def test_a_remedy_hides_as_much_of_the_walk_as_its_lead_covers(linkmmu, mode, compute, delay,
                                                               wanted):
    run = warmed(linkmmu, mode, compute)
    assert run["ideal_time_ns"] == IDEAL
    assert run["time_ns"] == approx(IDEAL + delay, abs=1e-6)
    assert fates(run) == wanted
    assert (run["requests"], run["outcomes"]["walk"]) == (STREAMS * 256, 0)
    assert run["counters"]["prefetch_walks"] == 16


@host_only
def test_compute_time_alone_changes_nothing(linkmmu):
    run, plain = warmed(linkmmu, "none", "7us"), linkmmu.alltoall(16, "1M")
    assert (run.pop("compute_ns"), plain.pop("compute_ns")) == (7000, 0)
    assert run == plain


@host_only
def test_probes_take_tags_and_wait_for_their_responses(linkmmu):
    """Two GPUs, one tag, four pages each way: a probe leaves when the one before is answered."""
    settings = "node_gpus=1 fabric.tags=1 page_size=4K fabric.request=4K"
    trip = 2430 + 0.04
    probes = trip + COLD_WALK + 270 + 3 * (trip + WARM_WALK)
    stores = 4 * (2430 + 40.96)
    run = warmed(linkmmu, "pretranslate", "1us", settings, gpus=2, size="32K")
    assert run["ideal_time_ns"] == approx(stores)
    assert run["time_ns"] == approx(probes - 1000 + stores + 4 * L1)
    assert (run["requests_sent"], run["bytes_sent"]) == (8, 32768)


@host_only
@pytest.mark.parametrize("mode", ["pretranslate", "prefetch"])
def test_a_remedy_waits_for_walkers_like_any_request(linkmmu, mode):
    one, many = (warmed(linkmmu, mode, "2us", f"layout=per-source walkers={n}") for n in (1, 100))
    assert one["counters"]["walker_wait_ns"] > 0 == many["counters"]["walker_wait_ns"]
    assert one["warming"]["late"] > 0 and one["time_ns"] > many["time_ns"]


@host_only
def test_pretranslation_can_stop_after_some_pages(linkmmu):
    run = warmed(linkmmu, "pretranslate", "9us", "page_size=4K pretranslate.pages=3")
    assert fates(run) == [3 * STREAMS, 0, 0]
    assert run["outcomes"]["walk"] == 13 * STREAMS


@host_only
def test_prefetch_must_stay_a_walk_ahead(linkmmu):
    """A 4 KiB page passes in 41 ns, and a walk takes 470."""
    near, far = (warmed(linkmmu, "prefetch", "9us", f"page_size=4K prefetch.distance={pages}",
                        size="4M") for pages in (1, 12))
    assert near["warming"]["issued"] == far["warming"]["issued"] == 64 * STREAMS
    assert near["warming"]["late"] == 63 * STREAMS
    assert far["warming"]["late"] < near["warming"]["late"] and far["time_ns"] < near["time_ns"]


@host_only
def test_prefetch_to_the_l2_asks_once_for_a_shared_page(linkmmu):
    run = warmed(linkmmu, "prefetch", "5us", "prefetch.level=l2")
    assert fates(run) == [16, 0, 0]
    assert run["outcomes"]["l2_hit"] == STREAMS
    assert run["time_ns"] == approx(IDEAL + L1 + L2)


@host_only
@pytest.mark.parametrize("mode", ["pretranslate", "prefetch"])
def test_a_tiny_tlb_loses_what_was_fetched_for_it(linkmmu, mode):
    run = warmed(linkmmu, mode, "9us",
                 "page_size=4K l1.entries=2 l2.entries=0 prefetch.distance=16")
    assert fates(run)[2] >= 14 * STREAMS
    assert run["outcomes"]["walk"] >= 14 * STREAMS


@host_only
def test_prefetches_that_push_out_a_page_in_use_are_counted(linkmmu):
    """An L1 of one entry: the next page's prefetch lands while this page is still in use."""
    run = warmed(linkmmu, "prefetch", "5us", "node_gpus=1 l1.entries=1", gpus=2, size="16M")
    assert run["warming"]["victims"] == 2 * 3
    assert warmed(linkmmu, "prefetch", "5us", "node_gpus=1", gpus=2,
                  size="16M")["warming"]["victims"] == 0


@pytest.mark.heavy
@pytest.mark.parametrize("mode", ["pretranslate", "prefetch"])
def test_an_unrelated_map_undoes_a_remedy_unless_it_comes_first(linkmmu, mode):
    late = warmed(linkmmu, mode, "5us", "flush_on_map=true")
    assert late["time_ns"] == approx(IDEAL + COLD_WALK)
    assert fates(late) == [0, 0, STREAMS]
    assert (late["counters"]["maps"], late["counters"]["unmaps"]) == (16, 16)
    early = warmed(linkmmu, mode, "5us", "flush_on_map=true map.lead=5us")
    assert early["time_ns"] == approx(IDEAL + L1)


@host_only
@pytest.mark.parametrize("mode", ["pretranslate", "prefetch"])
def test_every_station_that_a_page_is_spread_over_is_warmed(linkmmu, mode):
    run = warmed(linkmmu, mode, "9us", "fabric.route=address layout=per-source")
    assert run["outcomes"]["l1_hit"] == run["requests"]
    assert fates(run) == [16 * STREAMS, 0, 0]


@pytest.mark.heavy
@pytest.mark.parametrize("mode", ["pretranslate", "prefetch"])
def test_data_workers_and_backend_change_no_result(linkmmu, mode):
    args = ("run", "--msccl", "tests/samples/allreduce_ring.xml", "--size", "96K", "--warm", mode,
            "--compute", "700ns", "--iters", 2, "--set", "node_gpus=2", "--set", "page_size=4K",
            "--set", "l1.entries=2", "--set", "fabric.route=address", "--set", "fabric.credits=96",
            "--set", "flush_on_map=true", "--set", "map.lead=300ns")
    plain = linkmmu.json(*args, "--workers", 1, backend="local")
    other = linkmmu.json(*args, "--workers", 3, "--verify")
    assert other["verified"] and plain["warming"]["issued"]
    assert {name: other[name] for name in plain} == {**plain, "backend": linkmmu.backend}


@host_only
@pytest.mark.parametrize("mode, level", [("pretranslate", "l1"), ("prefetch", "l1"),
                                         ("prefetch", "l2")])
def test_a_trace_replays_the_prefetches_and_the_maps(linkmmu, tmp_path, mode, level):
    settings = f"page_size=4K prefetch.level={level} flush_on_map=true map.lead=1us"
    trace = tmp_path / "trace.csv"
    run = warmed(linkmmu, mode, "2us", settings, "--iters", 2, "--trace", trace, gpus=8,
                 size="128K")
    replayed = linkmmu.json("replay", trace, "--set", "page_size=4K", "--set", "flush_on_map=true")
    assert run["trace"]["counters"]["prefetches"] and run["trace"]["counters"]["maps"] == 2
    for name in ("requests", "outcomes", "counters"):
        assert replayed[name] == run["trace"][name]


@host_only
def test_the_manual_has_the_slowdowns_that_the_runs_give(linkmmu, project):
    page = (project / "Documentation" / "job.rst").read_text().partition("Win the time back")[2]
    rows = re.findall(r" (\d\w*) +(?:``(.*)``)? +(\S+) +(\S+) +(\d\.\d{3})$", page, re.MULTILINE)
    assert len(rows) == 8
    for compute, settings, *shown in rows:
        assert shown == [f"{warmed(linkmmu, mode, compute, settings)['slowdown']:.3f}"
                         for mode in ("none", "pretranslate", "prefetch")]


@pytest.mark.heavy
def test_later_iterations_find_the_tlbs_warm(linkmmu):
    run = linkmmu.alltoall(16, "1M", "", "--iters", 4)
    assert run["first"]["time_ns"] == approx(IDEAL + COLD_WALK)
    assert run["steady"]["time_ns"] == approx(IDEAL + L1)
    assert run["time_ns"] == approx(IDEAL + (COLD_WALK + 3 * L1) / 4)
    assert (run["bytes_sent"], run["outcomes"]["walk"]) == (4 * 15 * 2**20, 16)


@host_only
def test_warmup_iterations_are_left_out_of_the_result(linkmmu):
    run = linkmmu.alltoall(16, "1M", "", "--warmup", 2, "--iters", 3, "--verify")
    assert run["time_ns"] == approx(IDEAL + L1)
    assert run["outcomes"]["l1_hit"] == run["requests"] == 3 * STREAMS * 256
    assert run["bytes_verified"] == 3 * 16 * 2**20
    assert (run["first"]["outcomes"]["walk"], run["steady"]["iters"]) == (16, 4)


@host_only
def test_with_flush_on_map_every_iteration_is_cold(linkmmu):
    run = linkmmu.alltoall(16, "1M", "flush_on_map=true", "--warmup", 1, "--iters", 2)
    assert run["time_ns"] == approx(IDEAL + COLD_WALK)


@host_only
@pytest.mark.parametrize("args, causes", [
    ("--warm pretranslat", ["pretranslat", "pretranslate"]),
    ("--compute 5", ["--compute"]),
    ("--compute 2s", ["--compute", "2s", "1s"]),
    ("--iters 0", ["--iters"]),
])
def test_bad_input_is_named(linkmmu, args, causes):
    error = linkmmu.refuses("run", "alltoall", "--gpus", 8, "--size", "4K", *args.split())
    assert names(error, *causes)


@pytest.mark.parametrize("rate, flushes", [(1000, 2), (4000, 8), (50_000, 20)])
def test_maps_at_a_rate_each_cost_a_walk(linkmmu, rate, flushes):
    """In 20 steps of 0.1 ms, each GPU's one page is lost at most once for each."""
    run = linkmmu.alltoall(8, "8K", f"flush_on_map=true map.rate={rate}", "--warmup", 1,
                           "--iters", 20, "--compute", "97.4us")
    assert run["outcomes"]["walk"] == pytest.approx(8 * flushes, abs=3)
    assert run["counters"]["maps"] == pytest.approx(8 * rate * 0.002, rel=0.02, abs=2)
