"""Keeps a few processes running, and stops them all together."""

import logging
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

logger = logging.getLogger(__name__)

SECONDS_TO_STOP = 8
SECONDS_BETWEEN_RESTARTS = 3


@dataclass(frozen=True, slots=True)
class Program:
    """A Python module to run. `stop` is the signal that ends it without waiting for its work."""

    name: str
    arguments: tuple[str, ...]
    stop: signal.Signals
    open_files: tuple[int, ...] = ()

    def start(self) -> subprocess.Popen[bytes]:
        # Without -P, a file in the working folder could stand in for one of our modules.
        command = [sys.executable, "-P", "-m", *self.arguments]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=self.open_files)


class Supervisor:
    """Within its `with` block, Ctrl-C or a request to terminate sets `stopping`. Leaving the block ends everything."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._running: dict[Program, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Supervisor":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self.stopping.set())
        return self

    def __exit__(self, *_: object) -> None:
        for program, process in self._running.items():
            process.send_signal(program.stop)
        deadline = time.monotonic() + SECONDS_TO_STOP
        for process in self._running.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
            process.kill()
            process.wait()

    def start(self, program: Program) -> None:
        if not self.stopping.is_set():
            self._running[program] = program.start()

    def run_once(self, program: Program) -> int | None:
        """Its exit status, or None if everything is stopping."""
        self.start(program)
        while not self.stopping.wait(0.1):
            if self._running[program].poll() is not None:
                return self._running.pop(program).returncode
        return None

    def keep_running(self) -> None:
        while not self.stopping.wait(SECONDS_BETWEEN_RESTARTS):
            for program, process in self._running.items():
                if process.poll() is not None:
                    logger.error("The %s stopped with status %s. Starting it again.", program.name, process.returncode)
                    self.start(program)
