# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""linkmmu size, against runs, exhaustive search, and an LRU cache that replays the traces."""

import csv
import itertools
import json
import os
import pty
import re
import select
import signal
import subprocess
from collections import defaultdict

import pytest

from pages import report_of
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


QUICK = ("--all-cases", "--runs", 1)
HUGE = {"l1.entries": 4096, "l1.mshrs": 4096, "l2.entries": 4096, "l2.ways": "full",
        "l2.mshrs": 4096, "pwc.entries": 256, "pwc.ways": "full", "walkers": 4096}
STATES = ("first", "steady")


@pytest.fixture(scope="module")
def alltoall(linkmmu):
    return size(linkmmu, *ALLTOALL, "--all-cases", "--runs", 10)


def both_states(linkmmu, workload, settings):
    return linkmmu.json("run", *workload, "--iters", 2, *sets(settings))


def score(result, unlimited):
    """The slowdown and the p99, each in its worst state."""
    return (max(1, *(result[state]["time_ns"] / unlimited[state]["time_ns"] for state in STATES)),
            max(result[state]["latency_ns"]["translation"]["p99"] for state in STATES))


def bits(design, page_shift=12, compare=2, walker=2048):
    """By the manual's formula."""
    def cache(entries, ways, shift):
        compared = entries if ways == "full" else min(int(ways), entries)
        return entries * (57 - shift + 64) + compare * compared * (57 - shift)

    def tlb(level):
        return (cache(int(design[f"{level}.entries"]), design[f"{level}.ways"], page_shift)
                + cache(int(design[f"{level}.mshrs"]), "full", page_shift))

    return 16 * tlb("l1") + tlb("l2") + walker * int(design["walkers"]) + sum(
        cache(int(entries), design["pwc.ways"], shift)
        for entries, shift in zip(design["pwc.entries"].split("/"), (48, 39, 30, 21)))


@pytest.mark.heavy
def test_it_answers_alike_on_both_backends_and_with_any_workers(linkmmu):
    args = ("size", "alltoall", "--gpus", 8, "--size", "64K", "--set", "page_size=4K", "--runs", 8)
    here = linkmmu.json(*args, "--workers", 4)
    assert here["sizing"] == linkmmu.json(*args, "--workers", 1, backend="local")["sizing"]
    assert here["sizing"]["estimates"] > 0 and len(here["sizing"]["frontier"]) > 1


@host_only
def test_it_answers_for_ones_own_case_unless_all_are_asked_for(linkmmu, alltoall):
    own = size(linkmmu, *ALLTOALL, "--runs", 1, layout="per-source", fabric__route="address")
    assert list(own["cases"]) == [("per-source", "address", state) for state in STATES]
    assert list(alltoall["cases"]) == [
        *itertools.product(["shared", "per-source"], ["pair", "address"], STATES)]


@host_only
def test_each_case_is_within_one_percent_of_a_link_mmu_that_limits_nothing(linkmmu, alltoall):
    for name, case in alltoall["cases"].items():
        unlimited = run(linkmmu, ALLTOALL, name, **HUGE)["time_ns"]
        assert unlimited == case["time_ns"]["unlimited"]
        for label, design in ("smallest", case["smallest"]), ("overall", alltoall["overall"]):
            time = run(linkmmu, ALLTOALL, name, **design)["time_ns"]
            assert time == case["time_ns"][label] <= 1.01 * unlimited


@host_only
def test_the_users_mshrs_and_walk_caches_do_not_cap_the_baseline(linkmmu):
    random = ("random", "--gpus", 6, "--size", "64G", "--set", "random.count=256")
    starved = {"l1.mshrs": 1, "l2.mshrs": 2, "pwc.entries": 2}
    sizing = size(linkmmu, *random, "--runs", 20, **starved)
    unlimited = both_states(linkmmu, random, HUGE)
    assert score(both_states(linkmmu, random, sizing["overall"]), unlimited)[0] <= 1.01
    assert sizing["own"]["slowdown"] == pytest.approx(
        score(both_states(linkmmu, random, starved), unlimited)[0])
    assert sizing["own"]["slowdown"] > 2
    assert sizing["recommended"]["cost_bits"] < sizing["unlimited"]["cost_bits"] / 2


@host_only
@pytest.mark.parametrize("workload", [
    "alltoall --gpus 8 --size 256K", "allgather --gpus 6 --size 192K --set fabric.route=address"])
def test_the_frontier_is_that_of_an_exhaustive_search(linkmmu, workload):
    words = (*workload.split(), "--set", "page_size=4K")
    grid = linkmmu("sweep", *words, "--iters", 2, "--json", *sets({
        "l1.entries": "1..64", "l2.entries": "2..64", "walkers": "1..64"})).stdout.splitlines()
    unlimited = both_states(linkmmu, words, HUGE)
    points = sorted((bits(result["config"]), *score(result, unlimited))
                    for result in map(json.loads, grid))
    frontier = [point for i, point in enumerate(points) if not any(
        other[1] <= point[1] and other[2] <= point[2] for other in points[:i])]
    held = ("--hold", "l1.ways,l1.mshrs,l2.ways,l2.mshrs,pwc")

    thorough = size(linkmmu, *words, *held, "--runs", len(points) // 2)
    assert len(frontier) > 4
    assert [(point["cost_bits"], point["slowdown"], point["p99_ns"])
            for point in thorough["frontier"]] == [pytest.approx(point) for point in frontier]
    for percent in 1, 25:
        quick = size(linkmmu, *words, *held, "--runs", 20, "--within", percent)
        assert quick["recommended"]["cost_bits"] == min(
            cost for cost, slowdown, _ in points if slowdown <= 1 + percent / 100)


@host_only
def test_each_point_of_the_frontier_is_a_run_and_costs_what_the_weights_say(linkmmu):
    sizing = size(linkmmu, *ALLTOALL, "--runs", 20, cost__compare=5, cost__walker=100)
    unlimited = both_states(linkmmu, ALLTOALL, HUGE)
    assert sizing["recommended"] in sizing["frontier"] and len(sizing["frontier"]) > 4
    for point in sizing["frontier"]:
        assert point["cost_bits"] == bits(point["design"], compare=5, walker=100)
        assert (point["slowdown"], point["p99_ns"]) == pytest.approx(
            score(both_states(linkmmu, ALLTOALL, point["design"]), unlimited))


@host_only
@pytest.mark.parametrize("workload, slow", [
    (ALLTOALL, ("--set", "fabric.launch=500us", "--compute", "1ms")),
    (("allreduce", "--preset", "h100", "--gpus", 4, "--size", "64K", "--set", "page_size=4K"),
     ("--set", "fabric.launch=500us")),
    ((*MOE, "--tokens", 8, "--set", "page_size=4K"),
     ("--set", "moe.launch=500us", "--set", "moe.expert_time=1ms")),
    (("--nccl-log", "tests/samples/job_nccl.log", "--set", "page_size=64K"), ("--compute", "1ms")),
])
def test_launch_and_compute_do_not_dilute_the_margin(linkmmu, workload, slow):
    plain, delayed = (size(linkmmu, *workload, *more, "--runs", 8) for more in ((), slow))
    assert plain["frontier"] == delayed["frontier"]
    assert plain["frontier"][0]["slowdown"] > 1.01


@host_only
def test_a_bound_on_p99_is_kept_in_the_state_that_is_asked_for(linkmmu):
    sizing = size(linkmmu, *ALLTOALL, "--p99", "150ns", "--state", "steady", "--runs", 20)
    steady = both_states(linkmmu, ALLTOALL, sizing["overall"])["steady"]
    assert steady["latency_ns"]["translation"]["p99"] == sizing["recommended"]["p99_ns"] <= 150
    assert (sizing["within_percent"], sizing["binds"]["state"]) == (None, "steady")
    assert sizing["recommended"]["cost_bits"] < sizing["own"]["cost_bits"] / 10


@host_only
@pytest.mark.parametrize("words", [("--p99", "150ns"), ("--hold", "walkers=1,L2")])
def test_a_target_out_of_reach_fails_and_still_shows_the_frontier(linkmmu, words):
    done = linkmmu("size", *ALLTOALL, *words, "--runs", 4, "--json", status=1)
    sizing = json.loads(done.stdout)["sizing"]
    assert "target" in done.stderr and sizing["frontier"]
    assert not any(point["meets_target"] for point in (sizing["recommended"], *sizing["frontier"]))
    if "--hold" in words:
        assert {(point["design"]["walkers"], point["design"]["l2.entries"])
                for point in sizing["frontier"]} == {(1, 512)}


@host_only
def test_each_page_size_of_a_list_has_the_answer_that_it_has_alone(linkmmu):
    words = ("size", "alltoall", "--gpus", 8, "--size", "1M", "--runs", 6)
    lines = linkmmu(*words, "--page-sizes", "16K,2M", "--json").stdout.splitlines()
    assert [json.loads(line)["sizing"] for line in lines] == [
        linkmmu.json(*words, "--set", f"page_size={page}")["sizing"] for page in ("16K", "2M")]


@host_only
def test_a_scenario_gets_one_design_and_names_the_job_that_binds_it(linkmmu, tmp_path):
    path = tmp_path / "jobs.ini"
    path.write_text("[long]\nrun = alltoall --size 16M\ngpus = 0-7\n"
                    "[scattered]\nrun = alltoall --size 256K\npage_size = 4K\ngpus = 8-15\n")
    sizing = size(linkmmu, "--scenario", path, "--runs", 12)
    assert sizing["binds"]["job"] == "scattered"
    assert sizing["recommended"]["cost_bits"] < sizing["own"]["cost_bits"] / 2
    for warmup in 0, 1:
        jobs, unlimited = (
            linkmmu.json("run", "--scenario", path, "--warmup", warmup, *sets(design))["jobs"]
            for design in (sizing["overall"], HUGE))
        assert all(job["time_ns"] <= 1.01 * least["time_ns"] for job, least in zip(jobs, unlimited))


@host_only
def test_a_cluster_is_sized_one_kind_at_a_time(linkmmu):
    words = ("alltoall", "--preset", "h100-ib", "--gpus", 4, "--size", "64K", "--runs", 6, "--set")
    nic = size(linkmmu, *words, "domain_gpus=2", "--kind", "nic")
    assert all(key.startswith("nic.") for key in nic["overall"])
    whole = linkmmu.json("run", *words[:-3], "--set", "domain_gpus=2")
    assert (nic["cases"]["shared", "address", "first"]["requests"]
            == whole["link_mmus"]["nic"]["requests"] < whole["requests"])
    assert "--kind nic" in linkmmu("size", *words, "domain_gpus=2").stdout
    assert size(linkmmu, *words, "domain_gpus=1")["kind"] == "nic"


@host_only
def test_the_report_opens_with_the_recommendation(linkmmu, tmp_path):
    result = linkmmu.json("size", *ALLTOALL, "--runs", 8)
    (tmp_path / "size.json").write_text(json.dumps(result))
    page = report_of(linkmmu, tmp_path, tmp_path / "size.json")
    view, = page.charts["Time against cost"]
    assert view["data"][0]["x"] == [one["cost_bits"] for one in result["sizing"]["frontier"]]
    assert f"{result['sizing']['recommended']['cost_bits']:,} bits" in page.text


@host_only
def test_one_state_alone_would_mislead(alltoall):
    first, steady = (alltoall["cases"]["shared", "pair", state] for state in STATES)
    assert (first["smallest"]["l1.entries"], steady["smallest"]["l1.entries"]) == (1, 32)
    assert first["smallest"]["walkers"] > 1 == steady["smallest"]["walkers"]


@host_only
@pytest.mark.parametrize("gpus", [8, 20])
def test_with_pages_of_its_own_each_remote_source_keeps_one_live(linkmmu, gpus):
    sizing = size(linkmmu, "alltoall", "--gpus", gpus, "--size", f"{gpus * 16}K", *QUICK)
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
    cases = size(linkmmu, *RING, *QUICK)["cases"]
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
    for name, case in size(linkmmu, *ALLTOALL, *QUICK, **small)["cases"].items():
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
    cases = size(linkmmu, *moe, *QUICK)["cases"]
    whole = run(linkmmu, moe, ("shared", "address", "first"))
    for state, part in ("first", whole["first"]), ("steady", whole["steady"]):
        case = cases["shared", "address", state]
        assert sum(case["misses"]["l2"].values()) == part["outcomes"]["walk"]
        assert case["time_ns"]["own"] == part["time_ns"]


@host_only
def test_a_pipe_is_refused_since_each_case_reads_it(linkmmu):
    assert "can be read only once" in linkmmu.refuses("size", "--matrix", "-", input="0 1\n1 0\n")


@host_only
def test_a_terminal_shows_progress_and_ctrl_c_gives_the_best_so_far(linkmmu):
    workload = ("random", "--gpus", "8", "--size", "1G")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
            [linkmmu.path, "size", *workload, "--runs", "10000", "--json", "--backend", "local"],
            stdout=subprocess.PIPE, stderr=terminal, env={**os.environ, "TERM": "xterm"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        shown = b""
        while not re.search(rb"[4-9] of 10002 done[^:]*left: best [\d,]+ bits", shown):
            if not select.select([screen], [], [], 60)[0]:
                process.kill()
                pytest.fail(shown.decode())
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        sizing = json.loads(process.communicate()[0])["sizing"]
    os.close(screen)
    os.close(terminal)
    assert process.returncode == -signal.SIGINT and sizing["interrupted"]
    assert score(both_states(linkmmu, workload, sizing["overall"]),
                 both_states(linkmmu, workload, HUGE))[0] <= 1.01


@host_only
def test_a_stride_that_puts_all_pages_in_one_set_needs_ways_not_entries(linkmmu):
    sizing = size(linkmmu, "alltoall", "--gpus", 16, "--size", "64K", "--state", "steady",
                  l1__entries=0, layout="per-source", layout__stride="2T")
    case = sizing["cases"]["per-source", "pair", "steady"]
    assert case["misses"]["l2"] == {"cold": 0, "capacity": 0, "conflict": 16 * 10}
    assert [sizing["overall"][key] for key in ("l1.entries", "l2.entries", "l2.ways")] == [
        0, 16, "full"]


@host_only
def test_long_figures_stay_apart_in_the_frontier(linkmmu):
    own = {"l1.entries": 16384, "l1.mshrs": 1024, "l2.entries": 131072, "l2.ways": "full",
           "l2.mshrs": 16384, "walk.read_latency": "1ms"}
    shown = linkmmu("size", "alltoall", "--gpus", 5, "--size", "4K", "--runs", 1, *sets(own)).stdout
    assert re.search(r"% [\d,]+ ns +16384 full 1024 131072 full 16384 16/32/64/128 2 ", shown)


@host_only
@pytest.mark.parametrize("workload, labels", [
    (("alltoall", "--gpus", 8, "--size", "64K"), ["answer"]), (ALLTOALL, ["yours", "answer"])])
def test_ones_own_design_is_on_the_frontier_once(linkmmu, workload, labels):
    least = {"l1.entries": 1, "l1.mshrs": 1, "l2.entries": 1, "l2.ways": "full", "l2.mshrs": 1,
             "pwc.entries": 0, "pwc.ways": "full", "walkers": 1}
    shown = linkmmu("size", *workload, "--runs", 4, *sets(least)).stdout
    rows = re.findall(r"^  (answer|yours|) +([\d,]+) +[\d.]+%", shown, re.MULTILINE)
    assert [label for label, _ in rows if label] == labels
    assert len({bits for _, bits in rows}) == len(rows)


@host_only
def test_misses_after_a_flush_are_cold(linkmmu):
    cases = size(linkmmu, "alltoall", "--gpus", 8, "--size", "64K", flush_on_map=True)["cases"]
    assert cases["shared", "pair", "steady"]["misses"]["l2"] == {"cold": 8, "capacity": 0,
                                                                 "conflict": 0}


@host_only
@pytest.mark.parametrize("args, cause", [
    ("--gpus 4", "node_gpus=4"),
    ("--gpus 8 --within 1,5", "--within: '1,5' is not a percentage"),
    ("--gpus 8 --within 0x10", "--within: '0x10' is not a percentage"),
    ("--gpus 8 --within 100.001%", "--within: '100.001%' is not a percentage"),
    ("--gpus 8 --p99 0", "--p99"),
    ("--gpus 8 --p99 5", "--p99"),
    ("--gpus 8 --hold walker", "walkers"),
    ("--gpus 8 --hold stations=2", "--hold"),
    ("--gpus 8 --hold l2=4", "l2.entries=4"),
    ("--gpus 8 --hold l2.ways=3", "l2.ways"),
    ("--gpus 8 --page-sizes 4K,3M", "3M"),
    ("--gpus 8 --state cold", "steady"),
    ("--gpus 8 --kind nic", "domain_gpus"),
    ("--gpus 8 --runs 0", "--runs"),
    ("--gpus 8 --within nan", "--within: 'nan' is not a percentage"),
])
def test_bad_input_is_named(linkmmu, args, cause):
    assert cause in linkmmu.refuses("size", "alltoall", "--size", "4K", *args.split())


@host_only
def test_merging_hides_no_miss_of_a_smaller_cache(linkmmu):
    def curves(merge):
        return [case["miss_curve"] for case in size(
            linkmmu, "alltoall", "--gpus", 16, "--size", "1M", "--set", f"fabric.merge={merge}",
            *QUICK)["cases"].values()]

    assert curves("true") == curves("false")


LONG = ("alltoall", "--gpus", 16, "--size", "256M")


@host_only
def test_the_curves_of_a_long_run_count_each_turn_that_was_merged(linkmmu):
    merged, plain = (size(linkmmu, "alltoall", "--gpus", 32, "--size", "32M", "--runs", 1,
                          fabric__merge=merge)["cases"] for merge in ("true", "false"))
    for name, case in plain.items():
        assert case["miss_curve"][0]["l1"] > 10 * case["miss_curve"][1]["l1"]
        assert [point["l1"] for point in merged[name]["miss_curve"]] == [
            point["l1"] for point in case["miss_curve"]]


@host_only
def test_a_long_collective_gets_few_walkers_which_a_run_of_single_turns_confirms(linkmmu):
    sizing = size(linkmmu, *LONG)
    answer = both_states(linkmmu, LONG, {**sizing["overall"], "fabric.merge": "false"})
    slowdown, p99 = score(answer, both_states(linkmmu, LONG, HUGE))
    assert sizing["recommended"]["slowdown"] == pytest.approx(slowdown) and slowdown <= 1.01
    assert sizing["recommended"]["p99_ns"] == pytest.approx(p99, rel=0.01)
    assert sizing["overall"]["walkers"] <= 4


@host_only
def test_a_design_that_is_too_slow_to_run_is_named_and_not_recommended(linkmmu):
    done = linkmmu("size", *LONG, "--within", 50, "--json")
    named = int(re.search(r"([\d,]+) bits.*--runs", done.stderr)[1].replace(",", ""))
    assert named < json.loads(done.stdout)["sizing"]["frontier"][0]["cost_bits"]


@host_only
def test_a_design_whose_run_fails_costs_only_itself(linkmmu):
    """With few walkers, reads of a second make the counters overflow."""
    done = linkmmu("size", "random", "--gpus", 5, "--size", "64G", "--runs", 16, "--within", 100,
                   "--json", *sets({"random.count": 3000, "walk.read_latency": "1s",
                                    "page_size": "4K"}))
    sizing = json.loads(done.stdout)["sizing"]
    assert "2^64" in done.stderr and not sizing["interrupted"]
    assert sizing["recommended"]["cost_bits"] < sizing["unlimited"]["cost_bits"] / 2


@host_only
def test_it_says_so_if_too_few_runs_leave_the_unlimited_design(linkmmu):
    done = linkmmu("size", "random", "--gpus", 8, "--size", "64G", "--within", 0, "--runs", 1,
                   "--json", *sets({"random.count": 512, "random.op": "read"}))
    sizing = json.loads(done.stdout)["sizing"]
    assert sizing["recommended"] == sizing["unlimited"]
    assert "unlimited" in done.stderr and "--runs" in done.stderr


@host_only
def test_channels_that_go_as_one_are_sized_only_with_an_l2_for_all_their_pages(linkmmu):
    done = linkmmu("size", "allreduce", "--algo", "switch", "--gpus", 2, "--size", "33G",
                   "--runs", 1, "--preset", "h100", "--json")
    result = json.loads(done.stdout)
    assert "fabric.merge=false" in done.stderr
    assert min(point["design"]["l2.entries"]
               for point in result["sizing"]["frontier"]) >= result["channels"]
