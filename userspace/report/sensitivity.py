# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""How a result moves with each assumed or fitted setting."""

from collections.abc import Sequence

from . import plot, units
from .compare import SLOWDOWN, labels_of
from .content import Block, Chart, View
from .dimensions import describe, group, in_order
from .plot import Axis, Point, Series
from .result import Result

LEAST_CHANGE = 0.0005  # less would not show in three decimals
MAX_CHANGES = 64


def _change(trial: Result) -> str:
    return f"{trial.text('key')} {trial.text('from')} → {trial.text('value')}"


def _keys(trials: Sequence[Result], but: Sequence[Result]) -> list[str]:
    return sorted({trial.text("key") for trial in trials} - {trial.text("key") for trial in but})


def _caption(own: float, trials: Sequence[Result], moving: Sequence[Result]) -> str:
    text = f"With the run's own settings the slowdown is {units.factor(own)}."
    if moving:
        text += (f" It moves most with {_change(moving[0])}, "
                 f"to {units.factor(SLOWDOWN.of(moving[0]))}.")
    ran = [trial for trial in trials if "slowdown" in trial]
    if idle := _keys(ran, but=moving):
        text += f" It does not move with {units.listed(idle)}."
    if untried := _keys(trials, but=ran):
        text += f" Not varied: {units.listed(untried)}."
    return text


def _view(result: Result, label: str) -> View:
    own, trials = SLOWDOWN.of(result), result.parts("sensitivity")
    moving = sorted((trial for trial in trials
                     if "slowdown" in trial and abs(SLOWDOWN.of(trial) - own) >= LEAST_CHANGE),
                    key=lambda trial: -abs(SLOWDOWN.of(trial) - own))
    bars = [(_change(trial), trial.text("origin"), SLOWDOWN.of(trial))
            for trial in moving[:MAX_CHANGES]] or [("any change", "assumed", own)]
    series = [Series(f"{origin} setting",
                     [Point(i, value, f"{name}\nSlowdown: {units.factor(value)}", result.index)
                      for i, (name, _, value) in members],
                     plot.RED if origin == "fitted" else plot.BLUE)
              for origin, members in group(enumerate(bars), lambda bar: bar[1][1]).items()]
    return View(plot.bars(series, plot.category_axis("", [name for name, _, _ in bars]),
                          Axis(SLOWDOWN.axis([result]).title), base=own),
                _caption(own, trials, moving), label)


def sensitivity_blocks(results: Sequence[Result]) -> list[Block]:
    names = labels_of(results)
    return [Chart("Slowdown with one setting changed",
                  [_view(one, describe(one, names)) for one in in_order(results, names)])]
