"""A plain TorchRL script: its collector, buffer and losses, on gymnasium's Atari wrappers, with frames as bytes."""

import sys
from collections.abc import Callable
from typing import Any

import ale_py  # noqa: F401  (registers the games)
import gymnasium
import torch
from gymnasium.wrappers import AtariPreprocessing, FrameStackObservation
from tensordict import TensorDict
from tensordict.nn import TensorDictModule, TensorDictSequential
from torch import nn
from torchrl import modules, objectives
from torchrl.collectors import Collector
from torchrl.data import LazyTensorStorage, ReplayBuffer
from torchrl.envs import GymWrapper, SerialEnv

from benchmarks.contenders import work
from benchmarks.stopwatch import Stopwatch

type Learn = Callable[[TensorDict, int], None]


class Trunk(modules.ConvNet):
    def __init__(self) -> None:
        super().__init__(4, num_cells=[32, 64, 64], kernel_sizes=[8, 4, 3], strides=[4, 2, 1], activation_class=nn.ReLU)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return super().forward(frames / 255)


def features() -> nn.Module:
    return nn.Sequential(Trunk(), nn.Linear(3136, 512), nn.ReLU())


def descend(optimizer: torch.optim.Optimizer, losses: TensorDict, max_norm: float | None = None) -> None:
    optimizer.zero_grad()
    torch.stack([each for key, each in losses.items() if key.startswith("loss")]).sum().backward()
    if max_norm:
        nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], max_norm)
    optimizer.step()


def dqn(spec: Any) -> tuple[nn.Module, int, Learn]:
    network = modules.QValueActor(nn.Sequential(features(), nn.Linear(512, spec.n)), spec=spec)
    loss = objectives.DQNLoss(network, loss_function="smooth_l1", delay_value=True, action_space=spec)
    target = objectives.HardUpdate(loss, value_network_update_interval=work.TARGET_EVERY_STEPS // work.STEPS_PER_UPDATE)
    buffer = ReplayBuffer(storage=LazyTensorStorage(work.CAPACITY), batch_size=work.BATCH_SIZE)
    optimizer = torch.optim.Adam(loss.parameters(), lr=1e-4, fused=True)

    def learn(steps: TensorDict, step: int) -> None:
        buffer.extend(steps.reshape(-1))
        for _ in range(work.ENVS // work.STEPS_PER_UPDATE if step > work.RANDOM_STEPS else 0):
            descend(optimizer, loss(buffer.sample()))
            target.step()

    return TensorDictSequential(network, modules.EGreedyModule(spec, work.EPSILON, work.EPSILON)), 1, learn


def a2c(spec: Any) -> tuple[nn.Module, int, Learn]:
    logits = TensorDictModule(nn.Linear(512, spec.n), ["hidden"], ["logits"])
    network = modules.ActorValueOperator(
        TensorDictModule(features(), ["observation"], ["hidden"]),
        modules.ProbabilisticActor(logits, ["logits"], distribution_class=torch.distributions.Categorical),
        modules.ValueOperator(nn.Linear(512, 1), ["hidden"]),
    )
    # The critic is only its head, on the features that the actor's pass leaves, so the trunk runs once.
    loss = objectives.A2CLoss(network.get_policy_operator(), network.get_value_head(), critic_coeff=0.25)
    advantage = objectives.value.GAE(gamma=0.99, lmbda=1.0, value_network=network.get_value_operator(), shifted=True)
    optimizer = torch.optim.RMSprop(loss.parameters(), lr=7e-4, eps=1e-5)

    def learn(steps: TensorDict, step: int) -> None:
        with torch.no_grad():
            advantage(steps)
        descend(optimizer, loss(steps.reshape(-1)), max_norm=0.5)

    return network.get_policy_operator(), 5, learn


def train(name: str, game: str) -> None:
    def make() -> GymWrapper:
        stacked = FrameStackObservation(AtariPreprocessing(gymnasium.make(work.gymnasium_id(game))), 4)
        return GymWrapper(stacked, categorical_action_encoding=True)

    games = SerialEnv(work.ENVS, make)
    policy, length, learn = {"dqn": dqn, "a2c": a2c}[name](games.action_spec[0])
    stopwatch, turn = Stopwatch(work.WARMUP_STEPS), work.ENVS * length
    for index, steps in enumerate(Collector(games, policy, frames_per_batch=turn), start=1):
        learn(steps, index * turn)
        stopwatch.tick(index * turn)


if __name__ == "__main__":
    train(*sys.argv[1:])
