"""A labelled set: a folder of documents with a `labels.jsonl`, a line for each document."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from extraction.geometry import Box
from extraction.schema import Schema
from extraction.values import Value

LABELS = "labels.jsonl"

Parsed = TypeVar("Parsed")


class LabelledSetError(ValueError):
    """Labels or predictions that cannot be used. The message names the file and the line."""


@dataclass(frozen=True, slots=True)
class Place:
    page: int
    box: Box

    def to_json(self) -> dict[str, Any]:
        return {"page": self.page, "box": self.box.to_json()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        if type(data.get("page")) is not int or data["page"] < 1:
            raise ValueError("a box needs a page, counted from 1")
        # Ink may run a little off the page; a box in pixels would spoil every figure and every model.
        if not all(-0.5 <= edge <= 1.5 for edge in data["box"]):
            raise ValueError("a box is given in fractions of the page")
        return cls(data["page"], read_box(data["box"]))


@dataclass(frozen=True, slots=True)
class Label:
    """One field's true value. `also` is where else the form shows it, and `extra` is any other keys of the label."""

    value: Value
    page: int | None = None
    box: Box | None = None
    also: tuple[Place, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def places(self) -> tuple[Place, ...]:
        return (Place(self.page, self.box), *self.also) if self.page and self.box else self.also

    def to_json(self) -> dict[str, Any]:
        place = Place(self.page, self.box).to_json() if self.page and self.box else {}
        also = {"also": [other.to_json() for other in self.also]} if self.also else {}
        return {"value": self.value, **place, **also, **self.extra}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        place = Place.from_json(data) if data.get("box") else None
        also = tuple(map(Place.from_json, data.get("also") or ()))
        extra = {key: value for key, value in data.items() if key not in ("value", "page", "box", "also")}
        return cls(data["value"], place.page if place else None, place.box if place else None, also, extra)


@dataclass(frozen=True, slots=True)
class LabelledDocument:
    """A field whose label is None is known to be empty. A field that is absent is unlabelled.

    `layout` names the blank form, where that is known, so that validation can use other layouts than training.
    """

    file: str
    fields: Mapping[str, Label | None]
    tags: tuple[str, ...] = ()
    layout: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        layout = {"layout": self.layout} if self.layout else {}
        fields = {key: label and label.to_json() for key, label in self.fields.items()}
        return {"file": self.file, "tags": list(self.tags), **layout, **self.extra, "fields": fields}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        fields = {key: None if label is None else Label.from_json(label) for key, label in data["fields"].items()}
        extra = {key: value for key, value in data.items() if key not in ("file", "fields", "tags", "layout")}
        return cls(str(data["file"]), fields, tuple(map(str, data.get("tags") or ())), data.get("layout"), extra)


def read_labels(folder: Path, schema: Schema | None = None) -> list[LabelledDocument]:
    """The set's documents. Given a schema, labels for fields that it lacks are refused."""
    documents = read_lines(folder / LABELS, LabelledDocument.from_json)
    if schema and (unknown := {key for document in documents for key in document.fields} - set(schema.by_key)):
        raise LabelledSetError(
            f"{folder / LABELS} labels the field {min(unknown)}, which the {schema.name} schema does not have. "
            "Name the set's schema with --schema."
        )
    return documents


def write_labels(folder: Path, documents: Iterable[LabelledDocument]) -> None:
    """Writes each line as it comes, so that a large set needs little memory."""
    with (folder / LABELS).open("w", encoding="utf-8", newline="\n") as lines:
        for document in documents:
            lines.write(json.dumps(document.to_json(), ensure_ascii=False) + "\n")


def read_lines(path: Path, parse: Callable[[Any], Parsed]) -> list[Parsed]:
    """A file of JSON lines, each passed through `parse`."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise LabelledSetError(f"{path} cannot be read: {error.strerror}.") from error
    parsed = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                parsed.append(parse(json.loads(line)))
        except KeyError as error:
            raise LabelledSetError(f"{path}, line {number}: the key {error} is missing.") from error
        except ValueError as error:
            raise LabelledSetError(f"{path}, line {number}: {error}.") from error
        except (TypeError, AttributeError) as error:
            raise LabelledSetError(f"{path}, line {number}: this is not the expected shape ({error}).") from error
    return parsed


def read_box(edges: Any) -> Box:
    """A box as it was given, even if it is empty or off the page."""
    if len(edges) != 4:
        raise ValueError("a box is [left, top, right, bottom]")
    return Box(*map(float, edges))
