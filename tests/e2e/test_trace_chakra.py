# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""--chakra, and what all traces share: matching, order, and the parts of a step."""

import gzip
import json

import pytest
from pytest import approx

from conftest import names
from traces import (ALLGATHER, ALLREDUCE, ALLTOALL, BARRIER, BROADCAST, GATHER, MIB, REDUCE,
                    REDUCESCATTER, SCATTER, alone, chakra_file, collective, compute, counts, field,
                    node, recv, run_trace, send, varint, write_chakra)

host_only = pytest.mark.host_only
REDUCTION = collective(1, ALLREDUCE, MIB)


@pytest.mark.heavy
@pytest.mark.parametrize("kind, name, size", [
    (ALLREDUCE, "allreduce", MIB), (ALLGATHER, "allgather", 4 * MIB), (ALLTOALL, "alltoall", MIB),
    (REDUCESCATTER, "reducescatter", MIB), (BROADCAST, "broadcast", MIB)])
def test_one_collective_is_the_built_in_one(run, tmp_path, kind, name, size):
    result = run_trace("chakra", write_chakra(tmp_path, [[collective(0, kind, MIB)]] * 4), "",
                       "--verify")
    built_in = run(name, 4, size, "node_gpus=1", "--verify")
    for figure in "time_ns", "ideal_time_ns", "bytes_sent", "bytes_verified", "outcomes":
        assert result[figure] == built_in[figure]
    assert counts(result) == {name: 1} and result["imported"]["bytes"][name] == size


@pytest.mark.parametrize("kind, size, sent", [
    (REDUCE, 4096, 3 * 4096), (GATHER, 4096, 3 * 4096), (SCATTER, 4096, 3 * 1024),
    (BARRIER, 0, 2 * 3 * 4), (ALLTOALL, 1, 12), (REDUCESCATTER, 1, 12), (ALLREDUCE, 1, 6)])
def test_rare_and_tiny_collectives_send_their_bytes(tmp_path, kind, size, sent):
    trace = write_chakra(tmp_path, [[collective(0, kind, size)]] * 4)
    assert run_trace("chakra", trace, "", "--verify")["bytes_sent"] == sent


@host_only
@pytest.mark.parametrize("beside_us", [0, 5, 500])
def test_communication_is_hidden_only_while_compute_runs(tmp_path, beside_us):
    nodes = [compute(1, 100), collective(2, ALLREDUCE, MIB, [1]), compute(3, beside_us, [1]),
             compute(4, 50, [2, 3])]
    result = run_trace("chakra", write_chakra(tmp_path, [nodes] * 4))
    takes, step = alone("allreduce", 4, MIB), result["step"]
    hidden = min(takes, beside_us * 1000)
    assert step["ideal"] == approx({
        "time_ns": 150_000 + max(takes, beside_us * 1000), "compute_ns": (150 + beside_us) * 1000,
        "exposed_communication_ns": takes - hidden, "hidden_communication_ns": hidden,
        "idle_ns": 0})
    added = step["costliest"][0]["time_ns"] - takes
    assert added > 0
    assert result["time_ns"] - result["ideal_time_ns"] == approx(0 if hidden == takes else added)


@host_only
def test_a_collective_waits_for_its_slowest_rank(tmp_path):
    ranks = [[compute(1, us), collective(2, ALLREDUCE, MIB, [1])] for us in (10, 70)]
    step = run_trace("chakra", write_chakra(tmp_path, ranks))["step"]["ideal"]
    assert step["time_ns"] == approx(70_000 + alone("allreduce", 2, MIB))
    assert step["idle_ns"] == 60_000


@host_only
def test_a_rank_does_one_compute_and_one_collective_at_a_time(tmp_path):
    trace = write_chakra(tmp_path, [[compute(1, 3), compute(2, 4)]] * 2)
    assert run_trace("chakra", trace)["time_ns"] == 7000
    trace = write_chakra(tmp_path, [[REDUCTION, collective(2, ALLTOALL, MIB)]] * 2)
    assert run_trace("chakra", trace)["ideal_time_ns"] == approx(
        alone("allreduce", 2, MIB) + alone("alltoall", 2, MIB))


@host_only
def test_dependencies_and_not_ids_give_the_order(tmp_path):
    forwards = [collective(5, ALLTOALL, 4096, [9]), collective(9, ALLREDUCE, MIB)]
    unpacked = [collective(7, ALLTOALL, 4096) + field(5, 1), REDUCTION]
    result = run_trace("chakra", write_chakra(tmp_path, [forwards, unpacked]))
    assert result["ideal_time_ns"] == approx(
        alone("allreduce", 2, MIB) + alone("alltoall", 2, 4096))


def test_groups_run_side_by_side(tmp_path):
    ranks = [[collective(1, ALLREDUCE, MIB, **name)] for name in (
        {"pg_name": "1"}, {"pg_name": "2.0"}, {"comm_group": (7, 1)}, {"pg_name": "2"})]
    trace = write_chakra(tmp_path, ranks, {"1": [2, 0], "2": [1, 3]})
    result = run_trace("chakra", trace, "", "--verify")
    assert result["ideal_time_ns"] == alone("allreduce", 2, MIB)
    assert result["bytes_verified"] == 4 * MIB


@host_only
def test_groups_come_from_the_option_the_folder_or_the_trace(linkmmu, tmp_path):
    reduction = collective(1, ALLREDUCE, MIB, pg_name="7")
    trace = write_chakra(tmp_path, [[reduction]])
    assert names(linkmmu.refuses("run", "--chakra", trace), "job.0.et", "node 1", "'7'", "--groups")
    (tmp_path / "system.json").write_text('{"policy": "LIFO"}')
    (tmp_path / "a.json").write_text('{"7": [0, 1]}')
    assert run_trace("chakra", trace / "job.0.et")["gpus"] == 2
    (tmp_path / "b.json").write_text('\ufeff{"7": [0, 1, 2]}')
    assert names(linkmmu.refuses("run", "--chakra", trace), "a.json", "b.json", "--groups")
    assert run_trace("chakra", trace, "", "--groups", tmp_path / "b.json")["gpus"] == 3

    own = [{"pg_name": "0", "ranks": [], "group_size": 6}, {"pg_name": "7", "ranks": [0, 3]}]
    (tmp_path / "own").mkdir()
    write_chakra(tmp_path / "own", [[reduction, node(
        2, 1, name="## process_group:init ##", inputs=f"['{json.dumps(own)}']")]])
    result = run_trace("chakra", tmp_path / "own")
    assert (result["gpus"], result["step"]["costliest"][0]["ranks"]) == (6, 2)


def test_one_rank_stands_for_all(tmp_path):
    groups = {**{f"t{i}": [2 * i, 2 * i + 1] for i in range(4)}, "d0": [0, 2, 4, 6],
              "d1": [1, 3, 5, 7]}
    trace = write_chakra(tmp_path, [
        [compute(1, 5), collective(2, ALLGATHER, 65536, [1], pg_name=f"t{rank // 2}"),
         collective(3, ALLREDUCE, 65536, [2], pg_name=f"d{rank % 2}"),
         send(4, (rank + 1) % 8, 4096, [3]), recv(5, (rank - 1) % 8, 4096, [3])]
        for rank in range(8)], groups)
    whole, one = (run_trace("chakra", path, "", "--verify") for path in (trace, trace / "job.3.et"))
    for figure in "gpus", "time_ns", "ideal_time_ns", "bytes_sent", "bytes_verified":
        assert one[figure] == whole[figure]
    assert [any(names(text, "Rank 3", 8) for text in result["imported"]["assumed"])
            for result in (one, whole)] == [True, False]


def test_sends_meet_receives_by_tag(tmp_path):
    first = [send(1, 1, 4096, tag=8), compute(2, 100, [1]), send(3, 1, 8192, [2], tag=9)]
    second = [recv(1, 0, 8192, tag=9), compute(2, 30, [1]), recv(3, 0, 4096, [2], tag=8)]
    result = run_trace("chakra", write_chakra(tmp_path, [first, second]), "", "--verify")
    assert result["bytes_verified"] == result["bytes_sent"] == 4096 + 8192
    assert result["time_ns"] == approx(130_000 + result["step"]["kinds"]["send"]["time_ns"])


@host_only
def test_stage_counts_elements_and_operations(tmp_path):
    nodes = [REDUCTION, compute(2, 0, [1], num_ops=10**9, tensor_size=10),
             compute(3, 0, [2], num_ops=1, tensor_size=10**6)]
    trace = write_chakra(tmp_path, [nodes] * 2, schema="symbolic_tensor_network")
    assert run_trace("chakra", trace)["size"] == 2 * MIB
    result = run_trace("chakra", trace,
                       "trace.element_bytes=4 trace.tflops=100 trace.memory_rate=1000GB/s")
    assert (result["size"], result["step"]["compute_ns"]) == (4 * MIB, 10_000 + 4000)


@host_only
def test_the_host_hides_nothing_and_its_collectives_do_not_count(tmp_path):
    nodes = [node(1, 7, us=2, is_cpu_op=(7, 1), comm_type=0), compute(2, 900, is_cpu_op=True),
             collective(3, ALLREDUCE, MIB, [1], us=33, stream=20)]
    result = run_trace("chakra", write_chakra(tmp_path, [nodes] * 2))
    assert counts(result) == {"allreduce": 1} and result["time_ns"] == 902_000
    assert result["step"]["hidden_communication_ns"] == 0
    assert result["step"]["kinds"]["allreduce"]["measured_time_ns"] == 33_000
    assert [note["count"] for note in result["imported"]["passed_over"]] == [2]


@host_only
def test_the_ten_costliest_are_named_in_order(tmp_path):
    nodes = [collective(i, ALLTOALL, 16384 * i) for i in range(1, 14)]
    costliest = run_trace("chakra", write_chakra(tmp_path, [nodes] * 2),
                          "page_size=4K walkers=1 flush_on_map=true")["step"]["costliest"]
    added = [one["time_ns"] - one["ideal_time_ns"] for one in costliest]
    assert len(added) == 10 and added == sorted(added, reverse=True)
    assert [(one["place"], one["size"]) for one in costliest] == [
        (i, 16384 * i) for i in range(13, 3, -1)]


@host_only
@pytest.mark.parametrize("ranks, causes", [
    ([[REDUCTION], [collective(4, ALLREDUCE, 8)]], ["job.0.et", "node 1", "job.1.et", "node 4", 8]),
    ([[REDUCTION], [collective(4, ALLTOALL, MIB)]], ["node 4", "alltoall", "allreduce"]),
    ([[REDUCTION, collective(2, ALLREDUCE, 8)], [REDUCTION]], ["node 2", "rank 1", "job.1.et"]),
    ([[REDUCTION], []], ["node 1", "rank 1"]),
    ([[send(1, 1, 8)], [recv(2, 0, 8, tag=1)]], ["job.0.et", "node 1", "no match"]),
    ([[send(1, 1, 8)], [recv(2, 0, 9)]], ["node 2", 8, 9]),
    ([[send(1, 2, 8)], []], ["node 1", "rank 2", "missing"]),
    ([[compute(1, 1, [2]), compute(2, 1, [1])], []], ["job.0.et", "node 2", "cycle"]),
    ([[compute(1, 1, [1])], []], ["node 1", "cycle"]),
    ([[recv(1, 1, 8), send(2, 1, 8, [1])], [recv(3, 0, 8), send(4, 0, 8, [3])]],
     ["job.0.et", "node 2", "job.1.et", "node 4", "cycle"]),
    ([[REDUCTION, send(2, 1, 8, [1])], [recv(3, 0, 8), collective(4, ALLREDUCE, MIB, [3])]],
     ["allreduce", "send", "cycle"]),
    ([[compute(1, 1, [77])], []], ["job.0.et", "node 1", "node 77", "missing"]),
    ([[compute(3, 1), compute(3, 1)], []], ["node 3", "twice"]),
    ([[collective(1, 12, 8)], []], ["node 1", "comm_type", 12]),
    ([[collective(1, 0, -8)], []], ["node 1", "comm_size", "-8"]),
    ([[collective(1, 0, 2 << 40)], []], ["node 1", "1 TiB"]),
    ([[compute(1, 5 * 3600 * 10**6)], []], ["node 1", "4 hours"]),
    ([[node(1, 9)], []], ["node 1", "type 9"]),
    ([[REDUCTION]], ["--gpus"]),
    ([[], []], ["nothing"]),
])
def test_a_wrong_trace_is_refused_with_its_place(linkmmu, tmp_path, ranks, causes):
    assert names(linkmmu.refuses("run", "--chakra", write_chakra(tmp_path, ranks)), *causes)


@host_only
def test_missing_and_surplus_ranks_are_refused(linkmmu, tmp_path):
    trace = write_chakra(tmp_path, [[collective(1, ALLREDUCE, 8, pg_name="1")]] * 3, {"1": [0, 1]})
    assert names(linkmmu.refuses("run", "--chakra", trace), "job.2.et", "rank 2", "'1'")
    (trace / "groups.json").write_text('{"1": [0, 1, 2, 3]}')
    assert names(linkmmu.refuses("run", "--chakra", trace), "rank 3", "missing")
    assert names(linkmmu.refuses("run", "--chakra", trace, "--gpus", 8), "--gpus", 4)
    (trace / "job.1.et").rename(trace / "other.2.et")
    assert names(linkmmu.refuses("run", "--chakra", trace), "job.2.et", "other.2.et")


@host_only
@pytest.mark.parametrize("text, cause", [
    ('{"1": [0, 0]}', "twice"), ('{"1": [0, 1024]}', 1024), ('{"1": ["a"]}', "item 1"),
    ('{"1": []}', "'1'"), ('{"1": [0,\n', "line 2"), ("[[0, 1]]", "written")])
def test_wrong_groups_are_refused(linkmmu, tmp_path, text, cause):
    (tmp_path / "g").write_text(text)
    assert names(linkmmu.refuses("run", "--chakra", write_chakra(tmp_path, [[REDUCTION]] * 2),
                                 "--groups", tmp_path / "g"), tmp_path / "g", cause)


WHOLE = chakra_file([REDUCTION])


@host_only
@pytest.mark.parametrize("content, causes", [
    (WHOLE[:-3], ["cut off", f"byte {len(chakra_file([]))}"]), (WHOLE + b"\x80", ["cut off"]),
    (gzip.compress(WHOLE, mtime=0)[:-6], ["gzip", "cut off"]), (b"", ["empty"]),
    (WHOLE + bytes(9), ["damaged"]), (WHOLE + varint(17 * MIB), ["16 MiB"]),
    (WHOLE + b"\x02\x0f\x0f", [f"byte {len(WHOLE)}"]),
    (json.dumps({"nodes": [0] * 99}).encode(), ["chakra_converter"])], ids=range(8))
def test_a_damaged_file_is_refused(linkmmu, tmp_path, content, causes):
    (write_chakra(tmp_path, [[REDUCTION]]) / "job.1.et").write_bytes(content)
    assert names(linkmmu.refuses("run", "--chakra", tmp_path), "job.1.et", *causes)
