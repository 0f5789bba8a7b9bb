"""A network placed on a device, in a precision, with fp32 master weights behind it."""

import copy
import hashlib
from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

from components.layers import Bulk
from components.runtime.machine import Machine
from components.runtime.onednn import reroute

type Tensors = dict[str, torch.Tensor]
type Weights = Tensors


def is_convolutional(network: nn.Module) -> bool:
    return any(isinstance(module, nn.Conv2d) for module in network.modules())


class Model:
    """In bf16, the `Bulk` layers hold a standing bf16 copy of their weights, which is cheaper than autocast."""

    def __init__(self, network: nn.Module, outputs: tuple[str, ...], machine: Machine) -> None:
        self.machine, self.device, self.outputs = machine, machine.device, outputs
        self.channels_last = is_convolutional(network)
        self.network = copy.deepcopy(network).to(self.device)
        if self.channels_last:
            self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        masters = {name: weight.detach() for name, weight in self.network.named_parameters()}
        for layers in self.network.modules():
            if isinstance(layers, Bulk):
                layers.to(machine.dtype).dtype = machine.dtype
        if self.device.type == "cpu":
            reroute(self.network)
        working = dict(self.network.named_parameters())
        self.masters = {
            name: masters[name] if each.dtype != masters[name].dtype else each for name, each in working.items()
        }
        rounded = [name for name in working if self.masters[name] is not working[name]]
        self.rounded: list[torch.Tensor] = [working[name] for name in rounded]
        self.exact = [self.masters[name] for name in rounded]
        self.learned = {name: each for name, each in working.items() if each.requires_grad}
        self.trainable = [self.masters[name] for name in self.learned]
        """The master weights that an optimizer should move."""
        self.spares: dict[int, torch.Tensor] = {}

    def place(self, observation: torch.Tensor) -> torch.Tensor:
        """Move observations to the device while they are still bytes, in the layout that convolutions like."""
        observation = observation.to(self.device)
        if not self.channels_last or observation.ndim != 4:
            return observation
        batch, stack, height, width = observation.shape
        if self.device.type != "cpu" or stack == 1:
            return observation.contiguous(memory_format=torch.channels_last)
        # The same transposition as above, through a kernel that is six times faster on bytes.
        shuffled = nn.functional.channel_shuffle(observation.reshape(batch, 1, 1, -1).permute(0, 3, 1, 2), stack)
        return shuffled.view(batch, height, width, stack).permute(0, 3, 1, 2)

    def __call__(self, placed: torch.Tensor) -> Tensors:
        """The head's outputs."""
        results = self.network(placed) if self.outputs else ()
        return dict(zip(self.outputs, results if isinstance(results, tuple) else (results,), strict=True))

    def gradients(self, loss: torch.Tensor, max_norm: float | None) -> list[torch.Tensor]:
        """The gradient of `loss` for each trainable weight, in fp32 and clipped."""
        gradients = list(torch.autograd.grad(loss, list(self.learned.values()), materialize_grads=True))
        for index, (master, gradient) in enumerate(zip(self.trainable, gradients, strict=True)):
            # Fused optimizers walk raw memory, so a gradient must lie in it exactly as its weight does.
            if gradient.dtype != master.dtype or gradient.stride() != master.stride():
                if index not in self.spares:
                    self.spares[index] = torch.empty_like(master)
                gradients[index] = self.spares[index].copy_(gradient)
        if max_norm is not None:
            norm = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(gradients)))
            if self.machine.runs_ahead or norm > max_norm:
                torch._foreach_mul_(gradients, (max_norm / norm).clamp(max=1))
        return gradients

    def descend(self, optimizer: torch.optim.Optimizer, gradients: list[torch.Tensor], lr: float) -> None:
        for master, gradient in zip(self.trainable, gradients, strict=True):
            master.grad = gradient
        for group in optimizer.param_groups:
            group["lr"] = lr
        optimizer.step()
        self.refresh()

    @torch.no_grad()
    def refresh(self) -> None:
        """Bring the working weights up to date with the masters."""
        if self.rounded:
            torch._foreach_copy_(self.rounded, self.exact)

    @torch.no_grad()
    def follow(self, leader: Model, share: float) -> None:
        """Move the weights `share` of the way to `leader`'s, and take its buffers."""
        for mine, theirs in zip(self.masters.values(), leader.masters.values(), strict=True):
            mine.copy_(theirs) if share == 1 else mine.lerp_(theirs, share)
        for mine, theirs in zip(self.network.buffers(), leader.network.buffers(), strict=True):
            mine.copy_(theirs)
        self.refresh()

    def state_dict(self) -> Weights:
        """The weights as the plain fp32 network holds them, on the CPU."""
        state = self.network.state_dict() | self.masters
        plain = {name: each.float() if each.dtype == torch.bfloat16 else each for name, each in state.items()}
        return {
            name: each.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
            for name, each in plain.items()
        }

    @torch.no_grad()
    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.network.load_state_dict(state)
        for name, master in self.masters.items():
            master.copy_(state[name])


def digest(weights: list[Weights]) -> str:
    """The SHA-256 of the names and bytes of some networks' weights."""
    sha = hashlib.sha256()
    for state in weights:
        for name, tensor in state.items():
            sha.update(name.encode())
            sha.update(tensor.numpy().tobytes())
    return sha.hexdigest()


def all_finite(weights: list[Weights]) -> bool:
    return all(tensor.isfinite().all() for state in weights for tensor in state.values())
