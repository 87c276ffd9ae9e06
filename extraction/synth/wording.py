"""The words that forms are composed from, cut down to one split's share."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from extraction.schema import DEFAULT_SCHEMA, Field, Schema, load_schema
from extraction.synth.splits import Split, share

WORDINGS, KINDS = (Path(__file__).parent / name for name in ("wordings", "kinds"))


@dataclass(frozen=True)
class Wording:
    """Held-out splits ask each question only in words that neither training nor the schema has."""

    schema: Schema
    split: Split

    def general(self, name: str) -> Any:
        return self._file[name]

    def stationery(self, name: str) -> Any:
        """What every kind of form shares: cover sheets, the parts of a letter, and the like."""
        return _load("stationery")[name]

    def people(self, name: str) -> list[str]:
        """Only names are held out. Every split needs the few common ways to end a street or a practice."""
        return _load("people")[name] if name.endswith("endings") else share(_load("people")[name], self.split)

    def of(self, field: Field, kind: str) -> Any:
        """A kind of form need not repeat the wordings of a field that the default schema has too."""
        own = self._file["fields"].get(field.key) or _load(DEFAULT_SCHEMA)["fields"].get(field.key, {})
        return own.get(kind, [])

    def examples(self, field: Field) -> list[str]:
        return share(self.of(field, "examples"), self.split) or ([] if field.role else list(field.examples))

    def sentences(self) -> list[str]:
        return share(self.general("letter")["sentences"], self.split)

    def asks(self, field: Field) -> list[str]:
        """Wordings are listed with the commonest first, and training meets those more often."""
        written, held_out = self.of(field, "ask"), self.of(field, "held_out")
        if not held_out:
            return share(written, self.split) if len(written) > 2 else [field.title, *field.wordings]
        if self.split == Split.TRAIN:
            return written[:5] * 4 + written + list(field.wordings[-len(written) :])
        return held_out[self.split == Split.TEST :: 2]

    def wordy(self, field: Field) -> list[str]:
        return share(self.of(field, "wordy"), self.split)

    def headings(self, section: str) -> list[str]:
        return self._file["headings"].get(section) or [self.schema.group_label(section)]

    @property
    def _file(self) -> dict[str, Any]:
        return _load(self.schema.name if self.schema.name in _names() else DEFAULT_SCHEMA)


def other_kinds() -> list[Schema]:
    """Forms that are no bowel-cancer referral, so that what is learned from them suits a schema never seen."""
    return [load_schema(path) for path in sorted(KINDS.glob("*.json"))]


@cache
def _names() -> set[str]:
    return {path.stem for path in WORDINGS.glob("*.json")} - {"people", "stationery"}


@cache
def _load(name: str) -> dict[str, Any]:
    return json.loads((WORDINGS / f"{name}.json").read_bytes())
