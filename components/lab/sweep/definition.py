"""A sweep file's meaning: which recipe, which search, which metric."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from components.lab.sweep.document import choice, load, number, section
from components.lab.sweep.parameters import Parameter, constant, read_parameters
from components.runtime.folder import RunFolder
from components.runtime.trackers import OBJECTIVE, final_metrics
from registry import Refusal, flags

MOST_TRIALS = 10_000
TOP_KEYS = ("program", "command", "method", "metric", "parameters", "run_cap", "early_terminate")
TOP_KEYS_MORE = ("name", "description", "project", "entity")
FINAL_METRICS = (OBJECTIVE, "final_mean", "final_std", "final_mean_length")
GAME_METRICS = ("score", "length")
METRICS = (*FINAL_METRICS, "eval_mean", "eval_std", "recent_score", *GAME_METRICS, "loss", "step", "updates", "seconds")
GOALS = {"maximize": True, "maximise": True, "max": True, "minimize": False, "minimise": False, "min": False}
_LAUNCHERS = re.compile(r"\$\{(env|interpreter|program|args|args_no_equals)\}|-[mu]|(.*/)?(python[\d.]*|env)")


@dataclass(frozen=True)
class Metric:
    """What ranks the trials. A trial's value is the last one that it logged."""

    name: str = OBJECTIVE
    maximise: bool = True
    target: float | None = None

    def history(self, folder: RunFolder) -> list[float]:
        rows: list[dict[str, Any]]
        if self.name in FINAL_METRICS:
            summary = folder.summary()
            rows = [final_metrics(summary)] if summary.get("status") == "finished" else []
        else:
            rows = folder.rows("episodes" if self.name in GAME_METRICS else "metrics")
        return [row[self.name] for row in rows if row.get(self.name) is not None]

    def badness(self, value: float) -> float:
        return -value if self.maximise else value


@dataclass(frozen=True)
class Hyperband:
    """Trials are compared once they have logged the metric `first`, `first` × `eta`, ... times, up to `last`."""

    first: int
    eta: int
    last: float = math.inf


@dataclass(frozen=True)
class Sweep:
    """A sweep file, with the flags typed beside it."""

    program: str
    method: str
    metric: Metric
    parameters: dict[str, Parameter]
    run_cap: int | None
    hyperband: Hyperband | None

    @property
    def varied(self) -> dict[str, Parameter]:
        return {key: each for key, each in self.parameters.items() if not each.is_constant}

    @property
    def fixed(self) -> dict[str, Any]:
        return {key: each.examples()[0] for key, each in self.parameters.items() if each.is_constant}

    @property
    def grid_size(self) -> int:
        return math.prod(len(each.values or ()) for each in self.varied.values())

    @property
    def trials(self) -> int:
        """How many trials there will be, unless one reaches the metric's target."""
        return min(self.run_cap or MOST_TRIALS, self.grid_size if self.method == "grid" else MOST_TRIALS)


def read_sweep(path: Path, changes: Mapping[str, Any], run_cap: int | None = None) -> Sweep:
    """`changes` are flags. Each fixes its key, even one that the file varies."""
    try:
        top = section(load(path), "a sweep file", TOP_KEYS + TOP_KEYS_MORE)
        top = {key: value for key, value in top.items() if value is not None}
        program, fixed = _command(top)
        parameters = read_parameters(top.get("parameters"))
        if twice := [key for key in fixed if key in parameters]:
            raise Refusal(*(f"{key} is in both command and parameters. Keep one." for key in twice))
        named = {f"wandb.{key}": str(top[key]) for key in ("project", "entity") if key in top}
        parameters = {key: constant(value) for key, value in (named | fixed).items()} | parameters
        parameters |= {key: constant(value) for key, value in changes.items()}
        return Sweep(
            program,
            choice(top.get("method"), "method", ("grid", "random", "bayes")),
            _metric(top["metric"]) if "metric" in top else Metric(),
            parameters,
            run_cap or (number(top["run_cap"], "run_cap", int, least=1) if "run_cap" in top else None),
            _hyperband(top["early_terminate"]) if "early_terminate" in top else None,
        )
    except Refusal as refusal:
        raise Refusal(*(f"{path}: {fault}" for fault in refusal.faults)) from None


def _command(top: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The recipe's name, and the flags that `command` passes to every trial."""
    words = top.get("command", [])
    if not isinstance(words, list):
        raise Refusal('command is a list, as in ["${env}", "${interpreter}", "-m", "${program}", "${args}"].')
    words = [str(word) for word in words if not _LAUNCHERS.fullmatch(str(word))]
    program = words.pop(0) if words and re.match(r"(\./)?recipes[./]", words[0]) else top.get("program")
    if program is None:
        raise Refusal("program is missing. Name the recipe, as in `program: recipes.dqn`.")
    if odd := [word for index, word in enumerate(words) if "${" in word or (index == 0 and word[:1] != "-")]:
        raise Refusal(f"{odd[0]} is not supported in command, which may only run a recipe with flags and ${{args}}.")
    return str(program), flags.parse(words)


def _metric(lines: Any) -> Metric:
    spec = section(lines, "metric", ("name", "goal", "target"))
    if "goal" not in spec:
        raise Refusal("metric needs `goal: maximize` or `goal: minimize`. With none, W&B would minimise it.")
    return Metric(
        choice(spec.get("name"), "metric name", METRICS),
        GOALS[choice(spec["goal"], "metric goal", GOALS)],
        number(spec["target"], "metric target") if "target" in spec else None,
    )


def _hyperband(lines: Any) -> Hyperband:
    spec = section(lines, "early_terminate", ("type", "min_iter", "max_iter", "s", "eta", "strict"))
    choice(spec.pop("type", None), "early_terminate type", ["hyperband"])
    if number(spec.pop("strict", False), "early_terminate strict", bool):
        raise Refusal("early_terminate strict is not supported. Drop it.")
    eta = number(spec.pop("eta", 3), "early_terminate eta", int, least=2)
    counts = {key: number(value, f"early_terminate {key}", int, least=1) for key, value in spec.items()}
    if counts.keys() == {"min_iter"}:
        return Hyperband(counts["min_iter"], eta)
    if counts.keys() != {"max_iter", "s"}:
        raise Refusal("early_terminate needs either min_iter, or max_iter and s.")
    first = max(1, counts["max_iter"] // eta ** min(counts["s"], 64))
    return Hyperband(first, eta, counts["max_iter"] // eta)
