# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The PMU."""

import contextlib
import errno
import fcntl
import json
import subprocess

import pytest

from live import COUNTERS, NIC, OUTCOMES, PAGE, PerfEvent, as_nobody

pytest_plugins = "live"
pytestmark = pytest.mark.guest_only

EVENTS = COUNTERS[COUNTERS.index("outside_changes"):]
DISABLE, ENABLE, RESET = 0x2401, 0x2400, 0x2403


def test_every_event_follows_its_counter_across_resets_and_closes(open_client, ynl):
    expected = dict.fromkeys(EVENTS, 0)

    def work(client):
        client.map(npa=client.counters()["mapped_bytes"])
        for page in range(40):
            client.write(page * PAGE, at_ns=0, count=3)
            client.write(page * PAGE, at_ns=0, station=1)
        client.write(0, station=2)
        client.write(1 << 50, count=2)
        for name, value in client.counters().items():
            if name in expected:
                expected[name] += value

    with contextlib.ExitStack() as stack:
        events = {name: stack.enter_context(PerfEvent(name)) for name in EVENTS}
        first, second = open_client(), open_client()
        ynl.flush({"id": second.id})
        work(first)
        first.reset()
        work(first)
        first.close()
        work(second)
        assert {name: event.read() for name, event in events.items()} == expected
    assert all(expected[name] for name in [*OUTCOMES[1:], "faults", "maps", "outside_changes"])


def test_an_event_counts_only_while_it_is_enabled(client):
    client.write(0)
    with PerfEvent("requests", cpu=1) as event:
        client.write(0, count=2)
        fcntl.ioctl(event.fd, DISABLE)
        client.write(0, count=4)
        fcntl.ioctl(event.fd, ENABLE)
        client.write(0, count=8)
        assert event.read() == 10
        fcntl.ioctl(event.fd, RESET)
        client.write(0)
        assert event.read() == 1


def test_the_filter_picks_one_gpu(open_client):
    with PerfEvent("requests", gpu=0) as zero, PerfEvent("requests", gpu=3) as three:
        for gpu in range(5):
            open_client(gpu).write(0, count=gpu + 1)
        assert (zero.read(), three.read()) == (1, 4)


@pytest.mark.heavy
def test_perf_finds_the_pmu_for_each_combination_of_terms(open_client):
    expected = {"": 15, ",gpu=0": 3, ",nic=0": 5, ",nic=1": 10, ",gpu=0,nic=0": 1,
                ",nic=1,gpu=1": 8, ",station=0": 15, ",source=1": 0,
                ",gpu=1,station=0,source=0": 12}
    events = ",".join(f"linkmmu/requests{terms}/" for terms in expected)
    with subprocess.Popen(["perf", "stat", "-a", "-x;", "-e", events, "sh", "-c", "echo; cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as perf:
        perf.stdout.readline()
        for place, label in enumerate([(0, 0), (0, NIC), (1, 0), (1, NIC)]):
            open_client(*label).write(0, count=1 << place)
        lines = perf.communicate()[1].splitlines()
    assert [line.split(";")[0] for line in lines] == [*map(str, expected.values())], lines


def test_the_filters_pick_a_station_and_a_source(open_client):
    client = open_client(gpu=1)
    client.map()
    client.write(0)
    filters = [{"station": 0}, {"source": 0}, {"station": 1, "source": 1023},
               {"gpu": 1, "nic": 0, "station": 1}, {"gpu": 0, "source": 0}]
    with contextlib.ExitStack() as stack:
        events = [stack.enter_context(PerfEvent("requests", **terms)) for terms in filters]
        l2_hits = stack.enter_context(PerfEvent("l2_hit", source=0))
        for place, (station, source) in enumerate([(0, 0), (0, 1023), (1, 0), (1, 1023)]):
            client.write(0, station=station, source=source, count=1 << place)
        assert [event.read() for event in events] == [3, 5, 8, 12, 0]
        assert l2_hits.read() == 1


@pytest.mark.parametrize("how, refusal", [
    ({"period": 1000}, errno.EOPNOTSUPP),
    ({"pid": 0, "cpu": -1}, errno.EINVAL),
    ({"pid": 0}, errno.EINVAL),
    ({"event": 1}, errno.EINVAL),
    ({"event": len(COUNTERS) + 1}, errno.EINVAL),
    ({"config1": 1}, errno.EINVAL),
    ({"gpu": 1 << 32}, errno.EINVAL),
    ({"event": "maps", "station": 0}, errno.EINVAL),
])
def test_it_refuses_sampling_tasks_and_unknown_events(how, refusal):
    with pytest.raises(OSError) as error:
        PerfEvent(**{"event": "walk", **how})
    assert error.value.errno == refusal


def test_it_refuses_an_unprivileged_user():
    with as_nobody(), pytest.raises(PermissionError):
        PerfEvent("walk")


@pytest.mark.heavy
@pytest.mark.both_stock_kernels
def test_perf_stat_counts_a_run_exactly(linkmmu):
    names = [*EVENTS, *(f"walk,gpu={gpu}" for gpu in range(9))]
    result = subprocess.run(
        ["perf", "stat", "-a", "-x;", "-e", ",".join(f"linkmmu/{name}/" for name in names), "--",
         linkmmu.path, "run", "alltoall", "--gpus", "8", "--size", "1M", "--workers", "2",
         "--set", "page_size=4K", "--json"], capture_output=True, text=True, check=True)
    run = json.loads(result.stdout)
    counts = dict(zip(names, (int(line.split(";")[0]) for line in result.stderr.splitlines())))

    assert {name: counts[name] for name in OUTCOMES} == run["outcomes"]
    assert counts["bytes"] == run["bytes_translated"]
    assert counts["walk_reads"] == run["counters"]["walk_reads"]
    assert [counts[name] for name in names[len(EVENTS):]] == [counts["walk"] / 8] * 8 + [0]


@pytest.mark.heavy
def test_perf_list_shows_the_events():
    listed = subprocess.check_output(["perf", "list", "--raw-dump", "pmu"], text=True).split()
    assert {name for name in listed if name.startswith("linkmmu/")} == \
        {f"linkmmu/{name}/" for name in EVENTS}
