"""Answers from the lines that `raptor extract` prints."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from extraction.evaluation.outcomes import Answer
from extraction.labelled_set import LabelledDocument, LabelledSetError, read_box, read_lines


def answers_in(fields: Mapping[str, Any]) -> dict[str, Answer]:
    return {
        key: Answer(
            given.get("value"),
            given.get("page"),
            read_box(given["box"]) if given.get("box") else None,
            flagged=bool(given.get("review")) or not given,
            confidence=None if given.get("confidence") is None else float(given["confidence"]),
        )
        for key, given in fields.items()
        if given is not None
    }


def read_predictions(path: Path, documents: Sequence[LabelledDocument]) -> dict[str, dict[str, Answer]]:
    """Each document's answers, matched by file name. A document that was refused or left out is left out."""
    names = Counter(_name(document.file) for document in documents)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise LabelledSetError(f"Predictions are matched by file name, and the set has {repeated[0]} more than once.")
    given = dict(read_lines(path, lambda line: (_name(line["file"]), answers_in(line.get("fields", {})))))
    return {document.file: answers for document in documents if (answers := given.get(_name(document.file)))}


def _name(file: str) -> str:
    # Predictions may come from another machine, and this kind of path takes either slash.
    return PureWindowsPath(file).name
