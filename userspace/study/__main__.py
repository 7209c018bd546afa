# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The study's two steps. scripts/study takes the first in the VM, and the second outside it."""

import argparse
import shlex
import sys
import time
from pathlib import Path

from report.errors import Failure
from report.page import render

from . import experiments, tool
from .claims import CLAIMS, judge, tally
from .figure import heat_map_svg
from .results import COMMANDS, Results
from .sections import introduction, sections_of

TITLE = "What reverse address translation costs a GPU pod"
REPORT, FIGURE = "report.html", "slowdown.svg"


def measure(directory: Path, backend: str, scale: experiments.Scale) -> None:
    commands = experiments.commands(scale, directory)
    directory.mkdir(parents=True, exist_ok=True)
    # A study that stops half-way must not pass for whole with the files of an earlier one.
    for file in *commands, REPORT, FIGURE:
        (directory / file).unlink(missing_ok=True)
    (directory / COMMANDS).write_text("".join(
        f"linkmmu {line} --backend {backend} >>{file}\n"
        for file, lines in commands.items() for line in lines))
    for done, (file, lines) in enumerate(commands.items(), 1):
        start, partial = time.monotonic(), directory / f"{file}.partial"
        with partial.open("wb") as output:
            for line in lines:
                tool.run([*shlex.split(line), "--backend", backend], output)
        partial.rename(directory / file)
        print(f"[{done:2}/{len(commands)}] {file:28} {time.monotonic() - start:6.1f} s", flush=True)


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.rename(path)


def write_report(directory: Path) -> None:
    results = Results(directory)
    findings = [judge(claim, results) for claim in CLAIMS]
    sections = sections_of(results, findings)
    runs = results.inputs.results
    _replace(directory / REPORT, render(TITLE, introduction(runs), sections, runs))
    _replace(directory / FIGURE, heat_map_svg(results["grid"]).encode())
    for finding in findings:
        print(f"{finding.verdict:15} {finding.claim.text}: {finding.claim.show(finding.value)}")
    print(f"{tally(findings)}\nWrote {directory / REPORT}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="study")
    parser.add_argument("step", choices=["measure", "report"])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--backend", default="kernel")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    try:
        if options.step == "measure":
            measure(options.directory.resolve(), options.backend,
                    experiments.QUICK if options.quick else experiments.FULL)
        else:
            write_report(options.directory)
    except (Failure, OSError) as error:
        print(f"study: {error}", file=sys.stderr)
        return error.status if isinstance(error, Failure) else 1
    return 0


sys.exit(main())
