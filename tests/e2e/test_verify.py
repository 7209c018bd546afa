# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""--verify: real data through every layout and page size, its limits, and its pins."""

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from conftest import names

CLONE_NEWUSER = 0x10000000
KIB = 1 << 10
MIB = 1 << 20
NOBODY = 65534
PAGE = 4 * KIB


def alltoall(gpus, size, *settings):
    return ["run", "alltoall", "--gpus", gpus, "--size", size, *(f"--set={s}" for s in settings)]


@pytest.mark.heavy
@pytest.mark.parametrize("layout", ["shared", "per-source"])
@pytest.mark.parametrize("page_size", ["4K", "2M", "1G"])
def test_every_byte_arrives(linkmmu, page_size, layout):
    run = linkmmu.json(
        *alltoall(8, "16M", f"page_size={page_size}", f"layout={layout}"), "--verify"
    )
    assert run["verified"] is True
    assert run["bytes_verified"] == 8 * 16 * MIB
    assert run["bytes_translated"] == 8 * 4 * 2 * MIB


@pytest.mark.parametrize(
    "gpus, share, settings",
    [
        (3, 5003, ["page_size=4K", "layout=per-source", "node_gpus=2"]),
        pytest.param(7, 5003, ["page_size=4K", "layout=per-source"], marks=pytest.mark.heavy),
        pytest.param(5, 70001, ["page_size=1G", "node_gpus=2"], marks=pytest.mark.heavy),
        pytest.param(2, 1, ["node_gpus=1"], marks=pytest.mark.heavy),
        pytest.param(3, 9999, ["page_size=4K"], marks=pytest.mark.heavy),
        pytest.param(6, 3 * MIB + 1, ["layout=per-source"], marks=pytest.mark.heavy),
        pytest.param(33, 257, ["layout=per-source", "layout.stride=2T"], marks=pytest.mark.heavy),
    ],
)
def test_odd_shapes_verify_and_keep_their_timing(linkmmu, gpus, share, settings):
    command = alltoall(gpus, gpus * share, *settings)
    run = linkmmu.json(*command, "--verify")
    assert run.pop("verified") is True
    assert run.pop("bytes_verified") == gpus * gpus * share
    assert run == linkmmu.json(*command)


@pytest.mark.heavy
def test_too_little_memory_is_refused(linkmmu):
    message = linkmmu.refuses(*alltoall(8, "16T", "page_size=1G"), "--verify", status=1)
    assert names(message, "--verify", "256 TiB", "--size")


@pytest.mark.host_only
def test_page_tables_that_cannot_fit_are_refused(linkmmu):
    message = linkmmu.refuses(*alltoall(1024, "32G", "page_size=4K", "layout=per-source"), status=1)
    assert names(message, "page tables", "pages")


@pytest.fixture
def join_small_cgroup():
    root = Path("/sys/fs/cgroup")
    (root / "cgroup.subtree_control").write_text("+memory")
    job = root / f"linkmmu-test-{os.getpid()}"
    step = job / "step"
    step.mkdir(parents=True)
    (job / "memory.max").write_text("64M")
    yield lambda: (step / "cgroup.procs").write_text("0")
    step.rmdir()
    job.rmdir()


@pytest.mark.guest_only
@pytest.mark.heavy
def test_a_parent_cgroups_limit_counts(linkmmu, join_small_cgroup):
    how = {"preexec_fn": join_small_cgroup}
    message = linkmmu.refuses(*alltoall(8, "8M"), "--verify", status=1, **how)
    assert names(message, "memory", "cgroup")
    assert linkmmu.json(*alltoall(8, "1M"), "--verify", **how)["verified"]


def with_lock_limit(soft, hard, user=NOBODY):
    """The user stays in root's group, which may open the device."""

    def prepare():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (soft, hard))
        os.setuid(user)

    return {"preexec_fn": prepare}


@pytest.mark.guest_only
def test_the_lock_limit_is_refused_to_the_page(linkmmu):
    command = [*alltoall(2, "512K"), "--verify"]
    message = linkmmu.refuses(*command, status=1, **with_lock_limit(0, MIB - PAGE))
    assert names(message, "1 MiB", "RLIMIT_MEMLOCK", "1020 KiB", "ulimit -l 1024")
    assert linkmmu.json(*command, **with_lock_limit(0, MIB))["verified"]


@pytest.mark.guest_only
@pytest.mark.heavy
def test_the_lock_limit_binds_neither_root_nor_the_local_backend(linkmmu):
    command = [*alltoall(2, "512K"), "--verify"]
    assert linkmmu.json(*command, **with_lock_limit(0, 0, user=0))["verified"]
    assert linkmmu.json(*command, backend="local", **with_lock_limit(0, 0))["verified"]


@pytest.mark.guest_only
@pytest.mark.heavy
def test_the_lock_limit_binds_the_root_of_a_user_namespace(linkmmu):
    def become_a_containers_root():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (PAGE, PAGE))
        assert ctypes.CDLL(None).unshare(CLONE_NEWUSER) == 0
        Path("/proc/self/uid_map").write_text("0 0 1")

    command = [*alltoall(2, "512K"), "--verify"]
    message = linkmmu.refuses(*command, status=1, preexec_fn=become_a_containers_root)
    assert names(message, "1 MiB", "RLIMIT_MEMLOCK", "4 KiB")


def pins():
    """How many pages were ever pinned, and how many still are."""
    Path("/proc/sys/vm/stat_refresh").write_text("1")
    counts = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
    acquired = int(counts["nr_foll_pin_acquired"])
    return acquired, acquired - int(counts["nr_foll_pin_released"])


@pytest.mark.guest_only
def test_a_run_pins_its_outputs_and_leaves_none_pinned(linkmmu):
    acquired, held = pins()
    linkmmu(*alltoall(2, "256K"), "--verify")
    assert pins() == (acquired + 2 * 256 * KIB // PAGE, held)


@contextlib.contextmanager
def run_that_pins(linkmmu, **how):
    """Holds up to 64 MiB until it is killed at the end of the block."""
    _, held = pins()
    # Requests of four bytes, one by one, keep it busy.
    command = alltoall("2", "32M", "node_gpus=1", "fabric.request=4", "fabric.burst=4")
    with subprocess.Popen([linkmmu.path, *command, "--verify", "--backend=kernel"], **how) as run:
        try:
            while run.poll() is None and pins()[1] == held:
                time.sleep(0.01)
            yield
        finally:
            run.kill()
    assert run.returncode == -signal.SIGKILL


@pytest.mark.guest_only
def test_sigkill_leaves_nothing_pinned(linkmmu):
    _, held = pins()
    with run_that_pins(linkmmu):
        assert pins()[1] > held
    assert pins()[1] == held


@pytest.mark.guest_only
@pytest.mark.heavy
def test_a_users_runs_share_the_lock_limit(linkmmu):
    command = [*alltoall(2, "512K"), "--verify"]
    with run_that_pins(linkmmu, **with_lock_limit(0, 64 * MIB)):
        message = linkmmu.refuses(*command, status=1, **with_lock_limit(0, MIB))
    assert names(message, "1 MiB", "other pins")
