"""A trial of every part on made-up steps, which finds what the declared keys alone cannot show."""

from contextlib import suppress

import numpy as np
import torch

from components.runtime import storage
from components.runtime.learner import Diverged
from components.runtime.loop import Training
from components.runtime.plan import Plan
from components.runtime.stage import title
from components.runtime.streams import GlobalStreams, stream
from registry import Outcome, Refusal, Spec

TRIAL_STEPS = 2
TRIAL_ROWS = 8


class _StillGames:
    """Games in which nothing happens."""

    def __init__(self, spec: Spec, count: int) -> None:
        self.frames = np.zeros((count, *spec.frame_shape), spec.frame_dtype)

    def reset(self, seeds: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return self.frames

    def send(self, actions: np.ndarray) -> None:
        pass

    def recv(self) -> Outcome:
        count = len(self.frames)
        return Outcome(
            self.frames, self.frames, np.zeros(count), np.zeros(count, np.float32), *np.zeros((4, count), bool)
        )

    def screen(self) -> np.ndarray:
        return self.frames[0]

    def close(self) -> None:
        pass


def rehearse(plan: Plan) -> None:
    """Act, learn and pack a checkpoint once, on a throwaway copy of the run. Raises `Refusal` with every fault."""
    recipe = plan.recipe
    faults: list[str] = []
    with GlobalStreams(plan.machine.device).borrowed(stream(recipe.seed, "rehearsal")):
        _check_outputs(plan)
        training = Training(plan, _StillGames(plan.spec, recipe.env.count))
        training.start()
        training.collector.random_steps, training.learner.graphs = 0, None
        for stage in (training.collector.exploration, training.returns, training.learner.loss):
            stage.faults = faults
        try:
            _learn(training)
            storage.pack(training.state_dict(), [])
        except Refusal as refusal:
            faults += refusal.faults
        except Exception:
            if not faults:  # otherwise it only follows from them
                raise
    if faults:
        raise Refusal(*dict.fromkeys(faults))


@torch.no_grad()
def _check_outputs(plan: Plan) -> None:
    head, network = plan.recipe.head, plan.networks[0]
    result = network.eval()(plan.example)
    network.train()
    given = result if isinstance(result, tuple) else (result,)
    if head.writes and len(given) != len(head.writes):
        raise Refusal(
            f"{title(head)} declares {head.writes}, but its module gives {len(given)}. Make `writes` match it."
        )
    for key, output in zip(head.writes, given, strict=False):
        if not isinstance(output, torch.Tensor) or output.shape[:1] != (1,):
            raise Refusal(f"{title(head)} must give {key!r} as a tensor with a row for each observation.")


def _learn(training: Training) -> None:
    replay = training.recipe.replay
    rollout = training.collector.collect(TRIAL_STEPS)
    try:
        training.buffer.add(rollout.clone())
    except KeyError as error:
        raise Refusal(f"{title(replay)} reads a key that it did not declare. Add it to `reads`: {error}") from None
    # The buffer may want many more steps before it yields, so we make up a batch.
    training.returns.apply(rollout)
    batch = rollout.reshape(-1)[:TRIAL_ROWS]
    with suppress(Diverged):  # made-up steps prove nothing about real losses
        training.learner.update(batch.update({key: torch.ones(len(batch)) for key in replay.writes}))
