# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Writes traces as NCCL, PyTorch's profiler and Chakra do, and runs them."""

import json

from conftest import Linkmmu

MIB = 1 << 20
ALLREDUCE, REDUCE, ALLGATHER, GATHER, SCATTER, BROADCAST, ALLTOALL, REDUCESCATTER = range(8)
BARRIER = 9


def words(settings):
    """Every store is translated, also among four GPUs or fewer."""
    return [word for pair in ["node_gpus=1", *settings.split()] for word in ("--set", pair)]


def run_trace(form, path, settings="", *args):
    return Linkmmu().json("run", f"--{form}", path, *words(settings), *args)


def alone(name, gpus, size):
    """The ideal time of a built-in collective."""
    return Linkmmu().json("run", name, "--gpus", gpus, "--size", size, *words(""))["ideal_time_ns"]


def counts(result):
    return {kind: count for kind, count in result["imported"]["operations"].items() if count}


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def attribute(name, value):
    """The value may be a pair of the field's number and the value."""
    kinds = {bool: 27, int: 9, str: 29}
    return field(1, name) + field(*value if isinstance(value, tuple)
                                  else (kinds[type(value)], value))


def node(number, kind, after=(), us=0, name="", inputs="", **attributes):
    """As in proto3, what is 0 or empty is left out."""
    parts = (1, number), (2, name), (3, kind), (5, b"".join(map(varint, after))), (7, us)
    return (b"".join(field(*part) for part in parts if part[1])
            + (field(8, field(1, inputs)) if inputs else b"")
            + b"".join(field(10, attribute(*pair)) for pair in attributes.items()))


def compute(number, us, after=(), **attributes):
    return node(number, 4, after, us, **attributes)


def collective(number, kind, size, after=(), **attributes):
    return node(number, 7, after, comm_type=kind, comm_size=size, **attributes)


def send(number, peer, size, after=(), tag=0):
    return node(number, 5, after, comm_dst=peer, comm_size=size, comm_tag=tag)


def recv(number, peer, size, after=(), tag=0):
    return node(number, 6, after, comm_src=peer, comm_size=size, comm_tag=tag)


def chakra_file(nodes, schema="1.0.2-chakra.0.0.4"):
    return b"".join(varint(len(record)) + record
                    for record in [field(2, attribute("schema", schema)), *nodes])


def write_chakra(folder, ranks, groups=None, **how):
    for rank, nodes in enumerate(ranks):
        (folder / f"job.{rank}.et").write_bytes(chakra_file(nodes, **how))
    if groups:
        (folder / "groups.json").write_text(json.dumps(groups))
    return folder


def event(category, name, start, duration, thread=1, **args):
    return {"ph": "X", "cat": category, "name": name, "pid": 0 if category == "kernel" else 9,
            "tid": thread, "ts": 1_700_000_000_000_000 + start, "dur": duration, "args": args}


def kernel(start, duration, stream=7, name="gemm", **args):
    return event("kernel", name, start, duration, stream, stream=stream, **args)


def metadata(name, elements, group=(0, 1), dtype="Float", **more):
    return {"Collective name": name, "In msg nelems": elements, "Out msg nelems": elements,
            "dtype": dtype, "Group size": len(group), "Process Group Name": "0",
            "Process Group Ranks": str(list(group)), **more}


def nccl_kernel(start, duration, stream=20, **args):
    return kernel(start, duration, stream, "ncclDevKernel_Generic(ncclDevComm*)", **args)


def write_kineto(folder, ranks, world=None, **info):
    for rank, events in enumerate(ranks):
        about = {"rank": rank, "world_size": world or len(ranks), **info}
        (folder / f"rank{rank}.json").write_text(
            json.dumps({"traceEvents": events, "distributedInfo": about}))
    return folder


def said(gpu, text):
    return f"node{gpu // 8}:{100 + gpu}:{200 + gpu} [{gpu % 8}] NCCL INFO {text}\n"


def init(gpu, size, place=None, comm=0xc0, origin="commId 0xabc"):
    return said(gpu, f"comm {comm:#x} rank {gpu if place is None else place} nranks {size} cudaDev "
                f"{gpu % 8} nvmlDev {gpu % 8} busId {gpu % 8 + 1}000 {origin} - Init COMPLETE")


def call(gpu, size, name, count, address=0x7f0000000000, root=0, comm=0xc0, stream=0x50, dtype=1):
    source = "(nil)" if name in ("Send", "Recv") else f"{address:#x}"
    return said(gpu, f"{name}: opCount 0 sendbuff {source} recvbuff {address:#x} count {count} "
                f"datatype {dtype} op 0 root {root} comm {comm:#x} [nranks={size}] "
                f"stream {stream:#x}")


def write_logs(folder, ranks):
    for rank, lines in enumerate(ranks):
        (folder / f"nccl.{rank}.log").write_text("".join(lines))
    return folder
