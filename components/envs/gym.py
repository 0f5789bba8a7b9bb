"""Any gymnasium environment with discrete actions."""

import importlib
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from registry import Env, Outcome, PositiveCount, Refusal, Spec, component, keys, names

if TYPE_CHECKING:
    import gymnasium

FALLBACK_GAME_STEPS = 27_000


@component
class Gym(Env):
    """A gymnasium environment with discrete actions.

    A discrete observation is kept as its index. Any other is flattened to a vector of floats.
    """

    writes = ("state", *keys.STEP)

    game: str = "CartPole-v1"
    """A gymnasium id. Write module:Name-v0 to import the module that registers it."""
    options: dict[str, Any] = field(default_factory=dict)
    """Keyword arguments for the environment, as a JSON object."""
    max_game_steps: PositiveCount | None = None
    """A game is cut off after this many steps. With none, the environment's own limit, or 27,000 if it has none."""

    def settle(self) -> Self:
        import gymnasium

        module, colon, name = self.game.strip().rpartition(":")
        try:
            if module:
                importlib.import_module(module)
        except (ModuleNotFoundError, TypeError) as error:
            raise Refusal(f"--env.game: cannot import {module} ({error}). Run from the folder that holds it.") from None
        specs = sorted(gymnasium.registry.values(), key=lambda spec: spec.version or 0)
        ids = {spec.name: spec.id for spec in specs if not spec.namespace} | {spec.id: spec.id for spec in specs}
        found = name if name in ids else names.match(name, ids)
        if name.upper().startswith("ALE/") or (found and "ale_py" in str(gymnasium.spec(ids[found]).entry_point)):
            raise Refusal(f"--env.game: {name} is an Atari game. Use --env=Atari --preprocessor=Pixels.")
        if found is None:
            advice = names.hint(name, ids.values()) or "Register it first, or write module:Name-v0."
            raise Refusal(f"--env.game: gymnasium has no environment {name!r}. {advice}")
        return replace(self, game=module + colon + ids[found])

    def protocol(self) -> dict[str, Any]:
        return {"options": self.options, "max_game_steps": self.max_game_steps}

    def make(self, **extra: Any) -> gymnasium.Env:
        """One environment, with a time limit."""
        import gymnasium

        limit = self.max_game_steps or gymnasium.spec(self.game.rpartition(":")[2]).max_episode_steps
        try:
            env = gymnasium.make(self.game, max_episode_steps=limit or FALLBACK_GAME_STEPS, **self.options | extra)
        except (gymnasium.error.Error, ImportError, TypeError, LookupError, ValueError, AssertionError) as error:
            raise Refusal(
                f"gymnasium cannot make {self.game}: {error!r}. Check --env.game and --env.options."
            ) from error
        if not isinstance(env.action_space, gymnasium.spaces.Discrete):
            raise Refusal(
                f"--env.game: the actions of {self.game} are {env.action_space}, and we handle only discrete ones. "
                "Choose another environment, or wrap this one in gymnasium.wrappers.DiscretizeAction."
            )
        if isinstance(env.observation_space, gymnasium.spaces.Discrete):
            return env
        if not env.observation_space.is_np_flattenable:
            raise Refusal(f"--env.game: the observations of {self.game} have no fixed size. Wrap it so that they do.")
        return gymnasium.wrappers.FlattenObservation(env)

    def spec(self, screen_size: int) -> Spec:
        with self.make() as env:
            seen: Any = env.observation_space
            actions: Any = env.action_space
        action_names = tuple(str(actions.start + index) for index in range(actions.n))
        if seen.shape == ():
            return Spec((), "int64", action_names, states=int(seen.n))
        return Spec(seen.shape, "float32", action_names)

    def build(self, count: int, screen_size: int, threads: int, filmed: bool = False) -> GymGames:
        if filmed:
            with self.make() as env:
                if "rgb_array" not in env.metadata.get("render_modes", ()):
                    raise Refusal(f"{self.game} cannot draw itself: it lacks the render mode rgb_array.")
        return GymGames([self.make(**{"render_mode": "rgb_array"} if filmed else {}) for _ in range(count)])


class GymGames:
    """Environments stepped one after another."""

    def __init__(self, envs: list[Any]) -> None:
        self.envs = envs
        self.actions = np.zeros(len(envs), np.int64)
        space = envs[0].observation_space
        self.first_state = getattr(space, "start", 0)
        self.blank = np.zeros((len(envs), *space.shape), np.float32 if space.shape else np.int64)

    def reset(self, seeds: np.ndarray, mask: np.ndarray) -> np.ndarray:
        frames = self.blank.copy()
        for index in np.flatnonzero(mask):
            frames[index] = self.envs[index].reset(seed=int(seeds[index]))[0] - self.first_state
        return frames

    def send(self, actions: np.ndarray) -> None:
        self.actions = actions

    def recv(self) -> Outcome:
        frame, start_frame = self.blank.copy(), self.blank.copy()
        score = np.zeros(len(self.envs))
        terminated, truncated, life_lost = np.zeros((3, len(self.envs)), bool)
        for index, (env, action) in enumerate(zip(self.envs, self.actions, strict=True)):
            seen, score[index], terminated[index], truncated[index], _ = env.step(int(action + env.action_space.start))
            frame[index] = seen - self.first_state
            if terminated[index] or truncated[index]:
                start_frame[index] = env.reset()[0] - self.first_state
        return Outcome(
            frame, start_frame, score, score.astype(np.float32), terminated, truncated, life_lost, terminated
        )

    def screen(self) -> np.ndarray:
        import gymnasium

        try:
            return self.envs[0].render()
        except gymnasium.error.DependencyNotInstalled as error:
            raise Refusal(str(error)) from None

    def close(self) -> None:
        for env in self.envs:
            env.close()
