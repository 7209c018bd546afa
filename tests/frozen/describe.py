#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Describes an interface as text: 'library' or 'command' on the host, 'module' in a guest.

No name is listed by hand, so whatever is added shows up. 'make pin-abi' saves the descriptions
beside this file, and tests/e2e/test_frozen.py holds later builds against them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
OURS = re.compile(r"linkmmu_|LINKMMU_")
SMALL = "--gpus 8 --size 16K --backend local"
# Some fields appear only under an option or for one workload. size prints a run's object.
OUTPUTS = {
    "run": [f"run alltoall {SMALL} --verify --iters 2 --json",
            f"run alltoall {SMALL} --trace trace.csv --timeline timeline.json --json",
            f"run allreduce {SMALL} --algo switch --timeline sums.json --json",
            f"run alltoall {SMALL} --sensitivity --iters 2 --set fabric.credits=4 --json",
            f"run allreduce {SMALL} --algo tree --json",
            f"run allreduce {SMALL} --preset h100-ib --set domain_gpus=4 --json",
            "run allreduce --algo switch --gpus 8 --size 9G --preset h100 --backend local --json",
            f"run broadcast {SMALL} --root 1 --json",
            "run --msccl samples/alltoall_direct.xml --size 16K --backend local --json",
            "run --matrix samples/matrix.txt --scale 1 --backend local --json",
            "run --scenario samples/scenario.ini --backend local --timeline jobs.json --json",
            "run --scenario traced.ini --verify --backend local --json",
            "run --msccl mislabelled.xml --size 3K --backend local --json",
            "run --chakra samples/job_chakra --groups samples/job_chakra/groups.json "
            "--backend local --json",
            "run --kineto samples/job_kineto.json --backend local --json",
            "run moe --model samples/moe_config.json --gpus 8 --tokens 1 --backend local --json",
            "run moe --model uncounted.json --set moe.layers=3 --gpus 8 --tokens 1 --compute 1us "
            "--routing samples/moe_counts.csv --set moe.tensor_parallel=2 --backend local --json",
            f"size alltoall {SMALL} --within 100 --json",
            f"size alltoall {SMALL} --p99 1ms --hold l2.ways --json"],
    "sweep": [f"sweep alltoall {SMALL} --csv"],
    "replay": ["replay samples/outcomes.csv --backend local --json",
               "replay samples/outcomes.csv --backend local"],
    "topology": ["topology --preset h100-ib --json"],
    "keys": ["keys --json"],
    "presets": ["presets --json"],
}


def gcc(source, *flags):
    headers = sorted([*PROJECT.glob("uapi/linux/*.h"), *PROJECT.glob("userspace/include/*.h")])
    includes = "".join(f'#include "{header}"\n' for header in headers)
    command = ["gcc", f"-I{PROJECT}/uapi", f"-I{PROJECT}/userspace/include", *flags, "-xc", "-"]
    return subprocess.check_output(command, input=includes + source, text=True)


def macros():
    """Those without parameters that are numbers or strings."""
    found = re.findall(r"^#define (LINKMMU_\w+) (.+)$", gcc("", "-E", "-dM"), re.MULTILINE)
    return {name: text for name, text in sorted(found) if "__attribute__" not in text}


def value(entry, attribute):
    return entry.attributes[attribute].value if attribute in entry.attributes else None


def name_of(entry):
    return (value(entry, "DW_AT_name") or b"").decode()


def type_of(entry):
    """The name and the size, without typedefs."""
    if "DW_AT_type" not in entry.attributes:
        return "void", 0
    kind = entry.get_DIE_from_attribute("DW_AT_type")
    size = value(kind, "DW_AT_byte_size")
    if kind.tag == "DW_TAG_base_type":
        sign = "u" if "unsigned" in name_of(kind) else "s"
        return "char" if name_of(kind) == "char" else f"{sign}{8 * size}", size
    if kind.tag in ("DW_TAG_structure_type", "DW_TAG_union_type", "DW_TAG_enumeration_type"):
        return name_of(kind), size
    inner, inner_size = type_of(kind)
    if kind.tag == "DW_TAG_pointer_type":
        return f"{inner}*", size
    if kind.tag == "DW_TAG_array_type":
        for dimension in kind.iter_children():
            count = value(dimension, "DW_AT_upper_bound") + 1
            inner, inner_size = f"{inner}[{count}]", inner_size * count
    return inner, inner_size


def facts_of(entry):
    name = name_of(entry)
    if entry.tag in ("DW_TAG_structure_type", "DW_TAG_union_type") and OURS.match(name):
        if "DW_AT_byte_size" in entry.attributes:
            yield f"struct {name}", f"size {value(entry, 'DW_AT_byte_size')}"
        for member in entry.iter_children():
            kind, size = type_of(member)
            offset = value(member, "DW_AT_data_member_location")
            yield f"field {name}.{name_of(member)}", f"{kind} at {offset} size {size}"
    elif entry.tag == "DW_TAG_enumeration_type":
        for member in entry.iter_children():
            label = name_of(member).removeprefix("MACRO_")
            if OURS.match(label):
                yield f"constant {label}", str(value(member, "DW_AT_const_value"))


def compile_headers(bits, scratch):
    """The compiler's own account of the headers. Macros are turned into enums for it."""
    from elftools.elf.elffile import ELFFile

    numbers = "".join(f"enum {{ MACRO_{name} = {name} }};\n"
                      for name, text in macros().items() if not text.startswith('"'))
    output = scratch / f"{bits}.o"
    gcc(numbers, f"-m{bits}", "-g", "-fno-eliminate-unused-debug-types", "-c", "-o", output)
    with output.open("rb") as file:
        top = next(ELFFile(file).get_dwarf_info().iter_CUs()).get_top_DIE()
        return dict(fact for entry in top.iter_children() for fact in facts_of(entry))


def describe_symbols(scratch):
    gcc("", "-fsyntax-only", "-aux-info", scratch / "prototypes")
    prototypes = {name: text for text, name in re.findall(
        r"\*/ extern (.*?\b(\w+) \(.*\));", (scratch / "prototypes").read_text())}
    library = PROJECT / "build/liblinkmmu.so"
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    # Those of type A are the versions themselves.
    exported = dict(re.findall(r" [^A] (\w+)@*(.*)", listing))
    for name in sorted({*exported, *filter(OURS.match, prototypes)}):
        state = f"version {exported[name]}" if name in exported else "but not exported"
        yield f"symbol {name}: {prototypes.get(name, 'not declared')}, {state}"
    headers = subprocess.check_output(["objdump", "-p", library], text=True)
    yield from (f"soname {name}" for name in re.findall(r"SONAME +(\S+)", headers))


def describe_library():
    with tempfile.TemporaryDirectory() as directory:
        wide, narrow = (compile_headers(bits, Path(directory)) for bits in (64, 32))
        for key in {**wide, **narrow}:
            difference = f"; in 32 bits {narrow.get(key)}" * (narrow.get(key) != wide.get(key))
            yield f"{key}: {wide.get(key)}{difference}"
        yield from (f"constant {name}: {text}" for name, text in macros().items() if text[0] == '"')
        yield from describe_symbols(Path(directory))


def linkmmu(arguments, directory=None):
    return subprocess.check_output([PROJECT / "build" / "linkmmu", *arguments.split()],
                                   cwd=directory, text=True)


def json_fields(item, path=""):
    """With their types, of which JSON has one for numbers. A null says nothing of its field's."""
    if path.endswith((".config", ".origins")):
        yield f"field {path}: by key"
    elif isinstance(item, dict):
        for name, inner in item.items():
            yield from json_fields(inner, f"{path}.{name}")
    elif isinstance(item, list):
        for inner in item:
            yield from json_fields(inner, f"{path}[]")
    elif item is not None:
        yield f"field {path}: " + {str: "string", bool: "boolean"}.get(type(item), "number")


def fields_of(text):
    if text.startswith("{"):
        return {field for line in text.splitlines() for field in json_fields(json.loads(line))}
    header = next(line for line in text.splitlines() if not line.startswith("#"))
    return {f"column {name}" for name in header.split(",")}


def describe_options():
    for command in re.findall(r"^  (\w+)  ", linkmmu("--help"), re.MULTILINE):
        yield f"command {command}"
        text = linkmmu(f"help {command}")
        for option in re.findall(r"^  ((?:-\w, )?--\S+(?: [A-Z]\S*)?)", text, re.MULTILINE):
            yield f"{command} option {option}"


def write_rare_inputs(directory):
    """Those that no sample is like."""
    ring = (directory / "samples" / "allreduce_ring.xml").read_text()
    (directory / "mislabelled.xml").write_text(ring.replace('"allreduce"', '"alltoall"'))
    model = json.loads((directory / "samples" / "moe_config.json").read_text())
    (directory / "uncounted.json").write_text(json.dumps({**model, "moe_every_n": 1}))
    profile = json.loads((directory / "samples" / "job_kineto.json").read_text())
    profile["traceEvents"] += [{**event, "tid": 99, "args": {**event["args"], "stream": 99}}
                               for event in profile["traceEvents"] if event.get("cat") == "kernel"]
    (directory / "overlapping.json").write_text(json.dumps(profile))
    (directory / "traced.ini").write_text("[job]\nrun = --kineto overlapping.json\n")


def describe_outputs():
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "samples").symlink_to(PROJECT / "tests" / "samples")
        write_rare_inputs(Path(directory))
        for name, commands in OUTPUTS.items():
            fields = set().union(*(fields_of(linkmmu(one, directory)) for one in commands))
            yield from (f"{name} {field}" for field in sorted(fields))
        trace = fields_of(Path(directory, "trace.csv").read_text())
        yield from (f"trace {field}" for field in sorted(trace))
        timeline = {field for name in ("timeline.json", "sums.json", "jobs.json")
                    for field in json_fields(json.loads(Path(directory, name).read_text()))}
        yield from (f"timeline {field}" for field in sorted(timeline))


def describe_command():
    yield from describe_options()
    yield from (f"key {key['key']}" for key in json.loads(linkmmu("keys --json"))["keys"])
    yield from (f"preset {one['name']}" for one in json.loads(linkmmu("presets --json"))["presets"])
    yield from describe_outputs()


def describe_monitor():
    """A replay opens and closes the device twice, and this one has a fault."""
    command = PROJECT / "build" / "linkmmu"
    with subprocess.Popen([command, "monitor", "--json", "--count", "5"], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as monitor:
        monitor.stderr.readline()
        subprocess.check_output([command, "replay", "-"], input=b"op,npa\nmap,0\nread,0x200000\n")
        yield from (f"monitor {field}" for field in sorted(fields_of(monitor.stdout.read())))


def describe_module():
    """What the loaded module shows beside its headers."""
    field = re.compile(r"field:(.+) (\w+)(?:\[\d+\])?;\toffset:(\d+);\tsize:(\d+);")
    for path in sorted(Path("/sys/kernel/tracing/events/linkmmu").glob("*/format")):
        fields = [found for found in field.findall(path.read_text())
                  if not found[1].startswith("common_")]
        # The common fields are the kernel's, and some kernels have more of them.
        for kind, name, offset, size in fields:
            yield (f"tracepoint {path.parent.name}.{name}: "
                   f"{kind} at {int(offset) - int(fields[0][2])} size {size}")
    for pmu in sorted(Path("/sys/bus/event_source/devices").glob("*linkmmu*")):
        # The numbered ones repeat the events.
        events = pmu.glob("events/*" if pmu.name.endswith("linkmmu") else "events/walk")
        for path in sorted([*pmu.glob("format/*"), *events]):
            yield f"perf {path.relative_to(pmu.parent)}: {path.read_text().strip()}"
    for path in sorted(Path("/sys/module/linkmmu/parameters").iterdir()):
        yield f"parameter {path.name}"
    symvers = Path(os.environ["LINKMMU_MODULE_DIR"], "Module.symvers").read_text()
    yield from (f"export {name}" for name in sorted(re.findall(r"\t(linkmmu_dev_\w+)", symvers)))
    with open("/dev/linkmmu", "rb", buffering=0):
        linkmmu("flush --all")
        for name in "list", "stats":
            yield from (f"{name} {field}" for field in sorted(fields_of(linkmmu(f"{name} --json"))))
    yield from describe_monitor()


def describe(part):
    parts = {"library": describe_library, "command": describe_command, "module": describe_module}
    lines = parts[part]()
    return ["# SPDX-License-Identifier: GPL-2.0-only OR MIT", "# From 'make pin-abi'.", *lines]


if __name__ == "__main__":
    print(*describe(sys.argv[1]), sep="\n")
