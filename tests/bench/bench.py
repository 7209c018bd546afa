#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Measures speed and memory against their bars. Documentation/speed.rst has the method."""

import argparse
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUILD = PROJECT / "build"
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
    return run(BUILD / "linkmmu", "run", "alltoall", "--gpus", gpus, "--size", size, "--json",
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
    for case, each, bar in (("fabric.burst=256", single, 100), ("default burst", default, 1500)):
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
    yield compare("256 GPUs x 256M against 64 x 1G", lambda: alltoall(256, "256M").cpu_seconds,
                  lambda: alltoall(64, "1G").cpu_seconds, at_most=2)
    yield compare("A full L2 of 32,768 entries against 32",
                  lambda: lookups("random", RANDOM_LOOKUPS, 32768)[0],
                  lambda: lookups("random", RANDOM_LOOKUPS, 32)[0], at_most=2)


def memory() -> Iterator[Row]:
    for gpus, size, bar in ((64, "4G", 32), (1024, "1G", 512)):
        done = alltoall(gpus, size, workers=2)
        yield Row(f"Peak memory, {gpus} GPUs x {size}", f"in {done.wall_seconds:.1f} s",
                  done.peak_mib, " MiB", at_most=bar)


def grid() -> Iterator[Row]:
    runs = [alltoall(gpus, f"{1 << step}M", workers=2)
            for gpus in (8, 16, 32, 64) for step in range(13)]
    requests = sum(json.loads(done.output)["requests_sent"] for done in runs)
    yield Row("8 to 64 GPUs x 1M to 4G, 2 workers", f"{requests / 1e9:.1f} G requests",
              sum(done.wall_seconds for done in runs), " s")


CASES: dict[str, Callable[[], Iterator[Row]]] = {
    "ns3": against_ns3,
    "cachegrind": against_cachegrind,
    "backends": backends_in_vm,
    "workers": workers,
    "scaling": scaling,
    "memory": memory,
    "grid": grid,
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
