"""Experience replay with uniform sampling."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from tensordict import TensorDict

from components.bundles import bundle
from components.replay.ring import Ring
from registry import Context, Count, Range, Recipe, Replay, component

PACKED_SHARE = 0.4
"""No Atari game that we tried keeps more than this share of a frame's bytes after compression."""
STEP_OVERHEAD_BYTES = 150
GATHERED_ROWS = 128
"""Small batches are gathered several at a time, since much of the cost is for each call."""


@component
class Uniform(Replay):
    """Keep the latest steps, and learn from batches drawn uniformly from them, with replacement.

    Each frame is stored once, compressed without loss. Updates run while the emulator takes its next step, so
    that step is the only one that they cannot draw.

    Source: Lin 1992; Mnih et al. 2015.
    """

    reads: ClassVar[tuple[str, ...]] = ("observation", "next_observation", "first")
    learns_from_past = True
    looks_ahead = True

    capacity: Annotated[int, Range(1, 10**9)] = 1_000_000
    """Steps kept, summed over environments."""
    warmup_steps: Count = 50_000
    """Steps of uniformly random play before the first update."""
    batch_size: Annotated[int, Range(1, 65_536)] = 32
    """Samples in each update."""
    steps_per_update: Annotated[float, Range(0.01)] = 4.0
    """Steps between updates, summed over environments."""

    def faults(self, recipe: Recipe) -> Iterator[str]:
        horizon, name = recipe.returns.horizon_steps, type(recipe.returns).__name__
        if {"observation", "next_observation"} & set(recipe.returns.reads):
            yield f"returns {name} reads observations, which a stored replay unpacks only later. Use --replay=Latest."
        if horizon is None:
            yield f"returns {name} needs fresh rollouts, not stored steps. Use --replay=Latest or --returns=NStep."
        elif self.capacity < (least := max(horizon * recipe.env.count, self.batch_size)):
            yield (
                f"--replay.capacity={self.capacity} must hold a batch, and a whole return for each environment. "
                f"Raise it to {least} or more."
            )

    def random_steps(self) -> int:
        return self.warmup_steps

    def batch_rows(self, context: Context) -> int:
        return self.batch_size

    def memory_bytes(self, context: Context) -> int:
        share = PACKED_SHARE if context.spec.frame_dtype == "uint8" else 1.0
        return int(
            min(self.capacity, context.recipe.last_step) * (share * context.spec.frame_bytes + STEP_OVERHEAD_BYTES)
        )

    def build(self, context: Context, returns: Callable[[TensorDict], None]) -> UniformBuffer:
        return UniformBuffer(self, context, returns)


class UniformBuffer:
    """The ring, and the count of updates that are due."""

    def __init__(self, part: Uniform, context: Context, returns: Callable[[TensorDict], None]) -> None:
        recipe = context.recipe
        self.part, self.context, self.returns = part, context, returns
        self.horizon = recipe.returns.horizon_steps or 1
        self.ring = Ring(part.capacity // recipe.env.count, recipe.env.count, recipe.preprocessor.stack, context.spec)

    @property
    def ready_rows(self) -> range:
        """The rows that have their frames before them and a whole return after them."""
        return range(self.ring.oldest, self.ring.rows - self.horizon + 1)

    def add(self, rollout: TensorDict) -> None:
        self.ring.add(rollout)

    def batches(self) -> Iterator[TensorDict]:
        clock = self.context.clock
        due = int((clock.step - self.part.warmup_steps) / self.part.steps_per_update) - clock.updates
        yield from self.sample(due if self.ready_rows else 0)

    def sample(self, batches: int = 1) -> Iterator[TensorDict]:
        ready, envs, size = self.ready_rows, self.ring.envs, self.part.batch_size
        together = max(1, GATHERED_ROWS // size)
        for done in range(0, batches, together):
            count = min(together, batches - done) * size
            drawn = self.context.rng.integers(ready.start * envs, ready.stop * envs, size=count)
            pieces = {key: value.split(size) for key, value in self.gather(*np.divmod(drawn, envs)).items()}
            for index in range(count // size):
                yield bundle({key: value[index] for key, value in pieces.items()}, size)

    def gather(self, rows: np.ndarray, envs: np.ndarray) -> dict[str, torch.Tensor]:
        """The samples that start at these rows of these environments."""
        steps = self.ring.steps(rows + np.arange(self.horizon)[:, None], envs)
        window = bundle({key: torch.from_numpy(value) for key, value in steps.items()}, self.horizon, len(rows))
        self.returns(window)
        samples = {key: value[0] for key, value in window.items()}
        next_rows = rows + samples["lookahead"].numpy() if "lookahead" in samples else rows
        before, after = map(torch.from_numpy, self.ring.observations(rows, next_rows, envs))
        return samples | {"observation": before, "next_observation": after}

    def state_dict(self) -> dict[str, Any]:
        return {"ring": self.ring.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.ring.load_state_dict(state["ring"])
