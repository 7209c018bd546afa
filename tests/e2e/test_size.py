# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""linkmmu size, against runs of its answers and against an LRU cache that replays the traces."""

import csv
import itertools
import os
import pty
import re
import select
from collections import defaultdict

import pytest

from sweeps import MOE

host_only = pytest.mark.host_only


def sets(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def size(linkmmu, *args, **settings):
    """The sizing, with its cases by layout, route and state."""
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    sizing = linkmmu.json("size", *args, *sets(settings))["sizing"]
    sizing["cases"] = {(case["layout"], case["route"], case["state"]): case
                       for case in sizing["cases"]}
    return sizing


def run(linkmmu, workload, case, *args, **settings):
    layout, route, state = case
    return linkmmu.json("run", *workload, "--warmup", int(state == "steady"), *args,
                        *sets({**settings, "layout": layout, "fabric.route": route}))


ALLTOALL = ("alltoall", "--gpus", 8, "--size", "1M", "--set", "page_size=4K")
RING = ("--msccl", "tests/samples/allreduce_ring.xml", "--size", "384K", "--set", "page_size=4K",
        "--set", "node_gpus=1", "--set", "stations=2", "--set", "fabric.burst=1K")


@pytest.fixture(scope="module")
def alltoall(linkmmu):
    return size(linkmmu, *ALLTOALL)


@pytest.mark.heavy
def test_it_answers_for_every_case_and_alike_on_both_backends(linkmmu):
    args = ("size", "alltoall", "--gpus", 8, "--size", "64K", "--set", "page_size=4K")
    here, local = linkmmu.json(*args, "--workers", 2), linkmmu.json(*args, backend="local")
    assert here["sizing"] == local["sizing"]
    assert [(case["layout"], case["route"], case["state"]) for case in here["sizing"]["cases"]] == [
        *itertools.product(["shared", "per-source"], ["pair", "address"], ["first", "steady"])]


@host_only
def test_each_answer_is_within_one_percent_and_no_part_of_it_can_be_smaller(linkmmu, alltoall):
    huge = {"l1.entries": 4096, "l2.entries": 4096, "l2.ways": "full", "walkers": 4096}
    lowered = 0
    for name, case in alltoall["cases"].items():
        smallest = case["smallest"]
        unlimited = run(linkmmu, ALLTOALL, name, **huge)["time_ns"]
        assert unlimited == case["time_ns"]["unlimited"]
        for label, capacities in ("smallest", smallest), ("overall", alltoall["overall"]):
            time = run(linkmmu, ALLTOALL, name, **capacities)["time_ns"]
            assert time == case["time_ns"][label] <= 1.01 * unlimited
        for key, fewer in [("l1.entries", smallest["l1.entries"] - 1),
                           ("l2.entries", smallest["l2.entries"] // 4 * 2),
                           ("walkers", smallest["walkers"] - 1)]:
            if fewer:
                lowered += 1
                worse = run(linkmmu, ALLTOALL, name, **{**smallest, key: fewer})
                assert worse["time_ns"] > 1.01 * unlimited, (name, key)
    assert lowered >= 8


@host_only
def test_one_state_alone_would_mislead(alltoall):
    first, steady = (alltoall["cases"]["shared", "pair", state] for state in ("first", "steady"))
    assert (first["smallest"]["l1.entries"], steady["smallest"]["l1.entries"]) == (1, 32)
    assert first["smallest"]["walkers"] > 1 == steady["smallest"]["walkers"]


@host_only
@pytest.mark.parametrize("gpus", [8, 20])
def test_with_pages_of_its_own_each_remote_source_keeps_one_live(linkmmu, gpus):
    sizing = size(linkmmu, "alltoall", "--gpus", gpus, "--size", f"{gpus * 16}K", "--within", 50)
    own, shared = (sizing["cases"][layout, "pair", "first"] for layout in ("per-source", "shared"))
    assert own["working_set_pages"]["gpu"] == own["remote_sources"] == gpus - 4
    assert shared["working_set_pages"]["gpu"] == 1


@host_only
def test_the_working_set_is_less_than_the_footprint_until_it_is_reused(alltoall):
    cases = alltoall["cases"]
    first, steady = (cases["per-source", "pair", state] for state in ("first", "steady"))
    assert first["pages_touched"] == steady["working_set_pages"] == {"gpu": 4 * 32, "station": 32}
    assert first["working_set_pages"] == {"gpu": 4, "station": 1}


def lru_misses(pages, entries):
    held, misses = [], 0
    for page in pages:
        misses += page not in held
        held = [page, *(other for other in held if other != page)][:entries]
    return misses


@host_only
@pytest.mark.parametrize("route", ["pair", "address"])
def test_the_miss_curves_are_those_of_an_lru_cache(linkmmu, tmp_path, route):
    cases = size(linkmmu, *RING, "--within", 50)["cases"]
    first, steady = (cases["shared", route, state] for state in ("first", "steady"))
    streams = {"l1": defaultdict(list), "unfiltered": defaultdict(list)}
    for gpu in range(run(linkmmu, RING, ("shared", route, "first"))["gpus"]):
        run(linkmmu, RING, ("shared", route, "steady"), "--trace", tmp_path / "t.csv",
            "--trace-gpu", gpu)
        for row in csv.DictReader((tmp_path / "t.csv").read_text().splitlines()[2:]):
            if row["op"] == "write":
                streams["l1"][gpu, row["station"]].append(int(row["npa"], 0) // 4096)
                streams["unfiltered"][gpu].append(int(row["npa"], 0) // 4096)

    assert len(first["miss_curve"]) > 4
    for early, later in zip(first["miss_curve"], steady["miss_curve"]):
        for name, stream in streams.items():
            wanted = sum(lru_misses(pages, early["entries"]) for pages in stream.values())
            assert early[name] + later[name] == wanted, (name, early["entries"])


@host_only
def test_every_miss_has_one_cause(linkmmu):
    small = {"l1.entries": 4, "l2.entries": 64}
    for name, case in size(linkmmu, *ALLTOALL, "--within", 50, **small)["cases"].items():
        outcomes = run(linkmmu, ALLTOALL, name, **small)["outcomes"]
        l1, l2 = case["misses"]["l1"], case["misses"]["l2"]
        assert sum(l1.values()) == outcomes["l2_hit"] + outcomes["l2_pending"] + outcomes["walk"]
        assert sum(l2.values()) == outcomes["walk"] > 0
        assert l2["cold" if name[2] == "first" else "capacity"] == outcomes["walk"]
        assert case["requests"] == sum(outcomes.values())


@host_only
def test_buffers_that_grow_with_the_steps_are_the_same_in_both_states(linkmmu):
    moe = (*MOE, "--tokens", 8, "--steps", 3, "--routing", "zipf", "--set", "page_size=4K",
           "--set", "moe.reuse=false", "--set", "prefetcher=next-page")
    cases = size(linkmmu, *moe, "--within", 100)["cases"]
    whole = run(linkmmu, moe, ("shared", "address", "first"))
    for state, part in ("first", whole["first"]), ("steady", whole["steady"]):
        case = cases["shared", "address", state]
        assert sum(case["misses"]["l2"].values()) == part["outcomes"]["walk"]
        assert case["time_ns"]["own"] == part["time_ns"]


@host_only
def test_a_pipe_is_refused_since_each_case_reads_it(linkmmu):
    assert "can be read only once" in linkmmu.refuses("size", "--matrix", "-", input="0 1\n1 0\n")


@host_only
def test_a_terminal_shows_each_case_and_the_time_left(linkmmu):
    screen, terminal = pty.openpty()
    linkmmu("size", "alltoall", "--gpus", 5, "--size", "4K", stderr=terminal,
            env={**os.environ, "TERM": "xterm"})
    shown = b""
    while b"for all" not in shown:
        assert select.select([screen], [], [], 10)[0], shown
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert re.search(rb"7 of 8 done, 74%, [^:]*left[^:]*: per-source, address, steady", shown)


@host_only
def test_a_stride_that_puts_all_pages_in_one_set_needs_ways_not_entries(linkmmu):
    sizing = size(linkmmu, "alltoall", "--gpus", 16, "--size", "64K", l1__entries=0,
                  layout__stride="2T")
    case = sizing["cases"]["per-source", "pair", "steady"]
    assert case["misses"]["l2"] == {"cold": 0, "capacity": 0, "conflict": 16 * 10}
    assert case["smallest"] == {"l1.entries": 0, "l1.ways": "full", "l2.entries": 12,
                                "l2.ways": "full", "walkers": 1}
    assert sizing["overall"]["l2.ways"] == "full"


@host_only
def test_misses_after_a_flush_are_cold(linkmmu):
    cases = size(linkmmu, "alltoall", "--gpus", 8, "--size", "64K", flush_on_map=True)["cases"]
    assert cases["shared", "pair", "steady"]["misses"]["l2"] == {"cold": 8, "capacity": 0,
                                                                 "conflict": 0}


@host_only
@pytest.mark.parametrize("args, cause", [
    ("--gpus 4", "nothing to size, since no store leaves its node (node_gpus=4)"),
    ("--gpus 8 --within 1,5", "--within: '1,5' is not a percentage"),
    ("--gpus 8 --within 0x10", "--within: '0x10' is not a percentage"),
    ("--gpus 8 --within 100.001%", "--within: '100.001%' is not a percentage"),
    ("--gpus 8 --within nan", "--within: 'nan' is not a percentage"),
])
def test_bad_input_is_named(linkmmu, args, cause):
    assert cause in linkmmu.refuses("size", "alltoall", "--size", "4K", *args.split())


@host_only
def test_the_manual_names_every_json_field(project, alltoall):
    page = (project / "Documentation" / "sizing.rst").read_text()
    case = alltoall["cases"]["shared", "pair", "first"]
    fields = [*alltoall, *case, *case["time_ns"], *case["miss_curve"][0], *case["misses"]["l1"]]
    assert [field for field in fields if f"``{field}``" not in page] == []


@host_only
def test_merging_hides_no_miss_of_a_smaller_cache(linkmmu):
    def curves(merge):
        return [case["miss_curve"] for case in size(
            linkmmu, "alltoall", "--gpus", 16, "--size", "1M", "--set", f"fabric.merge={merge}",
            "--within", 50)["cases"].values()]

    assert curves("true") == curves("false")
