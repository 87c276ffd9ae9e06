"""The real settings, in a data folder of the tests' own. Nothing that a developer has set for a site is used."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("RAPTOR_") and name != "RAPTOR_MODELS_DIR"]:
    del os.environ[name]
os.environ.update(
    RAPTOR_DATA_DIR=tempfile.mkdtemp(prefix="raptor-test-"),
    RAPTOR_DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    RAPTOR_REQUIRE_MFA="false",
    # A test that wants spot checks asks for them.
    RAPTOR_FIRST_CHECKS="0",
    RAPTOR_SPOT_CHECK_PERCENT="0",
    # Playwright keeps an event loop running in the tests' thread, which Django would take for async code.
    DJANGO_ALLOW_ASYNC_UNSAFE="true",
)
atexit.register(shutil.rmtree, os.environ["RAPTOR_DATA_DIR"], ignore_errors=True)

from raptor_review.settings import *  # noqa: E402, F403
from raptor_review.settings import DATA_DIR, DATABASES  # noqa: E402

BROKER = {"broker_url": "memory://"}
DATABASES["default"]["CONN_MAX_AGE"] = 0
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # On a file, as in real use, so that threads wait for each other's locks.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
