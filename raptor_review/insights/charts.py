"""Charts, as the geometry of an SVG. They are drawn on the server, so they need no script and they print."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

WIDTH, HEIGHT = 600, 220
LEFT, RIGHT, TOP, BOTTOM = 46, 578, 10, 194
MOST_LABELS = 7


class Style(StrEnum):
    BARS = "bars"
    LINE = "line"
    DASHES = "dashes"


@dataclass(frozen=True, slots=True)
class Series:
    """A value of None is a step with nothing to measure. `tone` names a colour in the style sheet."""

    name: str
    values: Sequence[float | None]
    style: Style
    tone: str


@dataclass(frozen=True, slots=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True, slots=True)
class Shape:
    series: Series
    path: str
    dots: str = ""


@dataclass(frozen=True, slots=True)
class Drawing:
    across: tuple[Tick, ...]
    up: tuple[Tick, ...]
    shapes: tuple[Shape, ...]

    width, height, left, right = WIDTH, HEIGHT, LEFT, RIGHT


def draw(labels: Sequence[str], series: Sequence[Series]) -> Drawing:
    """Bars are stacked, lines are drawn over them, and the scale starts at zero."""
    bars = [one for one in series if one.style == Style.BARS]
    lines = [one for one in series if one.style != Style.BARS]
    stacks = [sum(one.values[index] or 0 for one in bars) for index in range(len(labels))]
    marks = scale_to(max([*stacks, *(value or 0 for one in lines for value in one.values)]))
    slot = (RIGHT - LEFT) / len(labels)
    xs = [round(LEFT + slot * (index + 0.5), 1) for index in range(len(labels))]

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value / marks[-1], 1)

    shapes = []
    floors = [0.0] * len(labels)
    half = min(slot * 0.38, 24)
    for one in bars:
        tops = [floor + (value or 0) for floor, value in zip(floors, one.values, strict=True)]
        path = "".join(
            f"M{x - half:.1f} {y(floor)}V{y(top)}H{x + half:.1f}V{y(floor)}Z"
            for x, floor, top in zip(xs, floors, tops, strict=True)
            if top > floor
        )
        shapes.append(Shape(one, path))
        floors = tops
    for one in lines:
        points = [f"{x} {y(value)}" for x, value in zip(xs, one.values, strict=True) if value is not None]
        dots = "".join(f"M{point}h0" for point in points) if one.style == Style.LINE else ""
        shapes.append(Shape(one, "M" + "L".join(points) if points else "", dots))

    labelled = range(len(labels) - 1, -1, -math.ceil(len(labels) / MOST_LABELS))
    return Drawing(
        across=tuple(Tick(xs[index], labels[index]) for index in reversed(labelled)),
        up=tuple(Tick(y(mark), f"{mark:,}") for mark in marks),
        shapes=tuple(shapes),
    )


def scale_to(highest: float) -> list[int]:
    """Round whole numbers from zero, reaching `highest` in at most five steps."""
    power = 10 ** math.floor(math.log10(max(highest / 5, 1)))
    step = next(power * factor for factor in (1, 2, 5, 10) if 5 * power * factor >= highest)
    return [step * index for index in range(max(math.ceil(highest / step), 1) + 1)]
