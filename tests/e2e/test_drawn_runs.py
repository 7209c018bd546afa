# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Commands that are drawn from a seed, to meet combinations that no other test names.

Each is refused as bad input, or else moves the right data, counts each request once, and gives
the same result on any number of workers. scripts/soak goes on with further seeds.
"""

import json
import os
import random
import shlex
import subprocess

import pytest

from conftest import HANG_SECONDS, PROJECT

pytestmark = pytest.mark.host_only

SEED = int(os.environ.get("LINKMMU_TEST_SEED", 0))
RUNS = int(os.environ.get("LINKMMU_TEST_RUNS", 12))
PRESETS = sorted(path.stem for path in PROJECT.glob("userspace/presets/*.ini"))
PAGES = "4K 4K 16K 64K 2M 32M 512M 1G"
ALGORITHMS = {"alltoall": "", "sendrecv": "", "allgather": "ring direct",
              "reducescatter": "ring direct", "broadcast": "ring",
              "allreduce": "ring direct tree switch switch-tree"}
FILES = ["--kineto tests/samples/job_kineto.json", "--chakra tests/samples/job_chakra",
         "--nccl-log tests/samples/job_nccl.log", "--matrix tests/samples/matrix.txt",
         "--msccl tests/samples/allreduce_ring.xml --size 24K"]
VALUES = {
    "page_size": PAGES, "nic.page_size": PAGES, "l1.entries": "0 1 4", "l2.entries": "0 2 16",
    "nic.l1.entries": "0 8", "walkers": "1 3", "nic.walkers": "1", "prefetcher": "next-page",
    "flush_on_map": "true", "layout": "shared per-source", "node_gpus": "1 2",
    "domain_gpus": "2 4 all", "ranks": "spread", "runtime": "none nccl",
    "nccl.protocol": "simple ll ll128", "nccl.pxn": "false", "staging": "ring host",
    "fabric.route": "pair address", "fabric.ordered": "true false", "fabric.credits": "64 1000",
    "fabric.tags": "8 64", "fabric.ber": "1e-6", "fabric.merge": "false", "net.layout": "rail rack",
    "net.radix": "4 8", "net.routing": "ecmp spray", "net.flow_control": "credits pfc",
    "net.ecn": "off 16K", "net.oversubscription": "2", "nic.path": "root host",
    "trace.buffers": "registered", "moe.gather": "push pull", "moe.buffers": "slots",
    "moe.send": "per-gpu", "moe.tensor_parallel": "2",
}


def pick(dice, words):
    return dice.choice(words.split())


def draw_job(dice):
    """Without its GPUs."""
    name = dice.choice([*ALGORITHMS, "allreduce", "random", "moe"])
    if name == "random":
        return (f"random --size {pick(dice, '64K 8M 4G')} --set random.count=32 "
                f"--set random.op={pick(dice, 'write read atomic')}")
    if name == "moe":
        return ("moe --set moe.layers=1 --tokens 2 "
                f"--model {shlex.quote(str(PROJECT / 'tests/samples/moe_config.json'))}")
    algorithm = ALGORITHMS[name] and dice.choice(["", f"--algo {pick(dice, ALGORITHMS[name])}"])
    return f"{name} --size {dice.choice([1000, 4096, 100003, 1 << 18])} {algorithm}"


def draw_workload(dice, directory):
    kind = dice.randrange(5)
    if kind == 0:
        return shlex.split(dice.choice(FILES))
    if kind == 1:
        (directory / "jobs.ini").write_text("".join(
            f"[job{job}]\nrun = {draw_job(dice)}\ngpus = {pick(dice, '0-3 2-5 0-7 4-11')}\n"
            + dice.choice(["", "loop = true\n", "after = job0\n"]) * (job > 0)
            for job in range(dice.randint(2, 3))))
        return ["--scenario", str(directory / "jobs.ini")]
    return [*shlex.split(draw_job(dice)), "--gpus", pick(dice, "2 3 4 8 12 16")]


def draw(seed, directory):
    dice = random.Random(seed)
    return [*draw_workload(dice, directory), "--preset", dice.choice(PRESETS),
            *(f"--set={key}={pick(dice, VALUES[key])}"
              for key in dice.sample(list(VALUES), dice.randrange(7))),
            "--warm", pick(dice, "none none pretranslate prefetch"), "--iters", pick(dice, "1 2"),
            *["--verify"] * dice.randrange(2)]


def check(linkmmu, words):
    """Returns whether it ran."""
    alone = subprocess.run([linkmmu.path, "run", *words, "--json", "--workers", "1", "--backend",
                            "local"], cwd=PROJECT, capture_output=True, text=True,
                           timeout=HANG_SECONDS)
    if alone.returncode == 2 and alone.stderr and not alone.stdout:
        return False
    assert alone.returncode == 0, alone.stderr
    run = json.loads(alone.stdout)
    assert run == linkmmu.json("run", *words, "--workers", 3)
    assert sum(run["outcomes"].values()) == run["requests"]
    assert run["counters"]["faults"] == run["counters"]["stale_uses"] == 0
    assert run["time_ns"] > 0 and run["ideal_time_ns"] > 0
    return True


def test_a_drawn_run_is_right_or_refused(linkmmu, tmp_path):
    ran = 0
    for seed in range(SEED, SEED + RUNS):
        words = draw(seed, tmp_path)
        try:
            ran += check(linkmmu, words)
        except (AssertionError, subprocess.TimeoutExpired) as error:
            raise AssertionError(f"LINKMMU_TEST_SEED={seed}: run {shlex.join(words)}") from error
    assert ran >= RUNS // 3
