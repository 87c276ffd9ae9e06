"""What more review would buy: the errors that are left as more fields are sent to a person."""

from collections.abc import Sequence
from itertools import groupby

from extraction.evaluation.outcomes import Outcome


def error_curve(outcomes: Sequence[Outcome]) -> list[tuple[float, float]]:
    """Points of (share flagged, share wrong and not flagged), in percent.

    The system's own flags are taken first, so the curve passes through its figures; then the least confident fields.
    Fields that it cannot tell apart are taken together.
    """
    if not outcomes:
        return []
    flagged, wrong = 0, sum(not outcome.right for outcome in outcomes)
    counts = [(flagged, wrong)]
    for _, group in groupby(sorted(outcomes, key=_turn), key=_turn):
        for outcome in group:
            flagged += 1
            wrong -= not outcome.right
        counts.append((flagged, wrong))
    return [(100 * flagged / len(outcomes), 100 * wrong / len(outcomes)) for flagged, wrong in counts]


def _turn(outcome: Outcome) -> tuple[bool, float]:
    return not outcome.answer.flagged, outcome.answer.confidence or 0.0
