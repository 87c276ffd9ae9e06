from io import StringIO

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.test import Client
from knox.models import AuthToken

from audit.models import Entry
from audit.trail import Actor
from raptor_review import cli
from raptor_review import settings as real_settings
from raptor_review.accounts import people
from raptor_review.accounts.models import User
from raptor_review.accounts.roles import Permission, may
from tests.support.factories import make_user
from tests.support.passwords import PASSWORD

pytestmark = pytest.mark.django_db
SHELL = Actor("shell:test", "command")


def status_with(token):
    return Client().get("/api/v1/people/", headers={"Authorization": f"Bearer {token}"}).status_code


def run(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue().splitlines()[-1]


@pytest.fixture
def admin():
    make_user("admin")
    return make_user("admin", "adam")


def test_passwords_are_hashed_with_argon2(settings):
    settings.PASSWORD_HASHERS = real_settings.PASSWORD_HASHERS
    assert people.add_person("ann", "clinician", SHELL, PASSWORD).password.startswith("argon2$argon2id$")


def test_a_token_needs_no_second_factor_and_is_not_stored(admin, settings):
    settings.REQUIRE_MFA = True
    token = people.issue_token(admin, SHELL)
    assert status_with(token) == 200
    assert token not in str([*AuthToken.objects.values(), *Entry.objects.values()])


def test_a_token_opens_no_page(admin, client):
    token = people.issue_token(admin, SHELL)
    assert client.get("/people/", headers={"Authorization": f"Bearer {token}"}).status_code == 302


def test_a_token_expires_and_can_be_revoked(admin, wait):
    short, revoked, kept = (people.issue_token(admin, SHELL, days) for days in (1, 9, 9))
    people.revoke_token(admin, revoked[:15], SHELL)
    wait(days=2)
    assert [status_with(token) for token in (short, revoked, kept)] == [401, 401, 200]


@pytest.mark.parametrize("token", ["", "wrong", "two words", "caf\xe9", "a\0b", "f" * 5000], ids=range(6))
def test_a_bad_token_is_refused_and_recorded(token):
    assert status_with(token) == 401
    assert Entry.objects.get().action == "access.refused"


@pytest.mark.parametrize(
    ("change", "back"), [({"is_active": False}, {"is_active": True}), ({"role": "data"}, {"role": "admin"})]
)
def test_deactivation_or_a_new_role_ends_access_at_once_and_for_good(admin, change, back):
    token, now, later = people.issue_token(admin, SHELL), Client(), Client()
    now.force_login(admin)
    later.force_login(admin)
    people.change_person(admin, SHELL, **change)
    assert Entry.objects.last().facts == {"before": back, "after": change}
    assert (now.get("/accounts/me/").status_code, status_with(token)) == (302, 401)
    people.change_person(admin, SHELL, **back)
    assert (later.get("/accounts/me/").status_code, status_with(token)) == (302, 401)


def test_the_last_admin_stays_and_nobody_changes_their_own_role():
    adam = make_user("admin", "adam")
    with pytest.raises(ValidationError, match="only active admin"):
        people.change_person(adam, SHELL, is_active=False)
    make_user("admin")
    with pytest.raises(ValidationError, match="another admin"):
        people.change_person(adam, Actor("adam", "web"), role="lead")


def test_grants_are_for_other_systems_only():
    assert not may(make_user("integration"), Permission.READ_ALL_OUTPUT)
    assert may(make_user("integration", reads_all_output=True), Permission.READ_ALL_OUTPUT)
    assert not may(make_user("data", reads_all_output=True), Permission.READ_ALL_OUTPUT)
    with pytest.raises(ValidationError, match="Only another system"):
        people.change_person(make_user("data"), SHELL, reads_metrics=True)


def test_an_account_cannot_be_changed_without_its_entry(admin, monkeypatch):
    monkeypatch.setattr(people, "record", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        people.change_person(admin, SHELL, role="lead")
    assert User.objects.get(username="adam").role == "admin"


def test_adduser_asks_nothing_and_prints_the_token_last(monkeypatch):
    monkeypatch.setattr("sys.stdin", StringIO(f"{PASSWORD}\r\n"))
    assert status_with(run("adduser", "adam", "--role", "admin", "--token", "--password-stdin")) == 200
    assert User.objects.get().check_password(PASSWORD)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ADAM", "--token"], "username is taken"),
        (["shell:root", "--token"], "valid username"),
        (["eve", "--password-stdin"], "too short"),
        (["eve", "--token", "--token-days", "0"], "lasts from 1"),
        (["eve"], "no terminal"),
    ],
)
def test_adduser_refuses_with_the_cause(admin, monkeypatch, arguments, cause):
    monkeypatch.setattr("sys.stdin", StringIO("short\n"))
    with pytest.raises(CommandError, match=cause):
        run("adduser", *arguments, "--role", "lead")
    assert User.objects.count() == 2


def test_resetuser_lets_a_locked_out_admin_back_in(admin, client):
    for _ in range(5):
        client.post("/accounts/login/", {"username": "adam", "password": "wrong"})
    reply = client.post("/accounts/login/", {"username": "adam", "password": run("resetuser", "adam")})
    assert reply.url == "/accounts/login/password/"


@pytest.mark.parametrize("command", ["changepassword", "createsuperuser", "axes_reset_username", "flush", "loaddata"])
def test_no_command_changes_an_account_behind_the_trails_back(command, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["raptor", command, "ann"])
    assert cli.main() == 2
    assert "bypasses the audit trail" in capsys.readouterr().err
