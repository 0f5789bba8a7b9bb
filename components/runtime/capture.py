"""Replaying an update's passes as one CUDA graph, in place of a hundred launches from Python."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from components.runtime.model import Model, Tensors
from components.runtime.objective import Objective, Result
from components.runtime.streams import GlobalStreams
from registry import Context, Schedule

log = logging.getLogger("rl_recipes")
MOST_GRAPHS = 8
"""There is one for each pair of networks and size of batch, and each keeps its own activations."""
_TORCH_ATTRIBUTES = set(vars(nn.Module()))


class _Unavailable:
    def __getattr__(self, name: str) -> Any:
        raise RuntimeError("it uses the clock or its numpy stream")


@dataclass(frozen=True)
class _Replayed(Context):
    """A graph would freeze a Python number, so here a schedule's value is a tensor that each replay refills."""

    device: torch.device
    scheduled: dict[Schedule, torch.Tensor]

    def now(self, setting: float | Schedule) -> Any:
        if callable(setting) and setting not in self.scheduled:
            self.scheduled[setting] = torch.zeros((), device=self.device)
        return self.scheduled[setting].clone() if callable(setting) else setting


@contextmanager
def refusing_to_wait() -> Iterator[None]:
    before = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings(action="ignore"):  # that the mode is a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode(before)


def record(compute: Callable[[], Result], device: torch.device) -> Callable[[], Result]:
    """A function that repeats the kernels of `compute`. Raises if it reads a tensor back, before any capture."""
    with torch.cuda.device(device):
        torch.cuda.synchronize()
        with torch.cuda.stream(side := torch.cuda.Stream()), refusing_to_wait():
            for _ in range(3):  # libraries make their workspaces on first use, which a capture forbids
                compute()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=side):
            result = compute()

    def replay() -> Result:
        graph.replay()
        return result

    return replay


def _attributes(module: nn.Module) -> dict[str, Any]:
    """What a module holds beside its weights: each buffer itself, and anything else as bytes."""
    own = {name: pickle.dumps(each) for name, each in vars(module).items() if name not in _TORCH_ATTRIBUTES}
    return own | {name: pickle.dumps(None) if each is None else each for name, each in module._buffers.items()}


def _put_back(module: nn.Module, saved: dict[str, Any]) -> bool:
    """Restore a module's attributes, and say whether any had changed."""
    changed = False
    for name, now in _attributes(module).items():
        before = saved.get(name)
        if now is before or (isinstance(now, bytes) and now == before):
            continue
        changed = True
        if before is None:
            delattr(module, name)
        else:
            setattr(module, name, pickle.loads(before) if isinstance(before, bytes) else before)
    return changed


@contextmanager
def _leaving_no_trace(models: tuple[Model, Model]) -> Iterator[None]:
    """Undo the trial passes, or a resumed run, which makes them again, would differ."""
    streams = GlobalStreams(models[0].device)
    modules = {module: _attributes(module) for model in models for module in model.network.modules()}
    buffers = [(each, each.clone()) for model in models for each in model.network.buffers()]
    with streams.borrowed(np.random.default_rng(0)):
        before = streams.host_position()
        try:
            yield
        finally:
            stateful = [type(module).__name__ for module, saved in modules.items() if _put_back(module, saved)]
            for each, saved in buffers:
                each.copy_(saved)
        if stateful:
            raise RuntimeError(f"its {stateful[0]} keeps state in Python")
        if streams.host_position() != before:
            raise RuntimeError("it draws random numbers off the device")


class _Graph:
    def __init__(self, objective: Objective, inputs: Tensors, rows: int, *models: Model) -> None:
        (learner, bootstrap), loss = models, objective.loss
        if loss.built is not loss.part:
            raise RuntimeError("the loss keeps state")
        absent: Any = _Unavailable()
        self.device, self.live = learner.device, loss.context
        self.context = _Replayed(self.live.recipe, self.live.spec, absent, absent, self.device, {})
        self.inputs = {key: each.to(self.device, copy=True) for key, each in inputs.items()}
        with _leaving_no_trace((learner, bootstrap)):
            self.replay = record(lambda: objective(self.inputs, rows, learner, bootstrap, self.context), self.device)

    def __call__(self, inputs: Tensors) -> Result:
        for key, each in inputs.items():
            self.inputs[key].copy_(each, non_blocking=True)
        for schedule, value in self.context.scheduled.items():
            value.fill_(self.live.now(schedule))
        return self.replay()


class Graphs:
    """Captures on first use. Whatever a graph would get wrong runs as ordinary Python, with the same results."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.graphs: dict[tuple[int, Model, Model], _Graph] = {}
        self.capturing = True

    def find(self, inputs: Tensors, rows: int, learner: Model, bootstrap: Model) -> _Graph | None:
        key = (rows, learner, bootstrap)
        if key not in self.graphs and self.capturing and len(self.graphs) < MOST_GRAPHS:
            try:
                self.graphs[key] = _Graph(self.objective, inputs, *key)
            except Exception as error:  # a real fault is raised again by the ordinary pass
                log.info("Updates are slower without a CUDA graph, which this one cannot use: %s", error)
                self.capturing = False
        return self.graphs.get(key)
