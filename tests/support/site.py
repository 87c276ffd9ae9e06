"""A real `raptor serve` in a folder of its own: gunicorn, Celery's workers and beat, and the default engine."""

import os
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

from tests.support.servers import free_port, wait_for

PASSWORD = "an invented passphrase"
FAX = Path(__file__).parents[2] / "fixtures" / "referrals" / "2-typed-fax.tif"
FAX_NHS_NUMBER = "9999365981"


class Site:
    """It uses PostgreSQL and Redis when the tests do. `settings` are RAPTOR_* variables, without their prefix."""

    def __init__(self, folder: Path, command=(sys.executable, "-m", "raptor_review"), **settings):
        self.folder, self.command, port = folder, list(command), free_port()
        self.address, self.log = f"http://127.0.0.1:{port}", folder / "serve.log"
        own = {"DATA_DIR": folder / "data", "PORT": port, "REQUIRE_MFA": "false", "WEB_WORKERS": 1} | _servers()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")}
        self.env |= {f"RAPTOR_{name}": str(value) for name, value in (own | settings).items()}
        self.process = None

    def run(self, *arguments, stdin="", check=True) -> subprocess.CompletedProcess:
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done

    def add_person(self, username, role) -> httpx.Client:
        """They can sign in with PASSWORD. Returns a client of the API with their token."""
        printed = self.run("adduser", username, "--role", role, "--token", "--password-stdin", stdin=PASSWORD).stdout
        return self.api(printed.splitlines()[-1])

    def api(self, token) -> httpx.Client:
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.Client(base_url=f"{self.address}/api/v1/", headers=headers, timeout=60, trust_env=False)

    @contextmanager
    def serving(self, command="serve"):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, command], env=self.env, cwd=self.folder, stdout=log, stderr=log
            )
        try:
            wait_for(self._is_up, "the site to answer")
            yield self
        finally:
            self.process.terminate()
            self.process.wait()
            print(self.log.read_text())

    def _is_up(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.address}/healthz", trust_env=False).status_code == 200
        return False


def wait_until_read(api: httpx.Client, referral_id: int) -> dict:
    def read():
        referral = api.get(f"referrals/{referral_id}/").raise_for_status().json()
        return referral["status"] != "extracting" and referral

    return wait_for(read, f"referral {referral_id} to be read", 300)


def _servers() -> dict[str, str]:
    if not (url := os.environ.get("TEST_DATABASE_URL")):
        return {}
    name = f"site_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return {"DATABASE_URL": urlsplit(url)._replace(path=name).geturl(), "REDIS_URL": os.environ["TEST_REDIS_URL"]}
