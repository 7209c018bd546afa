# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""--matrix: what it sends, and files as people save them."""

import json
import pprint
import random
import resource

import pytest

host_only = pytest.mark.host_only

# Not symmetric, so that a transposed or shifted reading shows.
ROWS = [[7, 1024, 0, 30, 5], [2000, 0, 500, 0, 6], [1, 2, 3, 4, 90000], [0, 0, 0, 0, 0],
        [640, 70000, 8, 0, 9]]
NAMES = [f"GPU{gpu}" for gpu in range(5)]


def table(separator, rows=ROWS, header=None, labels=None, end="\n", cell=str):
    lines = [list(map(cell, row)) for row in rows]
    if labels:
        lines = [[str(label), *line] for label, line in zip(labels, lines)]
    if header:
        lines.insert(0, map(str, header))
    return "".join(separator.join(line) + end for line in lines)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "traffic.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
    return save


@pytest.fixture
def run(linkmmu, saved):
    def result(content, *args, **how):
        return linkmmu.json("run", "--matrix", saved(content), *args, **how) | {"file_digest": ""}
    return result


def test_each_row_sends_and_the_diagonal_stays_at_home(run):
    result = run(table(" "), "--verify")
    total = sum(map(sum, ROWS))
    assert (result["collective"], result["gpus"]) == ("alltoallv", 5)
    assert result["size"] == result["requested_size"] == 5 + 6 + 90000 + 9
    assert result["bytes_verified"] == total
    assert result["bytes_sent"] == total - (7 + 3 + 9)
    assert result["bytes_translated"] == 5 + 6 + 90000 + 640 + 70000 + 8
    assert result["busbw_gb_per_s"] == pytest.approx(0.8 * result["size"] / result["time_ns"])
    assert result | {"backend": "local"} == run(table(" "), "--verify", backend="local")


@host_only
def test_rows_are_senders(run):
    one_way = [[0] * 5 for _ in range(5)]
    one_way[4][:4] = [64] * 4
    # Four Link MMUs walk once each; the other way round, one would serve all four.
    assert run(table(" ", one_way))["outcomes"]["walk"] == 4


@host_only
def test_an_even_matrix_is_the_all_to_all(linkmmu, run):
    even = run(table(",", [[1] * 16] * 16), "--scale", "64K")
    built_in = linkmmu.alltoall(16, "1M")
    for field in "size", "time_ns", "ideal_time_ns", "busbw_gb_per_s", "outcomes":
        assert even[field] == built_in[field]


@host_only
def test_scale_rounding_and_corner(run):
    for scale, sent in [("1", 100), ("0.29", 29), ("1e3", 100400), ("1.5K", 154214), (".5", 50)]:
        assert run("0 1e2\n0.4 0\n", "--scale", scale)["bytes_sent"] == sent
    assert run("0 1.5\n2.5 0\n")["bytes_sent"] == 2 + 3
    assert run(table(" "), "--gpus", 3) == run(table(" ", [row[:3] for row in ROWS[:3]]))


@host_only
def test_channels_layouts_and_routes(run):
    one = run("0 1\n0 0\n", "--scale", "16M")
    sixteen = run("0 1\n0 0\n", "--scale", "16M", "--set", "collective.channels=16")
    assert one["ideal_time_ns"] == pytest.approx(2430 + 2**24 / 100)
    assert sixteen["ideal_time_ns"] == pytest.approx(2430 + 2**24 / 1600)
    for setting in "layout=per-source", "fabric.route=address", "collective.channels=7":
        assert run(table(" "), "--set", setting, "--verify", "--warm", "prefetch")["verified"]


@host_only
def test_the_published_file(linkmmu, shared_inputs):
    path = shared_inputs / "matrix" / "a2av-128.csv"
    rows = [list(map(int, line.split(","))) for line in path.read_text().split()]
    result = linkmmu.json("run", "--matrix", path, "--scale", 16, "--verify")
    assert (result["gpus"], result["size"]) == (128, 1024 * 16)
    assert result["bytes_sent"] == 16 * sum(sum(row) - row[i] for i, row in enumerate(rows))


SAME = {
    "commas": table(","),
    "padded": table(" , "),
    "tabs": table("\t"),
    "aligned": table(" \t ", cell=lambda n: f"{n:8}"),
    "semicolons": table(";"),
    "crlf and bom": "\ufeff" + table(",", end="\r\n"),
    "latin-1 title": ("Gr\u00f6\u00dfe\n" + table("\t")).encode("latin-1"),
    "no last newline": table(" ").rstrip(),
    "blank lines": "\n" + table(",", end="\n\n,,,,\n"),
    "comments": "# 1 2 3\n" + table(" ", end=" # 4, 5; 6\n// 7 8\n"),
    "trailing separators": table(";", end=";;\n"),
    "exponents": table(" ", cell=lambda n: f"{n:.18E}"),
    "floats": table(",", cell=lambda n: f"{n:.1f}"),
    "quotes": table(",", cell=lambda n: f'"{n}"'),
    "titles": "Traffic of 5 GPUs, run 2\nExported 2024-01-05 12:30\n" + table(","),
    "header": table(",", header=NAMES),
    "header of two words": table("\t", header=[f"GPU {gpu}" for gpu in range(5)]),
    "labels": table(" ", labels=NAMES),
    "labels of two words": table(",", labels=[f"rank {gpu}" for gpu in range(5)]),
    "header and labels": table(";", header=["", *NAMES], labels=NAMES),
    "pandas": table(",", header=["", *range(5)], labels=range(5)),
    "named corner": table("\t", header=["src/dst", *range(1, 6)], labels=range(1, 6)),
    "rank column": table(",", header=["rank", *NAMES], labels=range(5)),
}


@host_only
def test_files_as_people_save_them(run):
    clean = run(table(" "))
    assert [name for name, content in SAME.items() if run(content) != clean] == []


def rows_in(form, separator, between, cell=str):
    return between.join(form % separator.join(map(cell, row)) for row in ROWS)


COMMAS = rows_in("[%s]", ", ", ",\n        ", "{:5}".format)
PRINTED = {
    "loose rows": "bytes by sender and receiver\n" + rows_in("[%s]", " ", "\n", "{:7}".format),
    "list": str(ROWS),
    "pprint": pprint.pformat(ROWS, width=12),
    "tuples": str(tuple(map(tuple, ROWS))),
    "source": f"# 5 GPUs [0, 4]\nTRAFFIC = [  # [1, 2]\n{COMMAS},\n]\n",
    "numpy": "[" + rows_in("[%s]", " ", "\n ", "{:5}".format) + "]",
    "numpy floats": "[" + rows_in("[%s]", " ", "\n ", "{:5}.".format) + "]",
    "numpy wrapped": "[" + rows_in("[%s]", "\n  ", "\n ", "{:.3e}".format) + "]",
    "numpy repr": f"array([{COMMAS}],\n      shape=(5, 5), dtype=uint64)",
    "numpy scalars": "[" + rows_in("[%s]", ", ", ", ", "np.int64({})".format) + "]",
    "arrays": "[" + rows_in("array([%s], dtype=int32)", ", ", ", ") + "]",
    "torch": f"torch.Size([5, 5])\ntensor([{COMMAS}], device='cuda:0',\n       dtype=torch.int32)",
    "tensor from each rank": "".join(
        f"[rank{gpu}]: splits tensor({row}, device='cuda:{gpu}')\n"
        for gpu, row in enumerate(ROWS)),
    "json": json.dumps(ROWS, separators=",:"),
    "json strings": json.dumps([list(map(str, row)) for row in ROWS]),
    "json indented": json.dumps(ROWS, indent=2),
    "json object": json.dumps(
        {"name": "run #1 [", "shape": [5, 5], "bytes": ROWS, "gpus": NAMES}, indent=1),
    "json by rank": json.dumps(dict(enumerate(ROWS))),
    "brackets in titles": "Traffic [bytes]\n[12:30 5 May] shape [5, 5]\n" + table(" "),
    "brackets in labels": table(" ", labels=[f"gpu[{gpu}]" for gpu in range(5)]),
}


@host_only
def test_matrices_as_programs_print_them(run):
    clean = run(table(" "))
    assert [name for name, content in PRINTED.items() if run(content) != clean] == []


@host_only
@pytest.mark.parametrize("indent", [None, 1])
def test_large_json_may_have_long_lines_or_many(run, indent):
    rows = [[4096 * (to == (gpu + 1) % 400) for to in range(400)] for gpu in range(400)]
    assert run(json.dumps(rows, indent=indent))["bytes_sent"] == 400 * 4096


WITH_TOTALS = [[*row, sum(row)] for row in [*ROWS, list(map(sum, zip(*ROWS)))]]


@host_only
def test_data_that_resembles_margins_can_be_run(run):
    assert run(table(" ", WITH_TOTALS, labels=[*NAMES, "GPU5"]))["gpus"] == 6
    assert run(table(" ", [[abs(i - j) for i in range(5)] for j in range(5)]))["gpus"] == 5
    assert run("0 1 0 0\n1 0 0 0\n0 0 0 0\n0 0 0 0\n")["bytes_sent"] == 2


def ring(length, form):
    return [form(gpu, (gpu + 1) % length) for gpu in range(length)]


LISTS = {
    "small sizes": [[0, 1, 1], [1, 2, 2], [2, 0, 4]],
    "ranks from 1": [[1, 2, 1], [2, 3, 1], [3, 1, 2]],
    "few of many ranks": [[0, 8, 2**20], [8, 16, 4096], [16, 0, 2**20]],
    "one size": [[3, 7, 1], [12, 40, 1], [5, 9, 1]],
    "incast": [[4, 0, 1], [8, 0, 2], [12, 0, 1]],
    "to itself too": [[0, 0, 4096], [0, 1, 4096], [1, 0, 8192]],
    "size first": [[4096, 0, 1], [8192, 1, 2], [4096, 2, 0]],
    "with starts": ring(4, lambda gpu, to: [gpu, to, 1 + gpu % 2, gpu / 2]),
    "with numbers": ring(4, lambda gpu, to: [gpu + 1, to, gpu, 65536]),
    "start first": ring(5, lambda gpu, to: [gpu / 10, to, gpu, 2**20, 3]),
    "ns-3": ring(6, lambda gpu, to: [gpu + 1, 0, 3, 10001 + gpu, 2**20, 0.1]),
    "ns-3 with tiny flows": ring(6, lambda gpu, to: [50 * to + 7, 9 + gpu, 3, 100, 9**to, 2 + gpu]),
    "wide": ring(9, lambda gpu, to: [gpu, to, 4096 << to, 0, 0, 1, gpu, 5, 3]),
}


@host_only
@pytest.mark.parametrize("name", LISTS)
def test_a_square_list_is_ambiguous_until_the_gpus_are_named(linkmmu, saved, run, name):
    rows = LISTS[name]
    names = [f"gpu{gpu}" for gpu in range(len(rows))]
    flows = [f"flow{number}" for number in range(len(rows))]
    for content in (table(",", rows), f"{len(rows)}\n" + table(" ", rows), str(rows),
                    table(" ", rows, labels=flows)):
        message = linkmmu.refuses("run", "--matrix", saved(content), "--scale", 10)
        assert "ambiguous" in message and "gpu0" in message
    sent = 10 * sum(sum(row) - row[gpu] for gpu, row in enumerate(rows))
    header = " ".join(names) + "\n"
    for content in (table(" ", rows, labels=names), header + table(",", rows), header + str(rows),
                    "".join(f"{gpu} {row}\n" for gpu, row in zip(names, rows))):
        assert run(content, "--scale", 10)["bytes_sent"] == pytest.approx(sent)


@host_only
def test_ordinary_small_matrices_are_no_lists(run):
    dice = random.Random(1)
    matrices = [[[0, 1, 50], [1, 0, 60], [2, 3, 0]], [[1, 2, 3], [4, 5, 6], [7, 8, 9]],
                [[1, 2, 3], [3, 1, 2], [2, 3, 1]], [[1, 2, 3], [2, 4, 6], [3, 6, 9]]]
    for gpus in range(2, 9):
        for cell in (lambda i, j: i * gpus + j, lambda i, j: 2 * i + j + 2, lambda i, j: j + 1,
                     lambda i, j: dice.randint(1, 9) * (i != j),
                     lambda i, j: 4096 * dice.randint(0, 9) + 4096 * (i != j),
                     lambda i, j: 2**20 * (j == gpus - 1)):
            matrices.append([[cell(i, j) for j in range(gpus)] for i in range(gpus)])
    for rows in matrices:
        sent = sum(sum(row) - row[gpu] for gpu, row in enumerate(rows))
        assert run(table(" ", rows))["bytes_sent"] == sent


REFUSED = [
    ("", "the file is empty"),
    ("5\n", "line 1: this is not a table"),
    (table(",", header=range(5)), "line 1: the matrix must be square, but it has 6 rows of 5 "
     "numbers; if this line is a header"),
    (table(" ", labels=range(5)), "if the first column numbers the GPUs"),
    (table(" ", header=range(5), labels=range(5)), "line 2: the row has 6 numbers, but line 1 "
     "has 5; if that is a header"),
    (table(",", header=[0, *range(5)], labels=range(5)), "line 1: this row and the first column"),
    (table(" ", ROWS[:4]), "4 rows of 5 numbers"),
    ("0;1,5\n2;0\n", "line 1: cell 2: the comma in '1,5'"),
    ("0 1,5\n2,5 0\n", "line 1: cell 2: the comma in '1,5'"),
    ("0\t2\n1,024\t0\n", "line 2: cell 1: the comma in '1,024'"),
    ('0,"1,024"\n2,0\n', "line 1: cell 2: the comma in '1,024'"),
    ("0,1,024\n2,048,0\n", "line 1: cell 3: the comma before '024'"),
    ("0,1,500\n2,500,0\n", "numbers have commas in them"),
    ("0;1.024\n2;0\n", "line 1: cell 2: between semicolons, the point in '1.024'"),
    ("0 1\n1,5\n", "line 2: the cells are not separated as in line 1"),
    ("0 1 2\n3 4\n5 6 7\n", "line 2: the row has 2 numbers, but line 1 has 3"),
    ("0,1,2\n3,,4\n5,6,7\n", "line 2: cell 2: it is empty"),
    ("0 -1\n2 0\n", "line 1: cell 2: '-1' is negative"),
    ("0 1\n2 nan\n", "line 2: cell 2: 'nan' is not a number"),
    ("0 nan\n2 0\n", "line 1: the matrix must be square, but it has 1 rows of 2 numbers; this "
     "line was taken for a title"),
    ("0 1\n#N/A 0\n", "line 2: '#N/A' is not a number"),
    ("0 1\n2 0\nThe end\n", "line 3: cell 2: 'end' is not a number"),
    ("0 1e999\n2 0\n", "line 1: cell 2: '1e999' is too large"),
    ("0 1e300\n2 0\n", "GPU 0 sends or receives more than the limit"),
    ("9 0.4\n0 9\n", "no GPU sends a byte to another"),
    ("gpu1 5 6\ngpu0 7 8\n", "line 2: 'gpu0' follows 'gpu1'"),
    ("gpu1 gpu0\n5 6\n7 8\n", "line 1: 'gpu0' follows 'gpu1'"),
    (",a,b,Total\na,0,5,5\nb,7,0,7\nTotal,7,5,12\n", "line 4: 'Total' is not a GPU"),
    (",a,b,mean\na,0,6,3\nb,8,0,4\nmean,4,3,3\n", "line 4: 'mean' is not a GPU"),
    (table(",", WITH_TOTALS), "line 6: this row and the last column look like totals"),
    (table(",", WITH_TOTALS, labels=[*NAMES, "in"]), "line 6: this row and the last column"),
    (table(",", header=range(6), labels=range(1, 6)), "line 1: this row and the first column"),
    (",a,b\nb,0,5\na,7,0\n", "line 2: 'b' is row 1, but column 2 of the header"),
    ("src,dst,bytes\n0,1,5\n1,2,6\n2,0,7\n", "line 1: this heads a list of transfers"),
    ("From To Bytes\n0 1 5\n", "line 1: this heads a list of transfers"),
    ("src_node,dst_node,MB\n7,3,5\n4,9,6\n2,5,7\n", "line 1: this heads a list of transfers"),
    ("5\n" + "1 0 3 100 4096 2\n" * 5, "line 2: this is not a square table, and looks like a list"),
    ("1 0 3 100 4096 2\n" * 2000, "looks like a list"),
    ("Nodes 2\nConnections 1\n0->1 id 1 start 0 size 64\n", "line 3: this is not a table"),
    ('<algo ngpus="2">\n</algo>\n', "not a table"),
    (json.dumps([{"src": 0, "dst": 1, "bytes": 5}] * 2, indent=1), "not a table"),
    (b"\x93NUMPY\1\0", ".npy file, not text"),
    ("[[0 1 ... 3 4]\n ...\n [5 6 ... 7 0]]", "line 1: the print is abbreviated"),
    ("tensor([[0, 1],\n        ...,\n        [2, 0]])", "line 2: the print is abbreviated"),
    ("   0  1  ...  8  9\n0  0  5  ...  6  7\n", "abbreviated"),
    ("[[0, 1], [2, 0]", "a bracket is not closed"),
    ("[[0, 1], [2, 0, 3]]", "the row has 3 numbers"),
    ("[[0, 1], [2, NaN]]", "'NaN' is not a number"),
    ("[[0, 1], [2, 0]]\n[[0, 3], [4, 0]]", "line 2: a second table"),
    ("[[[0, 1, 1, 1], [2, 0, 1, 1]], [[3, 3, 0, 1], [4, 4, 4, 0]]]", "a second table"),
    ("rank 1: [2, 0]\nrank 0: [0, 1]\n", "line 2: the row of 0 follows that of 1"),
    ("[0 1 1]\n[2 0 2]\n3 3 0\n", "line 3: the row has no brackets"),
    ("[" * 33, "limit of 32 deep"),
    ("[[" + "1, " * 30000, "limit of 65536 bytes"),
    (table(",", header=["dst\\src", *range(5)], labels=range(5)), "makes the rows the receivers"),
    ("1 " * 1026, "line 1: over the limit of 1024 rows and columns"),
    ("1 1\n" * 1026, "line 1026: over the limit of 1024 rows and columns"),
    ("words\n" * 33, "line 33: this is not a table"),
    ("\n" * 100001, "over the limit of 100000 lines"),
    ("1" * 70000, "line 1: over the limit of 65536 bytes"),
    (b"0 1\n\0", "line 2: not text"),
]


@host_only
@pytest.mark.parametrize("content, message", REFUSED, ids=range(len(REFUSED)))
def test_doubtful_files_are_refused_by_name(linkmmu, saved, content, message):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    path = saved(content)
    error = linkmmu.refuses("run", "--matrix", path, preexec_fn=cap_memory)
    assert f"{path}: " in error and message in error


@host_only
@pytest.mark.parametrize("args, message", [
    ("--gpus 6", "--gpus is 6, but the matrix has only 5 rows"),
    ("--size 1M", "--matrix takes no --size"),
    ("--scale 0", "--scale: '0' leaves nothing to send"),
    ("--scale -2", "--scale: '-2' is negative"),
    ("--scale inf", "--scale: 'inf' is not a number or a size"),
])
def test_bad_options(linkmmu, saved, args, message):
    assert message in linkmmu.refuses("run", "--matrix", saved(table(" ")), *args.split())
