import os
import stat
import subprocess
import sys

import pytest

from raptor_review.accounts.checks import settings_are_safe
from tests.support.factories import make_referral, make_user
from tests.support.servers import free_port


def raptor(tmp_path, *arguments, **variables):
    environment = {"PATH": os.environ["PATH"], "RAPTOR_DATA_DIR": str(tmp_path / "data"), **variables}
    command = [sys.executable, "manage.py", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)


def test_the_deployed_set_up_passes_every_check(tmp_path):
    result = raptor(tmp_path, "check", "--deploy", "--fail-level=WARNING", RAPTOR_BASE_URL="https://raptor.example")
    assert result.returncode == 0, result.stderr


def test_the_service_refuses_to_start_on_unsafe_settings(tmp_path):
    result = raptor(tmp_path, "serve", RAPTOR_PORT=str(free_port()), RAPTOR_SECRET_KEY="changeme")
    assert result.returncode != 0
    assert "RAPTOR_SECRET_KEY could be guessed" in result.stderr


@pytest.mark.parametrize(
    ("unsafe", "codes"),
    [
        ({}, []),
        ({"DEBUG": True}, ["E001"]),
        ({"SECRET_KEY": "a" * 60}, ["E002"]),
        ({"HOST": "0.0.0.0"}, ["E003"]),
        ({"BASE_URL": "http://raptor.example"}, ["E003"]),
        ({"ALLOWED_HOSTS": ["*"]}, ["E004"]),
        ({"DEPLOYED": True, "REQUIRE_MFA": False}, ["E005"]),
        ({"OIDC_ISSUER": "http://provider.example"}, ["E007", "E008"]),
    ],
)
def test_each_unsafe_setting_is_named(settings, unsafe, codes):
    settings.ALLOWED_HOSTS = ["localhost"]
    for name, value in unsafe.items():
        setattr(settings, name, value)
    assert [error.id for error in settings_are_safe()] == [f"accounts.{code}" for code in codes]


def test_a_data_folder_that_others_can_open_is_refused(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    (tmp_path / "files").mkdir()
    (tmp_path / "files").chmod(0o750)
    assert "accounts.E006" in [error.id for error in settings_are_safe()]


def test_data_files_are_readable_only_by_their_owner(db, settings):
    make_referral()
    paths = list(settings.DATA_DIR.rglob("*"))
    assert any("documents" in path.parts for path in paths)
    assert [path for path in paths if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []


@pytest.mark.parametrize("address", ["/accounts/me/", "/queue/", "/api/v1/audit/", "/no-such-page/"])
def test_every_reply_has_the_strict_headers(client, db, address):
    client.force_login(make_user("admin"))
    reply = client.get(address)
    policy = reply["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert (reply["X-Content-Type-Options"], reply["Referrer-Policy"]) == ("nosniff", "same-origin")
    assert reply["Cache-Control"] == "no-store, private"
