# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Traces of any length, with as much beside each collective as real ones have."""

import json
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

KERNELS = 40  # between two collectives


def kineto() -> Iterator[bytes]:
    def event(category: str, name: str, start: float, **args: object) -> str:
        return json.dumps({"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 7,
                           "ts": start, "dur": 20, "args": args}) + ",\n"

    yield b'{"distributedInfo": {"rank": 0, "world_size": 2}, "traceEvents": [\n'
    reduction = {"Collective name": "allreduce", "In msg nelems": 1024, "dtype": "Float",
                 "Group size": 2}
    for first in count(1, KERNELS + 1):
        last = first + KERNELS
        yield "".join([*(event("kernel", "gemm", 25 * i, stream=7, correlation=i)
                         + event("cuda_runtime", "cudaLaunchKernel", 25 * i - 30, correlation=i)
                         for i in range(first, last)),
                       event("kernel", "ncclDevKernel_AllReduce", 25 * last, stream=20,
                             correlation=last, **reduction)]).encode()


def nccl_log() -> Iterator[bytes]:
    yield b""
    for i in count():
        address = 0x7f0000000000 + i % 64 * 4096
        yield "".join(
            f"node0:{100 + gpu}:{100 + gpu} [{gpu}] NCCL INFO {message}\n" for gpu in range(2)
            for message in (f"AllReduce: opCount {i:x} sendbuff {address:#x} recvbuff {address:#x} "
                            "count 1024 datatype 7 op 0 root 0 comm 0x55b6aa64a990 [nranks=2] "
                            "stream 0x55b6a98daaf0",
                            "AllReduce: 4096 Bytes -> Algo RING proto LL channel{Lo..Hi}={0..0}")
        ).encode()


def varint(number: int) -> bytes:
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def chakra() -> Iterator[bytes]:
    def sized(tag: bytes, content: bytes) -> bytes:
        return tag + varint(len(content)) + content

    name = sized(b"\x12", b"transformer.layers.attention.projection." * 2)
    compute = name + b"\x18\x04\x38\x14"
    reduction = (name + b"\x18\x07" + sized(b"\x52", sized(b"\x0a", b"comm_type") + b"\x48\x00")
                 + sized(b"\x52", sized(b"\x0a", b"comm_size") + b"\x48" + varint(4096)))
    yield sized(b"", sized(b"\x0a", b"0.0.4")) + sized(b"", compute)
    for first in count(1, KERNELS + 1):
        yield b"".join(sized(b"", b"\x08" + varint(i) + b"\x28" + varint(i - 1)
                             + (reduction if i == first else compute))
                       for i in range(first, first + KERNELS + 1))


FORMATS: dict[str, tuple[Callable[[], Iterator[bytes]], bytes]] = {
    "nccl-log": (nccl_log, b""), "kineto": (kineto, b"{}]}"), "chakra": (chakra, b"")}


def write(form: str, path: Path, size: int) -> None:
    pieces, ending = FORMATS[form]
    with path.open("wb") as file:
        for piece in pieces():
            if file.tell() >= size:
                break
            file.write(piece)
        file.write(ending)
