"""The report: a folder with index.html, figures.json and the pages on which the worst mistakes are drawn."""

import json
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from PIL import Image

from extraction.evaluation.cautions import cautions
from extraction.evaluation.figures import FIGURES, figures
from extraction.evaluation.flagging import error_curve
from extraction.evaluation.mistakes import views, worst_mistakes
from extraction.evaluation.outcomes import Outcome
from extraction.evaluation.scorecard import System

PageSource = Callable[[str, Collection[int]], Iterator[tuple[int, Image.Image]]]
"""Given a document's file and some page numbers, those of the pages that can be had, upright."""


@dataclass(frozen=True, slots=True)
class Picture:
    path: str
    width: int
    height: int


def write_report(folder: Path, title: str, systems: Sequence[System], pages: PageSource) -> None:
    everything = {system.final.name: system.to_json() for system in systems}
    (folder / "figures.json").write_text(json.dumps(everything, indent=1), encoding="utf-8")
    mistakes = {system.final.name: worst_mistakes(system.final.outcomes) for system in systems}
    curves = [error_curve(system.final.outcomes) for system in systems]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("extraction.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("report.html.jinja").render(
        title=title,
        systems=systems,
        cautions=[sentence for system in systems for sentence in cautions(system)],
        curves=curves,
        most_error=_axis_top(max((curve[0][1] for curve in curves if curve), default=0)),
        mistakes=mistakes,
        pictures=_save_pictures(folder, mistakes, pages),
        FIGURES=FIGURES,
        figures=figures,
        views=views,
        as_json=lambda value: json.dumps(value, ensure_ascii=False),
    )
    (folder / "index.html").write_text(html, encoding="utf-8", errors="replace")


def _save_pictures(
    folder: Path, mistakes: Mapping[str, Sequence[Outcome]], pages: PageSource
) -> dict[tuple[str, int], Picture]:
    wanted: dict[str, set[int]] = {}
    for outcomes in mistakes.values():
        for mistake in outcomes:
            for view in views(mistake):
                wanted.setdefault(mistake.file, set()).add(view.page)
    (folder / "pages").mkdir(exist_ok=True)
    pictures: dict[tuple[str, int], Picture] = {}
    for file, numbers in wanted.items():
        for number, image in pages(file, numbers):
            pictures[file, number] = picture = Picture(f"pages/{len(pictures) + 1}.jpg", *image.size)
            image.save(folder / picture.path, quality=85)
    return pictures


def _axis_top(largest: float) -> float:
    """A round number that five ticks divide evenly."""
    unit = 10 ** math.floor(math.log10(largest or 1))
    return next(step * unit for step in (1, 2, 2.5, 5, 10) if step * unit >= largest)
