"""The command itself, and list, show and new."""

import json
import sys
from pathlib import Path

import pytest
from project import contents, forgetting, printed, python_m, refused, rl_recipes, write
from support import python

from components.lab import lookup
from components.lab.arguments import split
from components.lab.command import COMMANDS
from components.lab.evaluate import Options

MINE = '''"""Mine, with [brackets]."""
from dataclasses import replace
from recipes import dqn
from registry import Exploration, component

@component
class Lazy(Exploration):
    """Never explore."""
    naps: int = 3
    """Naps to take."""

recipe = replace(dqn.recipe, exploration=Lazy())
'''


def test_help_names_every_command_without_loading_torch():
    result = python("-c", "import sys, components.lab.command as c; c.run(['--help']); print('torch' in sys.modules)")
    assert all(f"\n  {name} " in result.stdout for name in COMMANDS)
    assert result.stdout.endswith("False\n")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(capsys, name):
    assert f"usage: rl-recipes {name}" in printed(capsys, name, "--help")


def test_words_and_flags_come_in_any_order():
    assert split(["--json", "my run", "--seed", "-1", "--episodes", "3", "other"], Options) == (
        ["my run", "other"],
        {"json": True, "seed": "-1", "episodes": "3"},
    )


@pytest.mark.parametrize("typed", ["double_dqn", "Double-DQN", "recipes.double_dqn", "./recipes/double_dqn.py"])
def test_a_recipe_is_found_as_people_type_it(typed):
    recipe, origin = lookup.load_recipe(typed)
    assert (type(recipe.loss).__name__, origin.name, origin.module) == ("DoubleQ", "double_dqn", "recipes.double_dqn")


def test_list_has_the_users_recipes_and_parts_and_survives_a_broken_file(capsys):
    write("recipes/mine.py", MINE)
    write("recipes/broken.py", "x = 1\n1 / 0\n")
    sections = {each.split()[0]: each for each in printed(capsys, "list").split("\n\n")}
    assert "Mine, with [brackets]." in sections["Recipes"]
    assert all(f"\n  {name} " in sections["Recipes"] for name in lookup.files_in(lookup.OUR_RECIPES))
    assert "Lazy" in sections["Exploration"]
    assert "broken" not in sections["Recipes"]
    assert "broken.py, line 2: ZeroDivisionError" in refused(capsys, "show", "broken")
    assert "--exploration.naps=3\n      Naps to take." in printed(capsys, "show", "lazy")
    assert "Used by: mine" in printed(capsys, "show", "lazy")


def test_list_of_one_topic(capsys):
    losses = printed(capsys, "list", "Losses")
    assert "DoubleQ" in losses
    assert "Adam" not in losses
    games = printed(capsys, "list", "games").split()
    assert {"pong", "ms_pacman", "montezuma_revenge"} <= set(games)
    assert "warlords" not in games  # for four players


def test_show_tells_a_recipe_from_its_namesake_part(capsys):
    recipe, part, both = (printed(capsys, "show", name) for name in ("a2c", "A2C", "a2C"))
    assert "--loss.entropy_weight=0.01" in recipe
    assert recipe.startswith("python -m recipes.a2c")
    assert part.startswith("Loss part A2C")
    assert both == f"{recipe}\n\n{part}"


@pytest.mark.parametrize("original", lookup.files_in(lookup.OUR_RECIPES))
def test_new_copies_any_recipe(original):
    rl_recipes("new", "My-Copy.py", f"--from={original}")
    with forgetting():
        assert lookup.load_recipe("My_Copy")[0] == lookup.load_recipe(original)[0]
        assert sys.modules["recipes.My_Copy"].__doc__.startswith(f"My_Copy: a variant of {original}.")


def test_a_new_recipe_trains():
    rl_recipes("new", "étude", "--from", "tabular-q")
    python_m("recipes.étude", "--steps=5", "--threads=1", "--eval.final_episodes=0", "--video.count=0", "--run_dir=run")
    assert json.loads(Path("run/config.json").read_bytes())["recipe"] == "étude"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evalute"], "Did you mean evaluate?"),
        (["list", "gmaes"], "Did you mean games?"),
        (["list", "--all"], "no flag --all"),
        (["show"], "name one recipe or part"),
        (["show", "Boltzman"], "Did you mean Boltzmann?"),
        (["new", "MINE"], "recipes.mine already exists"),
        (["new", "dqn"], "recipes.dqn already exists"),
        (["new", "../up"], "cannot name a recipe"),
        (["new", "class"], "cannot name a recipe"),
        (["new", "fine", "--from=dueling"], "Did you mean dueling_dqn?"),
        (["new", "fine", "--from"], "--from needs"),
    ],
)
def test_refusals_change_nothing(capsys, monkeypatch, arguments, message):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write("recipes/mine.py", MINE)
    before = contents(".")
    assert message in refused(capsys, *arguments)
    assert contents(".") == before


def test_native_code_is_muted_only_as_the_process_ends():
    script = """
import atexit, os, sys
from components.lab.startup import freeze_loaded
atexit.register(lambda: (os.write(2, b"leaked"), print("Python, late", file=sys.stderr)))
freeze_loaded()
os.write(2, b"native, early; ")
sys.exit(2)
"""
    result = python("-c", script)
    assert (result.returncode, result.stderr) == (2, "native, early; Python, late\n")
