# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""How a result moves with each assumed or fitted setting."""

from collections.abc import Sequence

from . import plot, units
from .compare import SLOWDOWN
from .content import Block, Chart, View
from .dimensions import group, labelled, shared, variant
from .iterations import BOTH, is_repeated, iterations_of, timed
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


def _run(result: Result, trial: Result) -> Result:
    """The run that the trial was."""
    figures = {name: value for name, value in trial.fields.items() if not isinstance(value, str)}
    return variant(result, {f"config.{trial.text('key')}": trial.value("value")} | figures)


def _iterations(result: Result) -> str:
    """A trial has no figures but those of the timed iterations."""
    if not is_repeated(result):
        return ""
    own = units.listed([f"{units.factor(SLOWDOWN.of(one))} {name}"
                        for name, one in iterations_of(result).items()])
    return (f" The bars are of {timed(result)}" + " iterations" * (timed(result) != BOTH)
            + f"; apart, the run's own slowdown is {own}.")


def _view(result: Result, label: str) -> View:
    own, trials = SLOWDOWN.of(result), result.parts("sensitivity")
    moving = sorted((trial for trial in trials
                     if "slowdown" in trial and abs(SLOWDOWN.of(trial) - own) >= LEAST_CHANGE),
                    key=lambda trial: -abs(SLOWDOWN.of(trial) - own))
    bars = [(_change(trial), trial.text("origin"), _run(result, trial))
            for trial in moving[:MAX_CHANGES]] or [("any change", "assumed", result)]
    series = [Series(f"{origin} setting",
                     [Point(i, SLOWDOWN.of(run),
                            f"{name}\nSlowdown: {units.factor(SLOWDOWN.of(run))}", run)
                      for i, (name, _, run) in members],
                     plot.RED if origin == "fitted" else plot.BLUE)
              for origin, members in group(enumerate(bars), lambda bar: bar[1][1]).items()]
    return View(plot.bars(series, plot.category_axis("", [name for name, _, _ in bars]),
                          Axis(SLOWDOWN.axis([result]).title), base=own),
                _caption(own, trials, moving) + _iterations(result), label)


def sensitivity_blocks(results: Sequence[Result]) -> list[Block]:
    return [Chart("Slowdown with one setting changed",
                  [_view(one, label) for label, one in labelled(results)], shared(results))]
