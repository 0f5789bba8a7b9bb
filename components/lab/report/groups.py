"""Which runs are seeds of one experiment, and what to call them."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from components.lab.report.runs import Run, Score
from components.runtime.resume import FREE, FREE_GROUPS
from registry.flags import show

MOST_LABEL_KEYS = 3
_INCIDENTAL = {"seed", "run_dir", "env.game", *FREE} - {"stop_steps", "stop_score"}


@dataclass(frozen=True)
class Group:
    """Runs on one game that differ in their seed, and in nothing else that bears on a score."""

    label: str
    runs: list[Run]
    """One for each seed."""
    repeats: list[Run]
    """Further runs of those seeds. They are no new evidence, so nothing counts them."""

    @property
    def game(self) -> str:
        return self.runs[0].game

    @property
    def stop_score(self) -> float | None:
        return self.runs[0].settings.get("stop_score")

    @property
    def counted(self) -> list[Run]:
        """The finished runs. While there is none, all of them."""
        return [run for run in self.runs if run.status == "finished"] or self.runs

    @property
    def finals(self) -> np.ndarray:
        """The mean of each final evaluation."""
        return np.array([run.final.mean for run in self.runs if run.final])

    @property
    def provisional(self) -> bool:
        return not any(run.final for run in self.runs)

    @property
    def scores(self) -> list[Score]:
        """The final evaluations. While there is none, the last training games."""
        return [run.final for run in self.runs if run.final] or [run.score for run in self.counted if run.score]

    @property
    def mean(self) -> float | None:
        return float(np.mean([score.mean for score in self.scores])) if self.scores else None


def collect[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """The items that share each key, in order of first appearance."""
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return dict(found)


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def differing(records: Sequence[Mapping[str, Any]]) -> list[str]:
    """The keys on which the records disagree, or that only some of them have."""
    keys = dict.fromkeys(key for record in records for key in record)
    return [key for key in keys if len({_text(record[key]) if key in record else None for record in records}) > 1]


def experiment(run: Run) -> dict[str, Any]:
    """All that must agree between two seeds, apart from the game."""
    settings = {key: value for key, value in run.settings.items() if key not in _INCIDENTAL}
    settings = {key: value for key, value in settings.items() if not key.startswith(FREE_GROUPS)}
    rules = {key: value for key, value in run.protocol.items() if f"env.{key}" not in settings}
    return {"recipe": run.recipe} | settings | rules


def _telling_keys(records: list[dict[str, Any]]) -> list[str]:
    """The keys that differ. Of many, or where only some records have one, just those that tell more records apart."""
    keys = differing(records)
    shared = [key for key in keys if all(key in record for record in records) and key != "eval_epsilon"]
    chosen = shared if len(shared) <= MOST_LABEL_KEYS else []

    def kinds(among: list[str]) -> int:
        return len({_text({key: record[key] for key in among if key in record}) for record in records})

    for key in keys:
        if kinds([*chosen, key]) > kinds(chosen):
            chosen = [*chosen, key]
    return chosen


def _suffixes(records: list[dict[str, Any]]) -> list[str]:
    """For each record, the settings that set it apart. A sweep's long floats are rounded where that loses none."""
    keys = _telling_keys(records)

    def written(brief: bool) -> list[str]:
        def value(each: Any) -> str:
            return show(float(f"{each:.3g}") if brief and isinstance(each, float) else each)

        return ["".join(f" {key}={value(record[key])}" for key in keys if key in record) for record in records]

    return max(written(True), written(False), key=lambda texts: len(set(texts)))


def group_runs(runs: Sequence[Run], labels: Mapping[Path, str]) -> list[Group]:
    """Groups by game, then by label. Runs that share a given label but not their settings still stay apart."""
    given = {Path(path).expanduser().resolve(): label for path, label in labels.items()}

    def family(run: Run) -> tuple[str, str | None]:
        # A given label vouches that settings may vary from game to game.
        name = given.get(run.folder.path, run.recipe)
        return name, run.game if name in given.values() else None

    named: list[tuple[str, Run]] = []
    for (name, _), members in collect(runs, family).items():
        suffixes = _suffixes([experiment(run) for run in members])
        named += [(name + suffix, run) for suffix, run in zip(suffixes, members, strict=True)]

    groups = []
    alike = collect(named, lambda pair: (pair[1].game, pair[0], _text(experiment(pair[1]))))
    for (_, label, _), pairs in sorted(alike.items()):
        furthest_first = sorted((run for _, run in pairs), key=lambda run: (run.seed, not run.final, -run.steps))
        by_seed = collect(furthest_first, lambda run: run.seed).values()
        groups.append(Group(label, [same[0] for same in by_seed], [run for same in by_seed for run in same[1:]]))
    return groups


def best_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (group.mean is None, group.provisional, -(group.mean or 0)))
