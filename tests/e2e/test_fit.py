# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A run under a limit on its memory is refused at once, or completes."""

import fcntl
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest

from sweeps import csv_rows, wait_for

pytestmark = pytest.mark.host_only

MIB = 1 << 20
REFUSAL = r"needs ([0-9.]+) MiB of memory, but RLIMIT_\w+ \(ulimit -[vd]\) allows ([0-9.]+) MiB"


def capped(mib, limit=resource.RLIMIT_AS):
    return {"preexec_fn": lambda: resource.setrlimit(limit, (int(mib * MIB),) * 2)}


def need_under(linkmmu, words, mib, limit=resource.RLIMIT_AS):
    need, allowed = re.search(REFUSAL, linkmmu.refuses(*words, status=1,
                                                       **capped(mib, limit))).groups()
    assert float(allowed) == mib
    return float(need)


def peak_mib(linkmmu, words):
    """The address space that the kernel has seen it take, read while it waits to print."""
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    with subprocess.Popen([linkmmu.path, *words, "--backend", "local"], stdout=writer,
                          **capped(4096)) as run:
        wait_for(lambda: "pipe_w" in Path(f"/proc/{run.pid}/wchan").read_text())
        status = Path(f"/proc/{run.pid}/status").read_text()
        run.kill()
    os.close(reader)
    os.close(writer)
    return int(re.search(r"VmPeak:\s*(\d+)", status)[1]) / 1024


@pytest.mark.parametrize("words", [
    "alltoall --gpus 128 --size 4M --workers 4",
    "alltoall --gpus 16 --size 1M --preset nvl72",
    "alltoall --gpus 32 --size 8M --set page_size=4K --warm prefetch",
    "alltoall --gpus 8 --size 4M --verify",
    "alltoall --gpus 32 --size 1M --preset nvl72 --warm pretranslate",
    "allreduce --gpus 12 --size 4M --preset nvl72",
    "allreduce --gpus 8 --size 64M --preset h100 --algo ring --warm prefetch",
    "allreduce --gpus 8 --size 4M --preset h100 --verify",
    "allreduce --gpus 32 --size 64K --preset h100-ib --set nic.l1.entries=65536",
    "allreduce --gpus 8 --size 1M --preset h100-roce --set ranks=0-3/252-255",
    "allreduce --gpus 64 --size 4M",
    "allreduce --gpus 128 --size 4M",
    "allreduce --gpus 64 --size 4M --algo direct",
    "allreduce --gpus 64 --size 1M --algo switch",
    "random --gpus 8 --size 64G",
    "random --gpus 32 --size 5000001M --set page_size=8K --set layout=per-source",
    "random --gpus 8 --size 1G --set random.op=read --iters 2",
    "random --gpus 4 --size 1G --set random.op=atomic --set random.access=4K "
    "--set random.count=256 --verify",
    "moe --model tests/samples/moe_config.json --gpus 64 --tokens 32",
])
def test_the_need_that_it_names_is_enough_and_not_far_more(linkmmu, words):
    words = ["run", *words.split()]
    need = need_under(linkmmu, words, 18)
    assert linkmmu(*words, **capped(need + 1)).stdout
    assert need < 2.5 * peak_mib(linkmmu, words)


@pytest.mark.parametrize("command", ["run", "size", "sweep"])
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_a_run_of_hours_is_refused_before_it_starts(linkmmu, command, limit):
    words = [command, "alltoall", "--gpus", 256, "--size", "64G", "--set", "fabric.burst=256"]
    message = linkmmu(*words, status=1, **capped(64, limit)).stderr
    assert re.search(REFUSAL, message)[2] == "64"
    assert ("ulimit -v" if limit == resource.RLIMIT_AS else "ulimit -d") in message


def test_a_jobs_own_page_size_counts(linkmmu, tmp_path):
    (tmp_path / "job.ini").write_text("[a]\nrun = alltoall --size 32M\npage_size = 4K\n")
    as_job = need_under(linkmmu, ["run", "--scenario", tmp_path / "job.ini", "--gpus", 64], 18)
    alone = need_under(linkmmu, "run alltoall --size 32M --gpus 64 --set page_size=4K".split(), 18)
    assert as_job == pytest.approx(alone, abs=1)


def test_a_graph_that_cannot_fit_is_not_built(linkmmu):
    words = "run allreduce --algo direct --gpus 1024 --size 1M".split()
    assert need_under(linkmmu, words, 32) > 100


def test_a_sweep_runs_the_points_that_fit(linkmmu):
    result = linkmmu("sweep", "alltoall", "--gpus", "8,512,16", "--size", "1M", "--csv",
                     "--workers", 3, status=1, **capped(48))
    assert [row["gpus"] for row in csv_rows(result.stdout)] == ["8", "16"]
    assert len(re.findall(REFUSAL, result.stderr)) == 1


def test_a_sizing_with_room_for_one_run_makes_one_at_a_time(linkmmu):
    words = "size alltoall --gpus 128 --size 16M --runs 1 --workers 2".split()
    tight = linkmmu.json(*words, **capped(1.1 * need_under(linkmmu, words, 32)))
    assert tight["sizing"]["recommended"]["meets_target"]


def test_a_lack_that_no_estimate_foresees_names_the_limit(linkmmu):
    message = linkmmu.refuses("run", "--matrix", "/dev/stdin", status=1, **capped(10),
                              input=("1 " * 1024 + "\n") * 1024)
    assert "out of memory" in message and "ulimit -v" in message
