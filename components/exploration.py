"""Ways to overwrite the action that the head proposes."""

from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from tensordict import TensorDict

from components.sampling import randomise, sample
from components.schedules import Linear
from registry import Context, Exploration, NonNegative, Range, Schedule, ScheduledFraction, component


@component
class NoExploration(Exploration):
    """Keep the proposed action. For heads that explore by themselves, such as a policy or noisy layers."""

    def __call__(self, data: TensorDict, context: Context) -> None:
        pass


@component
class EpsilonGreedy(Exploration):
    """With chance ε, replace an environment's action by a uniformly random one.

    Source: Sutton and Barto 2018, section 2.2. Over a sampled policy, it is the Annealing-A2C of Gough 2018.
    """

    reads: ClassVar[tuple[str, ...]] = ("action",)
    writes = ("action",)

    epsilon: ScheduledFraction = Linear(start=1.0, end=0.05, steps=1_000_000)
    """The chance of a random action."""

    def __call__(self, data: TensorDict, context: Context) -> None:
        data["action"] = randomise(data["action"], self.chances(context), context.spec.actions, context.rng)

    def chances(self, context: Context) -> float | np.ndarray:
        return context.now(self.epsilon)


@component
class EpsilonLadder(EpsilonGreedy):
    """A different ε for each environment, so that some explore while others play their best.

        ε_i = ε ^ (1 + spread · i / (N − 1)),   i = 0 … N − 1

    Source: Horgan et al. 2018, "Distributed Prioritized Experience Replay".
    """

    epsilon: ScheduledFraction = 0.4
    """The first environment's chance of a random action."""
    spread: NonNegative = 7.0
    """How much larger the last environment's exponent is."""

    def chances(self, context: Context) -> np.ndarray:
        return context.now(self.epsilon) ** np.linspace(1, 1 + self.spread, context.recipe.env.count)


@component
class PersistentEpsilon(EpsilonGreedy):
    """With chance ε, begin to repeat one random action for a random number of steps, which is now and then long.

        P(n steps) ∝ 1 / n²,   n ≤ longest_steps

    This reaches places that dithering never does, such as the far side of Freeway's road.

    Source: Dabney et al. 2021, "Temporally-Extended ε-Greedy Exploration".
    """

    reads = ("action", "first")

    longest_steps: Annotated[int, Range(1, 100_000)] = 100
    """The longest repeat. 1 is plain ε-greedy."""

    def build(self, context: Context) -> _Repeats:
        return _Repeats(self, context.recipe.env.count)


class _Repeats:
    """Each environment's repeated action, and the steps that it has left."""

    def __init__(self, part: PersistentEpsilon, envs: int) -> None:
        self.part = part
        self.action, self.left = np.zeros((2, envs), np.int64)
        self.cumulative = np.cumsum(1 / np.arange(1, part.longest_steps + 1) ** 2)

    def __call__(self, data: TensorDict, context: Context) -> None:
        self.left[data["first"].numpy()] = 0
        begins = (self.left == 0) & (context.rng.random(len(self.left)) < self.part.chances(context))
        if count := begins.sum():
            self.action[begins] = context.rng.integers(context.spec.actions, size=count)
            self.left[begins] = 1 + self.cumulative.searchsorted(context.rng.random(count) * self.cumulative[-1])
        repeating = self.left > 0
        data["action"] = torch.from_numpy(np.where(repeating, self.action, data["action"].numpy()))
        self.left -= repeating

    def state_dict(self) -> dict[str, Any]:
        return {"action": self.action, "left": self.left}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


@component
class Boltzmann(Exploration):
    """Sample an action from the softmax of the Q-values.

        π(a) ∝ exp(Q(s, a) / temperature)

    Source: Sutton and Barto 2018, section 13.1.
    """

    reads = ("q",)
    writes = ("action",)

    temperature: Annotated[float | Schedule, Range(0, above=True)] = 0.02
    """Higher is more random."""

    def __call__(self, data: TensorDict, context: Context) -> None:
        data["action"] = sample(data["q"] / context.now(self.temperature), context.rng)
