"""Putting a report together."""

import base64
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from components.envs.atari_names import game_key
from components.lab.report import drawings, output, results
from components.lab.report.cautions import cautions
from components.lab.report.groups import Group, group_runs
from components.lab.report.published import beside, read_published
from components.lab.report.runs import load
from components.lab.report.tables import Table, count, few
from registry import Refusal, names

log = logging.getLogger("rl_recipes")
type Goals = float | Mapping[str, float | Sequence[float]]


def write_report(
    runs: Sequence[Path],
    out: Path,
    *,
    title: str | None = None,
    labels: Mapping[Path, str] | None = None,
    tables: Sequence[Table] = (),
    goals: Goals | None = None,
    published: str | Path | None = None,
    side_files: bool = True,
) -> Path:
    """Write one page about the runs in or under `runs`, and return its path.

    `labels` names the algorithm of a run, in place of its recipe's name. `tables` are shown after the results.
    `goals` is the score for "steps to a score", for all games or by game, where it may be a list. `published` is a CSV
    file of scores to show beside the final ones. With `side_files`, the tables and figures are also written to a
    folder beside the page.
    """
    out = Path(out).expanduser()
    try:
        output.check_page(out)
        theirs = read_published(Path(published)) if published else None
        loaded, skipped = load(runs)
        for sentence in skipped:
            log.warning("Left out of the report: %s", sentence)
        groups = group_runs(loaded, labels or {})
        finals = results.final_scores(groups)
        finals = beside(finals, theirs) if theirs else finals
        content = _content(groups, out.resolve(), _goals_by_game(goals, groups), side_files)
        content |= {"title": title or _title(groups), "cautions": cautions(groups, skipped)}
        content |= {"finals": finals, "extras": tables}
        _write(content, out.resolve(), side_files)
    except OSError as error:
        raise Refusal(f"cannot write the report to {out} ({error}). Choose another --out.") from None
    return out


def _goals_by_game(goals: Goals | None, groups: Sequence[Group]) -> dict[str, list[float]]:
    games = sorted({group.game for group in groups})
    if not isinstance(goals, Mapping):
        return {} if goals is None else {game: [goals] for game in games}
    if unknown := [name for name in goals if game_key(name) not in map(game_key, games)]:
        raise Refusal(*(f"--score: no run here plays {name!r}. {names.hint(name, games)}" for name in unknown))
    found: dict[str, set[float]] = {}
    for name, scores in goals.items():
        found.setdefault(game_key(name), set()).update(np.ravel(scores).tolist())
    return {game: sorted(found[game_key(game)]) for game in games if game_key(game) in found}


def _title(groups: Sequence[Group]) -> str:
    def one_or_count(each: set[str], noun: str) -> str:
        return each.pop() if len(each) == 1 else count(len(each), noun)

    labels, games = {group.label for group in groups}, {group.game for group in groups}
    return f"{one_or_count(labels, 'algorithm')} on {one_or_count(games, 'game')}"


def _content(groups: list[Group], page: Path, goals: dict[str, list[float]], with_pdf: bool) -> dict[str, Any]:
    from components.lab.report import sections  # it imports matplotlib

    painter = sections.Painter(sections.colours(groups), with_pdf)
    runs = [run for group in groups for run in group.runs + group.repeats]
    alone = runs[0] if len(runs) == 1 else None
    return {
        "groups": groups,
        "runs": runs,
        "alone": alone,
        "headline": alone and results.mean_and_std(groups[0]),
        "sparks": drawings.sparks(alone) if alone else [],
        "colours": painter.colours,
        "by_game": results.by_game(groups),
        "comparison": sections.comparison_section(groups, painter),
        "games": sections.game_sections(groups, painter, page, goals),
        "graphs": drawings.graphs(groups),
        "settings": results.settings(groups),
        "run_list": results.run_list(groups),
    }


def _write(content: dict[str, Any], out: Path, side_files: bool) -> None:
    import jinja2

    files, links = output.SideFiles(), {}
    if side_files:
        comparison, games = content["comparison"], content["games"]
        tables = [content["finals"], content["by_game"], *content["extras"], *comparison.tables]
        tables += [table for game in games for table in game.tables]
        for table in [*tables, *content["settings"], content["run_list"]]:
            texts = {"md": table.markdown(), "csv": table.csv(), "tex": table.latex()}
            links[id(table)] = files.add(
                table.title, {key: text.encode(errors="replace") for key, text in texts.items()}
            )
        for picture in [*comparison.pictures, *(each for game in games for each in game.curves + game.games)]:
            links[id(picture)] = files.add(picture.title, {"png": picture.png, "pdf": picture.pdf})
    folder = files.folder_for(out)

    def downloads(item: object) -> list[tuple[str, str]]:
        found = links.get(id(item), [])
        return [(name.rpartition(".")[2], quote(f"{folder.name}/{name}", errors="surrogateescape")) for name in found]

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    html = environment.get_template("page.html").render(
        content, downloads=downloads, plural=count, few=few, generator=output.GENERATOR, shape=drawings
    )
    if side_files:
        files.write(folder)
    output.write_page(out, html)
