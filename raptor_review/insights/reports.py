"""A report is one table of figures. Its chart and its CSV are made from the same numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from django.utils.dateformat import format as format_date

from extraction.evaluation.figures import Share
from raptor_review.insights.charts import Drawing, Series, draw
from raptor_review.insights.days import Period

Cell = str | int | float | date | None


@dataclass(frozen=True, slots=True)
class Report:
    """`finding` is what the figures say, in a sentence, and `basis` is what they were measured on."""

    name: str
    title: str
    finding: str
    basis: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    drawing: Drawing | None = None
    # The column that is drawn as a bar beside each row, in a table that is a ranking.
    ranked_by: int | None = None


def charted(
    name: str, title: str, finding: str, basis: str, steps: Sequence[Period], series: Sequence[Series]
) -> Report:
    columns = ("From", "To", *(one.name for one in series))
    rows = [(step.first, step.last, *(one.values[index] for one in series)) for index, step in enumerate(steps)]
    labels = [format_date(step.last, "j M") for step in steps]
    return Report(name, title, finding, basis, columns, rows, draw(labels, series))


def percent(share: Share) -> float | None:
    return None if share.percent is None else round(share.percent, 1)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
