# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The netlink family, through the kernel's own client and the spec."""

import contextlib
import copy
import ctypes
import errno
import fcntl
import mmap
import os
import random
import resource
import select
import socket
import struct
import threading
from pathlib import Path

import pytest

from conftest import names
from live import (NOBODY, NS, PAGE, PREFETCH, Client, PerfEvent, as_nobody, debugfs, meanwhile,
                  system_call)

pytest_plugins = "live"
pytestmark = pytest.mark.guest_only

SOL_NETLINK, NETLINK_GENERIC, JOIN, LEAVE = 270, 16, 1, 2


def tune(ynl, client, **settings):
    config = {name.replace("_", "-"): value for name, value in settings.items()}
    return ynl.set({"id": client.id, "config": config})


def refusal(ynl, operation, request):
    """The errno and the extended acknowledgement."""
    with pytest.raises(ynl.Error) as error:
        ynl.do(operation, request)
    return error.value.error, error.value.nl_msg.extack


def events_group(ynl):
    return ynl.nlproto.genl_family["mcast"]["events"]


def as_ioctl_names(counters):
    return {name.replace("-", "_"): value for name, value in counters.items()}


def test_get_gives_the_owner_and_what_it_would_read(ynl, open_client):
    comm = Path("/proc/self/comm")
    name = comm.read_bytes().strip()
    comm.write_bytes(b"a\x1b\xff b")
    with as_nobody():
        client = open_client(gpu=7)
    comm.write_bytes(name)
    client.reset()
    client.map()
    for page in [0, 0, 1, 99]:
        client.write(page * PAGE, count=page + 2, station=page % 2)

    got = ynl.get({"id": client.id})
    assert as_ioctl_names(got.pop("counters")) == client.counters()
    config = got.pop("config")
    assert (config["l2-entries"], config["pwc3-entries"], config["l1-policy"]) == (512, 128, "lru")
    assert got == {"id": client.id, "gpu": 7, "nic": 0, "pid": os.getpid(), "uid": NOBODY,
                   "comm": r"a\x1b\xff b", "resets": 1}


def test_each_attribute_changes_its_own_setting_and_no_other(ynl, linkmmu, client):
    config = ynl.get({"id": client.id})["config"]
    changes = [
        ("flags", ["flush-on-map"], "flush_on_map", True), ("seed", 9, "seed", 9),
        *((f"l{level}-{name}", value, f"l{level}.{name.removesuffix('-ps')}", shown)
          for level in (1, 2) for name, value, shown in [
              ("entries", 48 * level, 48 * level), ("ways", 4 * level, 4 * level),
              ("latency-ps", level * NS, f"{level}ns"), ("mshrs", 4 + level, 4 + level),
              ("policy", *[["fifo", "srrip"][level - 1]] * 2), ("index", "hash", "hash")]),
        *((f"pwc{level}-entries", 6 * level, "pwc.entries", "0/6/12/18") for level in range(4)),
        ("pwc-ways", 3, "pwc.ways", 3), ("pwc-latency-ps", 3 * NS, "pwc.latency", "3ns"),
        ("walkers", 7, "walkers", 7), ("read-latency-ps", 4 * NS, "walk.read_latency", "4ns"),
        ("invalidate-latency-ps", 5 * NS, "invalidate.latency", "5ns"),
        ("prefetcher", "next-page", "prefetcher", "next-page"),
    ]
    for attribute, value, _, _ in changes:
        config[attribute] = set(value) if attribute == "flags" else value
        assert ynl.set({"id": client.id, "config": {attribute: value}})["config"] == config
    assert linkmmu.json("list", backend=None)["config"] == \
        {"stations": 16, "page_size": "2M", **{key: shown for _, _, key, shown in changes}}

    # What changes nothing is no change, and a reset undoes none.
    assert ynl.set({"id": client.id, "config": config})["config"] == config
    client.reset()
    assert client.counters()["outside_changes"] == len(changes)


@pytest.mark.parametrize("config, cause, attribute", [
    ({"stations": 8}, errno.EINVAL, "stations"),
    ({"page-size": 4096}, errno.EINVAL, "page-size"),
    ({"l2-ways": 3}, errno.EINVAL, "l2-ways"),
    ({"l1-entries": 3, "l2-entries": 33}, errno.EINVAL, "l2-entries"),
    ({"pwc0-entries": 2, "pwc2-entries": 5}, errno.EINVAL, "pwc2-entries"),
    ({"walkers": 0}, errno.EINVAL, "walkers"),
    ({"l1-latency-ps": 1 << 63}, errno.EINVAL, "l1-latency-ps"),
    ({"l1-policy": "best"}, errno.EOPNOTSUPP, "l1-policy"),
    ({"l2-policy": "x" * 16}, errno.EINVAL, "l2-policy"),
    ({"l2-index": 2}, errno.EOPNOTSUPP, "l2-index"),
    ({"flags": 2}, errno.EINVAL, "flags"),
    ({"flags": 1 << 31}, errno.EOPNOTSUPP, "flags"),
    ({"l1-entries": 1 << 31}, errno.ENOSPC, "l1-entries"),
])
def test_a_refusal_names_the_attribute_and_changes_nothing(ynl, client, config, cause, attribute):
    before = ynl.get({"id": client.id})
    error, extack = refusal(ynl, "set", {"id": client.id, "config": {"seed": 5, **config}})
    assert (error, extack["bad-attr"]) == (cause, f".config.{attribute}")
    assert ynl.get({"id": client.id}) == before


def test_a_request_must_name_an_open_link_mmu(ynl, client):
    assert refusal(ynl, "flush", {})[1]["miss-type"] == "id"
    assert refusal(ynl, "set", {"id": client.id})[1]["miss-type"] == "config"
    client.close()
    error, extack = refusal(ynl, "get", {"id": client.id})
    assert (error, extack["bad-attr"]) == (errno.ENOENT, ".id")


def test_a_dump_refuses_an_id_instead_of_ignoring_it(ynl, client):
    with pytest.raises(ynl.Error, match="dump.*attributes"):
        ynl.dump("get", {"id": client.id})


def test_a_flush_makes_it_cold(ynl, client):
    assert [client.write(0), client.write(0)] == [("walk", 1280), ("l1_hit", 50)]
    counters = ynl.flush({"id": client.id})["counters"]
    assert (counters["outside-changes"], counters["invalidations"]) == (1, 1)
    assert client.write(0) == ("walk", 1280)


def test_a_new_latency_applies_to_warm_caches(ynl, client):
    client.write(0)
    tune(ynl, client, l1_latency_ps=10 * NS, l2_latency_ps=20 * NS, read_latency_ps=100 * NS)
    assert [client.write(0), client.write(0, station=1), client.write(PAGE)] == \
        [("l1_hit", 10), ("l2_hit", 30), ("walk", 180)]


@pytest.mark.parametrize("policy", ["lru", "random", "srrip"])
def test_changes_that_leave_the_shapes_alone_disturb_nothing(ynl, open_client, policy):
    tuned, twin = open_client(), open_client()
    for client in tuned, twin:
        client.map()
        tune(ynl, client, l1_entries=4, l1_mshrs=2, l2_entries=8, l2_mshrs=3, walkers=2,
             l1_policy=policy, l2_policy=policy)
    draw = random.Random(1).randrange
    for step in range(200):
        if step % 10 == 0:
            tune(ynl, tuned, invalidate_latency_ps=step)
        request = {"npa": draw(12) * PAGE, "station": draw(2), "at_ns": step * 150}
        assert tuned.write(**request) == twin.write(**request)
    assert {**tuned.counters(), "outside_changes": 1} == twin.counters()
    assert twin.counters()["l2_evictions"] and twin.counters()["walker_wait_ps"]


def test_a_resize_keeps_the_entries_that_were_used_last(ynl, client):
    for page in [*range(8), 5, 1, 2]:
        client.write(page * PAGE)
    tune(ynl, client, l1_entries=3, l2_entries=4096)
    assert [client.write(page * PAGE)[0] for page in [5, 1, 2, 0, 7]] == \
        ["l1_hit"] * 3 + ["l2_hit"] * 2


def test_a_resize_keeps_what_is_under_way(ynl, client):
    for page in range(40):
        assert client.write(page * PAGE, at_ns=0) == ("walk", 1280)
    tune(ynl, client, l1_entries=64, l2_entries=64, walkers=1)
    assert client.write(0, at_ns=100) == ("l1_pending", 1180)
    assert client.write(0, at_ns=100, station=1) == ("l2_pending", 1180)
    assert client.write(40 * PAGE, at_ns=100) == ("walk", 1500)

    # The walk caches now await the fills of 40 old walkers and of as many new ones.
    tune(ynl, client, walkers=64)
    client.map(npa=1 << 50, length=64 << 30, size=1 << 30)
    for page in range(63):
        assert client.write((1 << 50) + (page << 30), at_ns=100)[0] == "walk"


@pytest.mark.parametrize("settings", [{"l1_entries": 0}, {"l1_latency_ps": 1}])
def test_an_invalidation_still_waits_for_requests_from_before(ynl, client, settings):
    client.write(0)
    tune(ynl, client, l1_latency_ps=9000 * NS)
    client.write(0, at_ns=2000)
    tune(ynl, client, **settings)
    client.write(0, at_ns=2001)
    assert client.invalidate(0) == 11000 * NS


@pytest.mark.parametrize("settings, victims", [({"walkers": 7}, 2), ({"l1_policy": "fifo"}, 1)])
def test_prefetches_are_followed_across_a_change(ynl, client, settings, victims):
    tune(ynl, client, l1_entries=2)
    expected = {"prefetch_useful": 1, "prefetch_late": 1, "prefetch_redundant": 1,
                "prefetch_victims": victims}
    with contextlib.ExitStack() as stack:
        events = {name: stack.enter_context(PerfEvent(name)) for name in expected}
        client.write(0)
        client.write(PAGE)
        client.write(2 * PAGE, op=PREFETCH)
        client.write(3 * PAGE, op=PREFETCH, at_ns=9000)
        client.write(3 * PAGE, op=PREFETCH, at_ns=9000)

        # Page 2 has replaced page 0 by now, and page 3 will replace page 1.
        tune(ynl, client, **settings)
        assert client.write(3 * PAGE, at_ns=9000)[0] == "l1_pending"
        assert [client.write(page * PAGE)[0] for page in [2, 0, 1]] == \
            ["l1_hit", "l2_hit", "l2_hit"]
        assert {name: event.read() for name, event in events.items()} == expected
    assert expected.items() <= as_ioctl_names(ynl.get({"id": client.id})["counters"]).items()


def test_a_resize_does_not_hide_a_stale_entry(ynl, client):
    client.write(0)
    client.unmap(0, invalidate=False)
    tune(ynl, client, l1_entries=8)
    client.write(0)
    assert client.counters()["stale_uses"] == 1


def test_a_resize_is_charged_to_the_owners_cgroup(ynl, open_client):
    root = Path("/sys/fs/cgroup")
    group = root / "linkmmu-owner"
    (root / "cgroup.subtree_control").write_text("+memory")
    group.mkdir()
    (group / "cgroup.procs").write_text("0")
    client = open_client()
    (root / "cgroup.procs").write_text("0")

    def charged():
        return int((group / "memory.current").read_text())

    try:
        before = charged()
        tune(ynl, client, l2_entries=1 << 17)
        assert charged() - before > 40 << 17
        client.close()
        assert charged() - before < 1 << 20
    finally:
        group.rmdir()


def test_all_of_it_needs_cap_net_admin(ynl, client):
    with as_nobody():
        for operation in "get", "set", "flush":
            assert refusal(ynl, operation, {"id": client.id})[0] == errno.EPERM
        with pytest.raises(ynl.Error, match="not permitted"):
            ynl.dump("get", {})
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC) as listener:
            with pytest.raises(PermissionError):
                listener.setsockopt(SOL_NETLINK, JOIN, events_group(ynl))


def test_opens_faults_and_closes_are_announced_in_sequence(ynl, open_client):
    ynl.sock.setsockopt(SOL_NETLINK, JOIN, events_group(ynl))
    client = open_client(gpu=4)
    client.map(rights=1)
    client.write(PAGE + 256, at_ns=7, station=3, source=9)
    client.write(0, count=2)
    counters = client.counters()
    client.close()
    ynl.check_ntf()
    ynl.sock.setsockopt(SOL_NETLINK, LEAVE, events_group(ynl))

    names = [event["name"] for event in ynl.async_msg_queue]
    opened, fault, *_, closed = events = [event["msg"] for event in ynl.async_msg_queue]
    assert names == ["open-ntf", *["fault-ntf"] * (len(events) - 2), "close-ntf"]
    assert [event["sequence"] - opened["sequence"] for event in events] == [*range(len(events))]
    assert (opened["id"], opened["pid"]) == (client.id, os.getpid())
    assert fault == {"sequence": opened["sequence"] + 1, "id": client.id, "gpu": 4, "nic": 0,
                     "time-ps": 7 * NS, "npa": PAGE + 256, "count": 1, "station": 3, "source": 9,
                     "op": "write", "status": "protection-violation", "cause": "rights"}
    assert sum(event.get("count", 0) for event in events) == counters["faults"] == 3
    assert as_ioctl_names(closed["counters"]) == counters


@pytest.mark.heavy
@pytest.mark.both_stock_kernels
def test_a_dump_is_right_while_a_thousand_come_and_go(linkmmu, open_client):
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    clients = [open_client() for _ in range(1280)]
    passing, staying = clients[::5], {c.id for i, c in enumerate(clients) if i % 5}

    def replace_one():
        passing.pop(0).close()
        passing.append(open_client())

    def dump():
        rows = linkmmu("list", backend=None).stdout.splitlines()[1:]
        return [int(row.split()[0]) for row in rows]

    with meanwhile(replace_one):
        dumps = [dump(), dump()]
    dumps.append(dump())
    for ids in dumps:
        assert ids == sorted(set(ids)) and staying <= set(ids)
    assert dumps[0] != dumps[1]
    assert set(dumps[-1]) == staying | {client.id for client in passing}


def test_changes_reads_and_closes_may_race(ynl):
    clients, changed, requests = [Client()], threading.Event(), 0
    clients[0].close()
    draw = random.Random(2).choice

    def change():
        client = clients[-1]
        try:
            tune(ynl, client, l1_entries=draw([0, 2, 64]), l2_entries=draw([0, 2, 64]),
                 pwc3_entries=draw([0, 2]), walkers=draw([1, 9]))
            changed.set()
            ynl.dump("get", {})
            ynl.flush({"id": client.id})
        except ynl.Error as error:
            assert error.error == errno.ENOENT

    def read():
        try:
            debugfs(clients[-1], draw(["tlbs", "page_table"]))
        except OSError as error:
            assert error.errno in (errno.ENOENT, errno.EIO)

    with PerfEvent("requests") as event, meanwhile(change, read):
        for _ in range(12):
            with contextlib.closing(Client()) as client:
                client.map()
                clients.append(client)
                changed.clear()
                for step in range(100000):
                    client.write(step % 64 * PAGE, at_ns=step * 100, station=step % 2)
                    requests += 1
                    if step > 16 and changed.is_set():
                        break
                assert changed.is_set()
        assert event.read() == requests


@contextlib.contextmanager
def stalled(client):
    """Holds it inside an ioctl, on a page that userfaultfd does not supply."""
    USERFAULTFD, UFFDIO_API, UFFDIO_REGISTER = 323, 0xC018AA3F, 0xC020AA00
    page = mmap.mmap(-1, 4096, flags=mmap.MAP_PRIVATE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    faults = system_call(USERFAULTFD, os.O_NONBLOCK | os.O_CLOEXEC)
    fcntl.ioctl(faults, UFFDIO_API, struct.pack("3Q", 0xAA, 0, 0))
    fcntl.ioctl(faults, UFFDIO_REGISTER, struct.pack("4Q", address, 4096, 1, 0))

    def submit():
        with contextlib.suppress(OSError):
            client.submit(address)

    thread = threading.Thread(target=submit)
    thread.start()
    try:
        assert select.select([faults], [], [], 60)[0]
        yield
        assert thread.is_alive()
    finally:
        os.close(faults)
        thread.join()


@pytest.mark.heavy
def test_an_owners_close_does_not_wait_for_a_stalled_peer(ynl, client):
    SET_NAME, OPEN_NAME = 64, 65
    peer = copy.copy(client)
    client.call(SET_NAME, "8x64si4x", b"stalled", 0)
    peer.fd = client.call(OPEN_NAME, "8x64si4x", b"stalled", 0)[1]
    with contextlib.closing(peer):
        with stalled(peer):
            client.close()
            with pytest.raises(OSError, match="No such device"):
                peer.counters()
        assert ynl.dump("get", {}) == []


@pytest.mark.heavy  # and the debug kernel has no userfaultfd
@pytest.mark.both_stock_kernels
def test_a_stalled_client_holds_nobody_up(ynl, linkmmu, client, open_client):
    client.write(0)
    with stalled(client), PerfEvent("requests") as event:
        other = open_client()
        other.write(0, count=2)
        assert [mmu["counters"]["requests"] for mmu in ynl.dump("get", {})] == [1, 2]
        assert event.read() == 2

        result = linkmmu("flush", "--all", backend=None, status=1)
        assert names(result.stdout, "1 Link MMU")
        assert names(result.stderr, f"Link MMU {client.id}", "owner", "call")
        with pytest.raises(OSError, match="busy"):
            debugfs(client, "tlbs")
    assert ynl.flush({"id": client.id})["counters"]["outside-changes"] == 1
