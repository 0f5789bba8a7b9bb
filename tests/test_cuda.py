"""The same parts on a GPU. These skip where there is none."""

import pytest
import torch
from support import CARTPOLE, advance_to, as_flags, python, recipe, recipe_names, small, started

from components import losses
from components.lab import resume, train
from components.runtime import capture
from registry import component

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
PONG = {"env.game": "pong", "steps": 120, "device": "cuda"}


@pytest.mark.parametrize("name", [name for name in recipe_names() if name != "tabular_q"])
def test_every_recipe_resumes_exactly(name):
    made = recipe(name, small(name, PONG))
    stopped = train(made, {"stop_steps": 60})
    whole = train(made).summary()
    assert resume(stopped.path, {"stop_steps": None}).summary()["weights_sha256"] == whole["weights_sha256"]


def test_updates_agree_with_the_cpus():
    settings = small("dueling_dqn", CARTPOLE | {"exploration.epsilon": 1})
    del settings["exploration.epsilon.steps"]
    cpu, cuda = (advance_to(started("dueling_dqn", settings | {"device": each}), 120) for each in ("cpu", "cuda"))
    torch.testing.assert_close(cuda.weights(), cpu.weights(), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["dqn", "linear_double_q", "rainbow", "qr_dqn", "a2c", "ppo", "pqn", "quick"])
def test_graphs_are_captured_and_change_nothing(name):
    def weights(captured):
        training = started(name, small(name, PONG | {"precision": "fp32"}))
        training.learner.graphs = training.learner.graphs if captured else None
        advance_to(training, 120)
        assert not captured or training.learner.graphs.graphs
        return training.weights()

    torch.testing.assert_close(weights(captured=True), weights(captured=False), atol=1e-5, rtol=0)


def test_evaluation_does_not_move_the_noise_in_the_graphs():
    plain = recipe("rainbow", small("rainbow", PONG | {"env.max_game_frames": 200}))
    evaluated = train(plain, {"eval.every_steps": 45, "eval.episodes": 2, "log.every_steps": 15})
    assert evaluated.summary()["weights_sha256"] == train(plain).summary()["weights_sha256"]


@component
class ReadsBack(losses.QLearning):
    """Scales its loss by a number that it fetches from the device."""

    def __call__(self, data, context):
        super().__call__(data, context)
        data["loss"] = data["loss"] * (1 + data["q"].detach().abs().max().item())


def test_a_loss_that_reads_a_value_back_runs_without_a_graph():
    def trained(device):
        settings = small("dqn", CARTPOLE | {"loss": "ReadsBack", "device": device})
        return advance_to(started("dqn", settings), 120)

    cpu, cuda = trained("cpu"), trained("cuda")
    assert not cuda.learner.graphs.graphs
    torch.testing.assert_close(cuda.weights(), cpu.weights(), atol=1e-4, rtol=1e-3)


def test_a_run_gives_no_warning():
    result = python("-m", "recipes.dqn", *as_flags(small("dqn", PONG)))
    assert result.returncode == 0 and "Warning" not in result.stderr


def test_an_update_never_waits_for_the_device():
    training = advance_to(started("dueling_dqn", small("dueling_dqn", PONG)), 120)
    updates = training.clock.updates
    with capture.refusing_to_wait():
        training.learner.update(next(training.buffer.sample()))
    assert training.clock.updates == updates + 1


def test_a_run_moves_from_the_gpu_to_the_cpu():
    stopped = train(recipe("dqn", small("dqn", PONG)), {"stop_steps": 60})
    moved = resume(stopped.path, {"stop_steps": None, "device": "cpu"})
    assert (moved.config()["machine"]["device"], moved.summary()["updates"]) == ("cpu", (120 - 30) // 4)
