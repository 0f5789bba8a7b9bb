"""Experience replay that favours the steps with the largest errors."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from tensordict import TensorDict

from components.bundles import bundle
from components.replay.sum_tree import SumTree
from components.replay.uniform import Uniform, UniformBuffer
from components.schedules import LinearOverRun
from registry import Context, Fraction, Positive, ScheduledFraction, component


@component
class Prioritised(Uniform):
    """Draw steps in proportion to their last error, and weight their losses to undo the bias.

        P(i) ∝ (priority_i + floor)^α,   weight_i = P(i)^−β / (the batch's largest such value)

    A new step gets the highest priority seen so far. A batch takes one sample from each equal slice of the total.

    Source: Schaul et al. 2016, "Prioritized Experience Replay".
    """

    reads = (*Uniform.reads, "priority")
    writes = ("weight",)

    alpha: Fraction = 0.5
    """α. 0 is uniform."""
    beta: ScheduledFraction = LinearOverRun(start=0.4, end=1.0)
    """β. 1 undoes the bias fully."""
    floor: Positive = 1e-6
    """Added to each priority, so that every step can be drawn."""

    def build(self, context: Context, returns: Callable[[TensorDict], None]) -> PrioritisedBuffer:
        return PrioritisedBuffer(self, context, returns)


class PrioritisedBuffer(UniformBuffer):
    """A leaf of the tree for each kept step. Its weight is zero unless the step's row is ready."""

    part: Prioritised

    def __init__(self, part: Prioritised, context: Context, returns: Callable[[TensorDict], None]) -> None:
        super().__init__(part, context, returns)
        self.tree = SumTree(self.ring.kept_rows * self.ring.envs)
        self.highest = 1.0

    def _leaves(self, start: int, stop: int) -> np.ndarray:
        return np.arange(max(0, start) * self.ring.envs, stop * self.ring.envs) % (self.ring.kept_rows * self.ring.envs)

    def add(self, rollout: TensorDict) -> None:
        was_ready = self.ready_rows
        super().add(rollout)
        self.tree.set(self._leaves(was_ready.start, self.ready_rows.start), 0.0)
        self.tree.set(self._leaves(was_ready.stop, self.ready_rows.stop), self.highest)

    def sample(self, batches: int = 1) -> Iterator[TensorDict]:
        for _ in range(batches):  # one at a time, as each changes the chances of the next
            yield from self._draw_and_reprioritise()

    def _draw_and_reprioritise(self) -> Iterator[TensorDict]:
        part, ring = self.part, self.ring
        slices = (np.arange(part.batch_size) + self.context.rng.random(part.batch_size)) / part.batch_size
        leaves = self.tree.find(slices * self.tree.total)
        slots, envs = np.divmod(leaves, ring.envs)
        batch = bundle(self.gather(ring.oldest + (slots - ring.oldest) % ring.kept_rows, envs), len(leaves))
        chances = self.tree.leaves[leaves]
        batch["weight"] = torch.from_numpy((chances.min() / chances) ** self.context.now(part.beta)).float()
        yield batch
        weights = (batch["priority"].double().numpy() + part.floor) ** part.alpha
        self.tree.set(leaves, weights)
        self.highest = max(self.highest, float(weights.max()))

    def state_dict(self) -> dict[str, Any]:
        used = self.tree.leaves[: self.ring.rows * self.ring.envs]
        return super().state_dict() | {"weights": used, "highest": self.highest}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.tree.set(np.arange(len(state["weights"])), state["weights"])
        self.highest = state["highest"]
