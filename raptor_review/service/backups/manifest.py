"""What a backup holds, and the checksums that show it to be whole."""

import hashlib
import os
from pathlib import Path

import pydantic

FILES, KEYS, MODEL, CHECKPOINTS = "files", "keys", "model", "checkpoints.jsonl"
_MANIFEST, _SUMS = "backup.json", "SHA256SUMS"


class BackupError(Exception):
    """Its text is for whoever ran the command."""


class Manifest(pydantic.BaseModel, frozen=True):
    release: str
    taken_at: pydantic.AwareDatetime
    database: str
    referrals: int
    files: int
    # Files that the database named, and that the storage had already lost.
    lost: list[str]


def seal(folder: Path, manifest: Manifest) -> None:
    """The sums come last, so a backup that was cut off has none. `sha256sum --check` reads them."""
    (folder / _MANIFEST).write_text(manifest.model_dump_json(indent=2))
    lines = []
    for path in _files_in(folder):
        with path.open("rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.relative_to(folder)}\n")
            os.fsync(file.fileno())
    with (folder / _SUMS).open("w", encoding="utf-8") as sums:
        sums.writelines(lines)
        sums.flush()
        os.fsync(sums.fileno())


def check(folder: Path) -> Manifest:
    if not (folder / _SUMS).is_file():
        raise BackupError(f"{folder} is not a backup, or was never finished: it has no {_SUMS}.")
    listed = {line[66:]: line[:64] for line in (folder / _SUMS).read_text("utf-8", "replace").splitlines()}
    for path in _files_in(folder):
        name = str(path.relative_to(folder))
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != listed.pop(name, None):
                raise BackupError(f"The backup is damaged: {name} was changed or added.")
    if listed:
        raise BackupError(f"The backup is damaged: {min(listed)} is missing.")
    return Manifest.model_validate_json((folder / _MANIFEST).read_bytes())


def names_in(folder: Path) -> list[str]:
    return [str(path.relative_to(folder)) for path in _files_in(folder)]


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / _SUMS)
