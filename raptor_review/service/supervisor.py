"""Keeps a few processes running, and stops them all together."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

logger = logging.getLogger(__name__)

# Short, because whatever is cut off is taken up again from the database.
SECONDS_TO_STOP = 4
SECONDS_BETWEEN_RESTARTS = 3
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True, slots=True)
class Program:
    """`arguments` are Python's."""

    name: str
    arguments: tuple[str, ...]
    open_files: tuple[int, ...] = ()
    stdout: int | None = None
    niceness: int = 0

    def start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            # Without -P, a file in the working folder could stand in for one of our modules.
            [sys.executable, "-P", *self.arguments],
            stdin=subprocess.DEVNULL,
            stdout=self.stdout,
            pass_fds=self.open_files,
            # Ctrl-C must reach the supervisor alone: a gunicorn worker that is told to stop twice can hang.
            # Not a new session, since Linux may share the processors out by session, whatever the niceness.
            process_group=0,
            preexec_fn=self._set_up_the_child,
        )

    def _set_up_the_child(self) -> None:
        os.nice(self.niceness)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


class Supervisor:
    """Within its `with` block, Ctrl-C or a request to terminate ends any wait. Leaving the block ends everything."""

    def __init__(self) -> None:
        self._stopping = False
        self._running: dict[Program, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Supervisor":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._stop)
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._running.values():
            process.terminate()
        deadline = time.monotonic() + SECONDS_TO_STOP
        for process in self._running.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
            _kill_with_its_children(process)

    def start(self, program: Program) -> None:
        if not self._stopping:
            self._running[program] = program.start()

    def run_once(self, program: Program) -> int | None:
        """Its exit status, or None if everything is stopping."""
        self.start(program)
        while self._pause(0.1):
            if self._running[program].poll() is not None:
                return self._running.pop(program).returncode
        return None

    def keep_running(self) -> None:
        while self._pause(SECONDS_BETWEEN_RESTARTS):
            for program, process in self._running.items():
                if process.poll() is not None:
                    logger.error("The %s stopped with status %s. Starting it again.", program.name, process.returncode)
                    _kill_with_its_children(process)
                    self.start(program)

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _pause(self, seconds: float) -> bool:
        """False as soon as everything is to stop."""
        end = time.monotonic() + seconds
        while not self._stopping and time.monotonic() < end:
            time.sleep(0.1)
        return not self._stopping


def _kill_with_its_children(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
