"""The one loop: collect a rollout, give it to the replay part, and learn from each batch that it yields."""

from dataclasses import asdict
from typing import Any

from components.runtime.actor import Actor
from components.runtime.collector import Collector
from components.runtime.learner import Learner
from components.runtime.model import Weights
from components.runtime.plan import Plan
from components.runtime.stage import Wired, load_into, state_of
from components.runtime.streams import GlobalStreams, stream
from registry import Clock, Context
from registry.context import Games


class Training:
    """All the state that decides how training goes on. Call `start` or `load_state_dict`, then `advance`."""

    def __init__(self, plan: Plan, games: Games | None = None) -> None:
        self.plan, self.recipe = plan, plan.recipe
        recipe = plan.recipe
        self.clock = Clock(recipe.steps)
        self.contexts: dict[str, Context] = {}
        self.global_streams = GlobalStreams(plan.machine.device)
        self.global_streams.seed(stream(recipe.seed, "global"))
        models = plan.models(recipe.target.frozen)
        self.trained = models[: recipe.target.trained]
        self.learner = Learner(models, self.context)
        self.returns = Wired(recipe.returns, self.context("returns"))
        self.buffer = recipe.replay.build(self.context("replay"), self.returns.apply)
        self.games = games or recipe.env.build(recipe.env.count, recipe.preprocessor.screen_size, plan.machine.threads)
        actor = Actor(self.trained, self.context("head"))
        exploration = Wired(recipe.exploration, self.context("exploration"))
        self.collector = Collector(self.games, actor, exploration, self.context("games"))

    def context(self, name: str) -> Context:
        """A context whose random stream is saved with the run."""
        return self.contexts.setdefault(name, self.plan.context(self.clock, "training", name))

    def start(self) -> None:
        self.collector.start()

    def advance(self) -> None:
        """One turn of the loop."""
        replay = self.recipe.replay
        self.buffer.add(
            self.collector.collect(replay.rollout_length(), self.learn if replay.learns_from_past else None)
        )
        if not replay.learns_from_past:
            self.learn()
        self.learner.check()

    def learn(self) -> None:
        for batch in self.buffer.batches():
            self.learner.update(batch)

    def weights(self) -> list[Weights]:
        """The weights of the networks that the agent acts on."""
        return [model.state_dict() for model in self.trained]

    def close(self) -> None:
        self.games.close()

    def state_dict(self) -> dict[str, Any]:
        return {
            "clock": {name: count for name, count in asdict(self.clock).items() if name != "budget_steps"},
            "streams": {name: context.rng.bit_generator.state for name, context in self.contexts.items()},
            "global_streams": self.global_streams.state_dict(),
            "learner": self.learner.state_dict(),
            "returns": state_of(self.returns.built),
            "buffer": state_of(self.buffer),
            "collector": self.collector.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self.clock).update(state["clock"])
        for name, saved in state["streams"].items():
            self.context(name).rng.bit_generator.state = saved
        self.learner.load_state_dict(state["learner"])
        load_into(self.returns.built, state["returns"])
        load_into(self.buffer, state["buffer"])
        self.collector.load_state_dict(state["collector"])
        self.global_streams.load_state_dict(state["global_streams"])
