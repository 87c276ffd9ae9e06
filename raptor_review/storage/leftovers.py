"""Half-written files that a killed process left behind. They hold patient data, and no erasure knows of them."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from raptor_review.storage.disk import DRAFTS
from raptor_review.storage.workspaces import remove_abandoned_workspaces

ABANDONED_AFTER_SECONDS = 3600


def remove_leftovers() -> None:
    remove_abandoned_workspaces()
    for path in (*Path(settings.MEDIA_ROOT, DRAFTS).glob("*"), *Path(settings.FILE_UPLOAD_TEMP_DIR).glob("*")):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - ABANDONED_AFTER_SECONDS:
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
