#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Fits the preset pcie-iommu to each host of pcie-bench, and predicts its other rates.

Documentation/comparison.rst has the method, the results and the source of the measurements.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "userspace"))

from report import units  # noqa: E402
from report.errors import Failure  # noqa: E402
from study import pcie_bench, tool  # noqa: E402
from study.iommu_figure import rates_svg  # noqa: E402


def setting(pair: str) -> tuple[str, str]:
    key, value = "".join(pair.split()).split("=")
    return key, value


def print_points(host: pcie_bench.Host, model: pcie_bench.Curves,
                 points: Sequence[pcie_bench.Prediction]) -> None:
    for point in points:
        print(f"  {point.transfer:4} B in {units.size(point.window):>8}: "
              f"measured {host.gbit_per_s[point.transfer][point.window]:5.1f} Gb/s, "
              f"model {model[point.transfer][point.window]:5.1f} Gb/s, {point.error:+6.1%}")


def check(args: argparse.Namespace) -> None:
    rows, curves = [pcie_bench.SUMMARY], []
    for host in pcie_bench.read_hosts(args.directory):
        settings = pcie_bench.fit(host, args.walkers_from) | dict(args.set)
        model = pcie_bench.simulate(host.gbit_per_s, settings)
        points = pcie_bench.predictions(host, model, args.walkers_from)
        print(f"{host.label}:", *(f"--set {key}={value}" for key, value in settings.items()))
        if args.points:
            print_points(host, model, points)
        rows.append(pcie_bench.summary(host, settings, points))
        curves.append((host, model))
    print()
    print(tool.rst_table(rows))
    if args.figure:
        args.figure.write_text(rates_svg(curves, args.walkers_from), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path,
                        help=f"that of {pcie_bench.LATENCIES} and {pcie_bench.RATES}")
    parser.add_argument("--points", action="store_true", help="also print every prediction")
    parser.add_argument("--figure", type=Path, metavar="FILE", help="draw the curves as an SVG")
    parser.add_argument("--walkers-from", type=int, default=pcie_bench.WALKERS_FROM,
                        metavar="BYTES", help="the transfer size whose rate gives the walkers "
                        "(default: %(default)s)")
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="KEY=VALUE",
                        help="change a key after the fit")
    try:
        check(parser.parse_args())
    except (Failure, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
