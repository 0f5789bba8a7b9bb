"""Playing games: frame stacks, and the score and length of each game."""

from typing import Any, NamedTuple

import numpy as np

from registry import Outcome, Refusal, Spec
from registry.context import Games


class Episode(NamedTuple):
    """One whole game."""

    env: int
    score: float
    length: int
    truncated: bool
    rewarded: bool
    """Some step had a non-zero score."""
    gained: bool
    """Some step had a positive score."""


class Step(NamedTuple):
    outcome: Outcome
    next_observation: np.ndarray
    """What each action led to. Where a game ended, it holds that game's last frame."""
    episodes: list[Episode]


class Player:
    """Keeps the present observation of each environment."""

    def __init__(self, games: Games, spec: Spec, stack: int, count: int) -> None:
        self.games, self.spec = games, spec
        self.observation = np.zeros((count, stack, *spec.frame_shape), spec.frame_dtype)
        self.score, self.length = np.zeros(count), np.zeros(count, np.int64)
        self.rewarded, self.gained = np.zeros((2, count), bool)

    @property
    def first(self) -> np.ndarray:
        """Where the observation is the first of its game."""
        return self.length == 0

    def start(self, seeds: np.ndarray) -> None:
        everywhere = np.ones(len(seeds), bool)
        self._begin(everywhere, self.games.reset(seeds, everywhere))

    def _begin(self, mask: np.ndarray, frames: np.ndarray) -> None:
        self.observation = self.observation.copy()  # a rollout may still hold the old array
        self.observation[mask] = 0
        self.observation[mask, -1] = frames[mask]
        for tally in (self.score, self.length, self.rewarded, self.gained):
            tally[mask] = 0

    def send(self, actions: np.ndarray, chooser: str) -> None:
        """Begin a step. An illegal action would hang the emulator, so it stops here."""
        shaped = actions.shape == self.score.shape and actions.dtype.kind in "iu"
        if not shaped or actions.min() < 0 or actions.max() >= self.spec.actions:
            raise Refusal(
                f"{chooser} chose the actions {np.array2string(actions, threshold=20)}. It must give one whole number "
                f"from 0 to {self.spec.actions - 1} for each of the {len(self.score)} environments."
            )
        self.games.send(np.ascontiguousarray(actions, np.int64))

    def recv(self) -> Step:
        outcome = self.games.recv()
        self.observation = after = np.concatenate([self.observation[:, 1:], outcome.frame[:, None]], axis=1)
        self.score += outcome.score
        self.length += 1
        self.rewarded |= outcome.score != 0
        self.gained |= outcome.score > 0
        ended = outcome.terminated | outcome.truncated
        if not ended.any():
            return Step(outcome, after, [])
        tallies: tuple[Any, ...] = (self.score, self.length, ~outcome.terminated, self.rewarded, self.gained)
        episodes = [Episode(int(env), *(each[env].item() for each in tallies)) for env in np.flatnonzero(ended)]
        self._begin(ended, outcome.start_frame)
        return Step(outcome, after, episodes)

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("observation", "score", "length", "rewarded", "gained")}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
