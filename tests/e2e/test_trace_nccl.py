# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""--nccl-log: ranks and groups from pointers, and the job's own addresses."""

import gzip

import pytest
from pytest import approx

from conftest import names
from traces import MIB, alone, call, counts, init, run_trace, said, write_logs

host_only = pytest.mark.host_only
BASE = 0x7f0000000000


def job(size, calls):
    return [[init(gpu, size), *calls(gpu)] for gpu in range(size)]


@host_only
@pytest.mark.parametrize("name, dtype, kind, size", [
    ("AllReduce", 7, "allreduce", 4096), ("AllGather", 9, "allgather", 4 * 2048),
    ("ReduceScatter", 4, "reducescatter", 4 * 8192), ("AlltoAll", 10, "alltoall", 4 * 1024),
    ("Broadcast", 6, "broadcast", 2048), ("mscclpp_ncclAllReduce", 8, "allreduce", 8192)])
def test_a_count_is_elements_of_one_share(tmp_path, name, dtype, kind, size):
    logs = write_logs(tmp_path, job(4, lambda gpu: [call(gpu, 4, name, 1024, dtype=dtype)]))
    result = run_trace("nccl-log", logs)
    assert counts(result) == {kind: 1} and result["ideal_time_ns"] == alone(kind, 4, size)


@pytest.mark.parametrize("key, apart, pages", [
    ("registered", 0, 1), ("registered", 4096, 1), ("registered", 2 * MIB, 6),
    ("registered", 1 << 44, 6), ("runtime", 2 * MIB, 1)])
def test_the_jobs_reuse_of_pages_decides_the_walks(tmp_path, key, apart, pages):
    logs = write_logs(tmp_path, job(2, lambda gpu: [
        call(gpu, 2, "AllGather", 1024, BASE + gpu * MIB + i % 6 * apart) for i in range(12)]))
    result = run_trace("nccl-log", logs, f"trace.buffers={key}", "--verify")
    assert result["outcomes"]["walk"] == 2 * pages
    assert result["bytes_verified"] == 12 * 2 * 2048


@pytest.mark.heavy
@pytest.mark.parametrize("size, key, follows_the_log", [
    (32 * MIB, "registered", True), (32 * MIB, "runtime", False), (64, "registered", False)])
def test_nccl_stores_only_large_calls_into_registered_buffers(tmp_path, size, key, follows_the_log):
    def walks(apart):
        logs = write_logs(tmp_path, job(2, lambda gpu: [
            call(gpu, 2, "AllGather", size, BASE + i * apart) for i in range(3)]))
        return run_trace("nccl-log", logs,
                         f"runtime=nccl trace.buffers={key}")["outcomes"]["walk"]

    assert walks(256 * MIB) == walks(0) * (3 if follows_the_log else 1)


@host_only
def test_registered_buffers_beyond_the_tlbs_miss_again(linkmmu, tmp_path):
    logs = write_logs(tmp_path, [[init(0, 2), *(
        call(0, 2, "AllGather", 64, BASE + i % 9 * 2 * MIB) for i in range(27))]])
    for entries, walks in (8, 27), (9, 9):
        assert run_trace("nccl-log", logs, "trace.buffers=registered l1.entries=0 l2.ways=full "
                         f"l2.entries={entries}")["outcomes"]["walk"] == 2 * walks
    assert names(linkmmu.refuses("run", "--nccl-log", logs, "--set", "trace.buffers=registered",
                                 "--set", "staging=ring"), "trace.buffers", "staging")


@host_only
@pytest.mark.parametrize("origin", ["commId 0x{}1", "parent 0xc0 splitCount 1 color {} key 0"])
def test_groups_are_those_of_the_init_lines(linkmmu, tmp_path, origin):
    def log(gpu):
        return [init(gpu, 8), init(gpu, 2, gpu // 4, 0xd0, origin.format(gpu % 4)),
                call(gpu, 2, "AllGather", 1000 + gpu % 4, comm=0xd0)]

    logs = write_logs(tmp_path, map(log, range(8)))
    result = linkmmu.json("run", "--nccl-log", logs)
    # Each pair spans the two nodes of four.
    assert result["bytes_translated"] == result["bytes_sent"] == 2 * (1000 + 1001 + 1002 + 1003)
    one = linkmmu.json("run", "--nccl-log", logs / "nccl.4.log")
    assert (one["imported"]["lowest_rank"], one["bytes_translated"]) == (4, 8 * 1000)


@host_only
def test_calls_follow_each_other_across_streams(tmp_path):
    logs = write_logs(tmp_path, job(2, lambda gpu: [
        init(gpu, 2, comm=0xd0, origin="commId 0x2"), call(gpu, 2, "AllReduce", 64),
        call(gpu, 2, "AllReduce", 64, comm=0xd0, stream=0x60)]))
    assert run_trace("nccl-log", logs, "", "--compute", "5us")["ideal_time_ns"] == approx(
        2 * (alone("allreduce", 2, 64) + 5000))


@host_only
@pytest.mark.parametrize("stream", [0x50, 0x60])
def test_opposite_orders_hang_only_in_one_stream(linkmmu, tmp_path, stream):
    logs = write_logs(tmp_path, job(2, lambda gpu: [
        init(gpu, 2, comm=0xd0, origin="commId 0x2"),
        *[call(gpu, 2, "AllReduce", 64),
          call(gpu, 2, "AllGather", 64, comm=0xd0, stream=stream)][::1 - 2 * gpu]]))
    if stream == 0x60:
        assert linkmmu.json("run", "--nccl-log", logs)["bytes_sent"] == 256
    else:
        assert names(linkmmu.refuses("run", "--nccl-log", logs), "cycle", "line 3", "line 4")


@pytest.mark.parametrize("whole", [True, False])
def test_a_run_of_sends_and_receives_is_one_batch(tmp_path, whole):
    logs = write_logs(tmp_path, job(4, lambda gpu: [
        call(gpu, 4, name, 256, BASE + 4096 * peer + (name == "Recv") * 4 * MIB, peer)
        for _ in range(2) for peer in range(4) for name in ("Send", "Recv")]))
    result = run_trace("nccl-log", logs if whole else logs / "nccl.0.log",
                       "trace.buffers=registered", "--verify")
    assert counts(result) == {"send": 8, "recv": 8}
    assert result["bytes_sent"] == result["bytes_verified"] == 2 * 12 * 256
    kinds = result["step"]["kinds"]
    assert kinds["recv"]["ideal_time_ns"] == approx(kinds["send"]["ideal_time_ns"], rel=0.02)
    assert result["ideal_time_ns"] == approx(2 * result["step"]["costliest"][0]["ideal_time_ns"],
                                             rel=0.02)


@host_only
def test_a_batch_may_start_with_all_its_receives(tmp_path):
    logs = write_logs(tmp_path, job(2, lambda gpu: [
        call(gpu, 2, name, 256, root=1 - gpu) for name in ("Recv", "Recv", "Send", "Send")]))
    assert run_trace("nccl-log", logs)["bytes_sent"] == 1024


FORMS = {
    "launcher": lambda text: "".join(f"[rank]: {line}\n" for line in text.splitlines()),
    "glued": lambda text: text.replace("\nnode0:101", "\n 8 float sum -1node0:101"),
    "one line": lambda text: text.replace("\n", " "),
    "no last newline": lambda text: text.rstrip(),
    "no newline after the job": lambda text: text + said(0, "comm 0xc0 - Destroy COMPLETE")
    + said(0, "RAS thread terminating").rstrip(),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "progress": lambda text: "\0#" * MIB + text.replace("\n", "\n 10%|\u2588\r"),
    "no init": lambda text: text.replace("Init COMPLETE", "Destroy COMPLETE"),
    "old init": lambda text: text.replace(" commId 0xabc", ""),
    "one process": lambda text: text.replace("Init C", "").replace(":101:", ":100:"),
    "rccl": lambda text: text.replace(" count", " acc (nil) count").replace("0x50", "0x50 task 0"),
}


@host_only
@pytest.mark.parametrize("form", FORMS)
def test_what_surrounds_the_calls_changes_nothing(tmp_path, form):
    lines = job(2, lambda gpu: [call(gpu, 2, "AllReduce", 64, comm=0xc0),
                                said(gpu, "AllReduce: 64 Bytes -> Algo RING proto LL"),
                                call(gpu, 2, "AllReduce", 64)])
    text = "".join(a + b.replace("0xc0", "0xc1") for a, b in zip(*lines))
    (tmp_path / "job.out").write_bytes(gzip.compress(FORMS[form](text).encode()))
    result = run_trace("nccl-log", tmp_path / "job.out")
    assert (result["imported"]["ranks_present"], counts(result)) == (2, {"allreduce": 2})
    assert result["ideal_time_ns"] == approx(2 * alone("allreduce", 2, 64))


def reduction(gpu, size=2, **how):
    return call(gpu, size, "AllReduce", 64, **how)


@host_only
@pytest.mark.parametrize("ranks, causes", [
    (job(2, lambda gpu: [call(gpu, 2, "AllReduce", 64 + gpu)]),
     ["nccl.0.log", "nccl.1.log", "line 2", 65]),
    (job(2, lambda gpu: [call(gpu, 2, "AlltoAll", 64 + gpu)]), ["line 2", 128, 130]),
    (job(2, lambda gpu: [call(gpu, 2, "Broadcast", 64, root=gpu)]), ["root", "line 2"]),
    (job(2, lambda gpu: [reduction(gpu)] * (2 - gpu)), ["nccl.0.log", "line 3", "rank 1"]),
    (job(2, lambda gpu: [reduction(gpu)] * (1 - gpu)), ["line 2", "rank 1"]),
    (job(3, lambda gpu: [reduction(gpu, 3)])[::2], ["line 2", "rank 1", "missing"]),
    ([[reduction(gpu, 3), reduction(gpu, comm=0xd0)] for gpu in range(3)], ["line 2", "INIT"]),
    ([[init(0, 2), reduction(0)], [reduction(1)]], ["nccl.1.log", "line 1", "INIT"]),
    ([[line.replace(":10", f":{run}0") for line in (init(gpu, 2, origin=f"commId {run}"),
                                                    reduction(gpu))]
      for run in (1, 2) for gpu in range(2)], ["nccl.0.log", "nccl.2.log", "one run"]),
    ([[init(0, 2), reduction(0)[:-30]]], ["line 2", "cut off"]),
    ([[init(0, 2), reduction(0), reduction(0)[:36]]], ["line 3", "cut off"]),
    ([[reduction(0), reduction(0)[:-2]]], ["line 2", "cut off"]),
    ([[reduction(0), said(0, "64 Bytes -> Algo 1 proto 0 time 8.6")[:-20]]], ["line 2", "cut off"]),
    ([[reduction(0), "node0:1"]], ["line 2", "cut off"]),
    ([[reduction(0), "#" * 20 * MIB]], ["line 2", "16 MiB"]),
    ([[reduction(0, dtype=12)]], ["line 1", "datatype 12"]),
    ([[reduction(0, 1025)]], ["line 1", 1024]),
    ([[call(0, 2, "Send", 8, root=2)]], ["line 1", "root 2"]),
    ([[init(0, 2)]], ["NCCL_DEBUG_SUBSYS=INIT,COLL"]),
])
def test_a_wrong_log_is_refused_with_its_place(linkmmu, tmp_path, ranks, causes):
    assert names(linkmmu.refuses("run", "--nccl-log", write_logs(tmp_path, ranks)), *causes)


def exchange(gpus, share):
    """PyTorch's all-to-all."""
    return job(gpus, lambda gpu: [
        call(gpu, gpus, name, share, BASE + share * peer + (name == "Recv") * 64 * MIB, peer)
        for peer in range(gpus) for name in ("Send", "Recv")])


@host_only
@pytest.mark.parametrize("gpus, share", [(8, MIB), (16, MIB // 16)])
def test_sends_take_the_channels_and_rails_of_their_communicator(linkmmu, tmp_path, gpus, share):
    logs = write_logs(tmp_path, exchange(gpus, share))
    result = linkmmu.json("run", "--nccl-log", logs, "--preset", "h100-ib")
    whole = linkmmu.json("run", "alltoall", "--gpus", gpus, "--size", gpus * share,
                         "--preset", "h100-ib")
    assert result["outcomes"]["walk"] == whole["outcomes"]["walk"]
    assert result["time_ns"] == approx(whole["time_ns"], rel=0.02)


@host_only
@pytest.mark.parametrize("preset", ["paper", "h100-ib"])
def test_sends_that_only_read_the_same_bytes_are_verified(linkmmu, tmp_path, preset):
    logs = write_logs(tmp_path, exchange(16, 4096))
    result = linkmmu.json("run", "--nccl-log", logs, "--preset", preset, "--verify")
    assert result["bytes_verified"] == 16 * 15 * 4096
