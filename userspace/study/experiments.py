# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The commands of the study, by the file that keeps what they print."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from report.presets import presets

from . import hardware, iommu, tool

# The plain choice for each fitted key. claims.py checks that these leave nothing fitted.
UNFITTED = "walk.read_latency=150ns fabric.ordered=false"
# Without these the L1s absorb all reuse and the tags cover a walk, so the L2 cannot matter.
STARVED = "fabric.tags=1024 l1.entries=1 l2.ways=full"
# By file: what the case is called, and its settings.
REMEDY_CASES = {
    "remedies": ("the defaults", ""),
    "remedies-small-pages": ("4 KiB pages", "page_size=4K"),
    "remedies-few-walkers": ("4 KiB pages and 4 walkers", "page_size=4K walkers=4"),
    "remedies-tiny-tlb": ("4 KiB pages and tiny TLBs", "page_size=4K l1.entries=1 l2.entries=2"),
    "remedies-flush": ("a map that flushes", "flush_on_map=true"),
}
HEADLINE = "alltoall --gpus 16 --size 1M"
MOE_RUN = "moe --model userspace/study/moe_config.json --gpus 16"
LAYOUTS = "layout=shared,per-source"
NEEDS = {"switch": {"config.fabric.switch_sums": "true"}, "auto": {"config.runtime": "nccl"}}
BETWEEN_DOMAINS = "switch-tree"


@dataclass
class Scale:
    gpus: str
    sizes: str
    unfitted_sizes: str  # beyond 1M, and up to the largest of those above
    large: str  # the size of the L2 sweep and of the long trace
    l2_entries: str
    sized_gpus: str
    many_pages: str  # a run in which each source stores to several
    leads: str
    tokens: int
    collective_size: str
    random_range: str  # far more than the paper's TLBs reach
    iommu_reads: int
    scenarios: str
    scenario_settings: str
    footprints: str
    map_rates: str
    measured_bytes: int
    measured_tokens: int


FULL = Scale(gpus="8,16,32,64", sizes="1M..4G", unfitted_sizes="2M..4G", large="256M",
             l2_entries="16..32768", sized_gpus="8,16,32,64", many_pages="--gpus 8 --size 32M",
             leads="0ns,250ns,500ns,1us,2us,4us,8us", tokens=32, collective_size="1M",
             random_range="16G", iommu_reads=16384,
             scenarios="decode-and-kv two-tenants training", scenario_settings="",
             footprints="64M..256G", map_rates="10,100,300,1000,3000,10000,30000,100000",
             measured_bytes=16 << 20, measured_tokens=64)
QUICK = Scale(gpus="8,16", sizes="1M,16M,64M,256M", unfitted_sizes="16M,64M,256M", large="16M",
              l2_entries="16,32,32768", sized_gpus="5,6",
              many_pages="--gpus 5 --size 40K --set page_size=4K", leads="0ns,4us", tokens=2,
              collective_size="16K", random_range="1M", iommu_reads=512,
              scenarios="decode-and-kv", scenario_settings="moe.layers=1", footprints="2M,16G",
              map_rates="10,100000", measured_bytes=64 << 10, measured_tokens=0)


def _json(command: str, settings: str = "") -> str:
    return " ".join([command, *(f"--set {pair}" for pair in settings.split()), "--json"])


def _paper(scale: Scale) -> Iterator[tuple[str, str]]:
    yield "grid.jsonl", _json(f"sweep alltoall --gpus {scale.gpus} --size {scale.sizes}")
    for points in f"--gpus {scale.gpus} --size 1M", f"--gpus 16 --size {scale.unfitted_sizes}":
        yield "grid-unfitted.jsonl", _json(f"sweep alltoall {points}", UNFITTED)

    l2 = f"sweep alltoall --gpus 32 --size {scale.large}"
    yield "l2.jsonl", _json(l2, f"{LAYOUTS} l2.entries={scale.l2_entries}")
    yield "l2-starved.jsonl", _json(l2, f"{LAYOUTS} l2.entries={scale.l2_entries} {STARVED}")
    yield "l2-unfitted.jsonl", _json(l2, f"{LAYOUTS} l2.entries=16,32,32768 {UNFITTED}")

    for gpus in scale.sized_gpus.split(","):
        yield "sizing.jsonl", _json(f"size alltoall --gpus {gpus} --size 1M --all-cases --runs 12")
    # With one page for each source in all, the claim could not fail.
    pages = f"size alltoall {scale.many_pages} --all-cases --runs 1"
    yield "pages.jsonl", _json(pages)
    yield "pages-unfitted.jsonl", _json(pages, UNFITTED)


def _traces(scale: Scale, directory: Path) -> Iterator[tuple[str, str]]:
    for name, size in ("small", "1M"), ("large", scale.large):
        trace = shlex.quote(str(directory / f"trace-{name}.csv"))
        yield f"traced-{name}.jsonl", _json(f"run alltoall --gpus 16 --size {size} --trace {trace}")
        yield f"requests-{name}.csv", f"replay {trace}"


def _beyond(scale: Scale) -> Iterator[tuple[str, str]]:
    moe = f"{MOE_RUN} --tokens {scale.tokens} --steps 2"
    yield "moe.jsonl", _json(f"sweep {moe}", "moe.buffers=packed,slots moe.reuse=false,true")
    for name, (_, settings) in REMEDY_CASES.items():
        yield f"{name}.jsonl", _json(
            f"sweep {HEADLINE} --warm none,pretranslate,prefetch --compute {scale.leads}", settings)
    yield "sensitivity.jsonl", _json(f"run {HEADLINE} --sensitivity")


def _steady(scale: Scale) -> Iterator[tuple[str, str]]:
    remedies = "--warm none,pretranslate,prefetch"
    for name in scale.scenarios.split():
        yield "scenarios.jsonl", _json(
            f"sweep --scenario userspace/scenarios/{name}.ini {remedies}", scale.scenario_settings)
    yield "footprints.jsonl", _json(
        f"sweep random --gpus 8 --size {scale.footprints} --warmup 3 --compute 20us {remedies}",
        "random.op=read random.access=16K random.count=256")
    yield "registrations.jsonl", _json(
        f"sweep {MOE_RUN} --tokens {scale.tokens} --steps 8 {remedies}",
        f"flush_on_map=true map.rate={scale.map_rates}")


def _fabrics(scale: Scale) -> Iterator[tuple[str, str]]:
    for name, algorithms in tool.collectives().items():
        size = scale.random_range if name == "random" else scale.collective_size
        for algorithm in [one for one in algorithms if one != BETWEEN_DOMAINS] or [""]:
            able = ",".join(one for one, preset in presets().items()
                            if NEEDS.get(algorithm, {}).items() <= preset.values.items())
            command = (f"sweep {name} --preset {able} --gpus 8 --size {size} --iters 2"
                       + (f" --algo {algorithm}" if algorithm else ""))
            yield "fabrics.jsonl", _json(command)
            yield "fabrics-no-launch.jsonl", _json(command, "fabric.launch=0ns")


def commands(scale: Scale, directory: Path) -> dict[str, list[str]]:
    by_file: dict[str, list[str]] = {}
    for file, command in (*_paper(scale), *_traces(scale, directory), *_beyond(scale),
                          *_steady(scale), *_fabrics(scale), *iommu.commands(scale.iommu_reads),
                          *hardware.commands(scale.measured_bytes, scale.measured_tokens)):
        by_file.setdefault(file, []).append(command)
    return by_file
