"""What a run keeps in its output folder until it finishes, so that the same command resumes it."""

import json
import shutil
from pathlib import Path
from typing import Any

import torch

from extraction.errors import SetupError

MANIFEST = "training.json"


class Workspace:
    def __init__(self, out: Path) -> None:
        self.out = out
        self._folder = out / "unfinished"

    def claim(self, run: dict[str, Any]) -> None:
        """Start this run here, or find that it is the one that was interrupted."""
        record = self._folder / "run.json"
        if record.is_file():
            if json.loads(record.read_bytes()) != run:
                raise SetupError(
                    f"{self.out} holds an unfinished run with other sets or options. "
                    "Repeat that command to resume it, or choose another --out."
                )
            return
        try:
            if self.out.exists() and any(self.out.iterdir()):
                raise SetupError(f"{self.out} is not empty. Choose a new --out, so that no model is overwritten.")
            # Vision features and trained weights both hold patient data.
            self._folder.mkdir(parents=True)
            self.out.chmod(0o700)
        except OSError as error:
            raise SetupError(f"{self.out} cannot be used as a folder: {error.strerror}.") from error
        record.write_text(json.dumps(run), encoding="utf-8")

    def has(self, name: str) -> bool:
        return (self._folder / f"{name}.pt").is_file()

    def save(self, name: str, content: Any) -> None:
        partial = self._folder / f"{name}.partial"
        torch.save(content, partial)
        partial.replace(self._folder / f"{name}.pt")

    def load(self, name: str) -> Any:
        return torch.load(self._folder / f"{name}.pt", map_location="cpu", weights_only=True)

    def finish(self, manifest: dict[str, Any]) -> None:
        (self.out / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        shutil.rmtree(self._folder)
