"""One update: the gradients of a batch, the optimizer's step, and the target's."""

import math
from collections.abc import Callable
from typing import Any

import torch
from tensordict import TensorDict

from components.runtime.capture import Graphs
from components.runtime.model import Model, Weights, all_finite
from components.runtime.objective import Objective, Result
from components.runtime.stage import Wired, load_into, state_of
from registry import Context


class Diverged(Exception):
    """The loss or the weights are no longer finite."""


def require_finite(weights: list[Weights], step: int) -> None:
    if not all_finite(weights):
        raise Diverged(f"the weights were no longer finite at step {step:,}")


class Learner:
    """Holds the networks and their optimizers, and tallies what the loss writes."""

    def __init__(self, models: list[Model], context_for: Callable[[str], Context]) -> None:
        self.models = models
        self.context, self.augmenting = context_for("target"), context_for("augmentation")
        self.recipe = recipe = self.context.recipe
        self.loss = Wired(recipe.loss, context_for("loss"))
        self.objective, self.machine = Objective(self.loss), models[0].machine
        self.graphs = Graphs(self.objective) if self.machine.captures else None
        trained = [model.trainable for model in models[: recipe.target.trained]]
        self.optimizers = [recipe.optimizer.build(weights) for weights in trained if weights]
        self.totals = torch.zeros(len(recipe.loss.writes), device=models[0].device)
        self.tallied = 0
        self.last_observation: torch.Tensor | None = None
        self.unchecked_loss: torch.Tensor | None = None

    def update(self, batch: TensorDict) -> None:
        recipe, clock = self.recipe, self.context.clock
        learning, bootstrapping = recipe.target.choose(self.context)
        model = self.models[learning]
        result = self._gradients(batch, model, self.models[bootstrapping])
        self.unchecked_loss = result.loss
        if not self.machine.runs_ahead:
            self.check()
        if result.gradients:
            model.descend(self.optimizers[learning], result.gradients, self.context.now(recipe.optimizer.lr))
        clock.updates += 1
        recipe.target.after_update(self.models, self.context)
        clock.step_at_last_update = clock.step
        self.totals += result.means
        self.tallied += 1
        for key, value in result.feedback.items():
            batch.set(key, value.cpu())

    def _gradients(self, batch: TensorDict, learner: Model, bootstrap: Model) -> Result:
        inputs, rows = self.objective.inputs(batch, self.augmenting), len(batch)
        self.last_observation = inputs.get("seen observation")
        inputs = self.machine.pinned(inputs)
        if self.graphs and (graph := self.graphs.find(inputs, rows, learner, bootstrap)):
            return graph(inputs)
        return self.objective(self.machine.sent(inputs), rows, learner, bootstrap, self.loss.context)

    def check(self) -> None:
        """Raise if the latest loss is not finite. This waits for a GPU, so there it is called between turns."""
        loss, self.unchecked_loss = self.unchecked_loss, None
        if loss is not None and not math.isfinite(value := loss.item()):
            raise Diverged(f"the loss became {value} at step {self.context.clock.step:,}")

    def take_means(self) -> dict[str, float]:
        """The mean of each key that the loss writes, since the last call."""
        means = dict(zip(self.recipe.loss.writes, (self.totals / self.tallied).tolist(), strict=True))
        tallied, self.tallied = self.tallied, 0
        self.totals.zero_()
        return means if tallied else {}

    def state_dict(self) -> dict[str, Any]:
        return {
            "models": [model.state_dict() for model in self.models],
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "loss": state_of(self.loss.built),
            "totals": self.totals,
            "tallied": self.tallied,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for model, weights in zip(self.models, state["models"], strict=True):
            model.load_state_dict(weights)
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        load_into(self.loss.built, state["loss"])
        self.totals.copy_(state["totals"])
        self.tallied = state["tallied"]
