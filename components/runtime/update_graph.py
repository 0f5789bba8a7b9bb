"""An update's passes as a CUDA graph, with the schedules that its loss reads kept live."""

from dataclasses import dataclass
from typing import Any

import torch

from components.runtime.capture import Graph
from components.runtime.model import Model, Tensors
from components.runtime.objective import Objective, Result
from registry import Context, Schedule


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


class UpdateGraph(Graph[Result]):
    def __init__(self, objective: Objective, inputs: Tensors, rows: int, learner: Model, bootstrap: Model) -> None:
        loss = objective.loss
        if loss.built is not loss.part:
            raise RuntimeError("the loss keeps state")
        absent: Any = _Unavailable()
        self.live = loss.context
        self.context = _Replayed(self.live.recipe, self.live.spec, absent, absent, learner.device, {})
        super().__init__(
            lambda placed: objective(placed, rows, learner, bootstrap, self.context), inputs, (learner, bootstrap)
        )

    def __call__(self, inputs: Tensors) -> Result:
        for schedule, value in self.context.scheduled.items():
            value.fill_(self.live.now(schedule))
        return super().__call__(inputs)
