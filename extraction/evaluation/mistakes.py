"""A system's worst mistakes, and the part of the page that shows each."""

from collections.abc import Sequence
from dataclasses import dataclass

from extraction.evaluation.outcomes import Outcome
from extraction.geometry import Box

SHOWN = 12


@dataclass(frozen=True, slots=True)
class View:
    """`window` is the part of the page to show round the labelled box and the system's."""

    page: int
    window: Box
    labelled: Box | None
    given: Box | None


def worst_mistakes(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Unflagged before flagged, wrong values before wrong boxes, critical fields first, then the most confident."""
    mistakes = [outcome for outcome in outcomes if not outcome.right or (outcome.located and outcome.iou <= 0.5)]
    mistakes.sort(key=lambda o: (o.answer.flagged, o.right, not o.field.critical, -(o.answer.confidence or 0)))
    return mistakes[:SHOWN]


def views(mistake: Outcome) -> list[View]:
    """One for each page that either box is on."""
    label, answer = mistake.label, mistake.answer
    labelled = {label.page: label.box} if label and label.page and label.box else {}
    on_page = answer.box and answer.box.clipped().area and isinstance(answer.page, int)
    given = {answer.page: answer.box.clipped()} if on_page and answer.page and answer.box else {}
    found = []
    for page in sorted(labelled | given):
        both = Box.around(boxes[page] for boxes in (labelled, given) if page in boxes)
        window = both.grown(max(0.03, (0.42 - both.width) / 2), 0.035).clipped()
        found.append(View(page, window, labelled.get(page), given.get(page)))
    return found
