from io import StringIO
from unittest.mock import MagicMock

import pytest
from django.core.management import CommandError, call_command

from audit import checkpoints
from audit.chain import Link, Tampered, digest
from audit.checkpoints import verify_database
from audit.models import Entry, Head
from audit.trail import Actor, record
from raptor_review.service.management.commands import serve
from tests.support.trail import triggers_lifted

pytestmark = pytest.mark.usefixtures("ten_entries")


@pytest.mark.parametrize("column", Link._fields[1:])
def test_a_change_to_any_column_names_its_entry(column):
    with triggers_lifted():
        Entry.objects.filter(sequence__in=[4, 8]).update(**{column: "changed"})
    with pytest.raises(Tampered, match="^Entry 4 was altered"):
        verify_database()


@pytest.mark.parametrize("sequence", [1, 5, 10])
def test_a_deleted_entry_is_named(sequence):
    with triggers_lifted():
        Entry.objects.filter(sequence=sequence).delete()
    with pytest.raises(Tampered, match=f"^Entry {sequence} is missing"):
        verify_database()


def test_values_blanked_without_a_tombstone_are_named():
    Entry.objects.filter(sequence=6).update(patient_values=None)
    with pytest.raises(Tampered, match="^Entry 6 .* no erasure"):
        verify_database()


def test_an_entry_inserted_from_outside_is_named():
    link = Link(11, "2027-01-01T00:00:00.000000Z", "ann", "web", "a", "", "{}", "", Head.objects.get().hash)
    Entry.objects.create(**link._replace(hash=digest(link.body()))._asdict())
    with pytest.raises(Tampered, match="^Entry 11 was added"):
        verify_database()


def test_checkpoints_catch_and_place_a_rewritten_chain(rewrite):
    for _ in range(3):
        checkpoints.take()
        record("a", Actor("ann", "web"))
        record("a", Actor("ann", "web"))
    rewrite(11, actor="bob")
    with pytest.raises(Tampered, match="rewritten from an entry between 11 and 12"):
        verify_database()


def test_a_checkpoint_catches_a_shortened_chain():
    checkpoints.take()
    with triggers_lifted():
        Entry.objects.filter(sequence__gt=7).delete()
        Head.objects.update(sequence=7, hash=Entry.objects.get(sequence=7).hash)
    with pytest.raises(Tampered, match="^Entry 8 is missing"):
        verify_database()


def test_a_rewritten_chain_is_never_signed_afresh(rewrite, settings):
    checkpoints.take()
    signed = settings.AUDIT_CHECKPOINTS_FILE.read_bytes()
    rewrite(2, actor="eve")
    record("a", Actor("ann", "web"))
    with pytest.raises(Tampered):
        checkpoints.take()
    assert settings.AUDIT_CHECKPOINTS_FILE.read_bytes() == signed


def test_a_checkpoint_edited_to_suit_a_rewrite_is_caught(rewrite, settings):
    old = checkpoints.take()
    rewrite(2, actor="eve")
    path = settings.AUDIT_CHECKPOINTS_FILE
    path.write_text(path.read_text().replace(old.hash, Head.objects.get().hash))
    with pytest.raises(Tampered, match="last checkpoint was altered"):
        verify_database()


def test_a_quiet_trail_is_signed_only_once(settings):
    assert checkpoints.take() == checkpoints.take()
    assert len(settings.AUDIT_CHECKPOINTS_FILE.read_text().splitlines()) == 1


def test_a_copy_of_the_checkpoints_serves_when_the_sites_own_are_gone(rewrite, settings, tmp_path):
    checkpoints.take()
    output = StringIO()
    call_command("audit_verify", stdout=output)
    assert output.getvalue() == "The trail verifies: 10 entries. A signed checkpoint covers the first 10.\n"
    (tmp_path / "copy").write_bytes(settings.AUDIT_CHECKPOINTS_FILE.read_bytes())
    settings.AUDIT_CHECKPOINTS_FILE.unlink()
    rewrite(2, actor="eve")
    with pytest.raises(CommandError, match="rewritten") as raised:
        call_command("audit_verify", checkpoints=tmp_path / "copy")
    assert raised.value.returncode == 1


@pytest.mark.django_db(transaction=True)
def test_the_service_stops_with_a_sentence_when_the_end_of_the_trail_cannot_be_signed(monkeypatch):
    with triggers_lifted():
        Entry.objects.filter(sequence=4).update(actor="someone else")
    # No worker is started, and the service is told to stop at once.
    monkeypatch.setattr(serve, "Supervisor", MagicMock())
    with pytest.raises(CommandError, match="^Stopped. .* its end was not signed. Entry 4 was altered"):
        call_command("serve", "--only", "short", stdout=StringIO(), stderr=StringIO())
