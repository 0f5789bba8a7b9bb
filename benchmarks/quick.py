"""The time from the start of `python -m recipes.quick` to a 20-game mean of 18 on Pong, seed by seed.

Other flags go to the recipe. The folder keeps the runs, and gets quick.png, their curves, and quick.gif, a game.
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.clips import animate
from benchmarks.turns import ENVIRONMENT
from components.lab.report.runs import curve_of
from components.runtime.folder import RunFolder
from components.runtime.recorder import RECENT_GAMES

GOAL = 18


def train(run: RunFolder, seed: int, flags: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The seconds since the command's start at which each game ended, and the running mean by then."""
    flags = [f"--seed={seed}", f"--run_dir={run.path}", f"--stop_score={GOAL}", "--eval.final_episodes=0", *flags]
    began = time.time()
    subprocess.run([sys.executable, "-m", "recipes.quick", *flags], env=ENVIRONMENT, check=True, capture_output=True)
    games = curve_of(run.rows("episodes"), "score").smoothed(RECENT_GAMES)
    start_up = (run.path / "episodes.jsonl").stat().st_mtime - began - games.seconds[-1]  # its own clock omits this
    return games.seconds + start_up, games.score


def draw(curves: dict[int, tuple[np.ndarray, np.ndarray]], path: Path) -> None:
    figure = Figure((5.2, 2.8), layout="constrained")
    axes = figure.subplots()
    for seed, curve in curves.items():
        axes.plot(*curve, label=f"seed {seed}")
    axes.axhline(GOAL, color="grey", linestyle=":")
    axes.set(xlabel="Seconds from the command's start", ylabel="Mean of the last 20 games", xlim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right", fontsize="small")
    figure.savefig(path, dpi=150)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[21, 22, 23, 24, 25])
    options, recipe_flags = parser.parse_known_args()
    print("| Seed | Seconds | Steps | Last 20 games |\n|---|---|---|---|")
    results = {}
    for number in options.seeds:
        folder = RunFolder(options.folder / f"seed{number}")
        times, means = results[number] = train(folder, number, recipe_flags)
        print(f"| {number} | {times[-1]:.0f} | {folder.summary()['steps']:,} | {means[-1]:.2f} |", flush=True)
    median = statistics.median(times[-1] if means[-1] >= GOAL else np.inf for times, means in results.values())
    print(f"Median: {median:.0f} s")
    draw(results, options.folder / "quick.png")
    animate([folder], options.folder / "quick.gif")
