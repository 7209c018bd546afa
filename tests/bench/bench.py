#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Measures speed and memory against their bars. Documentation/speed.rst has the method."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import large_traces

PROJECT = Path(__file__).resolve().parents[2]
BUILD = PROJECT / "build"
TOOL = BUILD / "linkmmu"
RELEASE = BUILD / "bench/release/build/linkmmu"
ROUNDS = 5
LOOKUPS = 30_000_000
RANDOM_LOOKUPS = 3_000_000


@dataclass
class Run:
    output: str
    errors: str
    wall_seconds: float
    cpu_seconds: float
    peak_mib: float


@dataclass
class Row:
    case: str
    measured: str
    value: float
    unit: str = "x"
    at_least: float | None = None
    at_most: float | None = None

    def is_missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)

    def __str__(self) -> str:
        bar = ""
        if self.at_least is not None:
            bar = f"at least {self.at_least:g}{self.unit}"
        elif self.at_most is not None:
            bar = f"at most {self.at_most:g}{self.unit}"
        verdict = "MISSED" if self.is_missed() else "ok" if bar else ""
        value = f"{self.value:.{2 if self.value < 20 else 0}f}{self.unit}"
        return f"{self.case:<44}{value:>9}  {bar:<17}{verdict:<7}{self.measured}"


def run(*command: object) -> Run:
    """Through time(1), since a child of this interpreter would inherit its peak memory."""
    start = time.monotonic()
    done = subprocess.run(["/usr/bin/time", "-f", "\n%U %S %M", *map(str, command)],
                          capture_output=True, text=True, stdin=subprocess.DEVNULL)
    wall_seconds = time.monotonic() - start
    errors, _, usage = done.stderr.rstrip().rpartition("\n")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{errors}")
    user, system, peak_kib = map(float, usage.split())
    return Run(done.stdout, errors, wall_seconds, user + system, peak_kib / 1024)


def alltoall(gpus: int, size: str, *options: str, workers: int = 1, backend: str = "local") -> Run:
    return run(TOOL, "run", "alltoall", "--gpus", gpus, "--size", size, "--json",
               "--workers", workers, "--backend", backend, *options)


def best_of(*timers: Callable[[], float]) -> list[float]:
    """The least of each. They take turns, so that a busy spell of the machine hits them all."""
    rounds = [[timer() for timer in timers] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds)]


def against_ns3() -> Iterator[Row]:
    def peer() -> float:
        done = run(BUILD / "bench/ns3_alltoall", 8, 6000)
        return done.cpu_seconds / int(done.output)

    def ours(size: str, *options: str) -> float:
        done = alltoall(64, size, *options)
        return done.cpu_seconds / int(json.loads(done.output)["requests_sent"])

    ns3, single, default = best_of(peer, lambda: ours("128M", "--set", "fabric.burst=256"),
                                   lambda: ours("2G"))
    for case, each, bar in (("fabric.burst=256", single, 50), ("default burst", default, 1500)):
        rates = f"{1e-6 / each:.1f} M and {1e-6 / ns3:.3f} M requests per CPU-second"
        yield Row(f"64 GPUs, {case}, against ns-3", rates, ns3 / each, at_least=bar)


def lookups(*arguments: object) -> tuple[float, int]:
    seconds, misses = run(BUILD / "bench/lookups", *arguments).output.split()
    return float(seconds), int(misses)


def cachegrind() -> tuple[float, int]:
    """With lines of a page, its two data caches are the default L1 and L2."""
    done = run("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=131072,32,4096",
               "--LL=2097152,2,4096", "--I1=32768,8,64", "--cachegrind-out-file=/dev/null",
               BUILD / "bench/lookups", "loads", LOOKUPS)
    misses = re.findall(r"D1 +misses: +([\d,]+)", done.errors)[0]
    return float(done.output.split()[0]), int(misses.replace(",", ""))


def against_cachegrind() -> Iterator[Row]:
    our_misses, its_misses = lookups("hits", LOOKUPS)[1], cachegrind()[1]
    if abs(our_misses - its_misses) > our_misses / 100:
        sys.exit(f"not the same stream: {our_misses} misses here, {its_misses} in Cachegrind")
    ours, peer = best_of(lambda: lookups("hits", LOOKUPS)[0], lambda: cachegrind()[0])
    rates = f"{LOOKUPS / ours / 1e6:.0f} M and {LOOKUPS / peer / 1e6:.0f} M requests per CPU-second"
    yield Row("The Link MMU alone, against Cachegrind", rates, peer / ours, at_least=2)


def compare(case: str, first: Callable[[], float], second: Callable[[], float],
            at_least: float | None = None, at_most: float | None = None) -> Row:
    a, b = best_of(first, second)
    return Row(case, f"{a:.2f} s and {b:.2f} s", a / b, at_least=at_least, at_most=at_most)


def backends() -> Iterator[Row]:
    yield compare("kernel against local, in the VM",
                  lambda: alltoall(64, "256M", backend="kernel").wall_seconds,
                  lambda: alltoall(64, "256M").wall_seconds, at_most=1.5)


def backends_in_vm() -> Iterator[Row]:
    done = run(PROJECT / "scripts/vm", "--", Path(__file__).resolve(), "--inside-vm")
    yield Row(**json.loads(done.output))


def workers() -> Iterator[Row]:
    yield compare("1 worker against 2, 64 GPUs x 2G", lambda: alltoall(64, "2G").wall_seconds,
                  lambda: alltoall(64, "2G", workers=2).wall_seconds, at_least=1.5)


def scaling() -> Iterator[Row]:
    yield compare("64 GPUs x 2560M against 256M", lambda: alltoall(64, "2560M").cpu_seconds,
                  lambda: alltoall(64, "256M").cpu_seconds, at_most=11)
    yield compare("A full L2 of 32,768 entries against 32",
                  lambda: lookups("random", RANDOM_LOOKUPS, 32768)[0],
                  lambda: lookups("random", RANDOM_LOOKUPS, 32)[0], at_most=2)


def both(command: str) -> tuple[list[Run], list[Run]]:
    """The runs of the release and of this tree, in turns."""
    rounds = [[run(tool, *command.split(), "--backend", "local") for tool in (RELEASE, TOOL)]
              for _ in range(ROUNDS)]
    return [old for old, _ in rounds], [new for _, new in rounds]


def speedup(case: str, command: str, bar: float, clock: str = "cpu_seconds") -> Row:
    old, new = (min(getattr(done, clock) for done in runs) for runs in both(command))
    return Row(case, f"{old:.2f} s and {new:.2f} s", old / new, at_least=bar)


def presets() -> Iterator[Row]:
    model = Path(__file__).with_name("large_moe.json")
    yield speedup("Ring, 72 GPUs x 256M, ualink-200g",
                  "run allreduce --algo ring --gpus 72 --size 256M --preset ualink-200g", 10)
    yield speedup("MoE step, 64 GPUs x 128 tokens, nvl72",
                  f"run moe --model {model} --tokens 128 --gpus 64 --steps 1 --preset nvl72", 5)
    yield speedup("64 GPUs x 512M, ualink-200g",
                  "run alltoall --gpus 64 --size 512M --preset ualink-200g", 4)


def grid() -> Iterator[Row]:
    yield speedup("The paper's grid, in wall time",
                  "sweep alltoall --gpus 8..64 --size 1M..4G --csv", 2, "wall_seconds")


def costs(case: str, old: list[Run], new: list[Run]) -> Iterator[Row]:
    for what, field, unit in ("Time", "cpu_seconds", "s"), ("Memory", "peak_mib", "MiB"):
        before, now = (min(getattr(done, field) for done in runs) for runs in (old, new))
        yield Row(f"{what}, {case}", f"{now:.4g} {unit} and {before:.4g} {unit}", now / before,
                  at_most=1.5)


def paper() -> Iterator[Row]:
    for gpus, size in (64, "4G"), (256, "256M"):
        yield from costs(f"{gpus} GPUs x {size}",
                         *both(f"run alltoall --gpus {gpus} --size {size}"))


def cluster() -> Iterator[Row]:
    done, small = (run(TOOL, "run", "allreduce", "--algo", algo, "--preset", "h100-ib", "--gpus",
                       gpus, "--size", "1G", "--workers", 1, "--backend", "local", "--json")
                   for algo, gpus in (("auto", 1024), ("switch-tree", 32)))
    large_ns, small_ns = (json.loads(one.output)["time_ns"] for one in (done, small))
    yield Row("Time, all-reduce of 1024 x 1G, h100-ib", "", done.cpu_seconds, " s", at_most=60)
    yield Row("Memory, the same", "", done.peak_mib, " MiB", at_most=2048)
    # Five more levels, up and down, add ten steps to 128. A shortcut must not stall the pipeline.
    yield Row("Its modelled time against 32 GPUs", "", large_ns / small_ns, at_most=1.15)


def largest() -> Iterator[Row]:
    words = "run alltoall --gpus 1024 --size 1G --backend local".split()
    yield from costs("1024 GPUs x 1G", [run(RELEASE, *words)], [run(TOOL, *words)])


def traces() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace")

        def replay(form: str, size: int, rounds: int) -> Run:
            large_traces.write(form, path, size)
            return min((run(TOOL, "run", f"--{form}", path, "--gpus", 2, "--set", "node_gpus=1",
                            "--workers", 1, "--backend", "local") for _ in range(rounds)),
                       key=lambda done: done.cpu_seconds)

        for form in large_traces.FORMATS:
            tenth, whole = replay(form, 10**8, 2), replay(form, 10**9, 2)
            yield Row(f"--{form} of 1 GB, memory", "", whole.peak_mib, " MiB", at_most=512)
            yield Row(f"--{form} of 1 GB against 100 MB",
                      f"{whole.cpu_seconds:.2f} s and {tenth.cpu_seconds:.2f} s",
                      whole.cpu_seconds / tenth.cpu_seconds, at_most=12)


def scenarios() -> Iterator[Row]:
    for path in sorted((BUILD.parent / "userspace" / "scenarios").glob("*.ini")):
        done = run(TOOL, "run", "--scenario", path, "--workers", 1, "--backend", "local")
        yield Row(f"--scenario {path.name}", "", done.cpu_seconds, " s", at_most=5)


def sizing() -> Iterator[Row]:
    def wall_seconds(command: str, workload: str) -> float:
        """The least of as many as fit into two seconds."""
        times: list[float] = []
        while sum(times) < 2 and len(times) < ROUNDS:
            times.append(run(TOOL, command, *workload.split(), "--backend", "local").wall_seconds)
        return min(times)

    model = Path(__file__).with_name("large_moe.json")
    for name, workload in {
        "64 GPUs x 16M in 64K pages": "alltoall --gpus 64 --size 16M --set page_size=64K",
        "32 GPUs x 256M, merged": "alltoall --gpus 32 --size 256M",
        "64 GPUs x 1G, merged": "alltoall --gpus 64 --size 1G",
        "16 GPUs x 1G, ualink-200g": "alltoall --gpus 16 --size 1G --preset ualink-200g",
        "ring, ualink-200g": "allreduce --algo ring --gpus 16 --size 1G --preset ualink-200g",
        "NCCL's ring, h100": "allreduce --algo ring --gpus 8 --size 1G --preset h100",
        "all-reduce, nvl72": "allreduce --gpus 16 --size 64M --preset nvl72",
        "all-reduce, h100-ib": "allreduce --gpus 64 --size 16M --preset h100-ib",
        "random reads on 32 GPUs": "random --gpus 32 --size 1G --set random.op=read",
        "two tenants": f"--scenario {PROJECT}/userspace/scenarios/two-tenants.ini",
        "DeepSeek-V3 on 64 GPUs": f"moe --model {model} --gpus 64 --tokens 32",
    }.items():
        sized, once = wall_seconds("size", workload), wall_seconds("run", workload)
        yield Row(f"size against run, {name}", f"{sized:.2f} s and {once:.2f} s", sized / once,
                  at_most=40)
    yield Row("Time of that size", "", sized, " s", at_most=120)


CASES: dict[str, Callable[[], Iterator[Row]]] = {
    "ns3": against_ns3,
    "cachegrind": against_cachegrind,
    "backends": backends_in_vm,
    "workers": workers,
    "scaling": scaling,
    "presets": presets,
    "grid": grid,
    "paper": paper,
    "cluster": cluster,
    "largest": largest,
    "traces": traces,
    "scenarios": scenarios,
    "size": sizing,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)} (all)")
    parser.add_argument("--inside-vm", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside_vm:
        print(json.dumps(vars(next(backends()))))
        return 0
    for name in set(arguments.cases) - set(CASES):
        parser.error(f"unknown case '{name}'")

    missed = False
    for name in arguments.cases or CASES:
        for row in CASES[name]():
            print(row, flush=True)
            missed |= row.is_missed()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
