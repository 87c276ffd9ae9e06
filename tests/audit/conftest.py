import pytest

from audit.chain import digest
from audit.models import Entry, Head
from audit.reading import links
from audit.trail import Actor, record
from tests.support.trail import triggers_lifted


@pytest.fixture
def ten_entries(db):
    for number in range(1, 11):
        actor = Actor("ann" if number % 2 else "bob", "web")
        record("field.decided", actor, subject=f"r{number % 3}", patient_values={"name": f"Zoë {number}"})


@pytest.fixture
def rewrite():
    """Change an entry as the database's owner could, hashing the chain afresh so that it is sound in itself."""

    def rewrite(sequence, **changes):
        with triggers_lifted():
            Entry.objects.filter(sequence=sequence).update(**changes)
            previous = Entry.objects.get(sequence=sequence).previous
            for link in list(links(Entry.objects.filter(sequence__gte=sequence))):
                new_hash = digest(link._replace(previous=previous).body())
                Entry.objects.filter(sequence=link.sequence).update(previous=previous, hash=new_hash)
                previous = new_hash
            Head.objects.update(hash=previous)

    return rewrite
