"""Arithmetic on learning curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from components.lab.report.estimates import LEVEL

POINTS = 250
"""Enough for a figure, however long the run."""
BAND_RESAMPLES = 500


class Curve(NamedTuple):
    """Scores in the order that they were earned."""

    step: np.ndarray
    seconds: np.ndarray
    score: np.ndarray

    def smoothed(self, window: int) -> Curve:
        """The mean of the last `window` scores, or of all of them while there are fewer."""
        totals = np.r_[0.0, self.score.cumsum()]
        ends = np.arange(1, len(totals))
        starts = np.maximum(ends - window, 0)
        return self._replace(score=(totals[ends] - totals[starts]) / (ends - starts))

    def area(self, steps: float) -> float:
        """The area under the first `steps`, divided by them: the mean height. It is level beyond its two ends."""
        grid = np.r_[0, self.step[self.step < steps], steps]
        return float(np.trapezoid(np.interp(grid, self.step, self.score), grid) / steps)

    def steps_to(self, score: float, window: int) -> float:
        """The step at which `window` scores in a row first average `score`, or infinity."""
        reached = np.flatnonzero(self.smoothed(window).score[window - 1 :] >= score)
        return float(self.step[reached[0] + window - 1]) if len(reached) else np.inf

    def scatter(self, window: int) -> float:
        """The root mean square of the scores about their running mean."""
        return float(np.sqrt(np.mean((self.score - self.smoothed(window).score) ** 2)))


class Band(NamedTuple):
    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def band(curves: Sequence[Curve], axis: str) -> Band:
    """The mean over seeds with its 95% bootstrap interval, against `step` or `seconds`, as far as every seed got."""
    xs = [getattr(curve, axis) for curve in curves]
    end = min(x[-1] for x in xs)
    grid = np.unique(np.concatenate(xs).clip(min(max(x[0] for x in xs), end), end))
    if len(grid) > POINTS:
        grid = np.linspace(grid[0], end, POINTS)
    scores = np.array([np.interp(grid, x, curve.score) for x, curve in zip(xs, curves, strict=True)])
    seeds = len(curves)
    weights = np.random.default_rng(0).multinomial(seeds, np.full(seeds, 1 / seeds), BAND_RESAMPLES) / seeds
    low, high = np.quantile(weights @ scores, [LEVEL / 2, 1 - LEVEL / 2], axis=0)
    return Band(grid, scores.mean(0), low, high)
