# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""--kineto: which events make a collective, and what waits for what."""

import gzip
import json

import pytest
from pytest import approx

from conftest import names
from traces import MIB, alone, counts, event, kernel, metadata, nccl_kernel, run_trace, write_kineto

pytestmark = pytest.mark.host_only
REDUCTION = metadata("allreduce", MIB // 4)
SHAPES = {"Input Dims": [[512, 512]], "Input type": ["float"]}
ID = {"External id": 5}
RECORD = event("cpu_op", "record_param_comms", 0, 10, **REDUCTION, **ID)
ANNOTATION = event("user_annotation", "nccl:all_reduce", 1, 8, **SHAPES)
LAUNCH = event("cuda_runtime", "cudaLaunchKernelExC", 2, 3, correlation=70)


@pytest.fixture
def profile(tmp_path):
    return lambda events, world=2, **info: run_trace(
        "kineto", write_kineto(tmp_path, [events], world, **info))


@pytest.mark.parametrize("events", [
    [nccl_kernel(20, 40, correlation=70, **REDUCTION, **ID), LAUNCH, ANNOTATION, RECORD,
     event("gpu_user_annotation", "nccl:all_reduce", 20, 40),
     event("cpu_op", "record_param_comms", 11, 1, **metadata("wait", 0))],
    [RECORD, nccl_kernel(20, 40, **ID)],
    [RECORD, nccl_kernel(20, 40, **REDUCTION)],
    [nccl_kernel(20, 40, **REDUCTION)],
    [event("cpu_op", "record_param_comms", 0, 10), ANNOTATION, LAUNCH,
     nccl_kernel(20, 40, correlation=70)],
    [event("Operator", "nccl:all_reduce", 1, 8, "1", **{k.lower(): v for k, v in SHAPES.items()}),
     {**LAUNCH, "cat": "Runtime"}, {**nccl_kernel(20, 40, correlation=70), "cat": "Kernel"}],
], ids=["all", "by id", "unlinked", "kernel", "2023", "2021"])
def test_a_collective_counts_once_however_it_shows(profile, events):
    result = profile(events)
    assert counts(result) == {"allreduce": 1} and not result["imported"]["passed_over"]
    assert result["ideal_time_ns"] == alone("allreduce", 2, MIB)
    assert result["step"]["kinds"]["allreduce"]["measured_time_ns"] == 40_000


@pytest.mark.parametrize("name, dtype, kind, size", [
    ("_allgather_base", "BFloat16", "allgather", 2 * 4096),
    ("all_to_allv", "Long", "alltoall", 8192),
    ("allgather_into_tensor_coalesced", "Float8_e4m3fn", "allgather", 4096),
    ("_reduce_scatter_base", "Half", "reducescatter", 2048),
    ("broadcast", "Int", "broadcast", 4096), ("allreduce_coalesced", "Double", "allreduce", 8192)])
def test_sizes_are_elements_of_the_input(profile, name, dtype, kind, size):
    result = profile([nccl_kernel(0, 9, **metadata(name, 1024, range(4), dtype))], 4)
    assert counts(result) == {kind: 1} and result["imported"]["bytes"][kind] == size


def test_what_was_waited_for_is_exposed_and_the_rest_hidden(profile):
    takes = alone("allreduce", 2, MIB)
    result = profile([kernel(0, 100), nccl_kernel(100, 60, **REDUCTION), kernel(100, 200),
                      nccl_kernel(300, 900, **REDUCTION), kernel(1230, 50.125)])
    assert result["imported"]["measured_time_ns"] == 1_280_125
    assert result["step"]["ideal"] == approx({
        "time_ns": 380_125 + takes, "compute_ns": 350_125, "exposed_communication_ns": takes,
        "hidden_communication_ns": takes, "idle_ns": 30_000})


def test_a_gap_between_kernels_hides_nothing(profile):
    takes = alone("allreduce", 2, 64 * MIB)
    step = profile([nccl_kernel(0, 900, **metadata("allreduce", 16 * MIB)), kernel(11, 3),
                    kernel(26, 2), kernel(500, 7)])["step"]["ideal"]
    assert 28_000 < takes < 500_000
    assert step == approx({"time_ns": 507_000, "compute_ns": 12_000, "idle_ns": 500_000 - takes,
                           "hidden_communication_ns": 5000,
                           "exposed_communication_ns": takes - 5000})


def test_a_queued_collective_still_needs_its_input(profile):
    result = profile([nccl_kernel(0, 900, correlation=1, **REDUCTION),
                      kernel(0, 500, correlation=2),
                      nccl_kernel(900, 10, correlation=3, **REDUCTION),
                      kernel(500, 1, correlation=4)])
    assert result["ideal_time_ns"] == approx(500_000 + alone("allreduce", 2, MIB))


@pytest.mark.parametrize("launch, syncs, waits", [(50, 0, True), (700, 0, False), (700, 1, True)])
def test_a_late_launch_is_the_hosts_time(profile, launch, syncs, waits):
    result = profile([kernel(0, 100), nccl_kernel(100, 500, **REDUCTION),
                      *[event("cuda_runtime", "cudaDeviceSynchronize", 60, 545)] * syncs,
                      event("cuda_runtime", "cudaLaunchKernel", launch, 3, correlation=9),
                      kernel(710, 90, correlation=9)])
    assert result["ideal_time_ns"] == approx(
        300_000 + alone("allreduce", 2, MIB) if waits else 800_000)


@pytest.mark.parametrize("more, info", [
    ({"Global rank start": 0, "Global rank stride": 2}, {}),
    ({}, {"pg_config": [{"pg_name": "0", "pg_size": 4, "ranks": [0, 2, 4, 6]}]})])
def test_a_list_of_ranks_that_is_cut_short_is_completed(linkmmu, tmp_path, more, info):
    cut = {**metadata("alltoall", 1024, range(4)), "Process Group Ranks": "[0, 2, ...]", **more}
    trace = write_kineto(tmp_path, [[nccl_kernel(0, 9, **cut)]], 8, **info)
    result = linkmmu.json("run", "--kineto", trace)
    # Two of each rank's three peers are in the other node of four.
    assert (result["bytes_sent"], result["bytes_translated"]) == (8 * 3072, 8 * 2048)


def test_splits_count_rows(tmp_path):
    ranks = [[nccl_kernel(0, us, **metadata("all_to_allv", elements, **{"In split size": splits}))]
             for us, elements, splits in ((9, 4000, "[1, 3]"), (7, 500, "[5, 0]"))]
    result = run_trace("kineto", write_kineto(tmp_path, ranks), "", "--verify")
    assert (result["bytes_sent"], result["bytes_verified"]) == (4 * 3500, 4 * 4500)
    assert result["step"]["costliest"][0]["measured_time_ns"] == 7000


@pytest.mark.parametrize("runtime", ["none", "nccl"])
def test_an_all_to_all_may_keep_everything_at_home(tmp_path, runtime):
    trace = write_kineto(tmp_path, [[nccl_kernel(0, 9, **metadata(
        "all_to_allv", 64, **{"In split size": "[8, 0]"}))]], 2)
    result = run_trace("kineto", trace, f"runtime={runtime}", "--verify")
    assert (result["bytes_sent"], result["bytes_verified"]) == (0, 2 * 256)


def test_a_batch_of_sends_and_receives_shares_a_kernel(tmp_path):
    def batch(rank):
        ahead, behind = (rank + 1) % 3, (rank - 1) % 3
        return [event("cpu_op", "record_param_comms", 0, 5,
                      **metadata("recv", 1024, range(3), **{"Src Rank": behind})),
                event("cpu_op", "record_param_comms", 6, 5, **metadata("send", 1024, range(3))),
                event("user_annotation", f"nccl:send {rank}->{ahead}", 7, 2),
                event("cuda_runtime", "cudaLaunchKernel", 15, 1, correlation=3),
                nccl_kernel(20, 40, correlation=3), kernel(60, 10)]

    result = run_trace("kineto", write_kineto(tmp_path, [batch(rank) for rank in range(3)]))
    assert counts(result) == {"send": 1, "recv": 1} and result["bytes_sent"] == 3 * 4096
    assert result["step"]["compute_ns"] == 10_000 and not result["imported"]["passed_over"]


def test_what_bypasses_nccl_is_named(linkmmu, tmp_path):
    trace = write_kineto(tmp_path, [[
        kernel(0, 5, name="void vllm::cross_device_reduce_1stage<half>(int)"),
        kernel(5, 5, name="void vllm::cross_device_reduce_1stage<float>(int)"),
        kernel(10, 5, name="void add<all_reduce_tag>(int)"), nccl_kernel(15, 5)]], 2)
    result = linkmmu.json("run", "--kineto", trace)
    first, second = result["imported"]["passed_over"]
    assert names(first["what"], "vllm::cross_device_reduce_1stage") and first["count"] == 2
    assert names(second["what"], "NCCL") and result["step"]["compute_ns"] == 20_000
    assert names(linkmmu("run", "--kineto", trace).stdout, "vllm::cross_device_reduce_1stage")


def test_any_way_to_save_it_gives_the_same(linkmmu, tmp_path):
    path = write_kineto(tmp_path, [[RECORD, nccl_kernel(20, 40, **ID), kernel(60, 5)]],
                        2) / "rank0.json"
    text, expected = path.read_text(), run_trace("kineto", path)["step"]
    (tmp_path / "notes.json").write_text('{"lr": 0.1}')
    for content in (gzip.compress(text.encode()), text.replace("gemm", "g\xe9mm").encode("latin-1"),
                    json.dumps(json.loads(text), indent=1, sort_keys=True).encode("utf-8-sig")):
        path.write_bytes(content)
        assert run_trace("kineto", tmp_path)["step"] == expected
    assert counts(linkmmu.json("run", "--kineto", "-", input=text)) == {"allreduce": 1}
    path.write_text(json.dumps(json.loads(text)["traceEvents"]))
    assert run_trace("kineto", path)["step"] == expected


@pytest.mark.parametrize("ranks, world, causes", [
    ([[RECORD], [kernel(0, 1), nccl_kernel(2, 1, **metadata("allreduce", 3))]], 2,
     ["rank0.json", "event 0", "rank1.json", "event 1", 12]),
    ([[RECORD], [RECORD]], 3, ["rank 2", "missing"]),
    ([[{**ANNOTATION, "args": {}}]], 2, ["event 0", "record_shapes=True"]),
    ([[nccl_kernel(0, 1, **metadata("allreduce", 3, dtype="Quaternion"))]], 2, ["Quaternion"]),
    ([[nccl_kernel(0, 1, **metadata("allreduce", 3, (0, 5)))]], 2, ["event 0", "rank 5"]),
    ([[kernel(0, 1), {**kernel(0, 1), "ts": "noon"}]], 2, ["event 1", "noon"]),
    ([[RECORD]], 2048, [2048, 1024]),
    ([[event("cpu_op", "aten::mm", 0, 1)]], 2, ["rank0.json", "no kernel"]),
])
def test_a_wrong_profile_is_refused_with_its_place(linkmmu, tmp_path, ranks, world, causes):
    assert names(linkmmu.refuses("run", "--kineto", write_kineto(tmp_path, ranks, world)), *causes)


@pytest.mark.parametrize("text, causes", [
    ('{"traceEvents": [{"ph": "M"}, {"p', ["cut off", "byte 33"]), ("", ["empty"]),
    ('{"traceEvents": [}', ["byte 18", "JSON"]), ("[" * 65, [64]), ("{}", ["traceEvents"]),
    ('["' + "a" * 70 * MIB, ["64 MiB"])], ids=range(6))
def test_a_damaged_file_is_refused(linkmmu, tmp_path, text, causes):
    (tmp_path / "p.json").write_text(text)
    assert names(linkmmu.refuses("run", "--kineto", tmp_path / "p.json"), "p.json", *causes)
