"""Running `raptor train` and `raptor extract` as a child, at the lowest priority, so that reading never waits."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

PULSE_SECONDS = 5


class CommandFailed(Exception):
    """Its text is the sentence for the user."""


def run_command(arguments: Sequence[object], output: Path, pulse: Callable[[], None]) -> None:
    """`pulse` is called every few seconds, and ends the child by raising."""
    command = ["nice", "-n", "19", sys.executable, "-P", "-m", "raptor_review", *map(str, arguments)]
    with (
        output.open("wb") as printed,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", dir=output.parent) as said,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=printed, stderr=said) as child,
    ):
        try:
            while child.poll() is None:
                pulse()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(PULSE_SECONDS)
        finally:
            child.kill()
        if child.returncode:
            said.seek(0)
            raise CommandFailed(f"raptor {arguments[0]} failed. {_why(child.returncode, said.read().strip())}")


def _why(status: int, said: str) -> str:
    if status < 0:
        return "It was killed. The machine may have run out of memory."
    last = said.rpartition("\n")[2]
    # An exception's own text may quote a page.
    return (
        f"It raised {last.partition(':')[0][:80]}." if "Traceback" in said else last or "A referral could not be read."
    )
