# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""NVIDIA's presets against published times, and the script that fits them."""

import csv
import random
import re
import statistics
import subprocess
import sys

import pytest

from conftest import PROJECT, names
from pages import Page

sys.path.insert(0, str(PROJECT / "userspace"))

from report.errors import BadInput  # noqa: E402
from study import measurements  # noqa: E402

pytestmark = pytest.mark.host_only
KIB, MIB = 1 << 10, 1 << 20
BOARDS = "nccl_tests/measured_8_gpus.csv"
INVENTED = {
    BOARDS: "device,op,gpus,bytes,time_us\nA100,all_reduce,8,65536,25\n",
    "nccl_tests/h100x8_all_collectives.log":
        "# Collective test starting: sendrecv_perf\n#  Rank  0\n#  Rank  1\n"
        "  65536  16384  float  sum  -1  12.5\n",
    "measured/nccl_multinode.csv":
        "fabric,nodes,gpus,op,bytes,time_us\nnet-400g-unstated,2,2,alltoall,67108864,900\n",
    "measured/moe_dispatch_combine.csv":
        "device,kernel,phase,dtype,gpus,tokens_per_gpu,time_us,source\n"
        "h100,low-latency,dispatch,fp8,8,32,30,nobody\n",
}


def fit(directory, *args, status=0):
    result = subprocess.run([PROJECT / "scripts/fit_presets.py", directory, *map(str, args)],
                            text=True, capture_output=True)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture
def invented(tmp_path):
    for name, text in INVENTED.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_the_fit_finds_a_system_that_it_was_not_told_of(run, invented):
    def times(settings):
        return [run(op, 4, size, settings, "--preset", "a100", "--warmup", 1)["time_ns"] / 1000
                for op, size in points]

    points = [(op, size) for op in ("allreduce", "alltoall") for size in (64 * KIB, MIB, 8 * MIB)]
    truth = times("fabric.launch=19us nccl.channel_rate=13GB/s nccl.ll_step=0.5us")
    (invented / BOARDS).write_text("device,op,gpus,bytes,time_us\n" + "".join(
        f"A100,{op},4,{size},{time}\n" for (op, size), time in zip(points, truth)))
    assert times("") != pytest.approx(truth, rel=0.2)
    assert times(fit(invented, "--gpu", "a100").stdout.removeprefix("a100:")) == pytest.approx(
        truth, rel=0.1)


def test_the_report_plots_the_model_against_the_data(run, invented):
    model_us = run("allreduce", 8, "64K", "", "--preset", "a100", "--warmup", 1)["time_ns"] / 1000
    printed = fit(invented, "--errors", "--gpu", "a100", "--report", invented / "fit.html").stdout
    assert f"{model_us / 25 - 1:+.1%}" in printed
    view, errors = Page(invented / "fit.html").charts["One board of 8 GPUs"]
    assert errors["data"][0]["y"] == [pytest.approx(100 * (model_us / 25 - 1), abs=0.1)]
    assert {line["name"]: line["y"] for line in view["data"]} == {
        "allreduce, model": [pytest.approx(model_us, rel=1e-3)], "allreduce, measured": [25]}


@pytest.mark.parametrize("file, old, new, causes", [
    (BOARDS, ",25", ",fast", ["fast"]),
    (BOARDS, ",25", ",0", ["above 0"]),
    (BOARDS, ",25", "", ["2", "lacks"]),
    (BOARDS, ",", ";", ["commas"]),
    ("measured/nccl_multinode.csv", ",2,2,", ",0,2,", ["0 nodes"]),
    ("measured/moe_dispatch_combine.csv", "fp8", "fp6", ["fp6", "fp8"]),
    ("nccl_tests/h100x8_all_collectives.log", "starting", "", ["no times"]),
])
def test_the_script_names_what_is_wrong_with_the_data(invented, file, old, new, causes):
    (invented / file).write_text(INVENTED[file].replace(old, new))
    assert names(fit(invented, "--errors", status=2).stderr, file, *causes)


@pytest.mark.parametrize("file", INVENTED)
def test_a_damaged_file_is_read_or_refused(invented, file):
    draw, refused = random.Random(1), 0
    for _ in range(500):
        damaged = bytearray(INVENTED[file].encode())
        for _ in range(draw.randint(1, 3)):
            place = draw.randrange(len(damaged))
            damaged[place:place + draw.randrange(3)] = draw.choice(
                [b"", b"-", b"0", b",", b"\n", b'"', b".", b"\xff", b"\0", b"nan", b"9" * 30])
        (invented / file).write_bytes(damaged)
        try:
            assert all(point.time_us > 0 for point in measurements.read(invented))
        except BadInput as error:
            assert file in str(error)
            refused += 1
    assert 0 < refused < 500


@pytest.mark.parametrize("preset", ["a100", "h100", "b200"])
def test_a_boards_times_are_near_the_measured_ones(run, shared_inputs, preset):
    with open(shared_inputs / BOARDS) as lines:
        errors = [abs(run(row["op"].replace("_", ""), 8, row["bytes"], "", "--preset", preset,
                          "--warmup", 1)["time_ns"] / 1000 / float(row["time_us"]) - 1)
                  for row in csv.DictReader(lines)
                  if preset in row["device"].lower() and 64 * KIB <= int(row["bytes"]) <= 128 * MIB]
    assert len(errors) == 24 and statistics.median(errors) < 0.08 and max(errors) < 0.25


def test_ten_nodes_are_near_the_measured_times(run, shared_inputs):
    rows = re.findall(r"(?m)^h100,net-400g-unstated,10,80,(?!sendrecv)(\w+),(6\d{7}),([\d.]+)",
                      (shared_inputs / "measured/nccl_multinode.csv").read_text())
    assert len(rows) == 4
    for op, size, time_us in rows:
        result = run(op.replace("_", ""), 80, size, "", "--preset", "h100-ib", "--warmup", 1)
        assert result["time_ns"] / 1000 == pytest.approx(float(time_us), rel=0.25)
