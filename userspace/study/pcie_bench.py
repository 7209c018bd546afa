# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""pcie-bench's random DMA reads through an IOMMU, and the settings that follow from them."""

import csv
import math
import re
import statistics
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from report import units
from report.errors import BadInput, quoted
from report.read import Inputs
from report.result import Result

from . import tool
from .rows import Rows

PRESET = "pcie-iommu"
CREDIT = "pcie-bench, by Neugebauer et al. (github.com/pcie-bench/data, Apache-2.0)"
LATENCIES, RATES = "iommu_latency.csv", "iommu_bandwidth.csv"
WORDS = {"iommu": ("4k", "off", "superpages-allowed"),
         "cache": ("hwarm", "dwarm", "dthrash", "cold"), "op": ("rd", "wr")}
PAGE = 4096
# Beyond this the host's own cache misses, and the rates fall with the IOMMU off too.
LARGEST_WINDOW = 16 << 20
# The walkers follow from the rate of this transfer size in the largest window.
WALKERS_FROM = 256
SLOWED = 0.95  # of a curve's best rate
FAMILIES = {"bdw": "Broadwell", "hsw": "Haswell", "ib": "Ivy Bridge"}

Curves = dict[int, dict[int, float]]  # by bytes of a transfer, then of the window
Settings = dict[str, str]


@dataclass
class Host:
    name: str
    ns: Curves = field(default_factory=dict)
    ns_off: Curves = field(default_factory=dict)
    gbit_per_s: Curves = field(default_factory=dict)
    gbit_per_s_off: Curves = field(default_factory=dict)

    @property
    def label(self) -> str:
        cpu = re.match(rf"({'|'.join(FAMILIES)})-Xeon-(E5-[0-9v]+)", self.name)
        return f"{FAMILIES[cpu[1]]} {cpu[2]}" if cpu else self.name


def _word(row: dict[str, str], column: str) -> str:
    """A file without the column op has only reads."""
    word = row.get(column, "rd").strip().lower()
    if word not in WORDS[column]:
        raise ValueError(f"{column}: {quoted(word)} is none of {', '.join(WORDS[column])}")
    return word


def _points(path: Path, column: str) -> Iterator[tuple[str, bool, int, int, float]]:
    """The host, whether its IOMMU is off, the transfer, the window and the value."""
    rows = Rows(path, ("host", "iommu", "cache", "transfer_bytes", "window_bytes", column))
    try:
        for row in rows:
            iommu, cache, op = (_word(row, name) for name in WORDS)
            # Rates were taken only with the host's cache warm, so the latencies must be too.
            if (cache, op) != ("hwarm", "rd"):
                continue
            point = int(row["transfer_bytes"]), int(row["window_bytes"]), float(row[column])
            if not all(0 < number < math.inf for number in point):
                raise ValueError("sizes and measurements must be above 0")
            if iommu in ("4k", "off") and point[1] <= LARGEST_WINDOW:
                yield row["host"].strip(), iommu == "off", *point
    except (ValueError, csv.Error) as error:
        raise BadInput(f"{path}: line {rows.line}: {error}") from None


def read_hosts(directory: Path) -> list[Host]:
    hosts: dict[str, Host] = {}
    for name, off, transfer, window, ns in _points(directory / LATENCIES, "mean_ns"):
        host = hosts.setdefault(name, Host(name))
        (host.ns_off if off else host.ns).setdefault(transfer, {})[window] = ns
    for name, off, transfer, window, rate in _points(directory / RATES, "gbit_per_s"):
        host = hosts.setdefault(name, Host(name))
        (host.gbit_per_s_off if off else host.gbit_per_s).setdefault(transfer, {})[window] = rate
    if not hosts:
        raise BadInput(f"{directory}: there are no reads with a warm cache (rd and HWarm)")
    for host in hosts.values():
        if not (host.ns and host.ns_off and host.gbit_per_s and len(host.gbit_per_s_off) > 1):
            raise BadInput(f"{directory}: {host.name} needs latencies and rates with the IOMMU "
                           "at 4k and off, and the latter for two transfer sizes")
    return sorted(hosts.values(), key=lambda host: host.name)


def windows_of(curves: Curves) -> list[int]:
    return sorted({window for curve in curves.values() for window in curve})


def sweep(transfers: Iterable[int], windows: Iterable[int], settings: Settings) -> str:
    every = {**settings, "random.access": ",".join(map(str, transfers))}
    return (f"sweep random --preset {PRESET} --gpus 2 --size {','.join(map(str, windows))} "
            f"--warmup 1 {' '.join(f'--set {key}={value}' for key, value in every.items())} --json")


def transfer_of(run: Result) -> int:
    return int(run.number("bytes_sent") / run.number("config.random.count"))


def rates_of(runs: Iterable[Result]) -> Curves:
    """In Gb/s, as pcie-bench has them."""
    curves: Curves = {}
    for run in runs:
        curve = curves.setdefault(transfer_of(run), {})
        curve[int(run.number("size"))] = 8 * run.number("algbw_gb_per_s")
    return curves


def simulate(points: Curves, settings: Settings) -> Curves:
    """The model's rates, from the local backend."""
    with tempfile.NamedTemporaryFile() as output:
        tool.run([*sweep(points, windows_of(points), settings).split(), "--backend", "local"],
                 output.file)
        return rates_of(Inputs().read(output.name))


def _plateau(curve: dict[int, float]) -> float:
    return statistics.median(curve.values())


def _fit_tlb(host: Host) -> Settings:
    """One read at a time misses with the odds 1 - entries / pages, and then takes longer."""
    curve = host.ns[min(host.ns)]
    hit_ns = curve[min(curve)]

    def attempt(entries: int) -> tuple[float, int, float]:
        points = [(max(0, 1 - entries * PAGE / window), ns - hit_ns)
                  for window, ns in curve.items()]
        miss_ns = sum(odds * ns for odds, ns in points) / sum(odds ** 2 for odds, _ in points)
        return sum((odds * miss_ns - ns) ** 2 for odds, ns in points), entries, miss_ns

    if len(curve) < 3 or max(curve) <= PAGE or curve[max(curve)] <= hit_ns:
        raise BadInput(f"{host.name}: its latencies do not rise with the window")
    _, entries, miss_ns = min(map(attempt, range(1, math.ceil(max(curve) / PAGE))))
    # The walk caches hold all upper entries, so a miss is one read.
    return {"l1.entries": str(entries), "walk.read_latency": f"{miss_ns:.0f}ns"}


def _fit_link(host: Host) -> Settings:
    """A transfer takes (bytes + overhead) / bandwidth, and Little's law gives the tags."""
    each_ns = {size: 8 * size / _plateau(curve) for size, curve in host.gbit_per_s_off.items()}
    # Divided by the measured time, so that it is the relative errors that are least.
    terms = [(size / ns, 1 / ns) for size, ns in each_ns.items()]
    aa, ab, bb = (sum(term[i] * term[j] for term in terms) for i, j in ((0, 0), (0, 1), (1, 1)))
    a, b = map(sum, zip(*terms))
    byte_ns, fixed_ns = ((a * bb - b * ab) / (aa * bb - ab ** 2),
                         (b * aa - a * ab) / (aa * bb - ab ** 2))
    if byte_ns <= 0:
        raise BadInput(f"{host.name}: with the IOMMU off, larger transfers take no longer")

    probe = min(host.ns_off)
    trip_ns = _plateau(host.ns_off[probe])
    # A read crosses two links each way, and its request and its data are serialised once.
    link_ns = (trip_ns - 2 * fixed_ns - probe * byte_ns) / 4
    return {"fabric.bandwidth": f"{round(1000 / byte_ns, -1):.0f}MB/s",
            "fabric.link_latency": f"{link_ns:.0f}ns",
            "fabric.overhead": f"{fixed_ns / byte_ns:.0f}",
            "fabric.tags": f"{trip_ns / min(each_ns.values()):.0f}"}


def _fit_walkers(host: Host, tlb: Settings, transfer: int) -> Settings:
    """Little's law again: the walks that are under way at the measured rate."""
    curve = host.gbit_per_s.get(transfer)
    if not curve:
        raise BadInput(f"{host.name}: there is no rate for transfers of {transfer} bytes")
    window = max(curve)
    walks_per_ns = curve[window] / (8 * transfer) * (1 - int(tlb["l1.entries"]) * PAGE / window)
    walkers = walks_per_ns * float(tlb["walk.read_latency"].removesuffix("ns"))
    return {"walkers": str(max(1, round(walkers)))}


def fit(host: Host, walkers_from: int = WALKERS_FROM) -> Settings:
    tlb = _fit_tlb(host)
    return tlb | _fit_walkers(host, tlb, walkers_from) | _fit_link(host)


@dataclass
class Prediction:
    transfer: int
    window: int
    error: float  # the model's rate over the measured one, less one
    slowed: bool  # measurably, by the IOMMU


def predictions(host: Host, model: Curves, walkers_from: int = WALKERS_FROM) -> list[Prediction]:
    """The one rate that was fitted is none."""
    return [Prediction(transfer, window, model[transfer][window] / rate - 1,
                       rate < SLOWED * max(curve.values()))
            for transfer, curve in sorted(host.gbit_per_s.items())
            for window, rate in sorted(curve.items())
            if (transfer, window) != (walkers_from, max(curve))]


SUMMARY = ["Host", "Entries", "Miss", "Walkers", "Median", "If slowed", "Worst", "At"]


def summary(host: Host, settings: Settings, points: Sequence[Prediction]) -> list[str]:
    """Half of the points lie where the link is the limit, so the others get a median too."""
    def median(some: Sequence[Prediction]) -> str:
        return f"{statistics.median(abs(point.error) for point in some):.1%}" if some else "none"

    worst = max(points, key=lambda point: abs(point.error))
    return [host.label, *(settings[key] for key in ("l1.entries", "walk.read_latency", "walkers")),
            median(points), median([point for point in points if point.slowed]),
            f"{worst.error:+.0%}", f"{worst.transfer} B in {units.size(worst.window)}"]
