"""Training a recipe, from its own command line or from Python."""

import inspect
import logging
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import components.catalog  # noqa: F401
from components.lab.report import write_report
from components.lab.startup import freeze_loaded
from components.lab.terminal import exit_statuses, show_messages
from components.runtime import run
from components.runtime.config import Origin
from components.runtime.folder import RunFolder
from components.runtime.resume import resumed_recipe
from registry import Recipe, Refusal, configure, flags, flatten, values, wiring
from registry.component import module_name

log = logging.getLogger("rl_recipes")
_COMMAND_HELP = """\
  --resume=DIR
        Continue the run in DIR exactly. It needs no other flag.
  --dry_run
        Print the settings, the graph and the memory needed, and start nothing.

--SLOT=Name swaps a part, as in --head=Dueling. Add --help to see the new part's flags."""


def train(recipe: Recipe, settings: Mapping[str, Any] | None = None, *, name: str = "recipe") -> RunFolder:
    """Train `recipe`, with `settings` by dotted key as flags would give them, and return its folder."""
    show_messages()
    return reported(run.start(configure(recipe, settings or {}), Origin(name)))


def resume(run_dir: str | Path, settings: Mapping[str, Any] | None = None) -> RunFolder:
    """Continue a stored run exactly."""
    show_messages()
    return reported(run.resume(RunFolder(run_dir), settings or {}))


def reported(folder: RunFolder) -> RunFolder:
    """Leave report.html in the folder. The run is safe on disk by now, so no fault here may make it look failed."""
    try:
        log.info("Report: %s", write_report([folder.path], folder.path / "report.html", side_files=False))
    except Exception as error:
        again = f"rl-recipes report {shlex.quote(str(folder.path))}"
        log.warning("The run is saved, but its report was not written: %s\nTo try again: %s", error, again)
    return folder


def main(recipe: Recipe, arguments: Sequence[str] | None = None) -> None:
    """The command line of a recipe file."""
    if arguments is None:  # the process is ours
        freeze_loaded()
    caller = inspect.currentframe().f_back.f_globals  # type: ignore[union-attr]
    module = module_name(caller["__name__"])
    run_command(
        recipe,
        Origin(module.rpartition(".")[2], module),
        sys.argv[1:] if arguments is None else arguments,
        caller.get("__doc__"),
    )


def run_command(recipe: Recipe, origin: Origin, arguments: Sequence[str], about: str | None = None) -> None:
    """Act on a recipe's flags, and end the process with the right status if anything is wrong."""
    with exit_statuses():
        changes = flags.parse(arguments)
        wants_help = any([changes.pop("help", None), changes.pop("h", None)])
        dry_run, stored = _switch(changes, "dry_run"), changes.pop("resume", None)
        if wants_help:
            usage = f"usage: python -m {origin.module} [--flag=value ...]"
            print(
                usage,
                (about or "").strip(),
                flags.help_text(configure(recipe, changes)).strip("\n"),
                _COMMAND_HELP,
                sep="\n\n",
            )
        elif stored is None:
            recipe = configure(recipe, changes)
            if dry_run and recipe.run_dir:
                RunFolder(recipe.run_dir).check_unused()
            _describe(recipe, origin) if dry_run else reported(run.start(recipe, origin))
        else:
            folder = _own_run(stored, origin)
            _describe(resumed_recipe(folder, changes), origin) if dry_run else reported(run.resume(folder, changes))


def _switch(changes: dict[str, Any], name: str) -> bool:
    value = changes.pop(name, False)
    try:
        return values.convert(value, (bool,))
    except ValueError:
        raise Refusal(f"--{name} takes true or false, not {value!r}.") from None


def _own_run(path: str | bool, origin: Origin) -> RunFolder:
    if not isinstance(path, str) or not path:
        raise Refusal("--resume needs the run's folder, as in --resume=runs/NAME.")
    folder = RunFolder(path)
    if (name := folder.config()["recipe"]) != origin.name:
        raise Refusal(f"{path} is a run of {name}, not of {origin.name}. Resume it with that recipe's command.")
    return folder


def _describe(recipe: Recipe, origin: Origin) -> None:
    plan = run.prepare(recipe)
    settings = "\n".join(f"--{key}={flags.show(value)}" for key, value in flatten(plan.recipe).items())
    print(settings, wiring.graph_text(plan.recipe), run.announcement(plan, origin.name), sep="\n\n")
