"""The scores, curves and verdicts of a report."""

import json
from pathlib import Path
from unittest import mock

import pytest
from made_runs import groups, make_run, make_seeds, read_csv, text_of
from matplotlib.axes import Axes

from components.lab.report import Table, command, comparison, results, write_report


def test_the_three_questions_by_hand():
    make_run("a", 4, [0] * 20 + [20] * 20)
    make_run("b", 8, [0] * 20 + [20] * 40, seed=1)
    table = results.three_questions(groups(), goal=10)
    # The mean of 20 games climbs evenly from step 200 to step 400, where the shorter run ends.
    scatter = sum((sum(n * n for n in range(20)) / games) ** 0.5 for games in (40, 60)) / 2
    assert table.rows == [["dqn", "6.00", "–", "5.00", "300", "2 of 2", "3.00", "2.83", f"{scatter:.2f}"]]
    assert results.usual_goal(groups()) == 15
    assert results.three_questions(groups(), 21).rows[0][4:6] == ["–", "0 of 2"]


def test_each_seed_gets_its_steps_to_each_goal():
    make_run("a", 4, [0] * 20 + [2000] * 20)
    make_run("b", None, [0] * 30 + [1000] * 20, "interrupted", seed=1)
    command(["runs", "--score=pong=1,500,ALE/Pong-v5=500,"])
    assert read_csv("each-seed-on-pong") == [
        {
            "Algorithm": "dqn",
            "Seed": "0",
            "Steps to 500": "250",
            "Steps to 1,500": "350",
            "Final mean ± std": "4.00 ± 3.00",
        },
        {
            "Algorithm": "dqn",
            "Seed": "1",
            "Steps to 500": "400",
            "Steps to 1,500": "",
            "Final mean ± std": "interrupted",
        },
    ]
    assert read_csv("score-efficiency-and-variance-on-pong")[0]["Steps to 1,500"] == "350"


def test_seeds_that_stop_at_a_score_are_each_drawn_up_to_it():
    for seed, games in enumerate([1000, 2000]):
        make_run(f"a{seed}", 18, [0] * games + [18] * 20, seed=seed, stop_score=18)
    with mock.patch.object(Axes, "plot", autospec=True, side_effect=Axes.plot) as plot:
        command(["runs"])
    by_steps = [(x[-1], y[-1]) for _, x, y, *_ in (call.args for call in plot.call_args_list[:2])]
    assert by_steps == [(10_200, 18), (20_200, 18)]


@pytest.mark.parametrize(("last", "steps"), [(20, [10, 20, 30]), (30, [10, 30])])
def test_the_evaluation_curve_ends_in_the_final_score(last, steps):
    rows = [{"step": step, "seconds": 1, "eval_mean": 1} for step in (10, last)]
    (make_run("a", 7, [0] * 3) / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    curve = groups()[0].runs[0].evaluations
    assert (curve.step.tolist(), curve.score[-2:].tolist()) == (steps, [1, 7])


@pytest.mark.parametrize(
    ("ahead", "behind", "sticky", "obstacle"),
    [
        ([20], [-20], 0.0, "too few seeds"),
        ([18, 19, 20], [1, 2, 3], 0.0, "too few seeds"),
        ([3, 5, 7, 9, 11], [1, 2, 4, 6, 8], 0.0, "the gap may be chance"),
        ([17, 18, 19, 20], [1, 2, 3, 4], 0.25, "the protocols differ"),
        ([17, 18, 19, 20], [1, 2, 3, 4], 0.0, None),
    ],
)
def test_a_winner_is_named_only_on_evidence(ahead, behind, sticky, obstacle):
    make_seeds("a2c", behind, sticky=sticky)
    make_seeds("dqn", ahead)
    [match] = found = comparison.matches(groups())
    assert (match.first, match.obstacle) == ("dqn", obstacle and f"No winner: {obstacle}")
    assert (comparison.verdict(found) == "dqn outscores a2c by more than chance.") == (obstacle is None)


def test_an_algorithm_cannot_win_by_losing_its_failures():
    make_seeds("a2c", [1, 2, 3, 4])
    make_seeds("dqn", [17, 18, 19, 20])
    make_run("diverged", status="failed", seed=9)
    assert comparison.matches(groups())[0].obstacle == "No winner: failed runs are left out"


def test_a_comparison_over_games_writes_its_numbers():
    make_seeds("dqn", [14.6] * 3)
    make_seeds("dqn", [29.6, 59.2, 88.8], "freeway")
    make_seeds("dqn", [0], "qbert")
    make_seeds("a2c", [-20.7] * 3)
    make_seeds("a2c", [0, 7.4, 14.8], "freeway")
    page = write_report([Path("runs")], Path("report.html"), tables=[Table("EDM", ["Game"], [["pong"]])])
    assert "dqn outscores a2c by more than chance." in text_of(page)
    assert read_csv("game-by-algorithm")[0] == {"Game": "freeway", "a2c": "7.4", "dqn": "59.2"}
    assert read_csv("human-normalised-scores")[1] == {
        "Game": "pong",
        "Random": "-20.7",
        "Human": "14.6",
        "a2c": "0",
        "dqn": "1",
    }
    iqms = {row["Algorithm"]: float(row["IQM"]) for row in read_csv("aggregate-scores")}
    assert iqms == pytest.approx({"dqn": (1 + 1 + 1 + 2) / 4, "a2c": 0.25 / 4})  # qbert is not shared
    assert read_csv("edm") == [{"Game": "pong"}]
    assert Path("report_files/interquartile-mean.png").read_bytes().startswith(b"\x89PNG")
    assert Path("report_files/interquartile-mean.pdf").read_bytes().startswith(b"%PDF")


def test_a_score_just_under_random_play_is_not_minus_zero():
    make_seeds("dqn", [147.9], "space_invaders")
    table = comparison.normalised_table(comparison.normalised(groups()))
    assert table.rows == [["space_invaders", "148.0", "1,668.7", "0.0%"]]
