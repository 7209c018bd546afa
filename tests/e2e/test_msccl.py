# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""MSCCL programs: their traffic, their results, and the files that are refused."""

import csv
import re

import pytest

from conftest import SHARED_INPUTS

RING = "tests/samples/allreduce_ring.xml"
DIRECT = "tests/samples/alltoall_direct.xml"
CHUNK = 4096
ALL_TRANSLATED = ("--set", "node_gpus=1")
TIGHT_RINGS = ("--set", "staging.size=768", "--set", "staging.slots=2")


def step(kind, source="i0", destination="o0", cnt=1, after=(-1, -1), hasdep=1):
    return (
        f'<step type="{kind}" srcbuf="{source[0]}" srcoff="{source[1:]}" '
        f'dstbuf="{destination[0]}" dstoff="{destination[1:]}" cnt="{cnt}" '
        f'depid="{after[0]}" deps="{after[1]}" hasdep="{hasdep}"/>'
    )


def block(*steps, send=-1, recv=-1, chan=0):
    return "\n".join([f'send="{send}" recv="{recv}" chan="{chan}">', *steps])


def algo(collective, chunks, *ranks, inplace=0):
    """Each rank is a list of blocks."""
    lines = [
        f'<algo coll="{collective}" ngpus="{len(ranks)}" nchunksperloop="{chunks}" '
        f'inplace="{inplace}">'
    ]
    for rank, blocks in enumerate(ranks):
        lines.append(f'<gpu id="{rank}" i_chunks="{chunks}" o_chunks="{chunks}" s_chunks="2">')
        lines += [f'<tb id="{number}" {text}</tb>' for number, text in enumerate(blocks)]
        lines.append("</gpu>")
    return "\n".join([*lines, "</algo>"])


def pair(collective, chunks, blocks, **how):
    """Two ranks that mirror each other; `blocks` takes the rank and its peer."""
    return algo(collective, chunks, blocks(0, 1), blocks(1, 0), **how)


@pytest.fixture
def command(tmp_path):
    def write(text, size=2 * CHUNK):
        path = tmp_path / "program.xml"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return "run", "--msccl", path, "--size", size, *ALL_TRANSLATED

    return write


@pytest.mark.heavy
def test_direct_alltoall_is_the_built_in_one(linkmmu):
    common = ("--size", 3 * CHUNK + 2, "--verify", *ALL_TRANSLATED)
    ours = linkmmu.json("run", "--msccl", DIRECT, "--gpus", 3, *common)
    built_in = linkmmu.json("run", "alltoall", "--gpus", 3, *common)
    assert (ours["size"], ours["bytes_sent"]) == (3 * CHUNK, 6 * CHUNK)
    for field in ("time_ns", "ideal_time_ns", "outcomes", "counters", "bytes_verified"):
        assert ours[field] == built_in[field]


@pytest.mark.host_only
def test_a_program_may_come_through_a_pipe(linkmmu, project):
    run = linkmmu.json("run", "--msccl", "-", "--size", 3 * CHUNK,
                       input=(project / RING).read_text())
    assert run["bytes_sent"] == 12 * CHUNK


def test_ring_in_place_sums_every_byte(linkmmu):
    run = linkmmu.json("run", "--msccl", RING, "--size", 3 * CHUNK, "--verify", *ALL_TRANSLATED)
    assert (run["collective"], run["bytes_sent"]) == ("allreduce", 12 * CHUNK)
    assert run["bytes_verified"] == 9 * CHUNK


@pytest.mark.heavy
def test_wrong_algorithm_runs_but_fails_verification(linkmmu, command, project):
    args = command((project / RING).read_text().replace('"rrcs"', '"rcs"', 1), 3 * CHUNK)
    assert linkmmu.json(*args)["bytes_sent"] == 12 * CHUNK
    assert "verif" in linkmmu(*args, "--verify", status=1).stderr


CORRECT = {
    # Rank 1 sends its chunk last, long after rank 0's could have landed on it.
    "in-place exchange": algo(
        "alltoall", 2,
        [block(step("s", "i1"), *[step("r", destination="s0")] * 2, step("r", destination="o1"),
               send=1, recv=1)],
        [block(*[step("s")] * 3, step("r"), send=0, recv=0)],
        inplace=1,
    ),
    "in-place allgather": pair("allgather", 2, lambda rank, peer: [
        block(step("s"), step("r", destination=f"o{peer}"), send=peer, recv=peer),
    ], inplace=1),
    "in-place reduce_scatter": pair("reduce_scatter", 2, lambda rank, peer: [
        block(step("s", f"i{peer}"), step("rrc", "o0", "o0"), send=peer, recv=peer),
    ], inplace=1),
    "nop, re and cpy": pair("allreduce", 2, lambda rank, peer: [
        block(step("nop", cnt=0, after=(1, 1)), step("re", "s0", cnt=2, after=(2, 0))),
        block(step("s", cnt=2), step("r", destination="s0", cnt=2), send=peer, recv=peer),
        block(step("cpy", cnt=2)),
        block(),
    ]),
    "dependency on an unflagged step": pair("allreduce", 2, lambda rank, peer: [
        block(step("re", "s0", cnt=2, after=(1, 0))),
        block(step("cpy", cnt=2, hasdep=0), step("s", cnt=2, hasdep=0),
              step("r", destination="s0", cnt=2), send=peer, recv=peer),
    ]),
    # Rank 1 sends both chunks for s0 before rank 2's last message lets rank 0 read the first.
    "reused scratch": algo(
        "reduce", 2,
        [block(step("r", destination="s0"), step("re", "s0", "o0", after=(1, 3)),
               step("r", destination="s0"), step("re", "s0", "o1"), recv=1),
         block(*[step("r", destination="s1")] * 3, step("rrc", cnt=2), recv=2)],
        [block(step("s", "i0"), step("s", "i1"), send=0)],
        [block(*[step("s")] * 3, step("s", cnt=2), send=0)],
    ),
    "broadcast": algo(
        "broadcast", 2,
        [block(step("r", cnt=2), recv=2)],
        [block(step("s", cnt=2), step("cpy", cnt=2), send=2)],
        [block(step("rcs", cnt=2), recv=1, send=0)],
    ),
    "gather": algo(
        "gather", 2,
        [block(step("s"), send=1)],
        [block(step("r"), step("cpy", "i0", "o1"), recv=0)],
    ),
    "scatter": algo(
        "scatter", 2,
        [block(step("s", "i1"), step("cpy"), send=1)],
        [block(step("r"), recv=0)],
    ),
}


@pytest.mark.heavy
@pytest.mark.parametrize("name", CORRECT)
def test_program_gives_its_collective(linkmmu, command, name):
    run = linkmmu.json(*command(CORRECT[name]), "--verify")
    assert run["bytes_verified"] >= 2 * CHUNK and run["collective"] != "custom"


def exchange(label, *steps):
    """In the steps, {me} and {peer} stand for the two ranks."""
    return pair(label, 2, lambda rank, peer: [
        block(*(text.format(me=rank, peer=peer) for text in steps), send=peer, recv=peer)])


SWAP = step("cpy", "i{me}", "o{me}"), step("s", "i{peer}"), step("r", destination="o{peer}")
SUM = step("s", cnt=2), step("rrc", cnt=2)
SHARE = step("s"), step("r", destination="o{peer}")

# A program, and a word for what is wrong with its label.
MISLABELLED = {
    "allreduce that exchanges": (exchange("allreduce", *SWAP), "sums nothing"),
    "allreduce of one chunk in two": (exchange("allreduce", step("s"), step("rrc")), "rank 0"),
    "allreduce that sums twice": (exchange("allreduce", *SUM, step("re", cnt=2)), "rank 0"),
    "allreduce that reduces":
        (CORRECT["reused scratch"].replace('"reduce"', '"allreduce"'), "rank 1"),
    "reducescatter that copies": (exchange("reducescatter", step("s"), step("r")), "sums nothing"),
    "reducescatter of the wrong share":
        (exchange("reducescatter", step("s", "i{me}"), step("rrc", "i{me}")), "rank 0"),
    "alltoall that sums": (exchange("alltoall", *SUM), "it sums"),
    "alltoall that gathers": (exchange("alltoall", *SHARE), "rank 1"),
    "alltoallv that sums": (exchange("alltoallv", *SUM), "it sums"),
    "allgather that gathers": (CORRECT["gather"].replace("gather", "allgather"), "rank 0"),
    "gather to all": (exchange("gather", *SHARE), "every rank"),
    "reduce to all": (exchange("reduce", *SUM), "every rank"),
    "broadcast that scatters": (CORRECT["scatter"].replace("scatter", "broadcast"), "root"),
    "scatter from all": (exchange("scatter", step("s", "i{peer}"), step("r")), "more than one"),
}


@pytest.mark.host_only
@pytest.mark.parametrize("name", MISLABELLED)
def test_wrong_label_is_named_and_gives_no_busbw(linkmmu, command, name):
    text, flaw = MISLABELLED[name]
    run = linkmmu.json(*command(text))
    assert (run["collective"], run["busbw_gb_per_s"]) == ("custom", run["algbw_gb_per_s"])
    words = " ".join(linkmmu(*command(text)).stdout.split())
    assert f"says {name.split()[0]}" in words and flaw in words


@pytest.mark.host_only
def test_wrong_label_is_named_in_every_format(linkmmu, command):
    args = command(MISLABELLED["allreduce that exchanges"][0])
    assert "allreduce" in linkmmu.json(*args)["mislabelled"]
    assert "allreduce" in linkmmu("sweep", *args[1:], "--csv").stderr
    log = linkmmu(*args, "-dfloat").stdout
    assert "says allreduce" in log and "all_reduce_perf" not in log
    assert "mislabelled" not in linkmmu.json(*command(exchange("allreduce", *SUM)))


@pytest.mark.host_only
@pytest.mark.parametrize("name, element", [("int8", 1), ("half", 2), ("double", 8)])
@pytest.mark.parametrize("label, chunks", [("custom", 7), ("allgather", 2), ("allgather", 14)])
def test_each_chunk_has_whole_elements(linkmmu, command, name, element, label, chunks):
    share = chunks // 2
    text = pair(label, chunks, lambda rank, peer: [block(
        step("s", cnt=share), step("r", destination=f"o{peer * share}", cnt=share),
        send=peer, recv=peer)])
    run = linkmmu.json(*command(text, 1001), "-d", name)
    assert run["collective"] == label
    assert run["size"] % (chunks * element) == 0 and 1001 - 32 - chunks * element < run["size"]


@pytest.mark.host_only
def test_own_share_need_not_be_copied_for_the_label_to_hold(linkmmu, command):
    assert linkmmu.json(*command(exchange("allgather", *SHARE)))["collective"] == "allgather"
    assert linkmmu.json(*command(exchange("alltoall", *SWAP[1:])))["collective"] == "alltoall"


@pytest.mark.host_only
def test_label_whose_buffers_are_too_short_is_named(linkmmu, command):
    assert 'coll="allgather"' in linkmmu.refuses(*command(exchange("allgather", *SWAP)))


@pytest.mark.host_only
@pytest.mark.parametrize("name", ["gather", "scatter"])
def test_busbw_leaves_out_the_share_of_the_root(linkmmu, command, name):
    run = linkmmu.json(*command(CORRECT[name]))
    assert run["busbw_gb_per_s"] == pytest.approx(run["algbw_gb_per_s"] / 2)


@pytest.mark.heavy
def test_store_goes_straight_to_a_range_whose_last_use_is_known_to_be_over(linkmmu, command):
    """Each buffer that is stored into costs a walk, so the walks show whether staging is one."""

    def walks(second_send_waits):
        text = algo(
            "custom", 2,
            [block(step("r"), step("s", "o0"), step("r"), send=1, recv=1)],
            [block(step("s"), step("s", after=(1, 0) if second_send_waits else (-1, -1)), send=0),
             block(step("r"), recv=0)],
        )
        return linkmmu.json(*command(text))["outcomes"]["walk"]

    assert (walks(True), walks(False)) == (2, 3)


@pytest.mark.heavy
def test_steps_of_a_block_run_in_turn_and_blocks_side_by_side(linkmmu, command):
    def ideal_time(senders, receivers):
        return linkmmu.json(*command(algo("custom", 2, senders, receivers)))["ideal_time_ns"]

    send, receive = step("s"), [step("r"), step("r", destination="o1")]
    one = ideal_time([block(send, send=1)], [block(receive[0], recv=0)])
    two = ideal_time([block(send, send, send=1)], [block(*receive, recv=0)])
    assert two == pytest.approx(2 * one)
    assert one == ideal_time(
        [block(send, send=1, chan=chan) for chan in (0, 1)],
        [block(receive[chan], recv=0, chan=chan) for chan in (0, 1)],
    )


def declared(text, encoding):
    return f"<?xml version='1.0' encoding='{encoding}'?>\n" + text[text.index("<algo"):]


SAME = {
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "python's encoding": lambda text: declared(text, "utf8") + "<!-- \u00e9\u2014 -->",
    "declared latin-1":
        lambda text: (declared(text, "ISO-8859-1") + "<!-- \u00e9 -->").encode("latin-1"),
    "late declaration": lambda text: "\n<!-- A licence -->\n" + declared(text, "utf-8"),
    "capitals": str.upper,
    "padded numbers": lambda text: re.sub(r'"(-?\d+)"', r"' \1 '", text),
    "no ngpus": lambda text: text.replace('ngpus="3"', ""),
    "unknown parts": lambda text: text.replace("<tb ", '<note><a/></note><tb max="1e30" '),
}


@pytest.mark.host_only
@pytest.mark.parametrize("form", SAME)
def test_form_gives_the_clean_result(linkmmu, command, project, form):
    text = (project / RING).read_text()
    saved, clean = linkmmu.json(*command(SAME[form](text))), linkmmu.json(*command(text))
    assert saved | {"file_digest": ""} == clean | {"file_digest": ""}


@pytest.mark.host_only
@pytest.mark.parametrize("encoding", ["windows-1252", "UTF-8", "UTF-16"])
def test_encoding_that_expat_cannot_read_is_named(linkmmu, command, project, encoding):
    text = declared((project / RING).read_text(), encoding) + "<!-- \u00e9 -->"
    message = linkmmu.refuses(*command(text.encode("cp1252")))
    assert "text must be UTF-8" in message and "iconv" in message


@pytest.mark.host_only
@pytest.mark.parametrize("content, words", [
    ('{"name": "pair", "collective": "allgather", "gpus": []}', ["not XML", "JSON"]),
    ('\ufeff\n [{"rank": 0}]', ["not XML", "JSON"]),
    ("0 1\n1 0\n", ["not XML"]),
    ("from msccl.language import *\nfor r in range(8): assert r < 8\n", ["not XML"]),
    (b"\x1f\x8b\x08\0", ["gzip"]),
    ('<system version="1"/>', ["not an MSCCL file"]),
])
def test_file_of_another_kind_is_told_what_it_is_not(linkmmu, command, content, words):
    message = linkmmu.refuses(*command(content))
    assert all(word in message for word in words)


@pytest.mark.host_only
def test_file_that_names_no_collective_is_a_custom_one(linkmmu, command, project):
    text = (project / DIRECT).read_text().replace('coll="alltoall"', "")
    run = linkmmu.json(*command(text, 3 * CHUNK))
    assert (run["collective"], run["bytes_sent"]) == ("custom", 6 * CHUNK)


@pytest.mark.host_only
@pytest.mark.parametrize("staging", ["direct", "ring"])
@pytest.mark.parametrize("warm", ["pretranslate", "prefetch"])
def test_warming_spares_a_program_its_walks(linkmmu, warm, staging):
    args = ("run", "--msccl", RING, "--size", 3 * CHUNK, "--verify", *ALL_TRANSLATED,
            "--set", f"staging={staging}")
    cold, warmed = linkmmu.json(*args), linkmmu.json(*args, "--warm", warm, "--compute", "20us")
    assert warmed["verified"] is True and warmed["time_ns"] < cold["time_ns"]


def one_way(sends, receives):
    return algo("custom", 2, sends, [block(*receives, recv=0)])


GOOD = one_way([block(step("s"), send=1)], [step("r")])

BAD = [
    ("", "line 1: bad XML: the file is empty"),
    (GOOD[:-8], "bad XML: the file is cut short"),
    (GOOD + "\nTraceback", "line 11: bad XML: something follows the root element"),
    ("A title\n" + GOOD, "line 1: bad XML: text stands before the first element"),
    ("<system/>", "line 1: not an MSCCL file"),
    ('<!DOCTYPE algo [<!ENTITY a "b">]>' + GOOD, "line 1: a DOCTYPE is not accepted"),
    (GOOD.replace("</algo>", "<a>" * 40), "nest over the limit of 32"),
    (GOOD.replace("</algo>", "".join(f"<a{i}/>" for i in range(300))), "limit of 256 names"),
    (f"<!--{' ' * (2 << 20)}-->" + GOOD, "line 1: a tag or a comment is over the limit"),
    (GOOD.replace('nchunksperloop="2"', ""), "line 1: <algo> lacks the attribute nchunksperloop"),
    ("<!-- ring.py --gpus 2 -->" + GOOD, "-- in a comment"),
    (GOOD.replace('ngpus="2"', "").replace('gpu id="1"', 'gpu id="2"'), "no <gpu> has id 1"),
    (GOOD.replace('ngpus="2"', "").replace('send="1"', 'send="7"'), "rank 0 never sends"),
    (GOOD.replace('ngpus="2"', 'ngpus="2" nGPUs="3"'), "has the attribute ngpus twice"),
    (GOOD.replace('ngpus="2"', 'ngpus="3"'), "there are 3 ranks, but no <gpu> has id 2"),
    (GOOD.replace('loop="2"', 'loop="0"'), 'line 1: nchunksperloop="0" is not a whole number'),
    (GOOD.replace("custom", "shuffle"), 'unknown collective "shuffle"'),
    (algo("alltoall", 3, [], []), "needs ngpus (2) to divide nchunksperloop (3)"),
    (algo("allreduce", 1 << 24, [], []), "buffers hold over the limit"),
    (algo("custom", 2, [], []), "no step sends anything"),
    (GOOD.replace('gpu id="1"', 'gpu id="0"'), "line 6: rank 0 is on line 2 already"),
    (GOOD.replace('tb id="0"', 'tb id="1"'), "line 3: rank 0, block 1: ids must run from 0"),
    (GOOD.replace('send="1"', 'send="0"'), "line 3: rank 0, block 0 has its own rank as a peer"),
    (GOOD.replace('send="1"', 'send="-1"'), "line 4: rank 0, block 0, step 0: its block names no"),
    (GOOD.replace("<step", "<op"), "line 4: a <tb> holds <step> elements, not <op>"),
    (GOOD.replace("</gpu>", step("s")), "line 5: <step> is out of place"),
    (GOOD.replace('type="r"', 'type="ra"'), 'line 8: step type "ra" is not one of'),
    (GOOD.replace('srcbuf="i"', 'srcbuf="x"'), 'line 4: srcbuf="x" is not i, o or s'),
    (GOOD.replace('cnt="1"', 'cnt="1.5"'), 'line 4: cnt="1.5" is not a whole number'),
    (GOOD.replace('cnt="1"', 'cnt="9000000"'), "line 8: the steps move over the limit"),
    (GOOD.replace("depid", "depdi"), "line 4: <step> lacks the attribute depid"),
    (GOOD.replace('dstoff="0"', 'dstoff="2"'), "chunk 2 is outside the output buffer, which has 2"),
    (algo("custom", 3, [block(step("cpy", "i0", "i1", cnt=2))], []), "overlap in part"),
    (one_way([block(step("s", cnt=2), send=1)], [step("r")]), 'step 0 receives cnt="1"'),
    (one_way([block(step("s"), send=1)], []), "step 0: rank 1 never receives"),
    (one_way([], [step("r")]), "rank 1, block 0, step 0: deadlock: rank 0 never sends"),
    (one_way([block(step("s", after=(0, 1)), send=1)], [step("r")]), "which does not exist"),
    (one_way([block(step("s", after=(0, 0)), send=1)], [step("r")]), "it waits for itself"),
    (one_way([block(step("cpy", hasdep=0)), block(step("s", after=(0, 0)), send=1)], [step("r")]),
     "rank 0, block 1, step 0: deadlock: it waits for block 0, step 0, which lacks hasdep"),
    (one_way([block(step("nop")), block(step("s", after=(0, 0)), send=1)], [step("r")]),
     "deadlock: it waits for block 0, step 0, which is a nop"),
    (pair("custom", 2, lambda rank, peer: [block(step("r"), step("s"), send=peer, recv=peer)]),
     "line 4: rank 0, block 0, step 0: deadlock: it waits for rank 1, block 0, step 1 (line 10)"),
    (one_way([block(step("s"), send=1)] * 2, [step("r")] * 2),
     "line 6: rank 0, block 1, step 0: shared connection: rank 0, block 0, step 0"),
]


@pytest.mark.host_only
@pytest.mark.parametrize("text, cause", BAD, ids=[cause for _, cause in BAD])
def test_bad_file_is_refused_with_its_cause(linkmmu, command, text, cause):
    message = linkmmu.refuses(*command(text))
    assert "program.xml: " in message and cause in message


@pytest.mark.host_only
def test_request_that_does_not_fit_the_file_is_refused(linkmmu, command):
    assert "is for 2 GPUs, not 4" in linkmmu.refuses(*command(GOOD), "--gpus", 4)
    assert "size 1 is too small" in linkmmu.refuses(*command(GOOD, 1))
    assert '"custom" has no result to check' in linkmmu.refuses(*command(GOOD), "--verify")
    large_scratch = GOOD.replace('s_chunks="2"', 's_chunks="999999"')
    assert "scratch buffer is over 64 TiB" in linkmmu.refuses(*command(large_scratch, "64T"))
    no_root = CORRECT["in-place allgather"].replace("allgather", "gather")
    assert "root of this gather is not clear" in linkmmu.refuses(*command(no_root), "--verify")


def published_files():
    path = SHARED_INPUTS / "msccl" / "expected.tsv"
    if not path.exists():
        return [{"file": "none"}]
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


@pytest.mark.heavy
@pytest.mark.parametrize("staging", [
    "direct", *(pytest.param(mode, marks=pytest.mark.host_only) for mode in ("ring", "host")),
])
@pytest.mark.parametrize("expected", published_files(), ids=lambda row: row["file"])
def test_published_file_has_its_traffic_and_verdict(linkmmu, shared_inputs, expected, staging):
    chunk, verdict = 1000, expected["verdict"]
    size = chunk * int(expected["nchunksperloop"])
    args = ("run", "--msccl", shared_inputs / "msccl" / expected["file"], "--size", size,
            *TIGHT_RINGS, "--set", f"staging={staging}")

    if verdict in ("deadlock", "shared connection"):
        assert re.search(rf"rank \d+, block \d+, step \d+: {verdict}", linkmmu.refuses(*args))
        return
    if verdict == "correct":
        run = linkmmu.json(*args, "--verify")
        assert run["verified"] is True
    else:
        assert verdict in linkmmu.refuses(*args, "--verify")
        run = linkmmu.json(*args)
    assert (run["gpus"], run["collective"]) == (int(expected["ranks"]), expected["collective"])
    assert run["bytes_sent"] == chunk * int(expected["chunks_between_ranks"])
    assert run["bytes_translated"] == chunk * int(expected["chunks_between_groups_of_4"])
