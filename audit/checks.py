import re
from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.core import checks
from django.db import connections
from django.db.migrations.recorder import MigrationRecorder

from audit import triggers


@checks.register(checks.Tags.database)
def triggers_are_in_place(databases: Sequence[str] | None = None, **_: Any) -> list[checks.CheckMessage]:
    return [
        checks.Error(
            f"The audit trail is unprotected: {', '.join(lost)} dropped or disabled.",
            hint="Find out who did that, then run `raptor audit_verify` and `raptor audit_protect`.",
            id="audit.E001",
        )
        for alias in databases or ()
        if ("audit", "0002_triggers") in MigrationRecorder(connections[alias]).applied_migrations()
        if (lost := triggers.missing(connections[alias]))
    ]


@checks.register(checks.Tags.database, deploy=True)
def triggers_are_deployed(databases: Sequence[str] | None = None, **_: Any) -> list[checks.CheckMessage]:
    """`check --deploy` looks at the database even when it is not told to."""
    return [] if databases else triggers_are_in_place(["default"])


@checks.register(checks.Tags.security)
def signing_key_is_usable(**_: Any) -> list[checks.CheckMessage]:
    if re.fullmatch("[0-9a-fA-F]{64}", settings.AUDIT_SIGNING_KEY.strip()):
        return []
    return [checks.Error("The audit signing key (RAPTOR_AUDIT_KEY) must be 64 hexadecimal digits.", id="audit.E002")]
