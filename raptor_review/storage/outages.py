"""Telling a storage that is full or away, which is worth waiting for, from a fault with one file."""

import errno

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

PROBE = "readiness-probe"
# A disk with room for the probe may have none for a page.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def storage_fault() -> str:
    """Why a file could not be stored now, or nothing if it could."""
    try:
        default_storage.delete(default_storage.save(PROBE, ContentFile(b"ready")))
    except OSError as error:
        return error.strerror or type(error).__name__
    return ""


def is_outage(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and (error.errno in _NO_ROOM or bool(storage_fault()))
