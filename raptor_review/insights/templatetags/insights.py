from dataclasses import dataclass
from datetime import date

from django import template

from raptor_review.insights.lists import clock_day
from raptor_review.insights.reports import Cell, Report

TOP_ROWS = 8

register = template.Library()
register.filter("clock_day", clock_day)


@dataclass(frozen=True, slots=True)
class Shown:
    """`bar` is the cell's share of the largest in its column, in a column that ranks the rows."""

    text: str
    is_number: bool
    bar: str = ""


@register.filter
def headings(report: Report) -> list[Shown]:
    return [Shown(name, _is_number(report.rows[0][index])) for index, name in enumerate(report.columns)]


@register.filter
def is_folded(report: Report) -> bool:
    return bool(report.drawing or (report.ranked_by and len(report.rows) > TOP_ROWS))


@register.filter
def first_cells(report: Report) -> list[list[Shown]]:
    return cells(report, TOP_ROWS if is_folded(report) else None)


@register.filter
def cells(report: Report, most: int | None = None) -> list[list[Shown]]:
    rows, ranked = report.rows[:most], report.ranked_by
    top = rows[0][ranked] if rows and ranked else None
    return [[_shown(cell, top if index == ranked else None) for index, cell in enumerate(row)] for row in rows]


def _is_number(cell: Cell) -> bool:
    return not isinstance(cell, str | date)


def _shown(cell: Cell, top: Cell) -> Shown:
    if isinstance(cell, int | float):
        return Shown(f"{cell:,}", True, f"{cell / (top or 1):.0%}" if isinstance(top, int) else "")
    return Shown(f"{cell:%d-%b-%Y}" if isinstance(cell, date) else cell or "–", _is_number(cell))
