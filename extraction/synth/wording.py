"""The words that forms are composed from, cut down to one split's share."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from extraction.schema import DEFAULT_SCHEMA, Field, Schema
from extraction.synth.splits import Split, share
from extraction.values import fold

WORDINGS = Path(__file__).parent / "wordings"


@dataclass(frozen=True)
class Wording:
    """Held-out splits ask each question only in words that neither training nor the schema has."""

    schema: Schema
    split: Split

    def general(self, name: str) -> Any:
        return self._file[name]

    def people(self, name: str) -> list[str]:
        """Only names are held out. Every split needs the few common ways to end a street or a practice."""
        return _load("people")[name] if name.endswith("endings") else share(_load("people")[name], self.split)

    def of(self, field: Field, kind: str) -> Any:
        return self._file["fields"].get(field.key, {}).get(kind, [])

    def examples(self, field: Field) -> list[str]:
        return share(self.of(field, "examples"), self.split)

    def sentences(self) -> list[str]:
        return share(self.general("letter")["sentences"], self.split)

    def asks(self, field: Field) -> list[str]:
        written = self.of(field, "ask")
        known = set(map(fold, (*field.wordings, *field.fallbacks, field.title)))
        unknown = [text for text in written if fold(text) not in known]
        if len(unknown) < 3:
            return written or [field.title]
        common = [text for text in written if fold(text) in known] if self.split == Split.TRAIN else []
        return common * 2 + share(unknown, self.split)

    def headings(self, section: str) -> list[str]:
        return self._file["headings"].get(section) or [self.schema.group_label(section)]

    @property
    def _file(self) -> dict[str, Any]:
        return _load(self.schema.name if self.schema.name in _names() else DEFAULT_SCHEMA)


@cache
def _names() -> set[str]:
    return {path.stem for path in WORDINGS.glob("*.json")} - {"people"}


@cache
def _load(name: str) -> dict[str, Any]:
    return json.loads((WORDINGS / f"{name}.json").read_bytes())
