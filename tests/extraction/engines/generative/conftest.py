import os

import pytest


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    """A developer's own model server must not be sent test pages."""
    for name in list(os.environ):
        if name.startswith(("RAPTOR_SERVED_", "RAPTOR_REPLY_", "RAPTOR_BOX_")):
            monkeypatch.delenv(name)
