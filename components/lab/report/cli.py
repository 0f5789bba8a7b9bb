"""`rl-recipes report`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from components.lab.arguments import shows_help, split
from components.lab.report.page import write_report
from registry import Refusal, configure, values

USAGE = """report DIR... [--flag=value ...]

Compare runs, finished or not, in one page that opens offline. A DIR is a run, or a folder that holds runs."""


@dataclass(frozen=True, kw_only=True)
class Options:
    out: str = "report.html"
    """The page. Its tables (Markdown, CSV, LaTeX) and figures (PNG, PDF) go in a folder beside it, report_files.
    An earlier report there is replaced, and no other file is."""
    title: str = ""
    """The page's heading."""
    score: str | None = None
    """The goal for "steps to a score": 18 for every game, or pong=0,pong=18,qbert=5000."""
    published: str | None = None
    """Scores to show beside yours: a CSV file with the columns game, algorithm, and one for each source."""


def _goals(text: str) -> float | dict[str, list[float]]:
    try:
        if "=" not in text:
            return values.convert(text, (float,))
        goals: dict[str, list[float]] = {}
        for pair in re.split(r",(?=[^,]*=)", text.rstrip(", ")):  # any other comma is a number's, as in qbert=5,000
            game, _, score = pair.rpartition("=")
            if not game or "," in game:
                raise ValueError(pair)
            goals.setdefault(game.strip(), []).append(values.convert(score, (float,)))
        return goals
    except ValueError:
        raise Refusal(f"--score takes a number, or pairs such as pong=0,pong=18,qbert=5000, not {text!r}.") from None


def command(arguments: Sequence[str]) -> None:
    words, changes = split(arguments, Options)
    if shows_help(changes, USAGE, Options()):
        return
    options = configure(Options(), changes)
    if empty := [f"--{key} needs a value, as in --{key}=..." for key, value in changes.items() if value == ""]:
        raise Refusal(*empty)
    if not words:
        raise Refusal("name the runs to report, as in: rl-recipes report runs --out=report.html")
    folders, goals = [Path(word) for word in words], _goals(options.score) if options.score else None
    print(write_report(folders, Path(options.out), title=options.title, goals=goals, published=options.published))
