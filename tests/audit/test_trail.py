import threading
from contextlib import suppress
from io import StringIO

import pytest
from django.core.management import call_command
from django.core.management.base import SystemCheckError
from django.db import IntegrityError, connection, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from audit import triggers
from audit.checkpoints import verify_database
from audit.models import Entry, Head
from audit.trail import TOMBSTONE, Actor, erase_values, record

pytestmark = pytest.mark.django_db
ANN = Actor("ann", "web")

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


def test_each_entry_names_the_one_before():
    first, second = record("a", ANN), record("b", ANN, subject="7", details={"field": "age"})
    assert (first.sequence, first.previous) == (1, "0" * 64)
    assert (second.sequence, second.previous, second.facts) == (2, first.hash, {"field": "age"})


def test_the_same_patient_values_hash_differently_each_time():
    first, second = (record("a", ANN, patient_values={"born": "1950-01-01"}) for _ in range(2))
    assert first.patient_facts == second.patient_facts == {"born": "1950-01-01"}
    assert first.values_hash != second.values_hash


@settings(max_examples=40)
@given(json_values)
def test_any_json_still_verifies_after_the_database_has_stored_it(value):
    entry = record("a", ANN, details={"it": value}, patient_values={"it": value})
    assert verify_database()[0].hash == entry.hash


def test_a_file_name_that_is_not_text_is_still_recorded():
    record("a", ANN, patient_values={"name": b"caf\xe9\0.pdf".decode(errors="surrogateescape")})
    assert Entry.objects.get().patient_facts == {"name": "caf?\0.pdf"}


def test_an_entry_rolls_back_with_its_change_and_leaves_no_gap():
    with suppress(ZeroDivisionError), transaction.atomic():
        record("abandoned", ANN)
        raise ZeroDivisionError
    assert record("kept", ANN).sequence == 1


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_entry SET actor = 'bob'",
        "UPDATE audit_entry SET patient_values = '{}'",
        "UPDATE audit_entry SET patient_values = NULL, details = '[]'",
        "DELETE FROM audit_entry",
        "DELETE FROM audit_head",
        "UPDATE audit_head SET sequence = 0",
        {
            "postgresql": "TRUNCATE audit_entry",
            "sqlite": "INSERT OR REPLACE INTO audit_entry SELECT * FROM audit_entry",
        }[connection.vendor],
    ],
)
def test_the_database_refuses_to_change_the_trail(statement):
    record("a", ANN, patient_values={"name": "Invented"})
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)


def test_erased_values_leave_a_tombstone_and_a_chain_that_verifies():
    for subject in ("misfiled", "other", "misfiled"):
        record("a", ANN, subject=subject, patient_values={"name": subject})
    erase_values(Entry.objects.filter(subject="misfiled"), ANN, subject="misfiled")
    assert [entry.patient_facts for entry in Entry.objects.all()] == [{}, {"name": "other"}, {}, {}]
    assert Entry.objects.get(action=TOMBSTONE).facts == {"entries": [1, 3]}
    assert verify_database()[0].sequence == 4


@pytest.mark.django_db(transaction=True)
def test_concurrent_writers_never_fork_the_chain():
    together = threading.Barrier(6)

    def write(name):
        together.wait()
        for _ in range(15):
            with transaction.atomic():
                record("a", Actor(name, "web"))
        connection.close()

    writers = [threading.Thread(target=write, args=[f"writer{number}"]) for number in range(6)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert verify_database()[0].sequence == Head.objects.get().sequence == 90


def test_a_system_check_notices_a_missing_trigger_until_it_is_put_back():
    check = {"databases": ["default"], "tags": ["database"], "stdout": StringIO()}
    call_command("check", **check)
    with connection.cursor() as cursor:
        cursor.execute(
            {
                "postgresql": "ALTER TABLE audit_entry DISABLE TRIGGER audit_entry_no_delete",
                "sqlite": "DROP TRIGGER audit_entry_no_delete",
            }[connection.vendor]
        )
    for options in (check, {"deploy": True, "tags": ["database"]}):
        with pytest.raises(SystemCheckError, match="audit_entry_no_delete"):
            call_command("check", **options)
    call_command("audit_protect", stdout=StringIO())
    assert triggers.missing(connection) == []
    assert Entry.objects.get().facts == {"missing": ["audit_entry_no_delete"]}
