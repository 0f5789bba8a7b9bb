"""Small torch modules that parts share."""

import math

import torch
from torch import nn

from registry import Refusal

MOST_LAYER_WEIGHTS = 100_000_000
RELU_GAIN = math.sqrt(2)


def orthogonal[Weighted: (nn.Linear, nn.Conv2d)](layer: Weighted, gain: float = RELU_GAIN) -> Weighted:
    """Orthogonal weights and zero biases. With PyTorch's default, most of a first convolution dies on Atari."""
    nn.init.orthogonal_(layer.weight, gain)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer


def check_layer_size(inputs: int, outputs: int) -> None:
    """Call this before making a fully connected layer, since making it would already take the memory."""
    if inputs * outputs > MOST_LAYER_WEIGHTS:
        raise Refusal(
            f"a layer of {inputs:,} × {outputs:,} weights is past the limit of {MOST_LAYER_WEIGHTS:,}. "
            "Lower --head.hidden, the encoder's width or --preprocessor.size."
        )


class Bulk(nn.Sequential):
    """Layers that run in bf16 when the run does. Their result is fp32, as is everything outside them."""

    dtype = torch.float32

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input.to(self.dtype) if input.is_floating_point() else input).float()


class Rescale(nn.Module):
    """(x − offset) / divisor, as floats of the network's precision."""

    shift: torch.Tensor

    def __init__(self, divisor: float, offset: torch.Tensor) -> None:
        super().__init__()
        self.factor = 1 / divisor
        self.register_buffer("shift", offset.float() * -self.factor)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x.to(self.shift.dtype, copy=True)
        return torch.add(self.shift, x, alpha=self.factor, out=x)  # in one pass over the batch


class ChannelNorm(nn.LayerNorm):
    """Layer norm over the channels at each position of an image."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class FlattenImage(nn.Module):
    """Flattens in the order height, width, channel, which copies nothing in channels-last memory."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.permute(0, 2, 3, 1).flatten(1)
