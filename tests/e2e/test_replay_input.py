# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A trace as people save it gives the clean file's result, or an error with its line and cause."""

import os
import re

import pytest

CLEAN = "time_ns,op,npa,rights\n0,map,0x200000,r\n1.5,read,0x200100,\n2,write,0x200a00,\n"

SAME = {
    "bom": CLEAN.encode("utf-8-sig"),
    "latin-1 in a title and in comments":
        ("Gr\u00f6\u00dfe\n# \u00b5s\n" + CLEAN.replace("r\n", "r # \u00e9\n")).encode("latin-1"),
    "quoted comment sign": CLEAN.replace("time_ns", '"run # 7",x\ntime_ns'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "padding": CLEAN.replace(",", " ,\t"),
    "quotes": '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "empty rows": "\n" + CLEAN.replace("\n", "\n \n,,,\n"),
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "sparse cells left out": CLEAN.replace(",\n", "\n"),
    "comments": "# npa, \"\n" + CLEAN.replace("\n", " # why, 1\n  #2,read,0,\n// no\n"),
    "titles": 'The npa of "run 7,,,\nSource:,lab\n' + CLEAN,
    "whole numbers as floats": CLEAN.replace("0x200100", "2097408.0"),
    "capitals": CLEAN.upper().replace("TIME_NS", "Time (ns)"),
}

# The lines of a trace, split at "/", and what its error says.
BAD_FILES = [
    ("", "the file is empty"),
    ("0,0x100/npa/0", "line 1: data comes before a header"),
    ("time_ns,op/0,read", "line 1: the header lacks the column npa"),
    ("npa,staton/0,1", "line 1: unknown column 'staton'", "'station'"),
    ("time_ns,nap/0,1", "line 1: unknown column 'nap'", "'npa'"),
    ('{/"traceEvents": [/]}', "this is not a CSV table", "JSON"),
    ("<algo>/<gpu>", "this is not a CSV table", "XML"),
    ("npa,NPA/0,0", "line 1: there are two columns named npa"),
    ("npa/0/1,000", "line 3: cell 2, '000', has no name"),
    ("time_ns,npa,station/0,0,1/5,0", "line 3: the row has 2 of the header's 3 cells"),
    ("op npa spa value/write 0 5", "line 2: the row has 3 of the header's 4 cells"),
    ('npa/"0', "line 2: a quote is not closed"),
    ('npa/"1"2', "line 2: a quote is out of place", "'2'"),
    ("time_ns;npa/1.280;0", "line 2: between semicolons, the point in '1.280'"),
    ("npa/#REF!", "line 2: npa: '#REF!'"),
    ("npa/0/1\0", "line 3: not text"),
    ("npa/" + "0" * 70000, "line 2: over the limit of 65536 bytes"),
    ("npa,op/,read", "line 2: npa is empty"),
    ("npa/00200000", "line 2: npa: '00200000' may be hexadecimal"),
    ("op,npa,source/invalidate,0,gpu1", "line 2: source: 'gpu1' is not a whole number"),
    ("PK\3\4\0", "this is a ZIP archive, such as a workbook"),
    ("npa/-1", "line 2: npa: '-1'"),
    ("npa/\x1b[2J", "line 2: npa: '\\x1b[2J'"),
    ("npa/0x200000000000000", "line 2: npa: 0x200000000000000 has more than 57 bits"),
    ("npa,count/0x1ffffffffffff00,2", "line 2: the requests leave the 57 bits"),
    ("npa,op/0,wirte", "line 2: op: unknown operation 'wirte'"),
    ("npa,bytes/0,2X", "line 2: bytes: '2X' is not a size"),
    ("npa,bytes/0,0", "line 2: bytes: 0 is out of range; use 1 to 4096"),
    ("npa,count/0,0", "line 2: count: 0 is out of range"),
    ("npa,count/0,4294967295/0,1", "line 3: over the limit of 4294967295 requests"),
    ("npa,station/0,16", "line 2: station: 16 is out of range; use 0 to 15"),
    ("npa,source/0,1024", "line 2: source: 1024 is out of range"),
    ("npa,time_ns/0,0.0001", "line 2: time_ns: '0.0001'"),
    ("npa,time_ns/0,5000000000000000", "line 2: time_ns: the latest time"),
    ("npa,time_ns,count,interval_ns/0,0,9,1000000000000000", "line 2: the last request arrives"),
    ("npa,spa/0,0x1000", "line 2: spa: '0x1000' has no meaning in this write row"),
    ("npa,flags/0,l2", "line 2: flags: 'l2' does not apply to write"),
    ("op,npa,flags/map,0,replce", "line 2: flags: unknown flag 'replce'"),
    ("op,npa,rights/map,0,rx", "line 2: rights: 'rx'"),
    ("op,npa,page_size/map,0,48K", "line 2: page_size: 48K is not"),
    ("npa,bytes,value/0,1,256", "line 2: value: 256 is out of range; use 0 to 255"),
    ("npa,bytes,value/0,16,1", "line 2: a request with a value has at most 8 bytes"),
    ("op,npa,value/cas,0,1", "line 2: compare-swap takes both value and compare"),
    ("npa,count,value/0,9000000,1", "line 2: requests with values reach over the limit"),
    ("time_ns,npa/9,0/8,0", "line 3: time runs backwards: 8 ns, after 9 ns on line 2"),
    ("time_ns,npa,count,interval_ns/0,0,3,5/9,0,,", "line 3: time runs backwards on station 0"),
]

# These the Link MMU itself refuses, after a good request.
BAD_ROWS = [
    ("map,0,4M,", "cannot map 4M at npa 0x0", "overlaps"),
    ("map,0x201000,,", "cannot map 2M at npa 0x201000: unaligned"),
    ("unmap,0x200000,,", "cannot unmap 2M at npa 0x200000", "nothing"),
    ("swap,0xffc,,", "swap of 8 bytes at npa 0xffc"),
    ("swap,4,,", "swap of 8 bytes at npa 0x4", "atomic"),
]


def results(linkmmu, path, content):
    """Without the line numbers, which titles and comments move."""
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [line.partition(",")[2] for line in linkmmu("replay", path).stdout.splitlines()[1:]]


@pytest.mark.host_only
@pytest.mark.parametrize("form", SAME)
def test_form_gives_the_clean_result(linkmmu, tmp_path, form):
    assert results(linkmmu, tmp_path / "trace.csv", SAME[form]) == [
        "1.5,0,0,read,0x200100,256,0x200100,0,none,walk,1280,4,0,,1",
        "2,0,0,write,0x200a00,256,,6,rights,l1_pending,1279.5,0,0,,1",
    ]


@pytest.mark.host_only
def test_columns_may_be_aligned_with_spaces(linkmmu, tmp_path):
    path = tmp_path / "trace.txt"
    aligned = results(linkmmu, path, " op    npa \n read  0x10 # one\n")
    assert aligned == results(linkmmu, path, "op,npa\nread,0x10\n") != []


@pytest.mark.host_only
@pytest.mark.parametrize("case", BAD_FILES, ids=lambda case: case[1])
def test_bad_file_is_refused_with_its_line_and_cause(linkmmu, tmp_path, case):
    path = tmp_path / "trace.csv"
    path.write_text(case[0].replace("/", "\r\n"))
    message = linkmmu.refuses("replay", path)
    assert f"{path}: {case[1]}" in message
    assert all(part in message for part in case[2:])


@pytest.mark.heavy
@pytest.mark.parametrize("case", BAD_ROWS, ids=lambda case: case[0])
def test_refused_row_leaves_no_output(linkmmu, case):
    trace = f"op,npa,bytes,spa\nmap,0,,\nread,0,,\n{case[0]}\n"
    message = linkmmu.refuses("replay", "-", input=trace)
    assert f"standard input: line 4: {case[1]}" in message
    assert all(part in message for part in case[2:])


@pytest.mark.host_only
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
@pytest.mark.parametrize("command, text", [
    ("replay", "npa,bytes\n0,4\u00a0K\n"),
    ("replay", "\nnpa,time_\u00b5s\n0,1\n"),
    ("run --matrix", "0 1\n1\u00a0000 0\n"),
    ("run --matrix", "0\u00a01\n1\u00a00\n"),
    ("run sendrecv --gpus 2 --size 1K --config", "walkers\u00a07\n"),
])
def test_another_encoding_is_refused(linkmmu, tmp_path, encoding, command, text):
    path = tmp_path / "file"
    path.write_bytes(text.encode(encoding))
    message = linkmmu.refuses(*command.split(), path)
    if encoding == "latin-1":
        assert re.search(r"file(: line |:)[12]: ", message)
    else:
        assert "text must be UTF-8" in message and "iconv" in message


@pytest.mark.host_only
def test_missing_or_unreadable_trace_is_named(linkmmu):
    assert "name a trace" in linkmmu.refuses("replay")
    assert "absent.csv: cannot open" in linkmmu.refuses("replay", "absent.csv")
    assert "tests: cannot read" in linkmmu.refuses("replay", "tests")


@pytest.mark.host_only
def test_only_a_long_trace_needs_a_temporary_file(linkmmu, tmp_path):
    env = {**os.environ, "TMPDIR": str(tmp_path / "absent")}
    assert linkmmu.json("replay", "-", input="npa\n0\n", env=env)["requests"] == 1
    message = linkmmu.refuses("replay", "-", input="npa\n" + "0\n" * 20000, env=env, status=1)
    assert f"cannot use a temporary file in {tmp_path}/absent" in message


@pytest.mark.host_only
def test_full_disk_is_an_error(linkmmu):
    with open("/dev/full", "w") as full:
        result = linkmmu("replay", "-", input="npa,count\n0,1000\n", stdout=full, status=1)
    assert "No space left" in result.stderr
