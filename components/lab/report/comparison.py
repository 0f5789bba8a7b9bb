"""Comparing algorithms across games, and saying no more than the seeds allow."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from components.lab.report import estimates
from components.lab.report.cautions import rule_differences
from components.lab.report.estimates import Estimate, estimate
from components.lab.report.groups import Group, collect
from components.lab.report.references import CREDIT, Reference, references
from components.lab.report.results import interval_text
from components.lab.report.tables import Number, Table, few

MOST_PAIRED = 6
"""With more algorithms, the leader meets each of the others."""
PERCENT = "z.1%"  # z, or a score just under random play would read -0.0%
TOO_FEW = "No winner: too few seeds"
_STATISTICS = {"IQM": estimates.interquartile_mean, "Median": estimates.median, "Mean": estimates.mean}


class Match(NamedTuple):
    """Two algorithms on the games that both have finished, the one that is ahead first."""

    first: str
    second: str
    games: int
    chance: Estimate
    obstacle: str | None
    """Why no winner is named, if none is."""


def _evaluated(groups: Sequence[Group]) -> dict[str, dict[str, Group]]:
    by_label = collect((group for group in groups if not group.provisional), lambda group: group.label)
    return {label: {group.game: group for group in each} for label, each in by_label.items()}


def reference_of(group: Group) -> Reference | None:
    return references().get(group.game) if group.runs[0].settings.get("env") == "Atari" else None


def _match(pairs: list[tuple[Group, Group]]) -> Match:
    if estimates.improvement([a.finals for a, _ in pairs], [b.finals for _, b in pairs]) < 0.5:
        pairs = [(b, a) for a, b in pairs]
    first, second = [a.finals for a, _ in pairs], [b.finals for _, b in pairs]
    chance, obstacle = estimate(estimates.improvement, first, second), None
    if any(rule_differences(pair) for pair in pairs):
        obstacle = "No winner: the protocols differ"
    elif chance.interval is None or not estimates.could_differ(first, second):
        obstacle = TOO_FEW
    elif any(run.status == "failed" for ahead, _ in pairs for run in ahead.runs):
        obstacle = "No winner: failed runs are left out"
    elif chance.interval[0] <= 0.5 or estimates.chance_of_gap(first, second) >= estimates.LEVEL:
        obstacle = "No winner: the gap may be chance"
    return Match(pairs[0][0].label, pairs[0][1].label, len(pairs), chance, obstacle)


def matches(groups: Sequence[Group]) -> list[Match]:
    algorithms = _evaluated(groups)
    by_game = collect((group for each in algorithms.values() for group in each.values()), lambda group: group.game)
    means = {game: np.array([group.mean for group in each]) for game, each in by_game.items()}

    def rivals_beaten(label: str) -> int:
        return sum(int((means[game] < group.mean).sum()) for game, group in algorithms[label].items())

    labels = sorted(algorithms, key=rivals_beaten, reverse=True)
    pairings = combinations(labels, 2) if len(labels) <= MOST_PAIRED else ((labels[0], each) for each in labels[1:])
    shared = (
        [(group, algorithms[b][game]) for game, group in algorithms[a].items() if game in algorithms[b]]
        for a, b in pairings
    )
    return [_match(pairs) for pairs in shared if pairs]


def verdict(found: Sequence[Match]) -> str:
    """The outcome in a sentence."""
    if not found:
        return "No winner is claimed: no two algorithms have a final evaluation on the same game."
    for label in dict.fromkeys(match.first for match in found):
        own = [match for match in found if label in (match.first, match.second)]
        rivals = {name for match in found for name in (match.first, match.second)} - {label}
        if len(own) == len(rivals) and all(match.first == label and not match.obstacle for match in own):
            return f"{label} outscores {few(match.second for match in own)} by more than chance."
    if all(match.obstacle == TOO_FEW for match in found):
        return (
            "There are too few seeds to compare, so no winner is claimed. Each algorithm needs "
            f"{estimates.FEWEST_SEEDS} finished seeds on every game, or 4 where there is only one game."
        )
    decided = sum(not match.obstacle for match in found)
    return f"No overall winner is claimed: {decided} of {len(found)} comparisons have one."


def improvement_table(found: Sequence[Match]) -> Table:
    rows = [
        [
            match.first,
            match.second,
            Number(match.games, "d"),
            Number(match.chance.value, ".2f"),
            interval_text(match.chance, ".2f"),
            match.obstacle or "A is better",
        ]
        for match in found
    ]
    note = (
        "The chance that a run of A outscores a run of B, on a game that both played. The interval is a bootstrap of "
        "the seeds within each game. A is called better when it lies above 0.5 and a permutation test agrees at 5%. "
        "Each pair is tested alone, so among many pairs a few can pass by luck."
    )
    return Table("Probability of improvement", ["A", "B", "Games", "P(A > B)", "95% interval", "Verdict"], rows, note)


def normalised(groups: Sequence[Group]) -> dict[str, dict[str, np.ndarray]]:
    """By algorithm and Atari game, each seed's human-normalised final score."""
    found = {
        label: {game: each.normalise(group.finals) for game, group in games.items() if (each := reference_of(group))}
        for label, games in _evaluated(groups).items()
    }
    return {label: games for label, games in sorted(found.items()) if games}


def normalised_table(scores: Mapping[str, Mapping[str, np.ndarray]]) -> Table:
    rows: list[list[str]] = [
        [
            game,
            *(Number(score, ",.1f") for score in references()[game]),
            *(Number(float(each[game].mean()) if game in each else None, PERCENT) for each in scores.values()),
        ]
        for game in sorted({game for each in scores.values() for game in each})
    ]
    note = f"0% is random play and 100% is a human's. {CREDIT}"
    note += "" if common_games(scores) else " There is no aggregate, as no game was finished by every algorithm."
    return Table("Human-normalised scores", ["Game", "Random", "Human", *scores], rows, note)


def common_games(scores: Mapping[str, Mapping[str, np.ndarray]]) -> list[str]:
    return [game for game in next(iter(scores.values()), {}) if all(game in each for each in scores.values())]


def aggregates(scores: Mapping[str, Mapping[str, np.ndarray]]) -> dict[str, dict[str, Estimate]]:
    """By algorithm and statistic, over the games that every algorithm has, and highest IQM first."""
    games = common_games(scores)
    found = {
        label: {name: estimate(statistic, [each[game] for game in games]) for name, statistic in _STATISTICS.items()}
        for label, each in scores.items()
        if games
    }
    return dict(sorted(found.items(), key=lambda item: -item[1]["IQM"].value))


def aggregate_table(found: Mapping[str, Mapping[str, Estimate]], games: Sequence[str]) -> Table:
    rows = [
        [label, *(cell for one in each.values() for cell in (Number(one.value, PERCENT), interval_text(one, PERCENT)))]
        for label, each in found.items()
    ]
    header = ["Algorithm", *(cell for name in _STATISTICS for cell in (name, f"{name} interval"))]
    note = (
        f"Human-normalised, over the games that every algorithm finished: {', '.join(games)}. The interquartile mean "
        "(IQM) averages the middle half of all runs. Intervals are 95% bootstraps of the seeds within each game, and "
        f"need {estimates.FEWEST_SEEDS} seeds on every game."
    )
    return Table("Aggregate scores", header, rows, note)
