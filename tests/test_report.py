"""Writing a report's page, by command and at the end of a run."""

import re
from pathlib import Path

import matplotlib
import pytest
from made_runs import links_of, make_run, make_seeds, read_csv, text_of
from support import CARTPOLE, QUIET, as_flags, recipe

from components.lab import resume, train, training
from components.lab.report import Table, command, runs, write_report
from components.runtime.config import Origin
from components.runtime.folder import RunFolder
from registry import Refusal


def test_users_names_stay_text_and_every_link_works_offline():
    name = r"=<script>alert(1)</script> $\bad{$ _50% 日本"
    path = make_run(
        "é #1?", 1, [1, 2, 3], recipe=name, env__game="../<b>g</b>", head="<i>", graph=[["head", "<u>", "loss"]]
    )
    (path / "videos").mkdir()
    (video := RunFolder(path).video_path(30)).write_bytes(b"")
    with matplotlib.rc_context({"text.usetex": True}):  # a user's own settings neither apply nor change
        page = write_report([path], Path("my pages/a #b.html"), title="</title><script>")
        assert matplotlib.rcParams["text.usetex"]
    assert not re.search("<(script|b|i|u)>", page.read_text("utf-8"))
    assert name in text_of(page)
    assert read_csv("runs", "my pages/a #b_files")[0]["Algorithm"] == "'" + name
    assert {link.resolve() for link in links_of(page)} == {video.resolve()} | {
        each.resolve() for each in Path("my pages/a #b_files").glob("[!.]*")
    }


def test_empty_failed_live_and_damaged_runs_share_a_page():
    make_run("empty", status=None, recipe="new")
    make_run("failed", None, [1, None], "failed", recipe="broken")
    with (make_run("deep/live", None, [1, 2, 3], "running") / "episodes.jsonl").open("a") as log:
        log.write('{"step": 40, "sec')
    (make_run("damaged", seed=5) / "episodes.jsonl").write_text("[1]\n")
    (make_run("cut", seed=6) / "config.json").write_text("{")
    Path("runs/loop").symlink_to(Path("runs").resolve())
    Path("nothing").mkdir()
    command(["runs", "runs/empty", "nothing"])
    statuses = {row["Folder"]: (row["Status"], row["Steps"]) for row in read_csv("runs")}
    assert statuses == {"failed": ("failed", "20"), "deep/live": ("unfinished", "30"), "empty": ("unfinished", "0")}
    text = text_of("report.html")
    assert text.count("Left out:") == 3
    assert "failed failed: the weights were not finite" in text
    assert "No winner is claimed" in text


def test_only_an_earlier_reports_files_are_replaced():
    make_run("a", 1)
    Path("report_files").mkdir()
    Path("report_files/runs.csv").write_text("mine")
    write_report([Path("runs")], Path("report.html"), tables=[Table("Stale", ["a"], [])])
    Path("report_files_2/edm.md").write_text("mine")
    write_report([Path("runs")], Path("report.html"))
    assert not Path("report_files_2/stale.csv").exists()
    write_report([Path("runs")], Path("report.html"), tables=[Table("EDM", ["a"], [])])
    assert Path("report_files_3/edm.md").exists()
    assert Path("report_files/runs.csv").read_text() == Path("report_files_2/edm.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the runs"),
        (["absent"], "absent is not a folder"),
        (["site"], "site holds no run"),
        (["runs", "--out=site/index.html"], "is not a report"),
        (["runs", "--out=site"], "ends in .html"),
        (["runs", "--out=runs/a/config.json"], "ends in .html"),
        (["runs", "--out=site/index.html/a.html"], "cannot write"),
        (["runs", "--out"], "--out needs a value"),
        (["runs", "--published="], "--published needs a value"),
        (["runs", "--titel=x"], "Did you mean --title"),
        (["runs", "--score=high"], "--score takes a number"),
        (["runs", "--score=0,pong=18"], "pong=0,pong=18"),
        (["runs", "--published=absent.csv"], "cannot read absent.csv"),
        (["runs", "--score=pongg=1"], "Did you mean pong"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(arguments, message):
    make_run("a", 1)
    Path("site").mkdir()
    for name in ("index.html", "config.json"):
        Path("site", name).write_text("mine")
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    with pytest.raises(Refusal, match=message):
        command(arguments)
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def test_too_many_runs_are_refused(monkeypatch):
    monkeypatch.setattr(runs, "MOST_RUNS", 1)
    make_seeds("dqn", [1, 2])
    with pytest.raises(Refusal, match="that is 2 runs"):
        command(["runs"])


def test_flags_as_people_type_them(capsys):
    make_run("a", 1)
    command(["--Out", "x.HTML", "runs/", "—title=Mine", "--score", "Pong=-1.5e1"])
    assert capsys.readouterr().out == "x.HTML\n"
    assert "Steps to -15" in text_of("x.HTML")
    command(["--help"])
    assert "--out=report.html" in capsys.readouterr().out


SHORT = CARTPOLE | {"steps": 400, "run_dir": "run", "log.every_steps": 100, "eval.final_episodes": 3}


def test_a_run_leaves_a_report_and_a_resume_renews_it():
    folder = train(recipe("a2c", SHORT | {"eval.every_steps": 200, "eval.episodes": 2}), name="a2c")
    page = folder.path / "report.html"
    assert 'alt="CartPole-v1: evaluation by steps"' in page.read_text("utf-8")
    assert "env → returns" in text_of(page)
    assert links_of(page) == []
    final = resume("run", {"steps": 800}).summary()["final"]
    assert f"{final['mean']:.2f} ± {final['std']:.2f}" in text_of(page)
    assert "Steps800" in text_of(page)


def test_a_fault_in_the_report_does_not_fail_the_run(monkeypatch, capsys):
    monkeypatch.setattr(training, "write_report", lambda *_, **__: 1 / 0)
    training.run_command(recipe("a2c", SHORT), Origin("a2c"), as_flags(QUIET))
    assert RunFolder("run").summary()["status"] == "finished"
    assert "To try again: rl-recipes report run" in capsys.readouterr().err
