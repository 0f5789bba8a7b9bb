"""The plain values that the runtime and the parts hand to each other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from tensordict import TensorDict

    from registry.recipe import Recipe
    from registry.roles import Schedule


@dataclass(frozen=True)
class Spec:
    """What one environment shows and accepts."""

    frame_shape: tuple[int, ...]
    frame_dtype: str
    action_names: tuple[str, ...]
    states: int | None = None
    """How many states there are, when a frame is a state's index."""

    @property
    def actions(self) -> int:
        return len(self.action_names)

    @property
    def frame_bytes(self) -> int:
        return int(np.prod(self.frame_shape)) * np.dtype(self.frame_dtype).itemsize


@dataclass
class Clock:
    """A step is one agent action, summed over environments. An update is one optimizer step."""

    budget_steps: int
    step: int = 0
    updates: int = 0
    step_at_last_update: int = 0


@dataclass(frozen=True)
class Context:
    """What a part may know about the run. `rng` is the part's own stream, and checkpoints hold it."""

    recipe: Recipe
    spec: Spec
    clock: Clock
    rng: np.random.Generator

    def now(self, setting: float | Schedule) -> float:
        """The present value of a setting that may be a schedule."""
        return setting(self.clock) if callable(setting) else setting


@dataclass(frozen=True)
class Block:
    """A large piece of a `state_dict` that never changes, so checkpoints write it once and share it.

    `load_state_dict` finds a `Block` in the same place, whose `read` gives the contents back.
    """

    name: str
    read: Callable[[], Any]


class Outcome(NamedTuple):
    """What one action led to, with a row for each environment."""

    frame: np.ndarray
    """The frame after the action. Where a game ended, that is its last frame."""
    start_frame: np.ndarray
    """The first frame of the next game. Valid only where a game ended."""
    score: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    life_lost: np.ndarray
    terminal: np.ndarray


class Games(Protocol):
    """Running environments, each of which starts a new game by itself when one ends."""

    def reset(self, seeds: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Start the masked environments afresh from their seeds. Returns frames, valid where masked."""

    def send(self, actions: np.ndarray) -> None:
        """Begin a step."""

    def recv(self) -> Outcome:
        """Finish the step."""

    def screen(self) -> np.ndarray:
        """The first environment's RGB picture. Only for games built with `filmed=True`."""

    def close(self) -> None: ...


class Buffer(Protocol):
    """A running replay part."""

    def add(self, rollout: TensorDict) -> None:
        """Take a rollout of shape [time, environment]."""

    def batches(self) -> Iterator[TensorDict]:
        """The batches now due. When the generator resumes, its last batch holds the loss's keys that it reads."""


class Network(Protocol):
    """One of the run's networks, as a target part sees it."""

    def follow(self, leader: Any, share: float) -> None:
        """Move this network's weights `share` of the way to `leader`'s."""
