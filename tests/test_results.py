"""docs/results.md says what the runs in results/ say."""

import csv
import json
import re
import shlex
from pathlib import Path

import numpy as np
from project import ROOT, rl_recipes
from scipy import stats

from components.lab.jobs.runs import conflicts
from components.lab.lookup import load_recipe
from components.runtime.folder import RunFolder
from recipes.studies import assignment, thesis
from registry import configure

PAGE = (ROOT / "docs/results.md").read_text("utf-8")


def tables_in(text):
    return re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE)


def test_the_tables_and_statistics_follow_from_the_committed_runs():
    Path("results").symlink_to(ROOT / "results")
    for command in re.findall("^rl-recipes (report .*)", PAGE, re.MULTILINE):
        rl_recipes(*shlex.split(command))
    made = [table for path in Path("runs").glob("*_files/*.md") for table in tables_in(path.read_text("utf-8"))]
    shown = tables_in(PAGE)
    assert shown and [table for table in shown if table not in made] == []

    rows = list(csv.DictReader(Path("runs/pong_files/each-seed-on-pong.csv").read_text("utf-8").splitlines()))
    for goal in (0, 18):
        annealed, plain = (
            np.log([float(row[f"Steps to {goal}"]) for row in rows if row["Algorithm"] == name])
            for name in ("annealing_a2c", "a2c")
        )
        low, high = np.exp(stats.ttest_ind(annealed, plain, equal_var=False).confidence_interval())
        assert (
            f"{np.exp(annealed.mean() - plain.mean()):.2f} times the steps to {goal} ({low:.2f} to {high:.2f})" in PAGE
        )


def test_the_committed_runs_have_the_settings_that_their_recipes_still_have():
    """If this fails, a default has changed under the results: run them again."""
    budget = {"env.game", "seed", "stop_steps", "stop_score"}
    paths = list(ROOT.glob("results/*/*/config.json"))
    assert paths
    for path in paths:
        config = json.loads(path.read_bytes())
        study = assignment.study if config["env.game"] == "space_invaders" else thesis.study
        recipe = configure(load_recipe(config["recipe"])[0], {**study.settings, **{key: config[key] for key in budget}})
        assert conflicts(RunFolder(path.parent), recipe) == []


def test_the_thesis_scores_are_those_of_its_study():
    for row in csv.DictReader((ROOT / "results/published.csv").read_text("utf-8").splitlines()):
        if score := row["Thesis, 11M steps"] or row["Thesis, 10M steps"]:
            name = "dqn_thesis" if row["algorithm"] == "dqn" else row["algorithm"]
            assert float(score.replace(",", "")) == thesis.study.published[name][row["game"]]
