import os
import tempfile
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

DRAFTS = "drafts"


class DiskStorage(FileSystemStorage):
    """A file is on the disk, whole, by the time that saving returns. A crash leaves all of it or none."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File) -> str:
        path, drafts = Path(self.path(name)), Path(self.path(DRAFTS))
        for folder in (path.parent, drafts):
            folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=drafts) as own:
            draft = Path(own) / path.name
            with draft.open("wb") as file:
                file.writelines(content.chunks())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        entries = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(entries)
        finally:
            os.close(entries)
        return name
