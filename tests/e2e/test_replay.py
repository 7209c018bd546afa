# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The Link MMU's timing, protection and shootdown, as `linkmmu replay` shows them.

With the defaults a lookup takes 50 ns in the L1, 100 in the L2 and 50 in the walk caches, and
each read 270. So a cold walk to a 2 MiB page is 1280 ns, and the next page's is 470.
"""

import csv
import io
import json

import pytest

PAGE = 2 << 20
GIB = 1 << 30


class Table(list):
    def column(self, name):
        return [row[name] for row in self]

    def numbers(self, name):
        return [int(cell, 0) if cell else None for cell in self.column(name)]

    def latencies(self):
        return self.numbers("latency_ns")


def table(result):
    return Table(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture
def replay(linkmmu):
    """Takes the lines of a trace, split at white space, and settings."""

    def run(trace, settings="", *args, **how):
        sets = [word for setting in settings.split() for word in ("--set", setting)]
        lines = "\n".join(trace.split()) + "\n"
        return table(linkmmu("replay", "-", *sets, *args, input=lines, **how))

    return run


def in_turn(*pages):
    return "npa " + " ".join(str(page * PAGE) for page in pages)


def at_once(*pages):
    return "time_ns,npa " + " ".join(f"0,{page * PAGE}" for page in pages)


def test_each_outcome_has_its_latency(linkmmu):
    assert linkmmu("replay", "tests/samples/outcomes.csv").stdout.splitlines() == [
        "row,time_ns,station,source,op,npa,bytes,spa,status,cause,outcome,latency_ns,reads,"
        "stale,value,format_version",
        "2,0,0,0,write,0x0,256,0x0,0,none,walk,1280,4,0,,1",
        "3,100,0,0,write,0x100,256,0x100,0,none,l1_pending,1180,0,0,,1",
        "4,200,1,0,write,0x200,256,0x200,0,none,l2_pending,1080,0,0,,1",
        "5,1260,0,0,write,0x300,256,0x300,0,none,l1_pending,50,0,0,,1",
        "6,1280,0,0,write,0x400,256,0x400,0,none,l1_hit,50,0,0,,1",
        "7,2000,2,0,write,0x500,256,0x500,0,none,l2_hit,150,0,0,,1",
        "8,3000,0,0,write,0x200000,256,0x200000,0,none,walk,470,1,0,,1",
        "9,4000,0,0,write,0x40000000,256,0x40000000,0,none,walk,740,2,0,,1",
    ]


@pytest.mark.heavy
def test_summary_leaves_out_the_maps_made_for_the_trace(linkmmu):
    summary = linkmmu.json("replay", "tests/samples/outcomes.csv", "--set", "flush_on_map=true")
    assert (summary["format_version"], summary["backend"]) == (1, linkmmu.backend)
    assert (summary["requests"], summary["bytes_translated"], summary["time_ns"]) == (8, 2048, 4740)
    assert summary["outcomes"] == dict(l1_hit=1, l1_pending=2, l2_hit=1, l2_pending=1, walk=3)
    counters = summary["counters"]
    assert (counters["walk_reads"], counters["maps"], counters["invalidations"]) == (7, 0, 0)
    assert summary["config"]["flush_on_map"] is True


@pytest.mark.heavy
def test_requests_to_a_cold_page_share_one_walk(replay):
    rows = replay("time_ns,npa,count,interval_ns 0,0,100,10")
    assert rows.column("outcome") == ["walk"] + ["l1_pending"] * 99
    assert rows.latencies() == [1280 - 10 * i for i in range(100)]
    assert rows.numbers("npa") == rows.numbers("spa") == [256 * i for i in range(100)]


def test_one_mshr_takes_misses_in_turn(replay):
    rows = replay(at_once(*range(8)), "l1.mshrs=1")
    assert rows.column("outcome") == ["walk"] * 8
    assert rows.latencies() == list(range(1280, 4221, 420))


NO_L1 = "l1.entries=0"
# A setting, the others that it needs, a trace, and its latencies without and with the setting.
KEY_CASES = [
    ("page_size=4K", "", "npa 0 0x1000", [1280, 50], [1550, 470]),
    ("page_size=1G", "", in_turn(0, 1), [1280, 470], [1010, 50]),
    ("l1.entries=1", "", in_turn(0, 1, 0), [1280, 470, 50], [1280, 470, 150]),
    ("l1.entries=0", "", in_turn(0, 0), [1280, 50], [1230, 100]),
    ("l1.ways=1", "", in_turn(0, 32, 0), [1280, 470, 50], [1280, 470, 150]),
    ("l1.latency=10ns", "", in_turn(0, 0), [1280, 50], [1240, 10]),
    ("l1.mshrs=1", "", at_once(0, 1), [1280, 1280], [1280, 1700]),
    ("l1.policy=fifo", "l1.entries=2", in_turn(0, 1, 0, 2, 0),
     [1280, 470, 50, 470, 50], [1280, 470, 50, 470, 150]),
    ("l1.index=hash", "l1.ways=1", in_turn(0, 32, 0), [1280, 470, 150], [1280, 470, 50]),
    ("l2.entries=1", f"{NO_L1} l2.ways=full", in_turn(0, 1, 0), [1230, 420, 100], [1230, 420, 420]),
    ("l2.ways=1", NO_L1, in_turn(0, 512, 0), [1230, 690, 100], [1230, 690, 420]),
    ("l2.latency=10ns", "", "npa,station 0,0 0,1", [1280, 150], [1190, 60]),
    ("l2.mshrs=1", "", at_once(0, 1), [1280, 1280], [1280, 1600]),
    ("l2.policy=fifo", f"{NO_L1} l2.entries=2", in_turn(0, 1, 0, 2, 0),
     [1230, 420, 100, 420, 100], [1230, 420, 100, 420, 420]),
    ("l2.index=hash", f"{NO_L1} l2.ways=1", in_turn(0, 512, 0), [1230, 690, 420], [1230, 690, 100]),
    ("pwc.entries=16/32/0/128", "", in_turn(0, 1), [1280, 470], [1280, 740]),
    ("pwc.ways=1", "", in_turn(0, 64 * 512, 1), [1280, 740, 470], [1280, 740, 740]),
    ("pwc.latency=10ns", "", in_turn(0, 1), [1280, 470], [1240, 430]),
    ("walkers=1", "", at_once(0, 1), [1280, 1280], [1280, 1600]),
    ("walk.read_latency=150ns", "", in_turn(0, 1), [1280, 470], [800, 350]),
    ("prefetcher=next-page", "", f"time_ns,npa 0,0 5000,{PAGE}", [1280, 470], [1280, 150]),
    ("invalidate.latency=1us", "", "op,npa read,0 invalidate,0", [1280, 100], [1280, 1000]),
    ("flush_on_map=true", "", f"op,npa map,0 read,0 map,{GIB} read,0",
     [0, 1280, 0, 50], [100, 1280, 100, 1280]),
]


@pytest.mark.heavy
@pytest.mark.parametrize("case", KEY_CASES, ids=lambda case: case[0])
def test_key_moves_the_result(replay, case):
    setting, others, trace, before, after = case
    assert replay(trace, others, "--all-rows").latencies() == before
    assert replay(trace, f"{others} {setting}", "--all-rows").latencies() == after


@pytest.mark.heavy
def test_stations_key_adds_an_l1(replay):
    trace = "npa,station 0,0 0,16 0,16"
    assert replay(trace, status=2) == []
    assert replay(trace, "stations=17").latencies() == [1280, 150, 50]


@pytest.mark.heavy
def test_seed_key_decides_what_the_random_policy_evicts(replay):
    trace = in_turn(*[0, 1, 2] * 30)
    first, again, other = (
        replay(trace, f"l1.entries=2 l1.policy=random seed={seed}").latencies()
        for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.host_only
def test_no_link_mmu_key_lacks_a_case(linkmmu):
    config = linkmmu.json("replay", "tests/samples/outcomes.csv")["config"]
    ours = set(list(config)[:list(config).index("seed") + 1])
    assert ours == {case[0].split("=")[0] for case in KEY_CASES} | {"stations", "seed"}


@pytest.mark.heavy
def test_without_times_each_request_waits_for_the_one_before(replay):
    rows = replay("op,npa,count write,0xc0,3 invalidate,all, read,0,")
    assert rows.numbers("time_ns") == [0, 1280, 1330, 1480]
    assert rows.numbers("npa") == [0xC0, 0x100, 0x200, 0]
    assert rows.numbers("bytes") == [64, 256, 256, 256]
    assert rows.latencies() == [1280, 50, 50, 1280]


@pytest.mark.heavy
def test_burst_without_a_time_waits_for_all_before_and_keeps_its_interval(replay):
    rows = replay(f"npa,count,interval_ns 0,2,100 {PAGE - 256},2,10 0,,")
    assert rows.numbers("time_ns") == [0, 100, 1280, 1290, 1760]
    assert rows.latencies() == [1280, 1180, 50, 470, 50]


@pytest.mark.heavy
def test_times_keep_their_picoseconds(replay):
    rows = replay("time_ns,npa,count,interval_ns 0.001,0,3,2.559")
    assert rows.column("time_ns") == ["0.001", "2.56", "5.119"]
    assert rows.column("latency_ns") == ["1280", "1277.441", "1274.882"]


@pytest.mark.heavy
def test_burst_is_cut_at_its_own_page_and_the_rest_waits_its_turn(replay):
    rows = replay(f"""
        time_ns,station,op,npa,spa,page_size,count,interval_ns
        0,,map,0,{GIB},2M,,
        0,,map,{PAGE},0,4K,,
        0,0,write,{PAGE - 0x1100},,,18,1000
        500,1,write,0,,,,
    """)
    assert rows.numbers("row") == [4] * 17 + [5, 4]
    assert rows.numbers("spa")[-3:] == [GIB + PAGE - 0x100, GIB, 0]
    assert rows.latencies()[-3:] == [50, 780, 740]


@pytest.mark.heavy
def test_rights_hold_on_walks_and_on_hits(replay):
    ops = ["read", "write", "fetch-add", "swap", "cas"]
    maps = [f"map,{i * PAGE},{rights}" for i, rights in enumerate(["r", "-w-", "a", "none"])]
    requests = [f"{op},{i * PAGE}," for i in range(5) for op in ops]
    rows = replay(" ".join(["op,npa,rights", *maps, *requests]))
    assert "".join(rows.column("status")) == "06666" "60666" "66000" "66666" "33333"
    assert {(row["status"], row["cause"], bool(row["spa"])) for row in rows} == {
        ("0", "none", True), ("6", "rights", False), ("3", "unmapped", False),
    }


def test_forbidden_source_is_refused_on_a_warm_tlb_and_touches_no_data(replay):
    rows = replay("op,npa,source,value map,0,3, write,0,3,7 write,0,4,8 read,0,4, read,0,3,")
    assert rows.column("outcome") == ["walk"] + ["l1_hit"] * 3
    assert rows.column("cause") == ["none", "source", "source", "none"]
    assert rows.numbers("value") == [None, None, None, 7]


@pytest.mark.heavy
def test_invalidation_drops_its_range_alone(replay):
    rows = replay(f"op,npa read,0 read,{1 << 48} invalidate,0x1234 read,{1 << 48} read,0")
    assert rows.latencies() == [1280, 1280, 50, 1280]


def test_invalidation_cancels_a_fill_and_waits_for_its_request(replay):
    rows = replay("time_ns,op,npa 0,read,0 100,invalidate,0 2000,read,0", "", "--all-rows")
    assert rows.column("op") == ["read", "invalidate", "read"]
    assert rows.latencies() == [1280, 1180, 1280]


@pytest.mark.heavy
def test_unmap_takes_the_whole_page_and_invalidates(replay):
    rows = replay("op,npa,page_size map,0,1G read,0, unmap,0x12345678, read,0,")
    assert rows.numbers("status") == [0, 3]


@pytest.mark.heavy
def test_shootdown_brings_the_new_page(linkmmu):
    read = table(linkmmu("replay", "tests/samples/shootdown.csv"))[-1]
    assert (read["spa"], read["value"], read["stale"]) == ("0x80000000", "0x0", "0")


def test_missed_shootdown_shows_old_data_and_names_the_row(linkmmu, project):
    trace = (project / "tests/samples/shootdown.csv").read_text().replace("\ninval", "\n# inval")
    result = linkmmu("replay", "-", input=trace, status=1)
    read = table(result)[-1]
    assert (read["spa"], read["value"], read["stale"]) == ("0x40000000", "0x11", "1")
    assert "stale translation was used in row 7;" in result.stderr
    assert linkmmu.json("replay", "-", input=trace, status=1)["counters"]["stale_uses"] == 1


def test_stale_store_lands_in_memory_that_has_a_new_owner(replay):
    rows = replay(f"""
        op,npa,spa,flags,value
        map,0,{GIB},, prefetch,0,,, unmap,0,,no-invalidate,
        write,0x5000,,,9
        map,{PAGE},{GIB},, read,{PAGE + 0x5000},,,
    """, status=1)
    assert rows.numbers("stale") == [0, 1, 0]
    assert rows.numbers("value")[-1] == 9


@pytest.mark.heavy
def test_prefetch_warms_the_level_that_it_names(replay):
    rows = replay(f"op,npa,flags prefetch,0, read,0, prefetch,{PAGE},l2 read,{PAGE},")
    assert rows.column("outcome") == ["walk", "l1_hit", "walk", "l2_hit"]


def test_atomics_return_what_memory_held(replay):
    rows = replay("""
        op,npa,bytes,value,compare
        store,0,,0x1ffffffff, atomic,0,4,2, load,0,,,
        SWAP,0,,5, compare_swap,0,,6,4 CAS,0,,7,5 load,0,1,,
    """)
    assert rows.numbers("value") == [None, 0xFFFFFFFF, 0x100000001, 0x100000001, 5, 5, 7]


@pytest.mark.heavy
def test_each_request_of_a_burst_has_its_own_value(replay):
    rows = replay("time_ns,op,npa,bytes,count,value 0,write,0xffc,2,3,0x0201 0,read,0xffb,1,8,")
    assert rows.numbers("value")[3:] == [0, 1, 2, 1, 2, 1, 2, 0]


def test_npas_that_differ_in_bit_56_reach_different_memory(replay):
    high = 1 << 56
    rows = replay(f"op,npa,value write,0,1 write,{high},2 read,0, read,{high},")
    assert rows.latencies() == [1280, 1280, 50, 50]
    assert rows.numbers("value")[2:] == [1, 2]


@pytest.mark.heavy
def test_long_trace_passes_through_batches_and_spools_whole(replay):
    count = 40000
    rows = replay("time_ns,npa " + " ".join(f"{2000 * i},{256 * i}" for i in range(count)))
    assert rows.numbers("row") == list(range(2, count + 2))
    assert rows.latencies() == [1280] + [50 if i % 8192 else 470 for i in range(1, count)]


def test_row_longer_than_any_burst_loses_no_request(linkmmu):
    trace = "time_ns,npa,count,interval_ns\n0,0,5000000,2.56\n"
    summary = linkmmu.json("replay", "-", "--set", "page_size=1G", input=trace)
    assert (summary["requests"], summary["outcomes"]["walk"]) == (5000000, 2)
    assert summary["time_ns"] == pytest.approx(4999999 * 2.56 + 50, abs=1e-4)


def test_request_that_straddles_4k_is_two_that_share_a_walk(replay):
    rows = replay("op,npa,bytes read,0x200ff0,32")
    assert (rows.numbers("npa"), rows.numbers("bytes")) == ([0x200ff0, 0x201000], [16, 16])
    assert rows.column("outcome") == ["walk", "l1_pending"]
    assert (rows.numbers("time_ns"), rows.numbers("row")) == ([0, 0], [2, 2])


@pytest.mark.host_only
def test_each_part_of_a_straddling_request_has_its_own_page(replay):
    assert replay(f"npa,bytes {PAGE - 1},2").column("outcome") == ["walk", "walk"]
    rows = replay(f"op,npa,bytes map,0, read,{PAGE - 1},2")
    assert rows.column("cause") == ["none", "unmapped"]


@pytest.mark.host_only
@pytest.mark.parametrize("page_size", ["4K", "2M"])
@pytest.mark.parametrize("start, size, count", [
    (0, 96, 200), (0xff0, 32, 300), (PAGE - 5000, 1000, 12), (1, 4096, 3), (0xfff, 3, 3000)])
def test_every_straddling_request_of_a_count_is_cut(replay, page_size, start, size, count):
    end = start + size * count
    edges = sorted({*range(start, end + 1, size), *range(start // 4096 * 4096 + 4096, end, 4096)})
    rows = replay(f"time_ns,npa,bytes,count,interval_ns 5,{start},{size},{count},10",
                  f"page_size={page_size}")
    assert rows.numbers("npa") == edges[:-1]
    assert rows.numbers("bytes") == [after - edge for edge, after in zip(edges, edges[1:])]
    assert rows.numbers("time_ns") == [5 + (edge - start) // size * 10 for edge in edges[:-1]]
    assert replay(f"npa,bytes,count {start},{size},{count}").numbers("npa") == edges[:-1]


def test_straddling_data_goes_to_both_pages(replay):
    rows = replay(f"""op,npa,bytes,spa,value
        map,0,,{4 * PAGE},  map,{PAGE},,0,  map,{2 * PAGE},,0,
        write,{PAGE - 3},8,,0x8877665544332211
        read,{PAGE - 8},8,,  read,{2 * PAGE},8,,  read,{PAGE - 1},4,,""")
    assert rows.numbers("value")[2:] == [0x332211 << 40, 0x8877665544, 0x33, 0x665544]


@pytest.mark.parametrize("rows, outcome, latency", [
    # A later lookup of another station has come first, but the page's walk still ends at 1280.
    ("0,0,0 0,0,0x200000 100,1,0", "l2_pending", 1180),
    # No upper entry has arrived when this walk starts.
    ("0,0,0 0,0,0x200000 100,1,0x400000", "walk", 1280),
    # The other walk for this page will not start for 3 us.
    ("0,0,0 0,0,0x8000000000 0,0,0x10000000000 0,0,0x200000 100,1,0x200000", "walk", 1280),
])
def test_a_lookup_sees_only_what_has_happened_by_its_time(replay, rows, outcome, latency):
    done = replay(f"time_ns,station,npa {rows}", "l1.mshrs=1")
    assert (done.column("outcome")[-1], done.latencies()[-1]) == (outcome, latency)


FREE = """\
time_ns,op,npa,spa,flags,value
0,map,0x200000,0x600000,,
0,write,0x200000,,,1
"""


@pytest.mark.parametrize("rows, options, causes", [
    ("5000,unmap,0x200000,,,\n5000,free,,0x600000,,", [], []),
    ("5000,free,,0x600000,,\n,write,0x200000,,,2", [],
     ["missed_unmap in row 4", "use_after_revoke in row 5"]),
    ("5000,unmap,0x200000,,no-invalidate,\n5000,free,,0x600000,,", [],
     ["missed_invalidate in row 5"]),
    ("5000,unmap,0x200000,,,\n5099,write,0x200000,,,2\n5100,free,,0x600000,,",
     ["--timed"], []),
    ("5000,unmap,0x200000,,,\n5001,free,,0x600000,,\n5002,write,0x400000,,,2\n"
     "5002,write,0x200000,,,2", ["--timed"], ["missed_wait in row 5", "used in row 7"]),
    (",unmap,0x200000,,,\n,free,,0x600000,,\n,free,,0x600000,,", [], ["double_release in row 6"]),
])
def test_the_checker_judges_what_is_freed(linkmmu, rows, options, causes):
    result = linkmmu("replay", "-", "--json", *options, input=FREE + rows, status=int(bool(causes)))
    assert all(cause in result.stderr for cause in causes), result.stderr
    assert json.loads(result.stdout)["violations"] == len(causes)


def test_a_map_can_make_requests_retry(linkmmu):
    rows = ",map,0x200000,0x600000,replace no-invalidate retry,\n,write,0x200000,,,2"
    assert ",16,retry," in linkmmu("replay", "-", input=FREE + rows).stdout.splitlines()[-1]
