"""Make this release's sample: `python -m tests.stored_data.make`. Its patients are invented, and its keys throwaway."""

import json
import os
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import django

from tests.support.site import Site

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.stored_data import inside

    with tempfile.TemporaryDirectory() as name:
        site = Site(Path(name), DATABASE_URL="", REDIS_URL="", FIRST_CHECKS=1)
        site.run("migrate")
        (site.folder / "contents.json").write_text(json.dumps(site.call(inside.fill)))
        site.run("backup", "backup")
        sample = Path(__file__).with_name(f"{version('raptor-review')}.tar.xz")
        with tarfile.open(sample, "w:xz") as archive:
            for part in ("backup", "contents.json"):
                archive.add(site.folder / part, part)
    print(f"{sample}: {sample.stat().st_size // 1024} KB")
