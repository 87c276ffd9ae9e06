"""A model's reply, read field by field, so that one that is cut off or broken still gives its whole fields."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from extraction.engines.generative.boxes import BoxConvention, Size
from extraction.engines.generative.shape import longest_value
from extraction.geometry import Box
from extraction.results import Proposal
from extraction.schema import Field, FieldType
from extraction.values import UnreadableValue, is_blank, parse_value, same_value

_THINKING = re.compile(r"\A.*</think>|<think>.*\Z", re.DOTALL)
_ENTRY_ENDS = re.compile(r"\s*[,}]")
# Not strict: models put real line breaks in an address.
_DECODER = json.JSONDecoder(strict=False)


def parse_reply(
    reply: str, fields: Sequence[Field], convention: BoxConvention | None = None, sizes: Sequence[Size] = ()
) -> dict[str, Proposal]:
    """The fields that the reply answers. One that it answers outside the schema, or in two ways, is abstained on."""
    by_key = {field.key: field for field in fields}
    proposals: dict[str, Proposal] = {}
    for key, entry in _entries(_THINKING.sub("", reply), list(by_key)):
        entry = entry if isinstance(entry, dict) else {"value": entry}
        page, box = _place(entry, convention, sizes) if convention else (None, None)
        proposal = _proposal(by_key[key], entry, page, box)
        first = proposals.setdefault(key, proposal)
        if proposal.abstained or not same_value(by_key[key], first.value, proposal.value):
            proposals[key] = Proposal(None, first.page, first.box, abstained=True)
    return proposals


def _entries(reply: str, keys: Sequence[str]) -> Iterator[tuple[str, Any]]:
    opening = re.compile(rf'"({"|".join(keys)})"\s*:\s*')
    position = 0
    while found := opening.search(reply, position):
        try:
            entry, position = _DECODER.raw_decode(reply, found.end())
        except (ValueError, RecursionError):
            position = found.end()
            continue
        # A bare 17 at the very end may be the start of 176.
        if isinstance(entry, dict) or _ENTRY_ENDS.match(reply, position):
            yield found[1], entry


def _place(entry: dict[str, Any], convention: BoxConvention, sizes: Sequence[Size]) -> tuple[int | None, Box | None]:
    page = entry.get("page") or (1 if len(sizes) == 1 else None)
    if type(page) is not int or not 1 <= page <= len(sizes):
        return None, None
    box = convention.read(entry.get(convention.key), sizes[page - 1])
    return (page, box) if box else (None, None)


def _proposal(field: Field, entry: dict[str, Any], page: int | None, box: Box | None) -> Proposal:
    unread = Proposal(None, page, box, abstained=True)
    if "value" not in entry:
        return unread
    written = entry["value"]
    if written is None:
        return unread if box else Proposal()
    if isinstance(written, str) and field.type != FieldType.CHOICE:
        if len(written) >= longest_value(field):
            return unread
        if is_blank(written):
            return Proposal()
    try:
        return Proposal(parse_value(field, written), page, box)
    except UnreadableValue:
        return unread
