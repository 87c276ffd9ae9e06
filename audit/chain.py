"""How an entry becomes the bytes that are hashed. docs/audit-format.md is the specification."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson

GENESIS = "0" * 64


class Tampered(Exception):
    """The trail is not as it was written. The message names the first place that shows it."""


class Link(NamedTuple):
    """An entry as it is stored. A tuple, since a million of them are read in one pass."""

    sequence: int
    at: str
    actor: str
    route: str
    action: str
    subject: str
    details: str
    values_hash: str
    previous: str
    hash: str = ""
    patient_values: str | None = None

    def body(self) -> bytes:
        return orjson.dumps(
            {
                "sequence": self.sequence,
                "at": self.at,
                "actor": self.actor,
                "route": self.route,
                "action": self.action,
                "subject": self.subject,
                "details": orjson.Fragment(self.details),
                "values_hash": self.values_hash,
                "previous": self.previous,
            }
        )


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def with_first_member(name: bytes, value: bytes, body: bytes) -> bytes:
    """A line holds its own hash or signature first, so that cutting it off leaves the bytes that it covers."""
    return b'{"%b":"%b",%b' % (name, value, body[1:])


def json_text(data: Mapping[str, Any]) -> str:
    # A file name can hold bytes that are not text. They must not cost a referral its entry.
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=str)
    return text.encode(errors="replace").decode()


def salted(patient_values: Mapping[str, Any]) -> str:
    """Without the salt, a date of birth could be found from its hash by trying them all."""
    return json_text({"salt": secrets.token_hex(16), "values": patient_values})
