"""Intervals, bootstrapped over documents: one bad scan spoils many fields at once, so fields are not independent."""

from collections.abc import Sequence

import numpy as np

from extraction.evaluation.figures import Share

RESAMPLES = 2000


def interval(by_document: Sequence[Share]) -> tuple[float, float] | None:
    """The middle 95% of the resampled percentages. None unless at least two documents have something to measure."""
    counts = np.array([(share.hits, share.total) for share in by_document if share.total])
    if len(counts) < 2:
        return None
    random = np.random.default_rng(0)
    hits, totals = np.array([counts[random.integers(len(counts), size=len(counts))].sum(0) for _ in range(RESAMPLES)]).T
    low, high = np.percentile(100 * hits / totals, [2.5, 97.5])
    return float(low), float(high)
