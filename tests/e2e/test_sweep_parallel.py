# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Points that run side by side."""

import contextlib
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from sweeps import children_of, is_running, json_rows, wait_for

host_only = pytest.mark.host_only
HOURS = ["alltoall", "--gpus", "64", "--size", "16G", "--set", "fabric.merge=false",
         "--set", "fabric.burst=256"]


@contextlib.contextmanager
def started(linkmmu, *words, **how):
    with subprocess.Popen([linkmmu.path, "sweep", *words, "--json", "--backend", "local"],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          **how) as sweep:
        try:
            yield sweep
        finally:
            sweep.kill()


def is_under_way(pid):
    """Past its set-up: it has had a fifth of a second of CPU time."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return int(Path(f"/proc/{pid}/stat").read_text().split()[13]) > os.sysconf("SC_CLK_TCK") / 5
    return False


def busy_children(sweep, count):
    wait_for(lambda: sum(map(is_under_way, children_of(sweep))) >= count)
    return children_of(sweep)


@pytest.mark.parametrize("words", [
    "alltoall,allreduce --gpus 8,5 --size 4,1M,4K,64K --csv",
    "alltoall --gpus 8 --size 4,1M,4K --iters 1,2",
    "alltoall -g 8,4 -b 8 -e 1M -f 8 -n 2",
])
def test_nothing_that_it_prints_depends_on_the_workers(linkmmu, words):
    status = 0 if " -b " in words else 1
    alone, *others = [linkmmu("sweep", *words.split(), "--workers", workers, status=status)
                      for workers in (1, 2, 7)]
    assert len(alone.stdout.splitlines()) > 4
    assert [(one.stdout, one.stderr) for one in others] == [(alone.stdout, alone.stderr)] * 2


@host_only
@pytest.mark.parametrize("seeds, workers, threads", [
    ("1,2,3,4,5", 1, [1]), ("1,2,3,4,5", 3, [1, 1, 1]), ("1", 3, [3]), ("1,2", 4, [2, 2])])
def test_workers_bounds_the_threads_of_all_points(linkmmu, seeds, workers, threads):
    with started(linkmmu, *HOURS, "--set", f"seed={seeds}", "--workers", str(workers)) as sweep:
        assert [len(os.listdir(f"/proc/{child}/task"))
                for child in busy_children(sweep, len(threads))] == threads


@host_only
@pytest.mark.parametrize("count", [1, 2])
def test_by_default_it_uses_the_cpus_that_it_may(linkmmu, count):
    cpus = sorted(os.sched_getaffinity(0))[:count]
    with started(linkmmu, *HOURS, "--set", "seed=1,2,3,4",
                 preexec_fn=lambda: os.sched_setaffinity(0, cpus)) as sweep:
        assert len(busy_children(sweep, len(cpus))) == len(cpus)


@host_only
def test_a_signal_keeps_rows_that_wait_for_an_earlier_one(linkmmu):
    """The second point has far longer bursts, and ends before the third starts."""
    words = ["alltoall", "--gpus", "2", "--size", "64G", "--set", "fabric.merge=false", "--set",
             "fabric.burst=256,1M,512", "--set", "fabric.tags=4096", "--workers", "2"]
    with started(linkmmu, *words) as sweep:
        children = busy_children(sweep, 2)
        sweep.terminate()
        output, notes = sweep.communicate()
    assert sweep.returncode == -signal.SIGTERM and "1 of 3 points" in notes
    assert [row["config"]["fabric.burst"] for row in json_rows(output)] == ["1M"]
    assert not any(map(is_running, children))


@host_only
def test_a_point_that_is_killed_in_company_runs_again_alone(linkmmu):
    with started(linkmmu, *HOURS, "--set", "seed=1,2", "--workers", "2") as sweep:
        for child in (first := busy_children(sweep, 2)):
            os.kill(child, signal.SIGKILL)
        wait_for(lambda: not set(first) & set(children_of(sweep)))
        for _ in range(2):
            [child] = busy_children(sweep, 1)
            os.kill(child, signal.SIGKILL)
            assert "its process died" in sweep.stderr.readline()
        assert sweep.wait(60) == 1 and "2 of 2 points failed" in sweep.stderr.read()


@host_only
def test_points_wait_for_descriptors(linkmmu):
    words = ["sweep", "alltoall", "--gpus", 8, "--size", "4K..1M", "--set", "seed=1..8", "--csv"]
    assert linkmmu(*words, "--workers", 32, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_NOFILE, (8, 8))).stdout == linkmmu(*words, "--workers", 1).stdout


@pytest.mark.guest_only
def test_points_take_turns_with_the_link_mmus(linkmmu):
    parameter = Path("/sys/module/linkmmu/parameters/max_user_instances")
    words = ["sweep", "alltoall", "--gpus", 8, "--size", "1M", "--set", "seed=1..8", "--csv"]
    whole, usual = linkmmu(*words, "--workers", 1).stdout, parameter.read_text()
    parameter.write_text("9")
    try:
        assert linkmmu(*words, "--workers", 4).stdout == whole
    finally:
        parameter.write_text(usual)
