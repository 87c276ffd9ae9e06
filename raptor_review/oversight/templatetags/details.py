from collections.abc import Iterator
from typing import Any

from django import template

register = template.Library()


@register.filter
def pairs(details: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """An entry's details as names and values to read, however they are nested."""
    for key, value in details.items():
        name = f"{prefix}{key.replace('_', ' ')}"
        if isinstance(value, dict):
            yield from pairs(value, f"{name} ")
        elif value not in ("", [], None):
            yield name, ", ".join(map(str, value)) if isinstance(value, list) else str(value)
