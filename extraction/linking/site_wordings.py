"""Wordings learned from a site's corrections. They are kept with a model, and added to the schema as it is used."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from extraction.schema import Schema, parse_schema

FILE = "site_wordings.json"


@dataclass(frozen=True)
class SiteWording:
    """A question as one form prints it. With no `key`, it is one that belongs to no field."""

    schema: str
    text: str
    key: str | None
    opposite: bool = False


def read_site_wordings(weights: Path) -> list[SiteWording]:
    path = weights / FILE
    return [SiteWording(**each) for each in json.loads(path.read_bytes())] if path.exists() else []


def write_site_wordings(weights: Path, wordings: list[SiteWording]) -> None:
    (weights / FILE).write_text(json.dumps([asdict(each) for each in wordings], indent=1))


def with_site_wordings(schema: Schema, wordings: list[SiteWording]) -> Schema:
    if not (own := [each for each in wordings if each.schema == schema.name]):
        return schema
    whole = json.loads(schema.to_text())
    fields = {field["key"]: field for field in whole["fields"]}
    for each in own:
        if each.key is None:
            whole.setdefault("other_questions", []).append(each.text)
        elif each.key in fields:
            fields[each.key].setdefault("opposites" if each.opposite else "wordings", []).append(each.text)
    return parse_schema(json.dumps(whole))
