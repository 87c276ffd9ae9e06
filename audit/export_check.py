"""Checking an exported trail, with nothing but the file and the public key."""

import re
from dataclasses import dataclass
from typing import Any, BinaryIO

import orjson
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from audit.chain import Tampered, digest, with_first_member
from audit.export import FORMAT
from audit.signing import fingerprint, signed_statement
from audit.verification import START, Position, check_follows

_LONGEST_LINE = 16 * 2**20
_AFTER_THE_HASH = len('{"hash":"",') + 64
_SIGNED_BY = re.compile(rb'"signed_by":"([0-9a-f]{16})"')


class OtherKey(Tampered):
    """Either the wrong key was given, or a forger signed the file afresh. Nothing in the file can say which."""


@dataclass(frozen=True, slots=True)
class Verified:
    entries: int
    exported_at: str
    filter: dict[str, str]


def verify_file(file: BinaryIO, key: Ed25519PublicKey) -> Verified:
    """Raises Tampered, naming the first bad entry."""
    last, count, manifest = START, 0, None
    while not (manifest and manifest["last"]):
        manifest = _next_manifest(_line(file), key, manifest, last)
        for sequence, expected, has_values in manifest["entries"]:
            entry = _entry(_line(file), sequence, expected)
            if not manifest["filter"]:
                check_follows(entry["sequence"], entry["previous"], last)
            if has_values and digest(_line(file)) != entry["values_hash"]:
                raise Tampered(f"Entry {sequence} was altered: its patient values do not match their hash.")
            last = Position(sequence, expected)
        count += len(manifest["entries"])
    if file.read(_LONGEST_LINE).strip() or file.read(1):
        raise Tampered(f"Something was added after entry {last.sequence}, where the export ended.")
    if manifest["fault"]:
        raise Tampered(f"The database's trail was already unsound when this was exported. {manifest['fault']}")
    return Verified(count, manifest["at"], manifest["filter"])


def _line(file: BinaryIO) -> bytes:
    return file.readline(_LONGEST_LINE).rstrip(b"\r\n")


def _next_manifest(line: bytes, key: Ed25519PublicKey, before: dict[str, Any] | None, last: Position) -> dict[str, Any]:
    place = f"after entry {last.sequence}" if before else "on the first line"
    manifest = signed_statement(line, "manifest", key)
    if manifest is None:
        if not before and (named := _SIGNED_BY.search(line)) and named[1].decode() != fingerprint(key):
            raise OtherKey(f"It says that key {named[1].decode()} signed it, and this is key {fingerprint(key)}.")
        raise Tampered(f"The manifest {place} is missing, was altered, or was not signed with this key.")
    if manifest["format"] != FORMAT:
        raise ValueError(f"This export is in format {manifest['format']}, and this version reads format {FORMAT}.")
    follows = (before["export"], before["part"] + 1) if before else (manifest["export"], 1)
    if (manifest["export"], manifest["part"]) != follows:
        raise Tampered(f"The manifest {place} is out of place: a part of the export was removed, moved or replaced.")
    return manifest


def _entry(line: bytes, sequence: int, expected: str) -> dict[str, Any]:
    if not line:
        raise Tampered(f"Entry {sequence} is missing: the file was cut short, or its line was emptied.")
    body = b"{" + line[_AFTER_THE_HASH:]
    if digest(body) != expected or line != with_first_member(b"hash", expected.encode(), body):
        raise Tampered(f"Entry {sequence} was altered, moved or removed: it is not as its signed manifest lists it.")
    return orjson.loads(body)
