import signal
import threading

import pytest

from extraction.documents import Refused, isolation
from tests.support import files


@pytest.fixture
def process():
    """The one that will look at the next file."""
    isolation.inspect_apart(files.pdf())
    return isolation._idle[-1].process


def test_one_process_answers_file_after_file(process):
    with pytest.raises(Refused, match="needs a password"):
        isolation.inspect_apart(files.locked_pdf())
    assert isolation.inspect_apart(files.pdf(3)).pages == 3
    assert isolation._idle[-1].process is process


def test_a_crash_refuses_that_file_only(process):
    process.send_signal(signal.SIGSTOP)
    threading.Timer(0.5, process.kill).start()
    with pytest.raises(Refused, match="could not be opened"):
        isolation.inspect_apart(files.pdf())
    assert isolation.inspect_apart(files.pdf(2)).pages == 2


@pytest.mark.parametrize("padding", [0, 5_000_000])
def test_a_hang_is_ended(process, monkeypatch, padding):
    process.send_signal(signal.SIGSTOP)
    monkeypatch.setattr(isolation, "TIME_LIMIT_SECONDS", 0.1)
    with pytest.raises(Refused, match="took too long"):
        isolation.inspect_apart(files.pdf() + bytes(padding))
    assert process.returncode == -signal.SIGKILL


def test_a_process_that_died_while_idle_is_replaced(process):
    process.kill()
    process.wait()
    assert isolation.inspect_apart(files.pdf(2)).pages == 2
