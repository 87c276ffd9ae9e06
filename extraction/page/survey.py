"""What was found on one page, in the pixels of the levelled page."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from extraction.geometry import Box
from extraction.page.content import MarkKind


@dataclass(frozen=True)
class Strip:
    """A reader's view of a line: at each step, where it was and the chance of each character."""

    xs: np.ndarray
    chances: np.ndarray

    def between(self, left: float, right: float) -> np.ndarray:
        return self.chances[(self.xs >= left) & (self.xs < right)]


@dataclass(eq=False)
class Run:
    """Words in one ink on one line. A run from a PDF's own text has no strip, since there is nothing to doubt."""

    box: Box
    hand: bool
    strip: Strip | None = None


@dataclass(frozen=True, eq=False)
class Word:
    """`edges` are the x of each boundary between characters, the outer two included. `weight` is stroke width.

    `hand` is the chance that it is handwritten.
    """

    text: str
    box: Box
    run: Run
    edges: tuple[float, ...]
    sure: float = 1.0
    weight: float = 2.0
    hand: float = 0.0


@dataclass(frozen=True, eq=False)
class Mark:
    """`sure` is the chance that the kind is right, and `ticked` the chance that it is an answer."""

    kind: MarkKind
    box: Box
    sure: float = 1.0
    ticked: float = 0.0


@dataclass(frozen=True)
class Survey:
    """`image` is None only for the pages that training takes straight from the generator."""

    words: list[Word]
    marks: list[Mark]
    across: list[Box]
    down: list[Box]
    to_page: np.ndarray = field(default_factory=lambda: np.eye(3))
    image: np.ndarray | None = None

    def on_page(self, boxes: list[Box]) -> Box:
        """One box round these, in fractions of the stored page."""
        return Box.around(moved(box, self.to_page) for box in boxes).clipped()


def moved(box: Box, transform: np.ndarray) -> Box:
    corners = np.array([[(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)]], np.float64)
    points = cv2.perspectiveTransform(corners, transform)[0]
    return Box(*points.min(0).tolist(), *points.max(0).tolist())


def even_edges(text: str, box: Box) -> tuple[float, ...]:
    return tuple(box.left + box.width * place / len(text) for place in range(len(text) + 1))


def stroke_width(darkness: np.ndarray) -> float:
    """Twice the ink's area over its outline, which blur hardly changes. `darkness` runs from 0 to 1."""
    padded = cv2.copyMakeBorder(darkness, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    outline = np.abs(np.diff(padded, axis=0)).sum() + np.abs(np.diff(padded, axis=1)).sum()
    return float(2 * darkness.sum() / max(outline, 1))
