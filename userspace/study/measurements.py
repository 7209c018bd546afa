# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Published times of NCCL and of MoE kernels, and the run that stands for each."""

import csv
import math
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from report import units
from report.errors import BadInput, quoted

from .rows import Rows

CREDIT = ("They are from NVIDIA's aiconfigurator and TensorRT-LLM, from Hsiang-Yu Tsou's "
          "nccl-tests-cluster (all Apache-2.0), from DeepEP (MIT) and from CoreWeave.")
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
BOARD_CSV, BOARD_LOG = "nccl_tests/measured_8_gpus.csv", "nccl_tests/h100x8_all_collectives.log"
NODES_CSV, MOE_CSV = "measured/nccl_multinode.csv", "measured/moe_dispatch_combine.csv"
LARGEST_FILE = 16 * MIB
MODEL = "userspace/study/moe_layer.json"

BOARD, NODES, MOE, RACK = ("One board of 8 GPUs", "10 nodes of H100",
                           "DeepEP and TensorRT-LLM's blog", "All-reduce on 72 GB200s")
# These take no part in the fit.
PAIRS, ONE_SIDED, TWO_SIDED = ("2 nodes of H100", "aiconfigurator's one-sided MoE",
                               "aiconfigurator's two-sided MoE")
GROUPS = BOARD, NODES, MOE, RACK, PAIRS, ONE_SIDED, TWO_SIDED
SUMMARY = ["Data", "Points", "Median", "Worst", "At"]

# CoreWeave's, by size.
RACK_US = {GIB // 2: 1807.0, GIB: 3109.0, 2 * GIB: 5589.0, 4 * GIB: 10094.0, 8 * GIB: 20299.0}
NODE_GPUS, MOST_GPUS = 8, 1024
LEAST_TOKENS, MOST_TOKENS = 32, 2048
# FP4 has a scale of one byte for each 16 elements.
DISPATCH_BYTES = {"bfloat16": "2", "fp8": "1", "nvfp4": "0.562", "unstated": "1"}


@dataclass(frozen=True)
class Measurement:
    group: str
    operation: str
    system: str
    amount: int  # bytes, or tokens on each GPU
    time_us: float
    preset: str
    words: str  # of 'linkmmu run', but for the preset
    phase: str = ""  # of a MoE layer

    def __post_init__(self) -> None:
        if not (self.amount > 0 and 0 < self.time_us < math.inf):
            raise ValueError(f"{self.curve}: sizes and times must be above 0")

    @property
    def command(self) -> str:
        return f"run {self.words} --preset {self.preset} --json"

    @property
    def curve(self) -> str:
        return f"{self.operation} on {self.system}"

    @property
    def place(self) -> str:
        return f"{self.amount} tokens" if self.phase else units.size(
            1 << round(math.log2(self.amount)))

    def error(self, model_us: float) -> float:
        return model_us / self.time_us - 1


def _rows(path: Path, *columns: str) -> Iterator[dict[str, str]]:
    rows = Rows(path, columns)
    for row in rows:
        if not all(row[name].strip() for name in columns):
            raise BadInput(f"{path}:{rows.line}: the row lacks a value")
        yield {name: row[name].strip().lower() for name in columns}


def _collective(group: str, preset: str, op: str, gpus: int, size: int, time_us: float,
                system: str, *settings: str) -> Measurement:
    op = op.replace("_", "")
    words = " --set ".join([f"{op} --gpus {gpus} --size {size} --warmup 1", *settings])
    return Measurement(group, op, system, size, time_us, preset, words)


def _boards(path: Path) -> Iterator[Measurement]:
    for row in _rows(path, "device", "op", "gpus", "bytes", "time_us"):
        for preset in "a100", "h100", "b200":
            if preset in row["device"] and int(row["bytes"]) >= 64 * KIB:
                yield _collective(BOARD, preset, row["op"], int(row["gpus"]), int(row["bytes"]),
                                  float(row["time_us"]), f"{row['gpus']} {preset.upper()}s")


def _log(path: Path) -> Iterator[Measurement]:
    """The out-of-place times in the output of nccl-tests."""
    for test in path.read_text(encoding="utf-8").split("Collective test starting: ")[1:]:
        gpus = len(re.findall(r"(?mi)^# +rank ", test))
        for size, time_us in re.findall(r"(?m)^ *(\d+) +\d+ +\w+ +\w+ +-?\d+ +([\d.]+)", test):
            yield _collective(BOARD, "h100", test.partition("_perf")[0], gpus, int(size),
                              float(time_us), f"{gpus} other H100s")


def _nodes(path: Path) -> Iterator[Measurement]:
    for row in _rows(path, "fabric", "nodes", "gpus", "op", "bytes", "time_us"):
        nodes, gpus, size = int(row["nodes"]), int(row["gpus"]), int(row["bytes"])
        # The others are clouds', whose networks no preset describes.
        if row["fabric"] != "net-400g-unstated" or size < 63 * MIB:
            continue
        if nodes > 2 and row["op"] == "sendrecv":
            continue
        if not 0 < nodes <= gpus <= MOST_GPUS:
            raise ValueError(f"there cannot be {gpus} GPUs in {nodes} nodes")
        ranks = "/".join(f"{first}-{first + gpus // nodes - 1}"
                         for first in range(0, nodes * NODE_GPUS, NODE_GPUS))
        yield _collective(NODES if nodes > 2 else PAIRS, "h100-ib", row["op"], gpus, size,
                          float(row["time_us"]), f"{nodes} x {gpus // nodes} H100s",
                          *[f"ranks={ranks}"] * (gpus < nodes * NODE_GPUS))


def _moe_group(row: dict[str, str]) -> str:
    if row["device"] == "h100" or "blog" in row["source"]:
        return MOE
    return TWO_SIDED if row["kernel"] == "nvlinktwosided" else ONE_SIDED


def _moe(path: Path) -> Iterator[Measurement]:
    for row in _rows(path, "device", "kernel", "phase", "dtype", "gpus", "tokens_per_gpu",
                     "time_us", "source"):
        gpus, tokens, group = int(row["gpus"]), int(row["tokens_per_gpu"]), _moe_group(row)
        if (row["device"] not in ("h100", "gb200") or row["phase"] not in ("dispatch", "combine")
                or not LEAST_TOKENS <= tokens <= MOST_TOKENS):
            continue
        if row["dtype"] not in DISPATCH_BYTES:
            raise ValueError(f"dtype {quoted(row['dtype'])} is none of {', '.join(DISPATCH_BYTES)}")
        settings = [f"moe.dispatch_bytes={DISPATCH_BYTES[row['dtype']]}"]
        # TensorRT-LLM sends a token once to each GPU, and here to as many as it has experts.
        settings += ["moe.send=per-gpu"] * (row["device"] == "gb200" and gpus < 8)
        settings += ["moe.gather=push"] * (group == TWO_SIDED)
        yield Measurement(
            group, row["phase"],
            f"{gpus} {row['device'].upper()}s" + f", {row['dtype']}" * (group == TWO_SIDED),
            tokens, float(row["time_us"]),
            "h100-ib" if row["device"] == "h100" else "nvl72",
            " --set ".join([f"moe --model {MODEL} --gpus {gpus} --tokens {tokens}", *settings]),
            "dispatch" if row["phase"] == "dispatch" else "gather")


def read(directory: Path) -> list[Measurement]:
    found = [_collective(RACK, "nvl72", "allreduce", 72, size, time_us, "72 GB200s")
             for size, time_us in RACK_US.items()]
    readers = {BOARD_CSV: _boards, BOARD_LOG: _log, NODES_CSV: _nodes, MOE_CSV: _moe}
    for name, reader in readers.items():
        if (directory / name).stat().st_size > LARGEST_FILE:
            raise BadInput(f"{directory / name}: it is larger than {units.size(LARGEST_FILE)}")
        try:
            points = list(reader(directory / name))
        except (ValueError, csv.Error) as error:
            raise BadInput(f"{directory / name}: {error}") from None
        if not points:
            raise BadInput(f"{directory / name}: it has no times that a preset stands for")
        found += points
    return sorted(found, key=lambda point: GROUPS.index(point.group))


def summary(points: Sequence[Measurement], model_us: Sequence[float]) -> list[list[str]]:
    """A row for each group: its errors, and where the worst is."""
    rows = []
    for group in GROUPS:
        errors = [(point.error(time_us), point) for point, time_us in zip(points, model_us)
                  if point.group == group]
        if errors:
            worst, where = max(errors, key=lambda pair: abs(pair[0]))
            rows.append([group, str(len(errors)),
                         f"{statistics.median(abs(error) for error, _ in errors):.1%}",
                         f"{worst:+.1%}", f"{where.curve}, {where.place}"])
    return rows
