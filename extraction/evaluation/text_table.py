"""The figures as plain text, for a terminal."""

from collections.abc import Mapping, Sequence

from extraction.evaluation.figures import FIGURES, figures
from extraction.evaluation.outcomes import Outcome
from extraction.evaluation.scorecard import System


def text_table(systems: Sequence[System], breakdowns: Sequence[str]) -> str:
    """`breakdowns` may hold "tag" and "field"."""
    rows = [["", "fields", *(figure.name for figure in FIGURES)]]
    for system in systems:
        for card in system.scorecards:
            rows.append(_row(card.name, card.outcomes))
            rows.append(
                ["  95% interval", "", *(f"{i[0]:.1f}-{i[1]:.1f}" if i else "-" for i in card.intervals.values())]
            )
        groups: dict[str, Mapping[str, Sequence[Outcome]]] = {
            "tag": system.final.by_tag,
            "field": system.final.by_field,
        }
        for kind in breakdowns:
            rows += [_row(f"  {system.final.name}, {name}", outcomes) for name, outcomes in groups[kind].items()]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)


def _row(name: str, outcomes: Sequence[Outcome]) -> list[str]:
    return [name, str(len(outcomes)), *("-" if p is None else f"{p:.2f}" for p in figures(outcomes).values())]
