"""A real `raptor serve` in a folder of its own: gunicorn, Celery's workers and beat, and the default engine."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from tests.support.servers import free_port, new_database, wait_for

PASSWORD = "an invented passphrase"
ROOT = Path(__file__).parents[2]
FAX = ROOT / "fixtures" / "referrals" / "2-typed-fax.tif"
FAX_NHS_NUMBER = "9999365981"


class Site:
    """It uses PostgreSQL and Redis when the tests do. `settings` are RAPTOR_* variables, without their prefix."""

    def __init__(self, folder: Path, command=(sys.executable, "-m", "raptor_review"), **settings):
        self.folder, self.command, port = folder, list(command), settings.get("PORT") or free_port()
        self.address, self.log = f"http://127.0.0.1:{port}", folder / "serve.log"
        own = {"DATA_DIR": folder / "data", "PORT": port, "REQUIRE_MFA": "false", "WEB_WORKERS": 1} | _servers()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")}
        self.env |= {f"RAPTOR_{name}": str(value) for name, value in (own | settings).items()}
        self.process = None
        folder.mkdir(parents=True, exist_ok=True)

    def run(self, *arguments, stdin="", check=True) -> subprocess.CompletedProcess:
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done

    def call(self, function, *arguments):
        """Call one of the tests' functions in a process with the site's settings. JSON goes each way."""
        call = f"{function.__name__}(*json.load(sys.stdin))"
        code = (
            f"import json, sys; sys.path.insert(0, {str(ROOT)!r}); "
            f"from {function.__module__} import {function.__name__}; print(json.dumps({call}))"
        )
        return json.loads(self.run("shell", "-v0", "-c", code, stdin=json.dumps(arguments)).stdout.splitlines()[-1])

    def add_person(self, username, role) -> httpx.Client:
        """They can sign in with PASSWORD. Returns a client of the API with their token."""
        printed = self.run("adduser", username, "--role", role, "--token", "--password-stdin", stdin=PASSWORD).stdout
        return self.api(printed.splitlines()[-1])

    def api(self, token) -> httpx.Client:
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.Client(base_url=f"{self.address}/api/v1/", headers=headers, timeout=60, trust_env=False)

    @contextmanager
    def serving(self, *arguments, quietly=False):
        try:
            self.start(*arguments)
            yield self
        finally:
            self.stop()
            if not quietly:
                print(self.log.read_text())

    def start(self, *arguments):
        command = [*self.command, *(arguments or ["serve"])]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)
        if "--only" not in arguments or "web" in arguments:
            wait_for(self._is_up, "the site to answer", 300, every=0.5)

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait()

    def processes(self, having="") -> list[psutil.Process]:
        """Its own, or those of them that have this in their command line."""
        serve, found = psutil.Process(self.process.pid), []
        for process in (serve, *serve.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                found += [process] if having in " ".join(process.cmdline()) else []
        return found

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
    return {"DATABASE_URL": new_database(url), "REDIS_URL": os.environ["TEST_REDIS_URL"]}
