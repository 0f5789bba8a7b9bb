"""Whole updates: targets, counts, precision and what the actor sees."""

import copy
from unittest import mock

import numpy as np
import pytest
import torch
from support import CARTPOLE, advance_to, small, started, tensors
from torch.testing import assert_close

from components.runtime import diagnostics, onednn
from components.runtime.model import Model, digest

TABLE = {"env.game": "toys:Cues-v0", "env.options": {"discrete": True}}


def table_of(training, index=0):
    return training.learner.models[index].masters["head.1.weight"].detach().T


def test_the_linear_update_on_one_hot_features_is_the_tabular_update():
    training = started("tabular_q", TABLE | {"optimizer.lr": 0.3, "returns.gamma": 0.5})
    table = table_of(training).numpy().copy()
    for _ in range(300):
        step = training.collector.collect(1)
        state, action, reward, after, terminal = (
            step[key].item() for key in ("observation", "action", "reward", "next_observation", "terminal")
        )
        table[state, action] += 0.3 * (reward + 0.5 * table[after].max() * (not terminal) - table[state, action])
        training.buffer.add(step)
        training.learn()
    assert table.max() > 0.9
    np.testing.assert_allclose(table_of(training), table, atol=1e-6)


def one_step(reward):
    return tensors(observation=[[0]], next_observation=[[1]], action=[1], reward_sum=[reward], discount=[0.0])


def test_the_next_action_follows_the_new_weights():
    training = started("tabular_q", TABLE | {"optimizer.lr": 1})
    for reward, action in [(5.0, 1), (-5.0, 0)]:
        training.learner.update(one_step(reward))
        assert training.collector.actor(np.zeros((1, 1), np.int64))["action"].item() == action


def test_a_replay_weight_scales_its_samples_gradient():
    training = started("tabular_q", TABLE | {"optimizer.lr": 1, "replay": "Prioritised"})
    before = table_of(training)[0, 1].item()
    training.learner.update(one_step(8.0).set("weight", torch.tensor([0.25])))
    assert table_of(training)[0, 1].item() == pytest.approx(before + 0.25 * (8 - before))


@pytest.mark.parametrize(("limit", "moved"), [(0.5, 0.5), (100, 8)])
def test_gradients_are_clipped_only_past_the_limit(limit, moved):
    training = started("tabular_q", TABLE | {"optimizer.lr": 1, "optimizer.max_grad_norm": limit})
    training.learner.update(one_step(8.0))
    assert table_of(training)[0, 1].item() == pytest.approx(moved, abs=0.02)


@pytest.mark.parametrize("envs", [1, 3, 16])
@pytest.mark.parametrize(
    ("target", "copies"),
    [({"target.every_updates": 10}, 9), ({"target": "HardCopyBySteps", "target.every_steps": 120}, 4)],
)
def test_updates_and_copies_are_counted_in_their_own_units(envs, target, copies):
    training = started("dqn", CARTPOLE | target | {"env.count": envs, "replay.warmup_steps": 96})
    with mock.patch.object(Model, "follow") as follow:
        advance_to(training, 480)
    assert (training.clock.updates, follow.call_count) == ((480 - 96) // 4, copies)


def test_a_hard_target_is_frozen_between_copies_and_a_soft_one_trails():
    hard = started("tabular_q", TABLE | {"target": "HardCopy", "target.every_updates": 2})
    soft = started("tabular_q", TABLE | {"target": "SoftCopy", "target.tau": 0.25})
    start = table_of(hard).clone()
    for training in (hard, soft):
        training.learner.update(one_step(8.0))
    assert torch.equal(table_of(hard, 1), start)
    assert_close(table_of(soft, 1), 0.75 * start + 0.25 * table_of(soft))
    hard.learner.update(one_step(8.0))
    assert torch.equal(table_of(hard, 1), table_of(hard))


def test_a_coin_flip_moves_one_network_and_acts_on_the_mean():
    training = started("tabular_q", TABLE | {"target": "CoinFlip", "loss": "DoubleQ", "optimizer": "Adam"})
    learners = []
    for _ in range(100):
        before = [table_of(training, index).clone() for index in (0, 1)]
        training.learner.update(one_step(50.0))
        (moved,) = (index for index in (0, 1) if not torch.equal(before[index], table_of(training, index)))
        learners.append(moved)
    assert 35 < sum(learners) < 65
    acted = training.collector.actor(np.zeros((1, 1), np.int64))["q"][0]
    assert_close(acted, (table_of(training, 0)[0] + table_of(training, 1)[0]) / 2)


def test_annealing_a2c_with_no_epsilon_is_a2c_bit_for_bit():
    def weights(name, **settings):
        return digest(advance_to(started(name, CARTPOLE | settings), 800).weights())

    assert weights("a2c") == weights("annealing_a2c", **{"exploration.epsilon.start": 0}) != weights("annealing_a2c")


def test_the_values_of_next_observations_are_right_across_endings():
    training = started("a2c", CARTPOLE | {"env.game": "toys:Tagged-v0", "env.count": 2})
    training.collector.kept.append("next_observation")
    rollout = training.collector.collect(30).reshape(-1)
    assert rollout["truncated"].any()
    assert_close(
        rollout["acted_next_value"], training.collector.actor.outputs(rollout["next_observation"].numpy())["value"]
    )


@pytest.fixture(scope="module")
def real_batch():
    return next(advance_to(started("dqn", {"env.game": "ms_pacman", "env.count": 2}), 400).buffer.sample())


def test_bf16_gradients_agree_with_fp32_on_real_frames(real_batch):
    gradients = {}
    for precision in ("fp32", "bf16"):
        training = started("dueling_dqn", {"env.game": "ms_pacman", "env.count": 1, "precision": precision})
        training.learner.update(real_batch.clone())
        gradients[precision] = [each.grad.flatten() for each in training.trained[0].trainable]
    for exact, rounded in zip(*gradients.values(), strict=True):
        assert rounded.dtype == torch.float32
        assert torch.cosine_similarity(exact, rounded, 0, eps=1e-20) > 0.98
        assert rounded.norm() / exact.norm() == pytest.approx(1, abs=0.05 if len(exact) > 100 else 0.1)  # few are noisy
    model = training.trained[0]
    assert model.network.trunk[1][0].weight.dtype == torch.bfloat16
    assert model.network.head.value[1].weight.dtype == torch.float32
    assert all(
        torch.equal(working, master.bfloat16()) for working, master in zip(model.rounded, model.exact, strict=True)
    )


def test_the_fast_path_updates_as_a_plain_pytorch_network_does(real_batch):
    training = started("dqn", {"env.game": "ms_pacman", "env.count": 1, "precision": "fp32", "optimizer.eps": 1e-3})
    plain, batch = training.plan.networks[0], real_batch
    optimizer = torch.optim.Adam(plain.parameters(), lr=1e-4, eps=1e-3)
    target = batch["reward_sum"] + batch["discount"] * plain(batch["next_observation"]).amax(1).detach()
    for _ in range(3):
        optimizer.zero_grad()
        torch.nn.functional.huber_loss(
            plain(batch["observation"])[torch.arange(32), batch["action"]], target
        ).backward()
        optimizer.step()
        training.learner.update(batch.clone())
    assert_close(training.weights()[0], dict(plain.state_dict()), atol=2e-7, rtol=0)


@pytest.mark.parametrize("rows", [0, 1, 7])
def test_a_rerouted_layer_has_the_plain_ones_first_and_second_derivatives(rows):
    torch.manual_seed(0)
    plain, x = torch.nn.Linear(400, 300), torch.randn(rows, 400, requires_grad=True)
    onednn.reroute(rerouted := copy.deepcopy(plain))

    def derivatives(layer):
        first = torch.autograd.grad(layer(x).tanh().sum(), [x, *layer.parameters()])
        (slope,) = torch.autograd.grad(layer(x).tanh().sum(), x, create_graph=True)
        return first, torch.autograd.grad(slope.square().sum(), layer.weight), torch.vmap(layer)(x[None])

    assert_close(derivatives(rerouted), derivatives(plain), atol=1e-4, rtol=1e-4)


def test_dead_units_are_counted():
    model = started("dqn", small("dqn", CARTPOLE | {"encoder.width": 4, "head.hidden": 0})).trained[0]
    model.network.trunk[1][1].bias.data = torch.tensor([-99.0, 99.0, 99.0, 99.0])
    assert diagnostics.dead_units(model, torch.randn(8, 1, 4))["dead_units"] == 0.25
