"""Optimizers."""

from typing import Annotated, Any

import torch

from registry import Optimizer, Positive, Range, component
from registry.roles import LearningRate

Decay = Annotated[float, Range(0, 0.999999)]


@component
class SGD(Optimizer):
    """Stochastic gradient descent.

    w ← w − lr · g
    """

    momentum: Decay = 0.0
    """The share of the last step that carries over."""

    def build(self, parameters: list[torch.Tensor]) -> torch.optim.Optimizer:
        return torch.optim.SGD(parameters, momentum=self.momentum)


@component
class Adam(Optimizer):
    """Adam, in PyTorch's fused form.

        w ← w − lr · m̂ / (√v̂ + eps)

    Source: Kingma and Ba 2015.
    """

    beta1: Decay = 0.9
    """The decay of the gradient's mean."""
    beta2: Decay = 0.999
    """The decay of its mean square."""
    eps: Positive = 1e-8
    """Added to the root of the mean square."""

    def build(self, parameters: list[torch.Tensor]) -> torch.optim.Optimizer:
        return _Adam(parameters, betas=(self.beta1, self.beta2), eps=self.eps, fused=True)


@component
class RAdam(Adam):
    """Adam with its early steps damped, while the mean square is still unreliable.

    Source: Liu et al. 2020, "On the Variance of the Adaptive Learning Rate and Beyond".
    """

    def build(self, parameters: list[torch.Tensor]) -> torch.optim.Optimizer:
        return torch.optim.RAdam(parameters, betas=(self.beta1, self.beta2), eps=self.eps, foreach=True)


@component
class CentredRMSProp(Optimizer):
    """DeepMind's RMSProp, which divides by the gradient's running standard deviation.

        w ← w − lr · g / √(mean(g²) − mean(g)² + eps)

    Source: Graves 2013; Mnih et al. 2015.
    """

    lr: LearningRate = 2.5e-4
    decay: Decay = 0.95
    """The decay of both running means."""
    eps: Positive = 0.01 / 32**2
    """Added inside the root. The paper's 0.01 is for a loss summed over 32 samples, and ours is a mean."""

    def build(self, parameters: list[torch.Tensor]) -> torch.optim.Optimizer:
        return _RMSProp(parameters, {"decay": self.decay, "eps": self.eps, "centred": True})


@component
class TensorFlowRMSProp(Optimizer):
    """RMSProp as TensorFlow 1 had it, and as the A2C of OpenAI Baselines used it.

        w ← w − lr · g / √(mean(g²) + eps)

    The mean starts at one. PyTorch's starts at zero, which makes its first steps far larger.
    """

    lr: LearningRate = 7e-4
    decay: Decay = 0.99
    """The decay of the running mean."""
    eps: Positive = 1e-5
    """Added inside the root."""

    def build(self, parameters: list[torch.Tensor]) -> torch.optim.Optimizer:
        return _RMSProp(parameters, {"decay": self.decay, "eps": self.eps, "centred": False})


class _Adam(torch.optim.Adam):
    """Goes straight to the fused kernel once the state exists. PyTorch's checks around it cost 2.5% of DQN's time."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        if not self.state:
            return super().step()
        (group,) = self.param_groups
        weights, (beta1, beta2) = group["params"], group["betas"]
        means, squares, steps = (
            [self.state[each][key] for each in weights] for key in ("exp_avg", "exp_avg_sq", "step")
        )
        torch._foreach_add_(steps, 1)
        options = {"lr": group["lr"], "eps": group["eps"], "weight_decay": 0.0, "amsgrad": False, "maximize": False}
        gradients = [each.grad for each in weights]
        return torch._fused_adam_(weights, gradients, means, squares, [], steps, beta1=beta1, beta2=beta2, **options)

    step.hooked = True  # type: ignore[attr-defined]  # or PyTorch wraps it in a profiler's hooks


class _RMSProp(torch.optim.Optimizer):
    """Each line takes all the weights at once, which on a GPU is one launch."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        weights, decay, centred = group["params"], group["decay"], group["centred"]
        gradients, states = [each.grad for each in weights], [self.state[each] for each in weights]
        for weight, state in zip(weights, states, strict=True):
            if not state:
                state["square"] = torch.full_like(weight, 0.0 if centred else 1.0)
                state.update({"mean": torch.zeros_like(weight)} if centred else {})
        squares: Any = [state["square"] for state in states]
        torch._foreach_mul_(squares, decay)
        torch._foreach_addcmul_(squares, gradients, gradients, value=1 - decay)
        if centred:
            means = [state["mean"] for state in states]
            torch._foreach_lerp_(means, gradients, 1 - decay)
            squares = torch._foreach_addcmul(squares, means, means, value=-1)
            torch._foreach_clamp_min_(squares, 0)  # rounding can take it below zero
        roots = torch._foreach_add(squares, group["eps"])
        torch._foreach_sqrt_(roots)
        torch._foreach_addcdiv_(weights, gradients, roots, value=-group["lr"])
