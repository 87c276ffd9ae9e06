import re
from collections.abc import Iterator
from typing import Any

from django import template

register = template.Library()

_CELL_LENGTH = 120


@register.filter
def pairs(details: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """An entry's details as names and values to read, however they are nested, with hashes cut short."""
    for key, value in details.items():
        name = f"{prefix}{key.replace('_', ' ')}"
        if isinstance(value, dict):
            yield from pairs(value, f"{name} ")
        elif value not in ("", [], None):
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            yield name, re.sub(r"\b([0-9a-f]{12})[0-9a-f]{52}\b", r"\1…", text)


@register.filter
def brief(text: str, appendix: list[str]) -> str:
    """Text that is short enough for a table's cell. If it was longer, it is added to the appendix in full."""
    if len(text) <= _CELL_LENGTH:
        return text
    if text not in appendix:
        appendix.append(text)
    return f"{text[:_CELL_LENGTH]}… (text {appendix.index(text) + 1}, below)"
