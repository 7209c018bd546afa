# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""`run --trace` and `--timeline`: what they hold, and what becomes of the files."""

import csv
import json
import os
import resource
import shlex
import signal
import subprocess
import time
from collections import Counter
from decimal import Decimal

import pytest

from conftest import HANG_SECONDS, PROJECT

RING = PROJECT / "tests/samples/allreduce_ring.xml"
SMALL = ("run", "alltoall", "--gpus", 8, "--size", "64K")
COUNTERS = ("bytes_translated", "requests", "outcomes", "counters")
CHIP_NS = 120
RESPONSE_NS = 1140


def alltoall(gpus, size, *args):
    return "run", "alltoall", "--gpus", gpus, "--size", size, *args


def sets(settings):
    return [word for pair in settings.split() for word in ("--set", pair)]


def case(name, command, settings, witness=None, marks=pytest.mark.heavy):
    """The witness is a counter that shows the case to reach what it is there for."""
    return pytest.param([*command, *sets(settings)], witness, id=name, marks=marks)


RUNS = [
    case("small pages", alltoall(6, 100003), "page_size=4K walkers=2 prefetcher=next-page",
         "prefetch_walks", marks=()),
    case("stride", alltoall(8, "8M"),
         "page_size=4K layout=per-source layout.stride=2T flush_on_map=true l2.policy=random",
         "l2_evictions"),
    case("long bursts", alltoall(6, "30M"), "fabric.burst=2M fabric.tags=8192 l1.entries=1",
         "l1_evictions"),
    case("by address", alltoall(6, 3000017),
         "fabric.route=address fabric.ordered=false fabric.bandwidth=7GB/s fabric.tags=64"),
    case("data", alltoall(6, 400003, "--verify"),
         "page_size=4K fabric.burst=16K fabric.tags=64 l1.entries=2 l1.policy=srrip",
         "l1_evictions"),
    case("data in large pages", alltoall(3, "600K", "--verify"), "node_gpus=2 fabric.burst=64K"),
    case("no TLBs", alltoall(5, "40K"), "l1.entries=0 l2.entries=0 walkers=4", "walker_wait_ns"),
    case("ring", ("run", "--msccl", RING, "--size", 100003, "--verify"),
         "node_gpus=1 page_size=4K prefetcher=next-page", "prefetch_walks"),
]


def read_rows(path):
    return list(csv.DictReader(line for line in path.open() if not line.startswith("#")))


def replay_as_told(linkmmu, trace):
    command = shlex.split(trace.read_text().splitlines()[1])
    assert command[:2] == ["#", "linkmmu"]
    return linkmmu.json(*command[2:])


def counters(run):
    return {name: run[name] for name in COUNTERS}


def read_slices(path):
    """With the names of their GPU and track, and times in exact nanoseconds."""
    events = json.loads(path.read_text(), parse_float=Decimal)["traceEvents"]
    names = {(event["name"], event["pid"], event["tid"]): event["args"].get("name")
             for event in events if event["ph"] == "M"}
    return [{**event, **event["args"],
             "gpu": names["process_name", event["pid"], event["pid"]],
             "track": names["thread_name", event["pid"], event["tid"]],
             "start": event["ts"] * 1000, "end": (event["ts"] + event["dur"]) * 1000}
            for event in events if event["ph"] == "X"]


def of_kind(slices, kind):
    return [one for one in slices if one["cat"] == kind]


def check_timeline(slices, run):
    transfers, walks = of_kind(slices, "transfer"), of_kind(slices, "walk")
    assert (len(transfers), len(walks)) == (run["timeline"]["transfers"], run["outcomes"]["walk"])
    assert sum(one["bytes"] for one in transfers) == run["bytes_sent"]
    assert sum(one["bytes"] for one in transfers if one["translated"]) == run["bytes_translated"]
    assert min(one["start"] for one in transfers) == CHIP_NS
    assert max(one["end"] for one in transfers) + RESPONSE_NS == Decimal(str(run["time_ns"]))
    mean_ns = sum(one["end"] - one["start"] for one in walks) / len(walks)
    assert float(mean_ns) == pytest.approx(run["mean_latency_ns"]["walk"], abs=0.001)
    if not run["counters"]["prefetches"]:
        assert sum(one["reads"] for one in walks) == run["counters"]["walk_reads"]

    ends = {}
    for one in sorted(slices, key=lambda one: one["start"]):
        assert one["track"].startswith(one["cat"])
        assert ends.get(one["tid"], 0) + 1 <= one["start"] < one["end"]
        ends[one["tid"]] = one["end"]


@pytest.mark.parametrize("command, witness", RUNS)
def test_files_agree_with_the_run(linkmmu, tmp_path, command, witness):
    trace, timeline = tmp_path / "trace.csv", tmp_path / "timeline.json"
    run = linkmmu.json(*command, "--trace", trace, "--timeline", timeline)
    assert run["trace"]["requests"] and (not witness or run["trace"]["counters"][witness])
    assert counters(replay_as_told(linkmmu, trace)) == counters(run["trace"])
    assert Counter(row["op"] for row in read_rows(trace))["write"] == run["trace"]["bursts"]
    check_timeline(read_slices(timeline), run)

    del run["trace"], run["timeline"]
    assert run == linkmmu.json(*command)


@pytest.mark.parametrize("settings", [
    "nic.page_size=4K nic.l1.entries=8 nic.l1.policy=random nic.prefetcher=next-page seed=5",
    pytest.param("nic.path=host nic.flush_on_map=true", marks=pytest.mark.heavy)])
def test_a_nics_trace_replays_with_the_nics_keys(linkmmu, tmp_path, settings):
    trace = tmp_path / "trace.csv"
    run = linkmmu.json("run", "sendrecv", "--gpus", 2, "--size", "256K", "--preset", "h100-ib",
                       *sets(f"domain_gpus=1 {settings}"), "--trace", trace, "--trace-kind", "nic")
    assert run["trace"]["kind"] == "nic"
    assert 2 * run["trace"]["requests"] == run["link_mmus"]["nic"]["requests"] > 0
    assert counters(replay_as_told(linkmmu, trace)) == counters(run["trace"])


@pytest.mark.host_only
def test_a_nics_trace_needs_nics_and_a_file(linkmmu, tmp_path):
    assert "needs --trace" in linkmmu.refuses(*SMALL, "--trace-kind", "nic")
    assert "domain_gpus" in linkmmu.refuses(*SMALL, "--trace-kind", "nic", "--trace", "t.csv",
                                            cwd=tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.heavy
def test_one_gpus_walks_are_those_of_its_replay(linkmmu, tmp_path):
    trace, timeline = tmp_path / "trace.csv", tmp_path / "timeline.json"
    settings = sets("page_size=4K l1.entries=0 l2.entries=0")
    run = linkmmu.json(*SMALL, *settings, "--trace", trace, "--timeline", timeline,
                       "--trace-gpu", 5)
    slices = read_slices(timeline)
    assert run["trace"]["gpu"] == 5 and {one["gpu"] for one in slices} == {"GPU 5"}
    assert {(one["source"], one["station"], one["translated"])
            for one in of_kind(slices, "transfer")} == {
        (source, source + 5, source < 4) for source in range(8) if source != 5}

    fields = ("source", "station", "npa", "reads")
    rows = csv.DictReader(linkmmu("replay", trace, *settings).stdout.splitlines())
    replayed = [(Decimal(row["time_ns"]), Decimal(row["latency_ns"]), *map(row.get, fields))
                for row in rows]
    shown = [(one["start"], one["end"] - one["start"], *(str(one[name]) for name in fields))
             for one in of_kind(slices, "walk")]
    assert len(shown) == 4 * 32 and sorted(shown) == sorted(replayed)


@pytest.mark.heavy
def test_files_depend_on_neither_workers_nor_backend(linkmmu, tmp_path):
    command = [*alltoall(9, 1000003), *sets("page_size=4K fabric.route=address fabric.tags=64")]
    contents = set()
    for backend, workers in ("local", 1), (linkmmu.backend, 2), (linkmmu.backend, 9):
        linkmmu(*command, "--workers", workers, "--trace", "a", "--timeline", "b",
                backend=backend, cwd=tmp_path)
        contents.add(((tmp_path / "a").read_text(), (tmp_path / "b").read_text()))
    assert len(contents) == 1


@pytest.mark.heavy
def test_gpu_with_nothing_to_translate_has_a_valid_trace(linkmmu, tmp_path):
    trace = tmp_path / "trace.csv"
    command = (*alltoall(4, "64K"), "--trace", trace)
    assert "no requests, since GPU 0 receives nothing to translate" in linkmmu(*command).stdout
    assert counters(linkmmu.json(*command)["trace"]) == counters(replay_as_told(linkmmu, trace))


@pytest.mark.heavy
def test_reset_row_starts_again_from_cold(linkmmu):
    trace = ("time_ns,op,npa,value\n,map,0,\n5000,write,0,7\n9000,read,0,\n"
             ",reset,,\n10,read,0,\n")
    rows = csv.DictReader(linkmmu("replay", "-", "--all-rows", input=trace).stdout.splitlines())
    assert [(row["op"], row["time_ns"], row["outcome"], row["value"]) for row in rows][2:] == [
        ("read", "9000", "l1_hit", "0x7"), ("reset", "0", "", ""), ("read", "10", "walk", "0x7")]
    summary = linkmmu.json("replay", "-", input=trace)
    assert (summary["time_ns"], summary["requests"], summary["counters"]["maps"]) == (1290, 1, 0)


def shell(linkmmu, command, directory):
    path = f"{linkmmu.path.parent}:{os.environ['PATH']}"
    return subprocess.check_output(["bash", "-o", "pipefail", "-c", command], cwd=directory,
                                   text=True, env={**os.environ, "PATH": path})


@pytest.mark.host_only
class TestFiles:
    BOTH = ("--trace", "old.csv", "--timeline", "old.json")

    @pytest.fixture
    def untouched(self, tmp_path):
        """A directory that the test must leave as it was."""
        contents = {"old.csv": (PROJECT / "tests/samples/trace-1.csv").read_text(),
                    "old.json": (PROJECT / "tests/samples/timeline-1.json").read_text(),
                    "ring.xml": RING.read_text(), "pod.ini": "walkers = 4"}
        for name, text in contents.items():
            (tmp_path / name).write_text(text)
        yield tmp_path
        assert {path.name: path.read_text() for path in tmp_path.iterdir()} == contents

    @pytest.mark.parametrize("args, message", [
        ("--trace old.csv --timeline no/new", "--timeline: cannot write 'no/new': No such file"),
        ("--trace old.csv --timeline .", "--timeline: cannot write '.': Is a directory"),
        ("--trace old.csv/new", "--trace: cannot write 'old.csv/new': Not a directory"),
        ("--trace=", "--trace: cannot write ''"),
        ("--timeline -", "name a file or a pipe"),
        ("--trace new --timeline ./new", "are the same file"),
        ("--trace old.csv --timeline ./old.csv", "are the same file"),
        ("--trace ./ring.xml", "--trace: './ring.xml' is the file that --msccl reads"),
        ("--config pod.ini --trace ./pod.ini", "'./pod.ini' is the file that --config reads"),
        ("--timeline pod.ini --config /dev/null --config ./pod.ini", "--timeline: 'pod.ini' is"),
        ("--trace new --trace-gpu 3", "--trace-gpu: "),
        ("--trace-gpu 1", "--trace-gpu needs --trace or --timeline"),
    ])
    def test_bad_request_is_refused(self, linkmmu, untouched, args, message):
        assert message in linkmmu.refuses("run", "--msccl", "ring.xml", "--size", "1M",
                                          *args.split(), cwd=untouched)

    def test_file_of_the_result_is_refused(self, linkmmu, untouched):
        with open(untouched / "old.csv", "a") as output:
            result = linkmmu(*SMALL, *self.BOTH, stdout=output, cwd=untouched, status=2)
        assert "the file that the result goes to" in result.stderr

    @pytest.mark.parametrize("size, option", [("64K", "--timeline"), ("16M", "--trace")])
    def test_file_that_cannot_grow_replaces_neither(self, linkmmu, untouched, size, option):
        message = linkmmu.refuses(
            *alltoall(8, size), *self.BOTH, status=1, cwd=untouched,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        assert f"{option}: cannot write" in message and "File too large" in message

    def test_full_device_is_an_error(self, linkmmu, untouched):
        assert "No space left" in linkmmu.refuses(*SMALL, "--trace", "old.csv", "--timeline",
                                                  "/dev/full", status=1, cwd=untouched)

    @pytest.mark.parametrize("command", [
        alltoall(1024, "1M"),
        alltoall(8, "64M", *sets("l1.entries=0 l2.entries=0")),
    ], ids=["transfers", "walks"])
    def test_too_many_slices_name_the_remedy(self, linkmmu, untouched, command):
        message = linkmmu.refuses(*command, *self.BOTH, cwd=untouched)
        assert "1,000,000" in message and "--trace-gpu" in message

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
    def test_signal_leaves_nothing(self, linkmmu, untouched, number):
        command = [linkmmu.path, *alltoall("64", "64G"), "--backend", "local", *self.BOTH]
        with subprocess.Popen(command, cwd=untouched,
                              preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
            while process.poll() is None and not any(
                    path.stat().st_size for path in untouched.glob(".linkmmu-partial-*")):
                time.sleep(0.01)
            process.send_signal(number)
            assert process.wait(HANG_SECONDS) == -number

    def test_failed_run_ends_a_piped_trace_in_a_bad_row(self, linkmmu):
        piped = linkmmu(*SMALL, "--trace", "/dev/stdout", "--timeline", "/dev/full", status=1)
        assert ",write," in piped.stdout
        last = len(piped.stdout.splitlines())
        assert f"line {last}" in linkmmu.refuses("replay", "-", input=piped.stdout)

    def test_link_is_followed_and_mode_is_kept(self, linkmmu, tmp_path):
        old, link, new = (tmp_path / name for name in ("old", "link", "new"))
        old.touch(0o600)
        link.symlink_to("old")
        linkmmu(*SMALL, "--trace", link, "--timeline", new, umask=0o027)
        assert link.is_symlink() and read_rows(old)
        assert [path.stat().st_mode & 0o777 for path in (old, new)] == [0o600, 0o640]

    def test_names_stay_text(self, linkmmu, tmp_path):
        name = "-a\nnpa,'\"$(b)\\ \x1b\udcff"
        (tmp_path / f"{name}.xml").write_text(RING.read_text())
        command = ("run", "--msccl", f"{name}.xml", "--size", "3K", "--set", "node_gpus=1",
                   "--trace", name, "--timeline", f"{name}.json")
        assert "\x1b" not in linkmmu(*command, cwd=tmp_path).stdout
        run = linkmmu.json(*command, cwd=tmp_path)
        told = (tmp_path / name).read_text().splitlines()[1].removeprefix("# ")
        replayed = json.loads(shell(linkmmu, f"{told} --json", tmp_path))
        assert counters(replayed) == counters(run["trace"])
        timeline = json.loads((tmp_path / f"{name}.json").read_text())
        assert timeline["otherData"]["file"] == name.replace("\udcff", "\\xff") + ".xml"


@pytest.mark.host_only
def test_a_trace_has_every_turn_though_the_run_may_merge(linkmmu, tmp_path):
    run = linkmmu.alltoall(8, "8M", "", "--trace", tmp_path / "trace.csv")
    assert run["config"]["fabric.merge"] and run["trace"]["bursts"] == 4 * (1 << 20) // 4096
