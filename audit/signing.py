"""Ed25519 signatures on lines of JSON. The key is never in the database that it vouches for."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings

from audit.chain import digest, with_first_member

_SIGNATURE = slice(len('{"signature":"'), len('{"signature":"') + 88)


def _private_key(digits: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(digits))


def public_key_of(signing_key: str) -> Ed25519PublicKey:
    return _private_key(signing_key).public_key()


def own_public_key() -> Ed25519PublicKey:
    return public_key_of(settings.AUDIT_SIGNING_KEY)


def own_public_key_pem() -> bytes:
    return own_public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def fingerprint(key: Ed25519PublicKey) -> str:
    """Enough to tell two keys apart, and of no use for checking a signature."""
    return digest(key.public_bytes_raw())[:16]


def read_public_key(path: Path) -> Ed25519PublicKey:
    try:
        key = serialization.load_pem_public_key(path.read_bytes())
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise ValueError(f"{path} is not an Ed25519 public key in PEM form.")
    return key


def signed_line(statement: Mapping[str, Any]) -> bytes:
    body = orjson.dumps(statement)
    signature = _private_key(settings.AUDIT_SIGNING_KEY).sign(body)
    return with_first_member(b"signature", base64.b64encode(signature), body) + b"\n"


def signed_statement(line: bytes, kind: str, key: Ed25519PublicKey) -> dict[str, Any] | None:
    """What the line says, if this key signed exactly that as this kind of statement."""
    line = line.rstrip(b"\r\n")
    body = b"{" + line[_SIGNATURE.stop + 2 :]
    try:
        signature = base64.b64decode(line[_SIGNATURE])
        key.verify(signature, body)
    except (InvalidSignature, ValueError):
        return None
    statement = orjson.loads(body)
    exact = line == with_first_member(b"signature", base64.b64encode(signature), body)
    return statement if exact and statement["kind"] == kind else None
