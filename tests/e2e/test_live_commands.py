# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""list, stats, tune, flush and monitor; results that they change; the manual's page."""

import ctypes
import json
import os
import re
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from conftest import names
from live import NIC, OUTCOMES, PAGE, Client, PerfEvent, json_lines, libc, meanwhile, started
from manual import examples

pytest_plugins = "live"
guest_only = pytest.mark.guest_only

COMMANDS = ["list", "stats", "tune --all walkers=1", "flush --all", "monitor"]


@pytest.fixture
def command(linkmmu):
    return lambda line, **how: linkmmu(*line.split(), backend=None, **how)


@pytest.mark.host_only
@pytest.mark.parametrize("line, causes", [
    ("list --gpu x", ["--gpu", "x", "number"]),
    ("list --kind cpu", ["--kind", "cpu", "nic"]),
    ("list --all", ["unknown", "--all"]),
    ("stats 0", ["INTERVAL", "0s"]),
    ("stats soon", ["INTERVAL", "soon"]),
    ("stats 1 0", ["COUNT", 0, "range"]),
    ("flush", ["--all", "--gpu", "--id"]),
    ("flush --all --gpu 1", ["--all", "--gpu", "--id"]),
    ("tune --all", ["setting"]),
    ("tune --all walkers", ["KEY=VALUE"]),
    ("tune --all l2.entires=4", ["l2.entires", "l2.entries"]),
    ("tune --all l1.policy=lur", ["lur", "lru"]),
    ("tune --all fabric.tags=4", ["fabric.tags", "pod"]),
    ("monitor --count 0", ["--count", 0, "range"]),
])
def test_bad_input_is_refused_before_the_module_is_asked(linkmmu, line, causes):
    assert names(linkmmu.refuses(*line.split(), backend=None), *causes)


@guest_only
def test_list_shows_and_filters(command, open_client):
    first, second = open_client(1), open_client(2)
    second.write(0, count=3)
    command(f"tune --id {second.id} l2.entries=64 l1.latency=5ns")
    rows = [line.split() for line in command(f"list --pid {os.getpid()}").stdout.splitlines()[1:]]
    assert [row[:4] + row[5:] for row in rows] == [
        f"{first.id} 1 {os.getpid()} 0 0 0 -".split(),
        f"{second.id} 2 {os.getpid()} 0 3 1 l1.latency=5ns l2.entries=64".split(),
    ]
    (listed,) = json_lines(command("list --gpu 2 --json").stdout)
    assert (listed["id"], listed["outside_changes"]) == (second.id, 1)
    assert listed["outcomes"] == {name: second.counters()[name] for name in OUTCOMES}


@guest_only
def test_a_nics_link_mmu_is_told_from_its_gpus(command, open_client):
    own, nic = open_client(3), open_client(3, NIC)
    own.write(0)
    nic.write(0, count=2)
    command("tune --kind NIC flush_on_map=true")
    assert [line.split()[1] for line in command("list").stdout.splitlines()[1:]] == ["3", "3/nic"]
    assert [(mmu["nic"], mmu["config"]["flush_on_map"])
            for mmu in json_lines(command("list --gpu 3 --json").stdout)] == \
        [(False, False), (True, True)]
    assert [json.loads(command(f"stats --kind {kind} --json").stdout)["requests"]
            for kind in ("gpu", "nic")] == [1, 2]
    for path in f"/proc/self/fdinfo/{nic.fd}", f"/sys/kernel/debug/linkmmu/{nic.id}/info":
        assert f"id:\t{nic.id}\ngpu:\t3\nnic:\t1\n" in Path(path).read_text()


@guest_only
def test_tune_and_flush_reach_the_chosen_ones_alone(command, open_client):
    clients = [open_client(gpu) for gpu in (1, 1, 2)]
    tuned = json_lines(command("tune --gpu 1 pwc.entries=0 l1.policy=FIFO --json").stdout)
    assert [(mmu["config"]["pwc.entries"], mmu["config"]["l1.policy"]) for mmu in tuned] == \
        [("0/0/0/0", "fifo")] * 2
    assert [client.write(0)[1] for client in clients] == [420, 420, 470]
    assert re.findall(r"\d+", command("flush --all").stdout) == ["3"]
    assert [client.counters()["outside_changes"] for client in clients] == [2, 2, 1]

    assert "no such Link MMU" in command("flush --gpu 3", status=1).stderr
    assert names(command("tune --gpu 2 stations=8", status=2).stderr, "stations=8", "owner")
    assert names(command("tune --all walkers=3 l2.entries=33", status=2).stderr,
                 "3 of 3", "l2.entries=33", "ways")


@guest_only
def test_stats_counts_each_request_once_as_clients_come_reset_and_go(command, client, open_client):
    client.write(0, count=5)
    assert command("stats").stdout.splitlines()[1].split() == "1 5 0 4 0 0 1 0 1280.0 0".split()

    with started("stats", "20ms", "--json", "--gpu", 0) as stats:
        lines = map(json.loads, stats.stdout)
        assert next(lines)["requests"] == 5
        client.reset()
        client.write(0, count=7)
        open_client(gpu=1).write(0)
        brief = open_client()
        brief.write(0, count=11)
        brief.close()
        client.close()
        added = []
        while sum(line["open"] == 0 for line in added) < 3 or \
                (sum(line["requests"] for line in added) < 18 and len(added) < 500):
            added.append(next(lines))
    assert sum(line["requests"] for line in added) == 18
    assert sum(line["counters"]["faults"] for line in added) == 11
    assert sum(line["resets"] for line in added) == 1


@guest_only
def test_monitor_prints_events_for_people_and_for_programs(open_client):
    with started("monitor", "--count", 3) as text, started("monitor", "--json") as lines:
        assert "listening" in text.stderr.readline() and "listening" in lines.stderr.readline()
        client = open_client(5)
        client.write(0x1000, at_ns=3, station=1, source=2)
        client.close()
        events = [json.loads(lines.stdout.readline()) for _ in range(3)]
        assert text.stdout.read().splitlines()[1] == (
            f"{events[1]['sequence']} fault id={client.id} gpu=5 nic=0 time_ns=3 npa=0x1000 "
            "station=1 source=2 op=write count=1 status=decode_error cause=unmapped")
        assert text.wait() == 0
    assert [event["event"] for event in events] == ["open", "fault", "close"]
    assert (events[1]["status"], events[1]["cause"]) == (3, "unmapped")
    assert (events[0]["pid"], events[2]["counters"]["faults"]) == (os.getpid(), 1)


@guest_only
@pytest.mark.heavy
def test_monitor_accounts_for_the_events_that_it_lost(open_client):
    faults = 25000
    burst = ctypes.create_string_buffer(struct.pack("=32xI3HBB4x", faults, 1, 0, 0, 1, 0))
    with started("monitor") as monitor:
        monitor.stderr.readline()
        client = open_client()
        monitor.stdout.readline()
        monitor.send_signal(signal.SIGSTOP)
        client.submit(ctypes.addressof(burst))
        monitor.send_signal(signal.SIGCONT)
        assert "lost" in monitor.stderr.readline()

        # A gap shows at the next event that gets through.
        events = 0
        with meanwhile(lambda: (client.write(0), time.sleep(0.1))):
            while "lost" not in (line := monitor.stdout.readline()):
                events += 1
                assert 0 < len(line) and events <= faults
    lost = int(line.split("count=")[1])
    assert faults <= events + lost < client.counters()["faults"]


def flush_it_while_it_runs(ynl, *args):
    """Returns its stdout and its stderr."""
    with started(*args) as process:
        while True:
            assert process.poll() is None
            process.send_signal(signal.SIGSTOP)
            busy = [mmu for mmu in ynl.dump("get", {}) if mmu["counters"]["requests"]]
            if busy:
                ynl.flush({"id": busy[0]["id"]})
            process.send_signal(signal.SIGCONT)
            if busy:
                return process.communicate()
            time.sleep(0.005)


@guest_only
@pytest.mark.heavy
def test_a_result_that_was_changed_from_outside_says_so(ynl, linkmmu, tmp_path):
    trace = tmp_path / "long.csv"
    trace.write_text("npa,count,bytes\n" + f"0,{PAGE // 256},256\n" * 6)
    run, replay = ["run", "alltoall", "--gpus", 8, "--size", "256M"], ["replay", trace]
    warning = r"\boutside_changes=1\b"

    for args in run, replay:
        assert json.loads(flush_it_while_it_runs(ynl, *args, "--json")[0])["outside_changes"] == 1
    assert re.search(warning, flush_it_while_it_runs(ynl, *run)[0])
    assert re.search(warning, flush_it_while_it_runs(ynl, *replay)[1])
    assert "outside_changes" not in linkmmu.alltoall(8, "4K")


@guest_only
@pytest.mark.heavy
@pytest.mark.parametrize("line", COMMANDS)
def test_without_the_privilege_a_command_names_it(command, line):
    PR_CAPBSET_DROP, CAP_NET_ADMIN = 24, 12
    result = command(line, status=1, preexec_fn=lambda: libc.prctl(PR_CAPBSET_DROP, CAP_NET_ADMIN))
    assert result.stdout == "" and re.search("CAP_NET_ADMIN.*sudo", result.stderr)


@guest_only
@pytest.mark.heavy
def test_the_examples_in_the_help_run(command, client):
    with meanwhile(lambda: (Client(gpu=1).close(), time.sleep(0.05))):
        for name in (line.split()[0] for line in COMMANDS):
            for example in command(f"{name} --help").stdout.split("\nExamples:\n")[1].splitlines():
                assert command(example.removeprefix("  linkmmu")).stdout


def shape(line):
    return re.sub(r"\b\d[\w.,]*", "N", line).split()


@guest_only
@pytest.mark.heavy
def test_the_manual_shows_what_its_examples_print(project, tmp_path):
    """They run in one shell, in order. Numbers may differ, and a ... stands for more lines."""
    transcripts = examples("tracing.rst", "Watch a running Link MMU")
    script = "".join(f"{line}\necho @\n" for line, _ in transcripts)
    printed = subprocess.run(["bash", "-ec", f"trap 'kill -KILL $(jobs -p) || :' EXIT\n{script}"],
                             cwd=project, text=True, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, timeout=300)
    assert printed.returncode == 0 and len(transcripts) > 5, printed.stdout
    for (line, shown), output in zip(transcripts, printed.stdout.split("@\n")):
        shapes = list(map(shape, output.splitlines()))
        assert [row for row in shown.splitlines()
                if row.strip() not in ("", "...") and shape(row) not in shapes] == [], output


@guest_only
@pytest.mark.heavy
@pytest.mark.both_stock_kernels
def test_unloading_waits_for_perf_but_not_for_a_monitor(command):
    def unload():
        return subprocess.run(["rmmod", "linkmmu"], capture_output=True).returncode == 0

    with started("monitor") as monitor:
        monitor.stderr.readline()
        with PerfEvent("walk"):
            assert not unload()
        assert unload()
        try:
            assert monitor.wait() == 1 and "unloaded" in monitor.stderr.read()
            assert not PerfEvent.SYSFS.exists()
            for line in COMMANDS:
                assert re.search("not loaded.*modprobe", command(line, status=1).stderr)
        finally:
            subprocess.run(["insmod", f"{os.environ['LINKMMU_MODULE_DIR']}/linkmmu.ko"], check=True)
