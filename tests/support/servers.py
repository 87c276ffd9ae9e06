"""A throwaway PostgreSQL and Redis. `python -m tests.support.servers COMMAND...` runs a command with both."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

from tests.support.programs import need


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what: str, seconds: float = 120):
    """The condition's first true result. The patience is for a loaded machine: nothing here measures speed."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return result


@contextmanager
def postgresql():
    # PostgreSQL refuses to run as root.
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}
    port, pg_ctl = free_port(), need("pg_ctl")
    with tempfile.TemporaryDirectory(prefix="raptor-postgresql-") as folder:
        if owner:
            shutil.chown(folder, **owner)

        def control(*arguments):
            subprocess.run([pg_ctl, "--silent", "-D", f"{folder}/data", *arguments], cwd=folder, check=True, **owner)

        control("initdb", "-o", "--username=raptor --auth=trust --encoding=UTF8 --no-locale --no-sync")
        control("start", "-l", f"{folder}/log", "-o", f"-F -p {port} -h 127.0.0.1 -k {folder}")
        try:
            yield f"postgresql://raptor@127.0.0.1:{port}/postgres"
        finally:
            control("stop", "-m", "immediate")


@contextmanager
def redis():
    port = free_port()
    command = [need("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept connections" in line for line in server.stdout), "Redis did not start"
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.terminate()


if __name__ == "__main__":
    with postgresql() as database_url, redis() as redis_url:
        urls = {"TEST_DATABASE_URL": database_url, "TEST_REDIS_URL": redis_url}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | urls).returncode)
