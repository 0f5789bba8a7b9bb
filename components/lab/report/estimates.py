"""Statistics over seeds and games, after Agarwal et al. 2021.

A sample is a list with one array for each game, which holds a score for each seed. A statistic works along the last
axis of those arrays, so one call also computes it for every resample.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

type Sample = Sequence[np.ndarray]
RESAMPLES = 2_000
LEVEL = 0.05
FEWEST_SEEDS = 3
"""With fewer on any game, a bootstrap has nothing to resample, and we give no interval."""


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None


def mean(games: Sample) -> np.ndarray:
    """The mean over games of the mean over seeds."""
    return np.mean([each.mean(-1) for each in games], axis=0)


def median(games: Sample) -> np.ndarray:
    """The median over games of the mean over seeds."""
    return np.median([each.mean(-1) for each in games], axis=0)


def interquartile_mean(games: Sample) -> np.ndarray:
    """The mean of the middle half of all runs. Every game weighs the same, however many seeds it has."""
    scores = np.concatenate(games, axis=-1)
    weights = np.concatenate([np.full(each.shape[-1], 1 / each.shape[-1] / len(games)) for each in games])
    cut = len(weights) // 4 / len(weights)  # whole runs, as in scipy's trim_mean
    order = scores.argsort(-1)
    ends = weights[order].cumsum(-1)
    kept = ends.clip(cut, 1 - cut) - (ends - weights[order]).clip(cut, 1 - cut)
    return (np.take_along_axis(scores, order, -1) * kept).sum(-1) / (1 - 2 * cut)


def improvement(first: Sample, second: Sample) -> np.ndarray:
    """The chance that a run of `first` beats one of `second` on a game picked at random. A tie counts half."""
    signs = [np.sign(a[..., :, None] - b[..., None, :]).mean((-2, -1)) for a, b in zip(first, second, strict=True)]
    return (np.mean(signs, axis=0) + 1) / 2


def estimate(statistic: Callable[..., np.ndarray], *samples: Sample) -> Estimate:
    """The statistic, with a 95% percentile interval from resampling the seeds within each game."""
    value = float(statistic(*samples))
    if min(len(game) for sample in samples for game in sample) < FEWEST_SEEDS:
        return Estimate(value, None)
    rng = np.random.default_rng(0)
    resampled = [[rng.choice(game, (RESAMPLES, len(game))) for game in sample] for sample in samples]
    low, high = np.quantile(statistic(*resampled), [LEVEL / 2, 1 - LEVEL / 2])
    return Estimate(value, (float(low), float(high)))


def could_differ(first: Sample, second: Sample) -> bool:
    """Whether so few seeds could pass the permutation test, were every run of one to beat every run of the other."""
    orders = math.prod(math.comb(len(a) + len(b), len(a)) for a, b in zip(first, second, strict=True))
    return orders > 2 / LEVEL


def chance_of_gap(first: Sample, second: Sample) -> float:
    """The two-sided p-value of `improvement`, from swapping runs between the two within each game.

    A bootstrap of a few seeds is overconfident: where three runs beat three others, its interval is [1, 1].
    """
    rng = np.random.default_rng(0)
    mixed = [rng.permuted(np.tile(np.r_[a, b], (RESAMPLES, 1)), axis=1) for a, b in zip(first, second, strict=True)]
    left, right = zip(*(np.hsplit(each, [len(a)]) for each, a in zip(mixed, first, strict=True)), strict=True)
    as_wide = abs(improvement(left, right) - 0.5) >= abs(improvement(first, second) - 0.5) - 1e-12
    return float((as_wide.sum() + 1) / (RESAMPLES + 1))
