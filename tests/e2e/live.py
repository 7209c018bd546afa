# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the test_live_*.py files share: a client to watch, and the means of watching it.

They import it before pytest loads it for its fixtures, so PYTEST_DONT_REWRITE.
"""

import contextlib
import ctypes
import fcntl
import json
import os
import re
import struct
import subprocess
import sys
import threading
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SPEC = PROJECT / "Documentation" / "netlink" / "specs" / "linkmmu.yaml"
HEADER = (PROJECT / "uapi" / "linux" / "linkmmu_netlink.h").read_text()

# In the order of struct linkmmu_counters, after the id.
COUNTERS = re.findall(r"^\tATTR\(\w+, ([a-z]\w+),", HEADER, re.MULTILINE)
OUTCOMES = ["l1_hit", "l1_pending", "l2_hit", "l2_pending", "walk"]
PAGE = 2 << 20
NS = 1000
NOBODY = 65534
WRITE, PREFETCH = 1, 5
NIC = 2

libc = ctypes.CDLL(None, use_errno=True)


def system_call(number, *args):
    result = libc.syscall(number, *(ctypes.c_long(a) if isinstance(a, int) else a for a in args))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


class Client:
    """One open file of /dev/linkmmu."""

    GET_CONFIG, SET_CONFIG, GET_COUNTERS, RESET, MAP, UNMAP, INVALIDATE = range(2, 9)
    SUBMIT = 12

    def __init__(self, gpu=0, flags=0):
        self.fd = os.open("/dev/linkmmu", os.O_RDWR)
        self.done_ps = 0
        self.id = self.call(self.GET_COUNTERS, "Q504x", 0)[0]
        if gpu or flags:
            *_, rest = self.call(self.GET_CONFIG, "4xII500s", 0, 0, b"")
            self.call(self.SET_CONFIG, "4xII500s", flags, gpu, rest)

    def close(self):
        if self.fd is not None:
            os.close(self.fd)
        self.fd = None

    def call(self, number, layout, *fields):
        """An ioctl whose struct, after its size and its reason, has this layout."""
        layout = struct.Struct("=II" + layout)
        args = bytearray(layout.pack(layout.size, 0, *fields))
        fcntl.ioctl(self.fd, 0xBD00 | number, args)
        return layout.unpack(args)[2:]

    def counters(self):
        values = self.call(self.GET_COUNTERS, f"8x{len(COUNTERS)}Q", *[0] * len(COUNTERS))
        return dict(zip(COUNTERS, values))

    def reset(self):
        self.call(self.RESET, "8x")
        self.done_ps = 0

    def map(self, npa=0, length=64 * PAGE, spa=1 << 40, size=PAGE, rights=7, source=0xFFFF):
        self.call(self.MAP, "IHH8x4Q8x", 1, rights, source, npa, spa, length, size)

    def unmap(self, npa, length=PAGE, invalidate=True):
        self.call(self.UNMAP, "I12xQQ16x", 1 if invalidate else 3, npa, length)

    def invalidate(self, npa):
        """When it is done."""
        return self.call(self.INVALIDATE, "I12x3Q", 1, npa, 1, 0)[-1]

    def submit(self, bursts, count=1, completions=0):
        self.call(self.SUBMIT, "4xHHQQII8x", 48, 48, bursts, completions, count, 65536)

    def write(self, npa, station=0, at_ns=None, count=1, source=0, op=WRITE):
        """The outcome and the latency in ns. By default it waits for all before it."""
        time_ps = self.done_ps if at_ns is None else at_ns * NS
        burst = ctypes.create_string_buffer(
            struct.pack("=4QI3HBB4x", time_ps, 0, npa, 0, count, 256, station, source, op, 0))
        done = ctypes.create_string_buffer(48 * count)
        self.submit(ctypes.addressof(burst), completions=ctypes.addressof(done))
        done_ps, outcome = struct.unpack_from("=8xQ24xB", done)
        self.done_ps = max(self.done_ps, done_ps)
        return OUTCOMES[outcome], (done_ps - time_ps) // NS


@pytest.fixture
def open_client():
    """Opens clients, and closes them after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda gpu=0, flags=0: stack.enter_context(contextlib.closing(Client(gpu, flags)))


@pytest.fixture
def client(open_client):
    """One with 64 pages mapped."""
    client = open_client()
    client.map()
    return client


@pytest.fixture(scope="module")
def ynl():
    """The kernel's own client, with the spec. Its errors are ynl.Error."""
    if "lib.ynl" not in sys.modules:
        source = subprocess.check_output([PROJECT / "scripts/kernel", "source"], text=True)
        sys.path.append(f"{source.strip()}/tools/net/ynl")
    from lib import ynl

    # It would remember the family's number from before a reload of the module.
    ynl.genl_family_name_to_id = None
    family = ynl.YnlFamily(str(SPEC), schema="")
    family.Error = ynl.NlError
    # A socket gets no events until it has a port, which its first request would give it.
    family.sock.bind((0, 0))
    with family.sock:
        yield family


@contextlib.contextmanager
def as_nobody():
    """Without any capability, but still in the device's group."""
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@contextlib.contextmanager
def meanwhile(*actions):
    """Repeats each action in a thread of its own, at least once."""
    stop, failures = threading.Event(), []

    def repeat(action):
        try:
            action()
            while not stop.is_set():
                action()
        except Exception as failure:
            failures.append(failure)

    threads = [threading.Thread(target=repeat, args=[action]) for action in actions]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        assert failures == []


@contextlib.contextmanager
def started(*args):
    """The command in the background."""
    with subprocess.Popen([PROJECT / "build/linkmmu", *map(str, args)], text=True, cwd=PROJECT,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def debugfs(client, name):
    """The rows of one of its files, as dictionaries."""
    text = Path(f"/sys/kernel/debug/linkmmu/{client.id}/{name}").read_text()
    headings, *rows = map(str.split, text.splitlines())
    assert all(len(row) == len(headings) for row in rows)
    return [dict(zip(headings, row)) for row in rows]


class PerfEvent:
    """A running event of the PMU, without the perf command."""

    PERF_EVENT_OPEN = 298
    SYSFS = Path("/sys/bus/event_source/devices/linkmmu")

    def __init__(self, event, config1=0, period=0, pid=-1, cpu=0, **terms):
        if isinstance(event, str):
            event = int((self.SYSFS / "events" / event).read_text().removeprefix("event="))
        (sysfs,) = (pmu for pmu in self.SYSFS.parent.glob("*linkmmu*")
                    if set(os.listdir(pmu / "format")) == {"event", *terms})
        for term, value in terms.items():
            config1 |= value << int(re.search(r":(\d+)", (sysfs / "format" / term).read_text())[1])
        pmu = int((sysfs / "type").read_text())
        attributes = struct.pack("=IIQQ32xQ8x", pmu, 72, event, period, config1)
        self.fd = system_call(self.PERF_EVENT_OPEN, ctypes.create_string_buffer(attributes),
                              pid, cpu, -1, 0)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.close(self.fd)

    def read(self):
        return struct.unpack("=Q", os.read(self.fd, 8))[0]
