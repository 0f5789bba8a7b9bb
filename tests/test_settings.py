"""Flags and settings, as people type them."""

import json
from dataclasses import dataclass, replace
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import recipe, recipe_names

from components import heads, schedules
from recipes import dqn
from registry import Range, Recipe, Refusal, configure, flags, flatten
from registry.component import registered
from registry.fields import help_of, settings_of
from registry.settings import restore


def typed(*arguments):
    return configure(dqn.recipe, flags.parse(arguments))


@pytest.mark.parametrize("text", ["5e6", "5_000_000", "5000000.0", "5,000,000", "5M", "5000k", " 5E+06 "])
def test_whole_numbers_in_any_spelling(text):
    steps = typed(f"--replay.capacity={text}").replay.capacity
    assert (steps, type(steps)) == (5_000_000, int)


def test_hyphens_case_and_spaces_do_not_matter():
    clean = typed("--replay.batch_size=64", "--loss=DoubleQ", "--precision=fp32", "--stop_score=-15")
    assert typed("--Replay.Batch-Size", "64.0", "--loss", "double-q", "—precision=FP32", "--stop-score", "-15") == clean


def test_what_a_sweep_agent_sends():
    made = typed("--optimizer.lr=1e-05", "--env.clip_rewards=False", "--loss.huber_delta=None", "--steps=1000000.0")
    assert (made.optimizer.lr, made.env.clip_rewards, made.loss.huber_delta, made.steps) == (1e-5, False, None, 10**6)


def test_a_swapped_part_keeps_only_the_settings_that_it_shares():
    made = configure(
        typed("--head.hidden=64", "--optimizer.eps=0.5"), {"head": "dueling", "optimizer": "TensorFlowRMSProp"}
    )
    assert made.head == heads.Dueling(hidden=64)
    assert (made.optimizer.lr, made.optimizer.eps) == (7e-4, 1e-5)


def test_a_number_and_a_schedule_stand_in_for_each_other():
    made = typed("--exploration.epsilon=0.1", "--optimizer.lr=LinearOverRun")
    assert (made.exploration.epsilon, made.optimizer.lr) == (0.1, schedules.LinearOverRun(start=1e-4, end=0))


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--optimiser.lr=1", "Did you mean --optimizer.lr"),
        ("--lr=1", "--optimizer.lr"),
        ("--head=Duelling", "Did you mean Dueling"),
        ("--target.tau=0.1", "--target=SoftCopy"),
        ("--steps=2.5", "whole number"),
        ("--steps=-1", "at least 1"),
        ("--steps=1e999999999", "whole number"),
        ("--steps", "whole number"),
        ("--returns.gamma=1.5", "at most 1"),
        ("--returns.gamma=0,99", "takes a number"),
        ("--optimizer.lr=nan", "takes a number"),
        ("--optimizer.lr=inf", "takes a number"),
        ("--exploration.epsilon.end=2", "schedule reaches 2"),
        ("--precision=fp16", "auto or fp32 or bf16"),
        ("--env.count=100000", "at most 1,024"),
        ("--eval=0", "--eval.episodes"),
        ("pong", "not a flag"),
    ],
)
def test_a_bad_flag_names_its_cause(argument, message):
    with pytest.raises(Refusal, match=message):
        typed(argument)


def test_a_type_statement_gives_a_setting_its_kind_and_range():
    type Width = Annotated[int, Range(1, 64)]
    type Maybe[T] = T | None
    type Whole = int

    @dataclass(frozen=True)
    class Options:
        width: Maybe[Width] = None
        narrow: Annotated[Width, Range(0, 8)] = 1
        sizes: tuple[Whole, ...] = (8, 8)

    assert configure(Options(), {"width": "32", "sizes": "4,2"}) == Options(32, 1, (4, 2))
    with pytest.raises(Refusal, match="at least 1 and at most 8"):
        configure(Options(), {"narrow": "30"})
    with pytest.raises(Refusal, match="at most 64"):
        configure(Options(), {"width": "65"})


def test_every_fault_is_reported_at_once():
    with pytest.raises(Refusal) as refusal:
        typed("--steps=0", "--head=Nope", "--head.hidden=1", "--env.game=pongg", "--sed=1")
    assert len(refusal.value.faults) == 4


def test_a_flag_given_twice_must_agree():
    assert typed("--seed=1", "--seed", "1").seed == 1
    with pytest.raises(Refusal, match="as 1 and as 2"):
        typed("--seed=1", "--seed=2")


def test_values_written_in_a_recipe_file_are_checked_too():
    assert configure(replace(dqn.recipe, steps=5e6), {}).steps == 5_000_000
    with pytest.raises(Refusal, match="needs a Loss part"):
        configure(replace(dqn.recipe, loss=heads.Q()), {})


@pytest.mark.parametrize("name", recipe_names())
def test_five_round_trips_change_no_setting(name):
    made = original = recipe(name)
    for _ in range(5):
        made = restore(Recipe, json.loads(json.dumps(flatten(made))))
    assert made == original
    assert typed(*(f"--{key}={flags.show(value)}" for key, value in flatten(original).items())) == original


@given(st.sampled_from([key for key in flatten(dqn.recipe) if key != "env"]), st.text(max_size=12))
def test_any_text_is_either_taken_or_refused(key, text):
    try:
        assert key in flatten(configure(dqn.recipe, {key: text}))
    except Refusal as refusal:
        assert key in str(refusal)


def test_every_setting_of_ours_has_help():
    ours = [cls for cls in registered() if cls.__module__.startswith("components.")]
    assert [(cls, name) for cls in ours for name in settings_of(cls) if not help_of(cls, name)] == []
    assert "--replay.batch_size=32\n        Samples in each update." in flags.help_text(dqn.recipe)
