"""Replaying a function of the networks as one CUDA graph, in place of a hundred launches from Python."""

import logging
import pickle
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from components.runtime.model import Model, Tensors
from components.runtime.streams import GlobalStreams

log = logging.getLogger("rl_recipes")
MOST_GRAPHS = 8
"""One acts, and one learns for each pair of networks and size of batch. Each keeps its own activations."""
_TORCH_ATTRIBUTES = set(vars(nn.Module()))


@contextmanager
def refusing_to_wait() -> Iterator[None]:
    before = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings(action="ignore"):  # that the mode is a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode(before)


def record[Result](compute: Callable[[], Result], device: torch.device) -> Callable[[], Result]:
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
def _leaving_no_trace(models: Sequence[Model]) -> Iterator[None]:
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


class Graph[Result]:
    """`compute`, for inputs of these shapes. Each call overwrites the tensors that the last one returned."""

    def __init__(self, compute: Callable[[Tensors], Result], inputs: Tensors, models: Sequence[Model]) -> None:
        device = models[0].device
        self.inputs = {key: each.to(device, copy=True) for key, each in inputs.items()}
        with _leaving_no_trace(models):
            self.replay = record(lambda: compute(self.inputs), device)

    def __call__(self, inputs: Tensors) -> Result:
        for key, each in inputs.items():
            self.inputs[key].copy_(each, non_blocking=True)
        return self.replay()


class Graphs:
    """One run's graphs, captured on first use. If any would be wrong, all give way to ordinary Python.

    All, because an ordinary update may change something in a network that the acting graph has frozen.
    """

    def __init__(self, capturing: bool) -> None:
        self.capturing = capturing
        self.held: dict[Hashable, Graph[Any]] = {}

    def find[Result](self, key: Hashable, capture: Callable[[], Graph[Result]]) -> Graph[Result] | None:
        if self.capturing and key not in self.held and len(self.held) < MOST_GRAPHS:
            try:
                self.held[key] = capture()
            except Exception as error:  # a real fault is raised again by the ordinary pass
                log.info("This run is slower without CUDA graphs, which it cannot use: %s", error)
                self.capturing, self.held = False, {}
        return self.held.get(key)
