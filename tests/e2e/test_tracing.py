# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The tracepoints, through tracefs, bpftrace and perf, with the commands of the manual."""

import csv
import io
import re
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from conftest import HANG_SECONDS, PROJECT
from manual import examples

pytestmark = pytest.mark.guest_only
# The debug kernel has no BPF, and perf is slow there.
heavy = pytest.mark.heavy

TRACEFS = Path("/sys/kernel/tracing")
MANUAL = (PROJECT / "Documentation" / "tracing.rst").read_text()

# The values make the module pin memory, so that it has host addresses at hand.
TRACE = """\
time_ns,op,npa,station,source,count,interval_ns,bytes,spa,rights,page_size,flags,value
0,map,0x200000,,3,,,,0x40000000,rw,,,
10,map,0x400000,,,,,8192,0x5000,r,4K,,
1000,write,0x200100,1,3,,,,,,,,0x11
1100,read,0x200200,1,3,3,10,64,,,,,
1200,read,0x401010,2,7,,,,,,,,
4000,write,0x401020,2,7,2,,16,,,,,
5000,read,0x800000,4,6,,,,,,,,
6000,map,0x200000,,3,,,,0x80000000,rw,,replace no-invalidate,
6500,unmap,0x400000,,,,,16384,,,,no-invalidate,
7000,read,0x200200,5,3,,,,,,,,
8000,read,0x401000,2,7,2,,16,,,,,
9000,invalidate,0x200000,,,,,,,,,,
10000,prefetch,0x200040,7,3,,,,,,,,
"""

# With one walker, the second walk waits from 1350 to 2280, then reads two entries.
EVENTS = """
map time_ns=0 npa=0x200000 length=2097152 spa=0x40000000 page_size=2097152 rights=0x3
    source=3 flags=0x8
map time_ns=10 npa=0x400000 length=8192 spa=0x5000 page_size=4096 rights=0x1
    source=65535 flags=0x8
walk time_ns=1000 npa=0x200100 station=1 source=3 page_size=2097152 reads=4
    latency_ns=1280 walker_wait_ns=0
lookup time_ns=1000 npa=0x200100 station=1 source=3 op=write bytes=8 count=1 outcome=walk
    latency_ns=1280 total_latency_ps=1280000
lookup time_ns=1100 npa=0x200200 station=1 source=3 op=read bytes=64 count=3 outcome=l1_pending
    latency_ns=1180 total_latency_ps=3510000
walk time_ns=1200 npa=0x401010 station=2 source=7 page_size=4096 reads=2
    latency_ns=1670 walker_wait_ns=930
lookup time_ns=1200 npa=0x401010 station=2 source=7 op=read bytes=8 count=1 outcome=walk
    latency_ns=1670 total_latency_ps=1670000
lookup time_ns=4000 npa=0x401020 station=2 source=7 op=write bytes=16 count=2 outcome=l1_hit
    latency_ns=50 total_latency_ps=100000
fault time_ns=4000 npa=0x401020 station=2 source=7 op=write count=2
    status=protection_violation cause=rights
walk time_ns=5000 npa=0x800000 station=4 source=6 page_size=0 reads=1
    latency_ns=470 walker_wait_ns=0
lookup time_ns=5000 npa=0x800000 station=4 source=6 op=read bytes=8 count=1 outcome=walk
    latency_ns=470 total_latency_ps=470000
fault time_ns=5000 npa=0x800000 station=4 source=6 op=read count=1
    status=decode_error cause=unmapped
map time_ns=6000 npa=0x200000 length=2097152 spa=0x80000000 page_size=2097152 rights=0x3
    source=3 flags=0xe
unmap time_ns=6500 npa=0x400000 length=16384 unmapped_bytes=8192 flags=0x2
lookup time_ns=7000 npa=0x200200 station=5 source=3 op=read bytes=8 count=1 outcome=l2_hit
    latency_ns=150 total_latency_ps=150000
stale time_ns=7000 npa=0x200200 station=5 source=3 op=read count=1 outcome=l2_hit
    spa=0x40000200 mapped=1 live_spa=0x80000200
lookup time_ns=8000 npa=0x401000 station=2 source=7 op=read bytes=16 count=2 outcome=l1_hit
    latency_ns=50 total_latency_ps=100000
stale time_ns=8000 npa=0x401000 station=2 source=7 op=read count=2 outcome=l1_hit
    spa=0x6000 mapped=0 live_spa=0x0
invalidate time_ns=9000 npa=0x200000 length=2097152 latency_ns=100
prefetch time_ns=10000 npa=0x200040 station=7 source=3 page_size=2097152 reads=4
    latency_ns=1280 walker_wait_ns=0
""".replace("\n   ", "").strip().splitlines()
MEMORY_EVENTS = {"pin", "unpin", "violation"}


def parse_events(text):
    """The name and the fields of each event that tracefs or perf script has printed."""
    return [(name, dict(field.split("=") for field in fields.split()))
            for name, fields in re.findall(r"linkmmu_(\w+): +(id=.*)", text)]


def check_known_events(text):
    """Every field is compared, so none can hold a host address."""
    events = parse_events(text)
    pins = {fields["spa"] for name, fields in events if name == "pin"}
    assert pins == {"0x40000000", "0x80000000", "0x6000"}
    assert [fields["name"] for name, fields in events if name == "violation"] == ["stale_use"]
    events = [event for event in events if event[0] not in MEMORY_EVENTS]
    assert len({(fields.pop("id"), fields.pop("gpu"), fields.pop("nic"))
                for _, fields in events}) == 1
    for name, fields in events:
        if name in ("walk", "prefetch"):
            assert 0 < int(fields.pop("host_ns")) < HANG_SECONDS * 10**9
    assert [" ".join([name, *map("=".join, fields.items())]) for name, fields in events] == EVENTS


def shell(command, status=0, **how):
    result = subprocess.run(command, shell=True, encoding="utf-8", timeout=HANG_SECONDS,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **how)
    assert result.returncode == status, result.stdout
    assert not re.search(r"\blost\b|warning(?!: map full)", result.stdout, re.I), result.stdout
    return result.stdout


def run_example(word, cwd=PROJECT):
    """Runs the one command that has the word. Returns it and its output."""
    (command, shown), = [example for example in examples("tracing.rst") if word in example[0]]
    command = command.replace("\\\n", "")
    output = shell(command, cwd=cwd)
    lines = [line.split() for line in output.splitlines()]
    for line in (line.split() for line in shown.splitlines() if line.strip(" .")):
        assert line in lines, f"the manual has {' '.join(line)}, but the output is:\n{output}"
    return command, output


def traced_arguments(command):
    """Those that linkmmu got, after bpftrace's -c or perf's --."""
    return shlex.split(re.search(r"(?:'|-- +)linkmmu ([^']*)", command)[1])


def read_map(output, name):
    """A bpftrace map of numbers, by its key as printed."""
    return {key: int(value) for key, value in re.findall(rf"@{name}\[(.*)\]: (\d+)", output)}


def add_up(counts, part):
    """By one part of a key that has several."""
    totals = Counter()
    for key, count in counts.items():
        totals[key.split(", ")[part]] += count
    return totals


def read_histogram(output, name):
    """The counts of the bars that have any, by their lower bounds as printed."""
    bars = re.search(rf"@{name}: *\n((?:\[.*\n)+)", output)[1]
    return {low: int(count) for low, count in re.findall(r"\[(\w+).*[])] +([1-9]\d*)", bars)}


def read_stats(output, name):
    found = re.search(rf"@{name}: count (\d+), average \d+, total (\d+)", output)
    return int(found[1]), int(found[2])


def total_ns(run, outcome):
    return run["outcomes"][outcome] * run["mean_latency_ns"][outcome]


@pytest.fixture
def tracefs():
    """A buffer of its own, with all the module's events on."""
    instance = TRACEFS / "instances" / "linkmmu-test"
    instance.mkdir()
    (instance / "trace_clock").write_text("global")
    (instance / "events" / "linkmmu" / "enable").write_text("1")
    yield instance
    instance.rmdir()


def test_every_field_of_every_event_on_a_known_trace(linkmmu, tracefs):
    linkmmu("replay", "-", "--set", "walkers=1", input=TRACE, status=1)
    check_known_events((tracefs / "trace").read_text())


def test_events_name_their_gpu_and_no_id_is_used_twice(linkmmu, tracefs):
    for _ in range(2):
        linkmmu.alltoall(3, 3, "node_gpus=1")
    walks = [fields for name, fields in parse_events((tracefs / "trace").read_text())
             if name == "walk"]
    assert Counter(walk["gpu"] for walk in walks) == {"0": 2, "1": 2, "2": 2}
    assert len({walk["id"] for walk in walks}) == 6


def test_pins_unpins_and_violations_are_traced(linkmmu, tracefs, tmp_path):
    trace = tmp_path / "early.csv"
    trace.write_text("op,npa,spa,value\nmap,0x200000,0x600000,\n"
                     "write,0x201000,,1\nfree,,0x600000,\n")
    linkmmu("replay", trace, status=1)
    events = [event for event in parse_events((tracefs / "trace").read_text())
              if event[0] in MEMORY_EVENTS]
    assert [(name, fields["spa"]) for name, fields in events] == \
        [("pin", "0x601000"), ("unpin", "0x600000"), ("violation", "0x600000")]
    assert (events[1][1]["length"], events[1][1]["bytes"]) == (str(2 << 20), "4096")
    assert (events[2][1]["name"], events[2][1]["npa"]) == ("missed_unmap", "0x200000")


def test_a_verified_run_raises_no_violation(linkmmu, tracefs):
    linkmmu("run", "random", "--gpus", 2, "--size", "64G", "--iters", 2, "--verify",
            "--set", "node_gpus=1", "--set", "random.count=8")
    seen = {name for name, _ in parse_events((tracefs / "trace").read_text())}
    assert seen & MEMORY_EVENTS == {"pin", "unpin"}


def test_a_record_has_only_the_fields_that_are_printed_and_in_the_manual():
    printed = {line.split()[0]: set(re.findall(r"(\w+)=", line)) for line in EVENTS}
    printed |= dict.fromkeys(["pin", "unpin"], {"time_ns", "npa", "spa", "length", "bytes"})
    printed["violation"] = {"time_ns", "npa", "spa", "name", "kind", "buffer_id", "source"}
    formats = list(TRACEFS.glob("events/linkmmu/*/format"))
    assert {path.parent.name for path in formats} == {f"linkmmu_{name}" for name in printed}
    for path in formats:
        event = path.parent.name
        fields = set(re.findall(r"field:[^;]* (?!common_)(\w+)\S*;\toffset", path.read_text()))
        assert fields - {"id", "gpu", "nic", "host_ns"} == printed[event.removeprefix("linkmmu_")]
        assert [name for name in [event, *fields] if f"``{name}``" not in MANUAL] == []


@heavy
@pytest.mark.both_stock_kernels
def test_bpftrace_sees_every_walk_and_its_latency(linkmmu):
    command, output = run_example("walk_latency.bt")
    run = linkmmu.json(*traced_arguments(command))
    walks = run["outcomes"]["walk"]
    assert walks > 3000 and "--workers 2" in command
    assert sum(read_histogram(output, "latency_ns").values()) == walks

    # Each event's times are rounded down to whole nanoseconds.
    for name, exact in (("walk_ns", total_ns(run, "walk")),
                        ("walker_wait_ns", run["counters"]["walker_wait_ns"])):
        count, total = read_stats(output, name)
        assert count == walks and exact - walks < total <= exact + 1


@heavy
def test_outcomes_by_station_and_source_add_up_to_the_counters(linkmmu):
    command = ("bpftrace scripts/bpftrace/outcomes.bt -c 'linkmmu run alltoall --gpus 8 --size 32M"
               " --set fabric.route=address --set l1.entries=1'")
    output = shell(command, cwd=PROJECT)
    outcomes = linkmmu.json(*traced_arguments(command))["outcomes"]
    assert all(outcomes.values())
    assert add_up(read_map(output, "station"), 1) == outcomes
    assert add_up(read_map(output, "source"), 1) == outcomes


@heavy
def test_outcomes_of_one_gpu():
    output = shell("bpftrace scripts/bpftrace/outcomes.bt "
                   "-c 'linkmmu run alltoall --gpus 6 --size 6M' 5", cwd=PROJECT)
    # GPUs 0 to 3 each send it 1 MiB in requests of 256 bytes, through station source + 5.
    assert add_up(read_map(output, "source"), 0) == dict.fromkeys("0123", 4096)
    assert add_up(read_map(output, "station"), 0) == dict.fromkeys("5678", 4096)


@heavy
def test_stalls_are_the_pending_outcomes(linkmmu):
    command, output = run_example("stalls.bt")
    run = linkmmu.json(*traced_arguments(command))
    stalled = {outcome: run["outcomes"][outcome] for outcome in ("l1_pending", "l2_pending")}
    assert read_map(output, "stalled") == stalled
    assert sum(read_map(output, "stalled_on_gpu").values()) == sum(stalled.values())
    assert read_map(output, "total_ps") == pytest.approx(
        {outcome: 1000 * total_ns(run, outcome) for outcome in stalled})


@heavy
def test_cold_misses_are_the_walks_that_large_tlbs_leave(linkmmu):
    command = ("bpftrace scripts/bpftrace/cold_misses.bt 4000 -c 'linkmmu run alltoall --gpus 8"
               " --size 32M --set fabric.route=address --set l1.entries=2 --set l2.entries=2'")
    output = shell(command, cwd=PROJECT)
    arguments = traced_arguments(command)
    walks = linkmmu.json(*arguments)["outcomes"]["walk"]
    cold = linkmmu.json(*arguments, "--set", "l2.entries=32768")["outcomes"]["walk"]
    # The transfers reach each of their two pages together.
    assert [count for count in read_histogram(output, "cold").values() if count] == [cold / 2] * 2
    assert sum(read_histogram(output, "repeat").values()) == walks - cold
    assert "@seen[" not in output and "@unknown[" not in output


@heavy
def test_pages_that_bpftrace_cannot_remember_are_not_called_cold():
    output = shell("bpftrace scripts/bpftrace/cold_misses.bt -c "
                   "'linkmmu run alltoall --gpus 8 --size 4128K --set page_size=4K --workers 1'",
                   cwd=PROJECT)
    # Half of each GPU's 1032 pages are written from outside its node.
    assert sum(read_histogram(output, "cold").values()) == 4096
    assert read_map(output, "unknown") == {"bpftrace's map is full": 8 * 516 - 4096}


@heavy
def test_faults_and_stale_uses_are_those_that_replay_reports(linkmmu):
    command = "bpftrace scripts/bpftrace/faults.bt -c 'linkmmu replay tests/samples/faults.csv'"
    output = shell(command, cwd=PROJECT)
    arguments = traced_arguments(command)
    counters = linkmmu.json(*arguments, status=1)["counters"]
    assert f"@faults: {counters['faults']}\n" in output
    assert f"@stale_uses: {counters['stale_uses']}\n" in output

    rows = csv.DictReader(io.StringIO(linkmmu(*arguments, status=1).stdout))
    reported = [(row["time_ns"], row["station"], row["source"], row["cause"])
                for row in rows if row["cause"] != "none" or row["stale"] == "1"]
    lines = re.findall(r"^0 +(\d+) +(\d+) +(\d+) +\w+ +(\d+)  (?:fault: (\w+)|stale)", output,
                       re.MULTILINE)
    assert sorted(reported) == sorted((time, station, source, cause or "none")
                                      for time, station, source, count, cause in lines
                                      for _ in range(int(count)))


@heavy
@pytest.mark.both_stock_kernels
def test_perf_record_sees_every_walk(linkmmu, tmp_path):
    command, _ = run_example("perf record", tmp_path)
    walks = linkmmu.json(*traced_arguments(command))["outcomes"]["walk"]
    assert walks > 3000 and "--workers 2" in command
    stats = shell("perf report -i perf.data --stats", cwd=tmp_path)
    assert re.search(r"SAMPLE events: +(\d+)", stats)[1] == str(walks)
    _, output = run_example("perf script", tmp_path)
    assert Counter(name for name, _ in parse_events(output)) == {"walk": walks}


@heavy
def test_perf_script_prints_every_event_readably(tmp_path):
    shell("perf record -o perf.data -e 'linkmmu:*' -- linkmmu replay - --set walkers=1",
          status=1, input=TRACE, cwd=tmp_path)
    check_known_events(shell("perf script -i perf.data", cwd=tmp_path))
