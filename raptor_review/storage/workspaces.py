"""Folders in which exports and models are built. They hold patient data, so none may outlast its process."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings


@contextmanager
def workspace() -> Iterator[Path]:
    """An empty folder, locked for as long as it is in use. A lock ends with its process, however that ends."""
    remove_abandoned_workspaces()
    with ExitStack() as stack:
        with _locked(_home()):
            folder = Path(tempfile.mkdtemp(dir=_home()))
            stack.enter_context(_locked(folder))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def remove_abandoned_workspaces() -> None:
    # The lock on them all keeps this from finding one that is made and not yet locked.
    with _locked(_home()):
        for folder in _home().iterdir():
            with suppress(BlockingIOError, FileNotFoundError), _locked(folder, fcntl.LOCK_NB):
                shutil.rmtree(folder, ignore_errors=True)


def _home() -> Path:
    (home := settings.DATA_DIR / "building").mkdir(parents=True, exist_ok=True)
    return home


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)
