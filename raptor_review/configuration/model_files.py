"""A model's folder as one file in storage, so that a worker on any machine can load it."""

import hashlib
import shutil
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from extraction.errors import SetupError
from raptor_review.configuration.models import ModelVersion


def store_folder(folder: Path, name: str, workspace: Path) -> dict[str, str]:
    """Returns the columns that describe it."""
    with Path(shutil.make_archive(str(workspace / "packed"), "zip", folder)).open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        file.seek(0)
        return {"archive": default_storage.save(f"models/{name}.zip", File(file)), "sha256": sha256}


def folder_of(model: ModelVersion) -> Path:
    """Unpacked once on each machine."""
    home = _cache() / model.sha256
    if not (home / model.subject).is_dir():
        if not model.archive:
            raise SetupError(f"{model} has been deleted.")
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as drafts:
            _unpack(model, Path(drafts))
            # Another process may have got there first, with the same files.
            with suppress(OSError):
                (Path(drafts) / model.subject).rename(home / model.subject)
    return home / model.subject


def forget_deleted_models() -> None:
    """Remove this machine's copies of them."""
    if copies := {path.name for path in _cache().glob("*")}:
        for sha256 in copies - set(ModelVersion.objects.exclude(archive="").values_list("sha256", flat=True)):
            shutil.rmtree(_cache() / sha256, ignore_errors=True)


def _cache() -> Path:
    return settings.DATA_DIR / "model-cache"


def _unpack(model: ModelVersion, into: Path) -> None:
    try:
        with default_storage.open(str(model.archive)) as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != model.sha256:
                raise SetupError(f"{model} has changed in storage since it was made.")
            with zipfile.ZipFile(file) as packed:
                packed.extractall(into / model.subject)
    except FileNotFoundError as error:
        raise SetupError(f"{model} is missing from storage.") from error
