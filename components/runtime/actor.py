"""From observations to the head's outputs and its proposed actions."""

import numpy as np
import torch
from tensordict import TensorDict

from components.bundles import bundle
from components.runtime.model import Model
from components.runtime.stage import title
from registry import Context, Refusal


class Actor:
    """Acts on the mean of its models' outputs. It holds the models themselves, so its weights are never stale."""

    def __init__(self, models: list[Model], context: Context) -> None:
        self.models, self.context = models, context
        self.head = context.recipe.head

    @torch.no_grad()
    def outputs(self, observation: np.ndarray) -> TensorDict:
        """The head's outputs, on the CPU."""
        if not self.head.writes:
            return bundle({}, len(observation))
        placed = self.models[0].place(torch.from_numpy(observation))
        results = [model(placed) for model in self.models]
        means = {key: _mean([result[key] for result in results]).cpu() for key in self.head.writes}
        return bundle(means, len(observation))

    def __call__(self, observation: np.ndarray) -> TensorDict:
        """The outputs, with the proposed `action`."""
        data = self.outputs(observation)
        try:
            return data.set("action", self.head.propose(data, self.context))
        except KeyError as error:
            raise Refusal(f"{title(self.head)} must propose from its own outputs alone: {error.args[0]}") from error


def _mean(tensors: list[torch.Tensor]) -> torch.Tensor:
    return tensors[0] if len(tensors) == 1 else torch.stack(tensors).mean(0)
