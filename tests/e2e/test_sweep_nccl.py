# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The flags and the table of nccl-tests."""

import re
import shutil

import pytest

from sweeps import json_rows

pytestmark = pytest.mark.host_only


def rows_of(log):
    return [line.split() for line in log.splitlines() if line and not line.startswith("#")]


@pytest.mark.parametrize("words, sizes, counts, redop, root", [
    ("alltoall -g 8 -b 8 -e 1K -f 4", [0, 0, 128, 512], [0, 0, 4, 16], "none", -1),
    ("allgather -g3 -b1000 -e3000 -i1000", [960, 1968, 2976], [80, 164, 248], "none", -1),
    ("reducescatter --gpus 4 --minbytes=1K --maxbytes 3K --stepfactor 3", [1024, 3072], [64, 192],
     "sum", -1),
    ("allreduce -g 2 -b 1023 -e 2M", [1020, 1049596], [255, 262399], "sum", -1),
    ("allreduce --ngpus 2 -b 0.3K -e 0.001M -f 3", [304, 920], [76, 230], "sum", -1),
    ("random -g 2 -b 8 -e 512 -f 64", [0, 512], [0, 128], "none", -1),
    ("broadcast -g 2 -r 1", [32 << 20], [8 << 20], "none", 1),
    ("--msccl tests/samples/allreduce_ring.xml -b 8 -e 1K -f 128", [0, 1020], [0, 255], "sum", -1),
    ("--msccl tests/samples/alltoall_direct.xml -b 1 -e 1", [0], [0], "none", -1),
])
def test_sizes_are_stepped_and_rounded_as_there(linkmmu, words, sizes, counts, redop, root):
    assert [row[:5] for row in rows_of(linkmmu("run", *words.split()).stdout)] == [
        [str(size), str(count), "float", redop, str(root)] for size, count in zip(sizes, counts)]


@pytest.mark.parametrize("words, row", [
    ("allreduce -d half", ["1022", "511", "half"]),
    ("allreduce --datatype double", ["1016", "127", "double"]),
    ("alltoall -d int8", ["992", "496", "int8"]),
])
def test_the_datatype_rounds_and_counts(linkmmu, words, row):
    log = linkmmu("run", *words.split(), *"-g 2 -b 1023 -e 1023".split()).stdout
    assert rows_of(log)[0][:3] == row


def test_a_value_may_be_attached_to_every_letter(linkmmu, tmp_path):
    assert rows_of(linkmmu(*"run allreduce -g8 -b1K -e1K -dhalf".split()).stdout)[0][:3] == [
        "1024", "512", "half"]
    for flags in "-g4 -b1K -e4K -f2 -n2 -w1 -r3 -c1 -dbfloat16", "-dint8 -g2 -b.5K -e2K -i1K":
        apart = [part for word in flags.split() for part in (word[:2], word[2:])]
        linkmmu("run", "broadcast", *flags.split(), "-oout.log", cwd=tmp_path)
        assert (tmp_path / "out.log").read_text() == linkmmu("run", "broadcast", *apart).stdout
        (tmp_path / "out.log").unlink()
    assert "half" in linkmmu(*"run sendrecv --gpus 2 --size 1K -dhalf".split()).stdout


@pytest.mark.parametrize("words", [
    "allreduce -g 8", "allreduce -g 8 -w 1 --algo tree -c 1", "random -g 2 -n 2",
    "alltoall -g 16 --preset h100 --warm prefetch --compute 1us",
    "alltoall -g 2 --set moe.expert_time=1us --set moe.attention_time=1us --set walkers=3",
    "allreduce -g 8 --set runtime=nccl", "allreduce -g 8 --preset h100 --set runtime=none",
    "--msccl time.xml --config time.ini",
])
def test_the_first_line_that_says_time_is_the_header(linkmmu, project, tmp_path, words):
    shutil.copy(project / "tests/samples/alltoall_direct.xml", tmp_path / "time.xml")
    (tmp_path / "time.ini").write_text("walkers = 3 # assumed: for the time being\n")
    result = linkmmu("run", *words.split(), "-b1K", "-e1K", cwd=tmp_path, backend=None)
    lines = (result.stderr + result.stdout).splitlines()
    assert next(line for line in lines if "time" in line.lower()).split()[1:3] == ["size", "count"]


def test_only_keys_that_the_table_leaves_out_are_named_with_time(linkmmu):
    names = [row["key"] for row in linkmmu.json("keys", backend=None)["keys"]]
    assert {name.partition(".")[0] for name in names if "time" in name} == {"moe", "runtime"}


def test_letters_for_iterations_are_those_options_and_choose_no_table(linkmmu, project):
    words = ["run", "--matrix", project / "tests/samples/matrix.txt"]
    assert linkmmu(*words, "-n", 3, "-w", 1).stdout == linkmmu(
        *words, "--iters", 3, "--warmup", 1).stdout
    assert "a matrix sets its own" in linkmmu.refuses(*words, "-g", 4)


def test_an_operation_is_not_taken_for_a_file(linkmmu, tmp_path):
    words = "run allreduce -g 2 -b 8 -e 8 -o".split()
    assert "leave '-o sum' out" in linkmmu.refuses(*words, "sum", cwd=tmp_path)
    assert not list(tmp_path.iterdir())
    linkmmu(*words, "./sum", cwd=tmp_path)
    assert len(rows_of((tmp_path / "sum").read_text())) == 1


@pytest.mark.parametrize("flags, options, header, wrong", [
    ("", "", "are cold", "N/A"),
    ("-c 0", "", "are cold", "N/A"),
    ("--iters 2 --warmup_iters 1 --check 1", "-n 2 -w 1 --verify", "are warm", "0"),
    ("-n 2 -w 1 --verify", "--iters 2 --warmup 1 --verify", "are warm", "0"),
])
def test_the_figures_are_those_of_run(linkmmu, flags, options, header, wrong):
    words = ["sweep", "alltoall", *f"-g 8 -b 64 -e 64K -f 1024 {flags}".split()]
    log, run = linkmmu(*words).stdout, linkmmu.alltoall(8, "64K", "", *options.split())
    figures = [f"{figure:.2f}" for figure in
               (run["time_ns"] / 1000, run["algbw_gb_per_s"], run["busbw_gb_per_s"])]
    assert header in log and rows_of(log)[1][5:] == [*figures, wrong, *figures, "N/A"]
    assert f"# Avg bus bandwidth    : {run['busbw_gb_per_s'] / 2:g} \n" in log
    assert len(re.findall(r"^#  Rank", log, re.MULTILINE)) == 8
    assert json_rows(linkmmu(*words, "--json").stdout) == [run]


def test_each_combination_has_a_table(linkmmu):
    log = linkmmu(*"sweep alltoall -g 2,4 -b 1K -e 2K -f 2 --set walkers=1,2".split()).stdout
    tables = log.split("# Collective test concluded: alltoall_perf")[:-1]
    assert [(re.search(r"nGpus (\d+)", table)[1], re.search(r"walkers=(\d+)", table)[1],
             len(rows_of(table))) for table in tables] == [
        ("2", "1", 2), ("2", "2", 2), ("4", "1", 2), ("4", "2", 2)]


@pytest.mark.parametrize("flags, message", [
    ("-b 1G", "is above -e 32M"),
    ("-b 0 -f 2", "never grows"),
    ("-b 8 -i 0", "never reaches"),
    ("-b 8 -i 1", "limit of 10,000"),
    ("-f x", "-f: "),
    ("-b -1.5K", "is not a size"),
    ("-b 0.3X", "is not a size"),
    ("--gpus 4", "-g stands for --gpus"),
    ("-w 1 --warmup_iters 2", "--warmup_iters stands for --warmup"),
    ("-g 1", "give the number of ranks"),
    ("-d all", "unknown datatype 'all'"),
    ("-t 2", "-t (--nthreads) of nccl-tests is not modelled: -g counts"),
    ("-G10", "-G (--cudagraph) of nccl-tests"),
    ("--op=sum", "sums take no time"),
    ("-osum", "sums take no time"),
    ("-Jout.json", "-J (--output_file) of nccl-tests"),
    ("-dhlaf", "unknown datatype 'hlaf'"),
    ("-datatype half", "did you mean '--datatype'"),
    ("-output=a.csv", "did you mean '--output'"),
    ("-gpu 4", "did you mean '--gpus'"),
    ("-algo tree", "did you mean '--algo'"),
])
def test_bad_flags_are_refused(linkmmu, flags, message):
    assert message in linkmmu.refuses("run", "alltoall", "-g", 8, *flags.split())


def test_the_columns_line_up_with_a_real_log(linkmmu, shared_inputs):
    def layout(log):
        lines = log[log.index("starting: alltoall_perf"):].splitlines()
        start = next(i for i, line in enumerate(lines) if "out-of-place" in line)
        return lines[start:start + 3], [m.end() for m in re.finditer(r"\S+", lines[start + 3])]

    real = (shared_inputs / "nccl_tests" / "h100x8_all_collectives.log").read_text()
    ours = linkmmu(*"run alltoall -g 8 -b 1M -e 1M --verify".split()).stdout
    assert layout(ours) == layout(real)
