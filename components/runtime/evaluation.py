"""Playing whole games with stored weights, apart from training."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from tensordict import TensorDict

from components.runtime.actor import Actor
from components.runtime.model import Weights
from components.runtime.plan import Plan
from components.runtime.player import Episode, Player
from components.runtime.stage import title
from components.runtime.streams import GlobalStreams, game_seeds
from components.sampling import randomise
from registry import Clock

MOST_ENVS = 10
"""More would batch the network better, but all of them keep running until the last has finished."""


class Moment(NamedTuple):
    """One step of every environment."""

    player: Player
    acted: TensorDict
    """The head's outputs, and the `action` taken."""
    episodes: list[Episode]


class Evaluator:
    """Has its own networks, environments and random streams, so it cannot change training."""

    def __init__(self, plan: Plan, weights: list[Weights], check_stop: Callable[[], None] = lambda: None) -> None:
        self.plan, self.check_stop = plan, check_stop
        self.models = plan.models()
        for model, state in zip(self.models, weights, strict=True):
            model.load_state_dict(state)
            model.network.eval()

    def moments(self, envs: int, name: tuple[str | int, ...], filmed: bool = False) -> Generator[Moment]:
        """Play without end, on the random stream of that name. Close the iterator when done."""
        plan, recipe = self.plan, self.plan.recipe
        context = plan.context(Clock(recipe.steps, recipe.steps), "evaluation", *name)
        actor, chooser = Actor(self.models, context), title(recipe.head)
        with (
            GlobalStreams(plan.machine.device).borrowed(context.rng),
            closing(recipe.env.build(envs, recipe.preprocessor.screen_size, plan.machine.threads, filmed)) as games,
        ):
            player = Player(games, plan.spec, recipe.preprocessor.stack, envs)
            player.start(game_seeds(context.rng, envs))
            while True:
                self.check_stop()
                acted = actor(player.observation)
                acted["action"] = randomise(acted["action"], recipe.eval_epsilon, plan.spec.actions, context.rng)
                player.send(acted["action"].numpy(), chooser)
                yield Moment(player, acted, player.recv().episodes)

    def play(self, episodes: int, *name: str | int, most_envs: int = MOST_ENVS) -> list[Episode]:
        """Each environment has a fixed share of the games. Taking the first to finish would favour short ones."""
        envs = min(episodes, most_envs)
        owed = np.bincount(np.arange(episodes) % envs)
        played: list[Episode] = []
        with closing(self.moments(envs, name)) as moments:
            while len(played) < episodes:
                for episode in next(moments).episodes:
                    owed[episode.env] -= 1
                    played += [episode] * int(owed[episode.env] >= 0)
        return played


def statistics(episodes: list[Episode]) -> dict[str, Any]:
    """`std` is the standard deviation of the games' scores themselves, dividing by their number."""
    scores = [episode.score for episode in episodes]
    return {
        "episodes": len(episodes),
        "mean": float(np.mean(scores)),
        "std": float(np.std(scores)),
        "mean_length": float(np.mean([episode.length for episode in episodes])),
        "truncated_episodes": sum(episode.truncated for episode in episodes),
        "scores": scores,
    }
