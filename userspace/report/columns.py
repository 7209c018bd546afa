# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The cells of a sweep's CSV, as the fields that its JSON would have."""

import re

from .result import OUTCOMES

NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# What sweep puts before a name that a spreadsheet would take for a formula.
FORMULA_GUARD = re.compile(r"^'(?=[=+\-@ ])")

SAME = """format_version backend workload file collective algo root scale preset gpus size
    requested_size warm compute_ns iters warmup verified time_ns ideal_time_ns slowdown
    algbw_gb_per_s busbw_gb_per_s translation_share bytes_sent bytes_translated requests
    outside_changes model_version exceeds_max_gpus fitted file_digest model_digest
    routing_digest algo_is_auto protocol""".split()
TRIP = "serialisation network switch_queue translation ordered_wait memory response".split()
ITERATIONS = {"": "", "first_": "first.", "steady_": "steady."}
OF_EACH_ITERATION = {
    **{f"{kind}_{point}_ns": f"latency_ns.{kind}.{point}" for kind in ("translation", "round_trip")
       for point in ("p50", "p99", "p999", "max")},
    "hit_cost_ns": "translation_cost_ns.hits", "miss_cost_ns": "translation_cost_ns.misses",
}
# Each of these columns lists a field of all jobs.
JOB_FIELDS = {
    **{name: name for name in "name time_ns ideal_time_ns alone_time_ns slowdown".split()},
    "walk": "outcomes.walk", "translation_p99_ns": "latency_ns.translation.p99",
    "round_trip_p99_ns": "latency_ns.round_trip.p99",
}
FIELDS = {
    **{f"job_{column}": f"jobs.{field}" for column, field in JOB_FIELDS.items()},
    **{name: name for name in SAME},
    **{name: f"outcomes.{name}" for name in OUTCOMES},
    **{f"{part}_ns": f"round_trip_ns.{part}" for part in TRIP},
    **{prefix + name: path + field for prefix, path in ITERATIONS.items()
       for name, field in OF_EACH_ITERATION.items()},
    "link_replays": "counters.link_replays", "nic_walk": "link_mmus.nic.outcomes.walk",
    "first_walk": "first.outcomes.walk", "steady_walk": "steady.outcomes.walk",
    "model": "moe.model.file", "routing": "moe.routing.kind", "tokens": "moe.tokens",
    "steps": "moe.steps", "moe_compute_replaced": "moe.compute_replaced",
}
# These stay text, though a file's name may look like a number.
TEXTS = ("file", "moe.model.file", "moe.routing.kind")


def field_of(column: str) -> str:
    """An unknown column counts as a setting, so that rows which differ in it stay apart."""
    if column not in FIELDS and column.startswith(("first_", "steady_", "warming_")):
        return column.replace("_", ".", 1)
    return FIELDS.get(column, f"config.{column}")


def cell_value(cell: str) -> object:
    cell = cell.strip()
    if match := NUMBER.fullmatch(cell):
        return float(cell) if match[1] or match[2] else int(cell)
    return {"": None, "true": True, "false": False}.get(cell.lower(), FORMULA_GUARD.sub("", cell))


def field_value(field: str, cell: str) -> object:
    if field == "jobs.name":
        return cell.strip() or None
    return FORMULA_GUARD.sub("", cell.strip()) if field in TEXTS else cell_value(cell)
