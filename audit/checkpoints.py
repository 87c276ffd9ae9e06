"""Signed statements of where the chain had got to, kept in a file.

Whoever owns the database can rewrite the chain and hash it afresh, or cut it short. They cannot do so to these.
"""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import orjson
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from django.conf import settings
from django.utils import timezone

from audit.chain import Tampered
from audit.models import Entry
from audit.signing import own_public_key, signed_line, signed_statement
from audit.trail import Actor, record, timestamp
from audit.verification import START, Position, verify_chain

_LONGER_THAN_A_LINE = 1024


def take() -> Position:
    """Sign the end of the chain, if it has grown and still runs through the last checkpoint. Raises Tampered."""
    with settings.AUDIT_CHECKPOINTS_FILE.open("a+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _LONGER_THAN_A_LINE))
        tail = file.read().splitlines()
        last = _signed_position(tail[-1], own_public_key()) if tail else START
        if last != START and not Entry.objects.filter(sequence=last.sequence, hash=last.hash).exists():
            raise Tampered(f"The chain no longer leads to the checkpoint signed at entry {last.sequence}.")
        end = verify_chain([], after=last)
        if end != last:
            line = signed_line({"kind": "checkpoint", "at": timestamp(timezone.now()), **end._asdict()})
            if file.write(line) < len(line):
                # Half a line, left by a full disk, would read as tampering ever after.
                file.truncate(size)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            os.fsync(file.fileno())
        return end


def copy_to(path: Path) -> None:
    """With the end of the chain signed first. A trail that has been tampered with is still worth keeping."""
    with suppress(Tampered):
        take()
    with settings.AUDIT_CHECKPOINTS_FILE.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        path.write_bytes(file.read())


def verify_database(path: Path | None = None, key: Ed25519PublicKey | None = None) -> tuple[Position, Position]:
    """Check every entry, and return the end of the chain and the last checkpoint. Raises Tampered."""
    path = path or settings.AUDIT_CHECKPOINTS_FILE
    count, line = 0, b""
    if path.exists():
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            for line in file:  # noqa: B007
                count += 1
    # The last signature covers every entry before it. The earlier checkpoints serve only to place a rewrite.
    last = _signed_position(line, key or own_public_key()) if count else START
    return verify_chain(islice(_positions(path), count)), last


def verify_and_sign() -> str | None:
    """What is wrong with the trail. If nothing is, its end is signed."""
    try:
        verify_database()
        take()
    except Tampered as error:
        return str(error)
    return None


def verify_for(actor: Actor) -> str | None:
    """The same, with an entry for who asked and what they were told."""
    fault = verify_and_sign()
    record("audit.verified", actor, details={"fault": fault})
    return fault


def _signed_position(line: bytes, key: Ed25519PublicKey) -> Position:
    if statement := signed_statement(line, "checkpoint", key):
        return Position(statement["sequence"], statement["hash"])
    raise Tampered("The last checkpoint was altered, or was not signed with this key.")


def _positions(path: Path) -> Iterator[Position]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                statement = orjson.loads(line)
                yield Position(int(statement["sequence"]), statement["hash"])
            except (ValueError, KeyError, TypeError) as error:
                raise Tampered(f"The checkpoint on line {number} of {path.name} was altered.") from error
