"""The report: a folder with index.html, figures.json and the pages on which the worst mistakes are drawn."""

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import jinja2
from PIL import Image

from extraction.documents import Refused, open_pages
from extraction.errors import SetupError
from extraction.evaluation.cautions import cautions
from extraction.evaluation.figures import FIGURES, figures
from extraction.evaluation.flagging import error_curve
from extraction.evaluation.mistakes import fault, views, worst_mistakes
from extraction.evaluation.outcomes import Outcome
from extraction.evaluation.scorecard import System
from extraction.pipeline import Extractor, fetch_models


@dataclass(frozen=True, slots=True)
class Picture:
    path: str
    width: int
    height: int


def write_report(folder: Path, labelled_set: Path, systems: Sequence[System]) -> None:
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
        title=labelled_set.resolve().name,
        systems=systems,
        documents=len({outcome.file for outcome in systems[0].final.outcomes}),
        cautions=[sentence for system in systems for sentence in cautions(system)],
        curves=curves,
        most_error=_axis_top(max((curve[0][1] for curve in curves if curve), default=0)),
        mistakes=mistakes,
        pictures=_save_pictures(folder, labelled_set, mistakes),
        FIGURES=FIGURES,
        figures=figures,
        views=views,
        fault=fault,
    )
    (folder / "index.html").write_text(html, encoding="utf-8", errors="replace")


def _save_pictures(
    folder: Path, labelled_set: Path, mistakes: Mapping[str, Sequence[Outcome]]
) -> dict[tuple[str, int], Picture]:
    wanted: dict[str, set[int]] = {}
    for outcomes in mistakes.values():
        for mistake in outcomes:
            for view in views(mistake):
                wanted.setdefault(mistake.file, set()).add(view.page)
    (folder / "pages").mkdir(exist_ok=True)
    pictures: dict[tuple[str, int], Picture] = {}
    extractor = Extractor()
    for file, numbers in wanted.items():
        for number, image in _upright_pages(extractor, labelled_set / file, numbers):
            pictures[file, number] = picture = Picture(f"pages/{len(pictures) + 1}.jpg", *image.size)
            image.save(folder / picture.path, quality=85)
    return pictures


def _upright_pages(extractor: Extractor, path: Path, numbers: Collection[int]) -> Iterator[tuple[int, Image.Image]]:
    """Those that can be had. Predictions can be scored without the documents or the models."""
    with suppress(Refused, OSError, SetupError):
        for number, page in enumerate(open_pages(path.read_bytes()), 1):
            if number in numbers:
                fetch_models()
                yield number, extractor.upright(page)


def _axis_top(largest: float) -> float:
    """A round number that five ticks divide evenly."""
    unit = 10 ** math.floor(math.log10(largest or 1))
    return next(step * unit for step in (1, 2, 2.5, 5, 10) if step * unit >= largest)
