"""Throwaway servers, each of which can be stopped and started again on its port.

`python -m tests.support.servers COMMAND...` runs a command with a PostgreSQL and a Redis.
"""

import logging
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.support.programs import need


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what: str, seconds: float = 120, every: float = 0.2):
    """The condition's first true result. The patience is for a loaded machine: nothing here measures speed."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(every)
    return result


class Server:
    def __init__(self):
        self.port = free_port()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class PostgreSQL(Server):
    """It stops as if it had crashed. Unless it is `durable`, it does not wait for the disk."""

    # It refuses to run as root.
    OWNER = {"user": "nobody"} if os.geteuid() == 0 else {}

    def __init__(self, folder=None, durable=False):
        super().__init__()
        self.url, self.durable = f"postgresql://raptor@127.0.0.1:{self.port}/postgres", durable
        self._pg_ctl, self._temporary = need("pg_ctl"), tempfile.TemporaryDirectory(prefix="raptor-postgresql-")
        self.folder = str(folder or self._temporary.name)
        if self.OWNER:
            shutil.chown(self.folder, **self.OWNER)
        if not Path(self.folder, "data").exists():
            self._control("initdb", "-o", "--username=raptor --auth=trust --encoding=UTF8 --no-locale --no-sync")

    def __exit__(self, *_):
        self._control("stop", "-m", "fast")
        self._temporary.cleanup()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={self.durable}"
        self._control("start", "-l", f"{self.folder}/log", "-o", options)

    def stop(self):
        self._control("stop", "-m", "immediate")

    def _control(self, *arguments):
        command = [self._pg_ctl, "--silent", "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, cwd=self.folder, check=True, **self.OWNER)


class Redis(Server):
    """It starts empty each time."""

    def start(self):
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = [need("redis-server"), "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert any("Ready to accept connections" in line for line in self._process.stdout), "Redis did not start"

    def stop(self):
        self._process.kill()
        self._process.communicate()


class S3(Server):
    """moto's server. It keeps its buckets in this process, so they outlast a stop."""

    def start(self):
        from moto.server import ThreadedMotoServer

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = ThreadedMotoServer("127.0.0.1", self.port, verbose=False)
        self._server.start()

    def stop(self):
        self._server.stop()

    def new_bucket(self) -> dict[str, str]:
        """The settings for it."""
        import boto3

        server, name = f"http://127.0.0.1:{self.port}", uuid.uuid4().hex
        boto3.Session("key", "secret", region_name="us-east-1").client("s3", endpoint_url=server).create_bucket(
            Bucket=name
        )
        return {"S3_URL": f"{server}/{name}", "S3_ACCESS_KEY": "key", "S3_SECRET_KEY": "secret"}


def new_database(url: str) -> str:
    """The address of an empty one on that PostgreSQL server."""
    name = f"site_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return urlsplit(url)._replace(path=name).geturl()


if __name__ == "__main__":
    with PostgreSQL() as postgresql, Redis() as redis:
        urls = {"TEST_DATABASE_URL": postgresql.url, "TEST_REDIS_URL": redis.url}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | urls).returncode)
