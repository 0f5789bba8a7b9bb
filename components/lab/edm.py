"""The Exploration Difficulty Metric (Gough 2018): the share of random games in which any reward is seen."""

import json
import logging
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from components import envs
from components.lab.arguments import shows_help, split, take_slot
from components.lab.lookup import load_module
from components.runtime.machine import choose_threads
from components.runtime.player import Episode, Player
from components.runtime.progress import ProgressDisplay
from components.runtime.recorder import RECENT_GAMES
from components.runtime.streams import game_seeds, stream
from registry import Env, PositiveCount, Range, Refusal, configure

log = logging.getLogger("rl_recipes")
USAGE = """edm [GAME ...] [--flag=value ...]

Play uniformly at random, and count the whole games in which any reward is seen. Higher is easier to explore.
A game is an Atari title or a gymnasium id. Give several as words, or as --env.game=pong,qbert.
Every --env flag of a recipe works here, such as --env.sticky_actions=0.25."""
MOST_ENVS = 16
LEAST_STEPS_EACH = 10_000  # each environment's last game is dropped, so it must have time for several
SCREEN_SIZE = 84  # nobody looks at the frames, but smaller ones were no faster


@dataclass(frozen=True, kw_only=True)
class Options:
    steps: PositiveCount = 1_000_000
    """Random actions for each game."""
    seed: Annotated[int, Range(0, 2**63 - 1)] = 0
    """The source of the actions and of the games' own randomness."""
    threads: Annotated[int, Range(1, 1024)] | Literal["auto"] = "auto"
    """Threads for the emulator. They do not change the result."""
    json: bool = False
    """Print one JSON object for each game, each on its own line."""
    modules: tuple[str, ...] = ()
    """Modules to import first, for environments of your own."""


def measure(
    env: Env, steps: int, seed: int = 0, threads: int | str = "auto", *, count: int | None = None
) -> dict[str, Any]:
    """The EDM of `env` over `steps` random actions, with its counts and its exact 95% interval.

    The steps are shared among `count` environments, by default as many as `steps` can keep busy. `env.count` plays
    no part, so every recipe's environment gives the same answer. If no game ends, the shares and scores are None.
    """
    from scipy.stats import binomtest

    env, options = configure(env, {}), configure(Options(), {"steps": steps, "seed": seed, "threads": threads})
    count = min(count or min(max(options.steps // LEAST_STEPS_EACH, 1), MOST_ENVS), options.steps)
    turns = -(-options.steps // count)
    games = _play(env, count, turns, options)
    rewarded, positive = sum(game.rewarded for game in games), sum(game.gained for game in games)
    scores = [game.score for game in games]
    if not games:
        log.warning("No game of %s ended within %s steps. Raise --steps.", env.game, f"{options.steps:,}")
    return {
        "game": env.game,
        "steps": turns * count,
        "seed": options.seed,
        "episodes": len(games),
        "rewarded_episodes": rewarded,
        "positive_episodes": positive,
        "edm": rewarded / len(games) if games else None,
        "edm_interval": [float(end) for end in binomtest(rewarded, len(games)).proportion_ci()] if games else None,
        "positive_share": positive / len(games) if games else None,
        "mean_score": float(np.mean(scores)) if games else None,
        "std_score": float(np.std(scores)) if games else None,
        "protocol": env.protocol(),
    }


def _play(env: Env, count: int, turns: int, options: Options) -> list[Episode]:
    spec, rng = env.spec(SCREEN_SIZE), stream(options.seed, "edm")
    played: list[Episode] = []
    recent: deque[float] = deque(maxlen=RECENT_GAMES)
    with (
        closing(env.build(count, SCREEN_SIZE, choose_threads(options.threads))) as games,
        closing(ProgressDisplay(0, turns * count)) as progress,
    ):
        player = Player(games, spec, 1, count)
        player.start(game_seeds(rng, count))
        for turn in range(turns):
            player.send(rng.integers(spec.actions, size=count), "random play")
            progress.show(turn * count, recent)
            ended = player.recv().episodes
            played += ended
            recent.extend(game.score for game in ended)
    return played


@dataclass(frozen=True, kw_only=True)
class _Slot:
    env: Env


def _environment(game: str, changes: dict[str, Any]) -> Env:
    """Unless `--env` names the part, it is the one that knows the game."""
    faults: list[str] = []
    for part in (envs.Atari(), envs.Gym()):
        try:
            if "env" not in changes:
                configure(part, {"game": game})
        except Refusal as refusal:
            faults += refusal.faults
        else:
            return configure(_Slot(env=part), changes | {"env.game": game}).env
    raise Refusal(*faults)


def _row(width: int, game: str, *cells: str) -> str:
    return game.ljust(width) + "".join(map(str.rjust, cells, (9, 10, 9, 20, 10, 20), strict=True))


def _cells(result: dict[str, Any]) -> list[str]:
    counts = [f"{result['episodes']:,}", f"{result['rewarded_episodes']:,}"]
    if not result["episodes"]:
        return [*counts, *"----"]
    interval = "{:.2%} to {:.2%}".format(*result["edm_interval"])
    score = f"{result['mean_score']:,.2f} ± {result['std_score']:,.2f}"
    return [*counts, f"{result['edm']:.2%}", interval, f"{result['positive_share']:.2%}", score]


def command(arguments: Sequence[str]) -> None:
    words, changes = split(arguments, Options)
    if shows_help(changes, USAGE, Options()):
        return
    env_changes = take_slot(changes, "env")
    options = configure(Options(), changes)
    for module in options.modules:
        load_module(module)
    if isinstance(flagged := env_changes.pop("env.game", None), str):
        words.append(flagged)
    games = [game.strip() for word in words for game in word.split(",") if game.strip()]
    if not games:
        raise Refusal("name a game, as in `rl-recipes edm --env.game=pong`. `rl-recipes list games` names them all.")
    parts = [_environment(game, env_changes) for game in games]
    for part in parts:
        part.spec(SCREEN_SIZE)  # so that a fault in the last game is not found hours in
    width = max(len("game"), *(len(part.game) for part in parts))
    if not options.json:
        print(_row(width, "game", "games", "rewarded", "EDM", "95% interval", "positive", "score"))
    for part in parts:
        count = part.count if "env.count" in env_changes else None
        result = measure(part, options.steps, options.seed, options.threads, count=count)
        print(json.dumps(result) if options.json else _row(width, part.game, *_cells(result)), flush=True)
