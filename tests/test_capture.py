"""Captured updates, without a GPU.

A trace stands in for the CUDA graph. It too keeps tensors by address, freezes Python's numbers, and cannot read a
value back. test_cuda.py makes the same comparison with real graphs.
"""

import logging

import numpy as np
import pytest
import torch
from support import CARTPOLE, advance_to, small, started
from torch import nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

from components import encoders, losses
from components.runtime import capture
from components.runtime.learner import Diverged
from components.runtime.machine import Machine
from registry import component


def traced(compute, device):
    compute()
    return torch.no_grad()(make_fx(compute)())


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    def switch():
        monkeypatch.setattr(capture, "record", traced)
        for name in ("runs_ahead", "captures"):
            monkeypatch.setattr(Machine, name, True)

    return switch


def trained(name, settings):
    return advance_to(started(name, small(name, CARTPOLE | {"steps": 150} | settings)), 150)


@pytest.mark.parametrize(
    ("name", "settings", "graphs"),
    [
        ("dueling_dqn", {"optimizer.lr": "LinearOverRun", "optimizer.lr.start": 0.01, "precision": "bf16"}, 1),
        ("linear_double_q", {}, 2),  # one for each side of the coin
        ("rainbow", {}, 1),  # noise, and priorities read back
        ("qr_dqn", {"head.quantiles": 5}, 1),
        ("a2c", {}, 1),
        # A scheduled clip that bites, and batches of 8 and 7. At a clip of 0, torch's two clamps differ in slope.
        ("ppo", {"optimizer.lr": 0.02, "loss.clip.end": 0.01}, 2),
    ],
)
def test_a_captured_run_is_the_ordinary_one(as_on_a_gpu, name, settings, graphs):
    ordinary = trained(name, settings)
    as_on_a_gpu()
    captured = trained(name, settings)
    assert len(captured.learner.graphs.graphs) == graphs
    assert_close(captured.weights(), ordinary.weights(), atol=1e-5, rtol=0)
    assert captured.learner.take_means() == pytest.approx(ordinary.learner.take_means(), abs=1e-5)


@component
class Unrepeatable(losses.QLearning):
    """Scales its loss by something that a graph would freeze."""

    by: str = "clock"
    """Where the scale comes from."""

    def build(self, context):
        return (lambda data, _: self(data, context)) if self.by == "closure" else self

    def __call__(self, data, context):
        super().__call__(data, context)
        scales = {
            "clock": lambda: context.clock.updates % 3,
            "closure": lambda: context.clock.updates % 3,
            "stream": lambda: context.rng.random(),
            "global stream": np.random.random,
            "value": lambda: data["q"].detach().max().item(),
        }
        data["loss"] = data["loss"] * scales[self.by]()


@pytest.mark.parametrize("by", ["clock", "closure", "stream", "global stream", "value"])
def test_a_loss_that_a_graph_would_freeze_is_not_captured(as_on_a_gpu, caplog, by):
    settings = {"loss": "Unrepeatable", "loss.by": by}
    ordinary = trained("dqn", settings)
    as_on_a_gpu()
    with caplog.at_level(logging.INFO, "rl_recipes"):
        spared = trained("dqn", settings)
    assert caplog.text.count("without a CUDA graph") == 1
    assert all(map(torch.equal, spared.weights()[0].values(), ordinary.weights()[0].values(), strict=True))


class Drifting(nn.Flatten):
    def __init__(self, by):
        super().__init__()
        self.by, self.calls, self.rng, self.level = by, 0, np.random.default_rng(0), nn.Buffer(torch.zeros(()))
        self.plain = torch.zeros(())

    def forward(self, x):
        if self.by == "plain tensor":
            self.plain += 0.01
        if self.by == "counter":
            self.calls += 1
        if self.by == "new buffer" or (self.by == "learning" and torch.is_grad_enabled()):
            self.level = self.level + 0.01
        noise = self.rng.random() if self.by == "stream" else 0
        return super().forward(x) + self.calls / 100 + self.level + self.plain + noise


@pytest.mark.parametrize("by", ["counter", "new buffer", "plain tensor", "stream", "learning"])
@pytest.mark.parametrize("name", ["dqn", "a2c"])
def test_a_network_that_a_graph_would_freeze_is_not_captured(as_on_a_gpu, monkeypatch, name, by):
    monkeypatch.setattr(encoders.MLP, "build", lambda *_: Drifting(by))
    ordinary = trained(name, {})
    as_on_a_gpu()
    spared = trained(name, {})
    assert not spared.learner.graphs.graphs
    assert_close(spared.weights(), ordinary.weights(), atol=0, rtol=0)


def test_a_network_whose_attributes_stay_as_they_are_is_captured(as_on_a_gpu, monkeypatch):
    monkeypatch.setattr(encoders.MLP, "build", lambda *_: Drifting("nothing"))
    as_on_a_gpu()
    assert len(trained("dqn", {}).learner.graphs.graphs) == 1


def test_divergence_is_found_by_the_end_of_its_turn(as_on_a_gpu):
    as_on_a_gpu()
    training = trained("a2c", {})
    training.trained[0].network.head.value.bias.data.fill_(float("inf"))
    with pytest.raises(Diverged, match="at step 165"):
        training.advance()
