# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The study's check against a real IOMMU. Without the measurements it shows the model alone."""

from collections.abc import Iterator, Sequence

from report import plot, units
from report.content import Block, Cell, Chart, Listing, Section, View
from report.plot import Axis, Point, Series
from report.result import Result

from . import pcie_bench, tool
from .pcie_bench import Curves, Host
from .results import Results

MEASURED = tool.INPUTS / "measured"
TRANSFERS = 64, 256, 512
WINDOWS = [4096 << power for power in range(13)]
SCOPE = ("A NIC reads random places of its host's memory through an Intel IOMMU with 4 KiB pages. "
         "This checks the model's TLBs and walkers against real ones. It does not check any "
         "vendor's Link MMU.")


def _hosts() -> list[Host]:
    there = (MEASURED / pcie_bench.RATES).exists()
    return pcie_bench.read_hosts(MEASURED) if there else []


def commands(reads: int) -> Iterator[tuple[str, str]]:
    count, hosts = {"random.count": str(reads)}, _hosts()
    if not hosts:
        yield "iommu.jsonl", pcie_bench.sweep(TRANSFERS, WINDOWS, count)
    for number, host in enumerate(hosts, 1):
        yield f"iommu-{number}.jsonl", pcie_bench.sweep(
            host.gbit_per_s, pcie_bench.windows_of(host.gbit_per_s), pcie_bench.fit(host) | count)


def _view(runs: Sequence[Result], measured: Curves, caption: str, label: str = "") -> View:
    opens = {(pcie_bench.transfer_of(run), run.number("size")): run for run in runs}
    model = pcie_bench.rates_of(runs)
    series = [
        Series(f"{transfer} B, {kind}",
               [Point(window, rate,
                      f"{transfer} B in {units.size(window)}, {kind}: {rate:.1f} Gb/s",
                      opens[transfer, window] if curves is model else None)
                for window, rate in sorted(curves[transfer].items())],
               dashed=curves is measured, style=style)
        for style, transfer in enumerate(sorted(model))
        for kind, curves in (("model", model), ("measured", measured)) if transfer in curves]
    ticks = [(window, units.size(window)) for window in WINDOWS[::2]]
    return View(plot.lines(series, Axis("Footprint", ticks, log=True),
                           Axis("Rate (Gb/s)", from_zero=True)), caption, label)


def _comparison(results: Results, hosts: Sequence[Host]) -> list[Block]:
    views, rows = [], []
    for number, host in enumerate(hosts, 1):
        runs, settings = results[f"iommu-{number}"], pcie_bench.fit(host)
        fitted = units.listed([f"{key}={value}" for key, value in settings.items()])
        views.append(_view(runs, host.gbit_per_s, f"Fitted: {fitted}.", host.label))
        points = pcie_bench.predictions(host, pcie_bench.rates_of(runs))
        rows.append(list(map(Cell, pcie_bench.summary(host, settings, points))))
    return [Chart("Rate of random reads by footprint", views),
            Listing("Errors of the predicted rates", pcie_bench.SUMMARY, rows,
                    "Entries, miss and walkers are fitted. “If slowed” is the median where the "
                    "IOMMU costs over 5% of the rate. Above zero, the model is too fast.")]


def iommu(results: Results) -> Section:
    title = "Against a real TLB"
    if hosts := _hosts():
        return Section(title, f"{SCOPE} For each host, the entries and the miss time are fitted to "
                       "its latencies, the link to its runs with the IOMMU off, and the walkers to "
                       "one rate. All other rates are predictions. The measurements are from "
                       f"{pcie_bench.CREDIT}.", _comparison(results, hosts))
    view = _view(results["iommu"], {}, f"The preset {pcie_bench.PRESET}, which is fitted to "
                 f"{pcie_bench.CREDIT}.")
    return Section(title, f"{SCOPE} The measurements were not at hand, so this is the model alone. "
                   "The manual's section “A real TLB” shows both.",
                   [Chart("Rate of random reads by footprint", [view])])
