"""Programs that some tests need, and that a newcomer's machine may lack."""

import os
import shutil
from pathlib import Path

import pytest

OTHER_NAMES = {
    "chromium": ("chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
    "docker-compose": ("/usr/libexec/docker/cli-plugins/docker-compose",),
    "soffice": ("libreoffice",),
}


def need(name: str) -> str:
    """The program's path. Without it the test is skipped by name, or fails when CI is set."""
    # Debian keeps servers off an ordinary user's PATH.
    folders = [os.environ.get("PATH", ""), "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    for candidate in (name, *OTHER_NAMES.get(name, ())):
        if found := shutil.which(candidate, path=os.pathsep.join(folders)):
            return found
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not installed, and CI must run this test")
    pytest.skip(f"{name} is not installed")
