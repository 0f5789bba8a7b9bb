"""The flags that studies and sweeps share."""

from dataclasses import dataclass
from typing import Annotated, Any

from components.lab.jobs.cluster import load_ray
from registry import Range, Refusal, configure
from registry.fields import settings_of


@dataclass(frozen=True, kw_only=True)
class Options:
    """Where the runs go, and how many go at once."""

    out: str | None = None
    """The folder for the runs and the report. With none, one under runs/ that is named after the file."""
    jobs: Annotated[int, Range(1, 10_000)] | None = None
    """The most runs at once. With none, as many as fit the cores, GPUs and memory."""
    runs_per_gpu: Annotated[int, Range(1, 100)] = 4
    """The most runs that share one GPU."""
    ray: str | None = None
    """HOST:PORT of a Ray cluster's head, or auto for the one that this machine belongs to."""
    dry_run: bool = False
    """Check everything and say what would run, but start nothing."""


def take_options[T: Options](changes: dict[str, Any], kind: type[T]) -> T:
    """Remove and return the command's own flags. Those left in `changes` are for the recipes."""
    own = {key: changes.pop(key) for key in settings_of(kind) if key in changes}
    if own.get("ray") is True:
        own["ray"] = "auto"
    for key in ("run_dir", "resume"):
        if key in changes:
            raise Refusal(f"--{key} is for a single run. Name the folder with --out; the same command continues it.")
    options = configure(kind(), own)
    if options.ray and not options.dry_run:
        load_ray(options.ray)  # to refuse before a folder is made
    return options
