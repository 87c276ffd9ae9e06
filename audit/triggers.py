"""The database's own refusal to change the trail.

A migration that rebuilds an audit table on SQLite drops its triggers, and must end by calling `install`.
"""

from django.db.backends.base.base import BaseDatabaseWrapper

_REFUSAL = "The audit trail is append-only."
_HASHED = ("sequence", "at", "actor", "route", "action", "subject", "details", "values_hash", "previous", "hash")
_MORE_THAN_ERASURE = " OR ".join(
    ["NEW.patient_values IS NOT NULL", *(f'NEW."{column}" <> OLD."{column}"' for column in _HASHED)]
)

# name: (event, table, the rows that are refused)
_SHARED = {
    "audit_entry_no_update": ("UPDATE", "audit_entry", _MORE_THAN_ERASURE),
    "audit_entry_no_delete": ("DELETE", "audit_entry", "TRUE"),
    "audit_head_no_rewind": ("UPDATE", "audit_head", "NEW.sequence <= OLD.sequence"),
    "audit_head_no_delete": ("DELETE", "audit_head", "TRUE"),
}
_TRIGGERS = {
    # SQLite has no TRUNCATE, but its INSERT OR REPLACE removes a row without firing the DELETE trigger.
    "sqlite": _SHARED
    | {"audit_entry_no_replace": ("INSERT", "audit_entry", "NEW.sequence <= (SELECT MAX(sequence) FROM audit_entry)")},
    "postgresql": _SHARED
    | {f"{table}_no_truncate": ("TRUNCATE", table, "TRUE") for table in ("audit_entry", "audit_head")},
}
_WORKING = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A') AND pg_table_is_visible(tgrelid)",
}


def install(connection: BaseDatabaseWrapper) -> None:
    remove(connection)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS "
                f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{_REFUSAL}'; END $$"
            )
            refuse = "EXECUTE FUNCTION audit_refuse()"
        else:
            refuse = f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
        for name, (event, table, condition) in _TRIGGERS[connection.vendor].items():
            each = "STATEMENT" if event == "TRUNCATE" else "ROW"
            cursor.execute(
                f"CREATE TRIGGER {name} BEFORE {event} ON {table} FOR EACH {each} WHEN ({condition}) {refuse}"
            )


def remove(connection: BaseDatabaseWrapper) -> None:
    with connection.cursor() as cursor:
        for name, (_, table, _) in _TRIGGERS[connection.vendor].items():
            place = f" ON {table}" if connection.vendor == "postgresql" else ""
            cursor.execute(f"DROP TRIGGER IF EXISTS {name}{place}")


def missing(connection: BaseDatabaseWrapper) -> list[str]:
    """The triggers that have been dropped or disabled."""
    with connection.cursor() as cursor:
        cursor.execute(_WORKING[connection.vendor])
        return sorted(set(_TRIGGERS[connection.vendor]) - {name for (name,) in cursor.fetchall()})
