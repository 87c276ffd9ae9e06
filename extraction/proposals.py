"""Another system's output, as proposals to be grounded."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from extraction.documents import Refused
from extraction.geometry import Box
from extraction.labelled_set import read_lines
from extraction.results import Proposal
from extraction.schema import Field, Schema
from extraction.values import UnreadableValue, parse_value


class ProposalFile:
    """Lines shaped like those of `raptor extract`, matched to files by name."""

    def __init__(self, path: Path, schema: Schema) -> None:
        def parse(line: Mapping[str, Any]) -> tuple[str, dict[str, Proposal]]:
            given = line.get("fields") or {}
            failed = Proposal(abstained="error" in line)
            return PureWindowsPath(line["file"]).name, {
                f.key: _proposal(f, given[f.key]) if given.get(f.key) else failed for f in schema.fields
            }

        self._path, self._by_name = path, dict(read_lines(path, parse))

    def __call__(self, file: Path) -> dict[str, Proposal]:
        if file.name not in self._by_name:
            raise Refused(f"{self._path.name} has no line for this file.")
        return self._by_name[file.name]


def _proposal(field: Field, given: Mapping[str, Any]) -> Proposal:
    """A value that is not of the field's type is a failure to answer. A box that is no box is left out."""
    try:
        value = parse_value(field, given.get("value"))
    except UnreadableValue:
        return Proposal(abstained=True)
    with suppress(ValueError, TypeError):
        return Proposal(value, int(given.get("page") or 1), Box.parse(given.get("box")))
    return Proposal(value)
