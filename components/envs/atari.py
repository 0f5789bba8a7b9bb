"""Atari 2600 games on ale-py's vector environment."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, Self

import numpy as np

from components.envs.atari_names import identify
from registry import Env, Fraction, Outcome, Range, Refusal, Spec, component, keys


@component
class Atari(Env):
    """An Atari 2600 game, as grey frames that the emulator has already skipped, pooled and resized.

    Each frame is the maximum of the last two emulator frames of a step. A game starts with FIRE, where the game
    has it, and uses the minimal action set.

    Source: Bellemare et al. 2013; the preprocessing of Mnih et al. 2015.
    """

    writes = ("screen", *keys.STEP)

    game: str = "space_invaders"
    """A title, ROM name or id: pong, "Ms. Pac-Man", ALE/Pong-v5."""
    sticky_actions: Fraction | None = None
    """The chance that a frame repeats the last action. With none, 0.25 for a -v0 or -v5 id, and otherwise 0."""
    skip_frames: Annotated[int, Range(1, 60)] = 4
    """Emulator frames in one step."""
    max_noop_frames: Annotated[int, Range(0, 1000)] = 30
    """A game starts with a random number of idle frames, fewer than this."""
    max_game_frames: Annotated[int, Range(100, 10**9)] = 108_000
    """A game is cut off after this many emulator frames."""
    clip_rewards: bool = True
    """Train on the sign of each reward. Scores are never clipped."""
    life_is_terminal: bool = True
    """A lost life ends the return, though the game goes on."""

    def settle(self) -> Self:
        rom, sticky = identify(self.game)
        return replace(self, game=rom, sticky_actions=sticky if self.sticky_actions is None else self.sticky_actions)

    def protocol(self) -> dict[str, Any]:
        rules = ("sticky_actions", "skip_frames", "max_noop_frames", "max_game_frames")
        return {name: getattr(self, name) for name in rules}

    def spec(self, screen_size: int) -> Spec:
        return Spec((screen_size, screen_size), "uint8", _action_names(self.game))

    def build(self, count: int, screen_size: int, threads: int, filmed: bool = False) -> AtariGames:
        return AtariGames(self.settle(), count, screen_size, threads, filmed)


@cache
def _action_names(rom: str) -> tuple[str, ...]:
    from ale_py import ALEInterface, LoggerMode, roms

    ALEInterface.setLoggerMode(LoggerMode.Error)
    path = roms.get_rom_path(rom)
    if path is None or ALEInterface.isSupportedROM(path) is None:  # loading it would end the process
        raise Refusal(f"--env.game: ale-py ships {rom} but cannot run it for one player. Choose another game.")
    emulator = ALEInterface()
    emulator.loadROM(path)
    return tuple(action.name for action in emulator.getMinimalActionSet())


@contextmanager
def _as_batch_work() -> Iterator[None]:
    """Threads started in here do not displace the thread that wakes them, which still has others to wake."""
    with ExitStack() as restore:
        with suppress(AttributeError, OSError):  # only Linux has this, and a sandbox may forbid it
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                restore.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield


class AtariGames:
    """The running emulators."""

    def __init__(self, part: Atari, count: int, size: int, threads: int, filmed: bool) -> None:
        from ale_py.vector_env import AtariVectorEnv

        _action_names(part.game)

        def start(**picture: Any) -> AtariVectorEnv:
            # ALE's own clipping hides the score, and its episodic life restarts the game, so we derive both.
            return AtariVectorEnv(
                part.game,
                count,
                num_threads=min(threads, count),
                autoreset_mode="SameStep",
                stack_num=1,
                frameskip=part.skip_frames,
                noop_max=part.max_noop_frames,
                max_num_frames_per_episode=part.max_game_frames,
                repeat_action_probability=part.sticky_actions or 0.0,
                reward_clipping=False,
                **picture,
            )

        self.part = part
        with _as_batch_work():
            self.emulator = start(img_height=size, img_width=size)
        # The vector environment cannot render, but a colour twin that gets the same actions plays the same game.
        self.twin = start(img_height=210, img_width=160, grayscale=False) if filmed else None
        self.lives = np.zeros(count, np.int32)
        self.picture = np.zeros((210, 160, 3), np.uint8)

    def reset(self, seeds: np.ndarray, mask: np.ndarray) -> np.ndarray:
        frames, info = self.emulator.reset(seed=seeds[mask], options={"reset_mask": mask})
        self.lives = np.where(mask, info["lives"], self.lives)
        if self.twin:
            self.picture = self.twin.reset(seed=seeds[mask], options={"reset_mask": mask})[0][0, 0]
        return frames[:, 0]

    def send(self, actions: np.ndarray) -> None:
        self.emulator.send(actions)
        if self.twin:
            self.twin.send(actions)

    def recv(self) -> Outcome:
        frames, points, terminated, truncated, info = self.emulator.recv()
        frame = start_frame = frames[:, 0]
        ended = terminated | truncated
        if ended.any():
            frame = start_frame.copy()
            frame[ended] = info["final_obs"][ended, 0]
        # Where a game ended, ALE reports the lives of the next one.
        life_lost = np.where(ended, terminated & (self.lives > 0), info["lives"] < self.lives)
        self.lives = info["lives"]
        if self.twin:
            pictures, *_, twin_info = self.twin.recv()
            self.picture = (twin_info["final_obs"] if ended[0] else pictures)[0, 0]
        score = points.astype(np.float64)
        reward = (np.sign(score) if self.part.clip_rewards else score).astype(np.float32)
        terminal = terminated | life_lost if self.part.life_is_terminal else terminated
        return Outcome(frame, start_frame, score, reward, terminated, truncated, life_lost, terminal)

    def screen(self) -> np.ndarray:
        return self.picture

    def close(self) -> None:
        del self.emulator, self.twin  # their threads end with them
