"""Checking the chain in the database."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import orjson

from audit.chain import GENESIS, Link, Tampered, digest
from audit.models import Entry, Head
from audit.reading import links
from audit.trail import TOMBSTONE


class Position(NamedTuple):
    """An entry's number and hash, which between them stand for the whole chain up to it."""

    sequence: int
    hash: str


START = Position(0, GENESIS)


def verify_chain(checkpoints: Iterable[Position], after: Position = START) -> Position:
    """Walk to the end of the chain, through each checkpoint in turn, and return that end. Raises Tampered."""
    head = _head()
    expected = iter(checkpoints)
    checkpoint, proved, end = next(expected, None), after.sequence, after
    for link in _intact_links(after):
        if checkpoint and link.sequence == checkpoint.sequence:
            if link.hash != checkpoint.hash:
                raise Tampered(
                    f"The chain was rewritten from an entry between {proved + 1} and {link.sequence}: "
                    f"it no longer leads to the checkpoint signed at entry {link.sequence}."
                )
            checkpoint, proved = next(expected, None), link.sequence
        if link.sequence == head.sequence and link.hash != head.hash:
            raise Tampered(f"Entry {link.sequence} is not the one that the head of the chain names.")
        end = Position(link.sequence, link.hash)
    if (reached := max(head.sequence, checkpoint.sequence if checkpoint else 0)) > end.sequence:
        raise Tampered(f"Entry {end.sequence + 1} is missing: the chain once reached entry {reached}.")
    # Read again, as entries are being added all the while.
    if (last := _head().sequence) < end.sequence:
        raise Tampered(f"Entry {last + 1} was added from outside: it lies past the head of the chain.")
    return end


def check_follows(sequence: int, previous: str, last: Position) -> None:
    if sequence != last.sequence + 1:
        raise Tampered(f"Entry {last.sequence + 1} is missing: entry {sequence} stands in its place.")
    if previous != last.hash:
        raise Tampered(f"Entry {last.sequence} was replaced, or else entry {sequence} was: their hashes do not join.")


def _head() -> Position:
    if head := Head.objects.values_list("sequence", "hash").first():
        return Position(*head)
    raise Tampered("The head of the chain is missing.")


def _intact_links(last: Position) -> Iterator[Link]:
    blanked: set[int] = set()
    for link in links(Entry.objects.filter(sequence__gt=last.sequence) if last != START else Entry.objects.all()):
        if digest(link.body()) != link.hash:
            raise Tampered(f"Entry {link.sequence} was altered: it does not match its hash.")
        check_follows(link.sequence, link.previous, last)
        if link.patient_values is not None:
            if digest(link.patient_values.encode()) != link.values_hash:
                raise Tampered(f"Entry {link.sequence} was altered: its patient values do not match their hash.")
        elif link.values_hash:
            blanked.add(link.sequence)
        if link.action == TOMBSTONE:
            blanked.difference_update(orjson.loads(link.details)["entries"])
        last = Position(link.sequence, link.hash)
        yield link
    if blanked:
        raise Tampered(f"Entry {min(blanked)} was altered: its patient values were blanked with no erasure recorded.")
