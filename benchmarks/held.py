"""A recipe that holds one action down. On Space Invaders, this is a harder baseline than random play."""

from dataclasses import replace
from typing import Annotated

import torch
from tensordict import TensorDict

from components import heads
from components.lab import main
from recipes import random_policy
from registry import Context, Range, component


@component
class Held(heads.Random):
    """Propose the same action at every step."""

    action: Annotated[int, Range(0, 17)] = 1
    """Its place among the game's actions. Space Invaders fires with 1, and also moves right with 4 or left with 5."""

    def propose(self, outputs: TensorDict, context: Context) -> torch.Tensor:
        return torch.full((len(outputs),), self.action)


recipe = replace(random_policy.recipe, head=Held(), steps=16)

if __name__ == "__main__":
    main(recipe)
