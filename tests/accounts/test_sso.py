"""Single sign-on against a small identity provider, which these tests run on this machine."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from audit.models import Entry
from tests.support.factories import make_user
from tests.support.passwords import PASSWORD

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))


class Endpoints(BaseHTTPRequestHandler):
    def do_GET(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
        self.reply(200, {"keys": [key | {"kid": "1", "alg": "RS256"}]})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked, token = self.server.grants.pop(sent["code"], ({}, None))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode()
        expected = ("secret", asked.get("code_challenge"), asked.get("redirect_uri"))
        if (sent["client_secret"], challenge.rstrip("="), sent["redirect_uri"]) == expected:
            self.reply(200, {"id_token": token, "access_token": "unused"})
        else:
            self.reply(400, {"error": "invalid_grant"})

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(settings, db):
    server = HTTPServer(("127.0.0.1", 0), Endpoints)
    server.grants = {}
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    settings.OIDC_ISSUER = address = f"http://127.0.0.1:{server.server_port}"
    settings.OIDC_OP_AUTHORIZATION_ENDPOINT = f"{address}/authorize"
    settings.OIDC_OP_TOKEN_ENDPOINT, settings.OIDC_OP_JWKS_ENDPOINT = f"{address}/token", f"{address}/keys"
    settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = "raptor", "secret"
    settings.AUTHENTICATION_BACKENDS = [*settings.AUTHENTICATION_BACKENDS, "raptor_review.accounts.sso.Provider"]
    make_user("clinician", "ann", sso_name="ann@hospital.example")
    make_user("clinician", "gone", sso_name="gone@hospital.example", is_active=False)
    make_user("admin", "local", PASSWORD)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def sign_on(provider, client, settings):
    def sign_on(key=KEY, algorithm="RS256", callback=None, **changes):
        asked = dict(parse_qsl(urlsplit(client.get("/accounts/sso/?next=/accounts/me/").url).query))
        claims = {
            "iss": settings.OIDC_ISSUER,
            "aud": asked["client_id"],
            "nonce": asked["nonce"],
            "exp": time.time() + 600,
            "sub": "1",
            "email": "Ann@Hospital.example",
        }
        provider.grants["code"] = asked, jwt.encode(claims | changes, key, algorithm, {"kid": "1"})
        return client.get(asked["redirect_uri"], {"code": "code", "state": asked["state"]} | (callback or {}))

    return sign_on


def test_the_provider_signs_in_the_account_that_an_admin_linked(sign_on, client):
    assert "Use your hospital account" in client.get("/accounts/login/").text
    assert client.get(sign_on().url).context["user"].username == "ann"
    assert Entry.objects.get().facts == {"by": ["single sign-on"]}


@pytest.mark.parametrize(
    "spoiled",
    [
        {"key": OTHER_KEY},
        {"key": None, "algorithm": "none"},
        {"iss": "https://other.example"},
        {"aud": "another client"},
        {"nonce": "replayed"},
        {"exp": 1},
        {"email": "stranger@hospital.example"},
        {"email": "gone@hospital.example"},
        {"email": ""},
        {"email_verified": False},
        {"callback": {"state": "forged"}},
        {"callback": {"code": "unknown"}},
        {"callback": {"error": "access_denied"}},
    ],
    ids=lambda spoiled: "-".join(spoiled),
)
def test_anything_else_is_refused_and_recorded(sign_on, client, spoiled):
    assert "Single sign-on did not work" in client.get(sign_on(**spoiled).url).text
    assert client.get("/accounts/me/").status_code == 302
    assert Entry.objects.get().action == "account.sign_in_failed"


@pytest.mark.parametrize(("has_its_own", "next_page"), [(False, "/accounts/login/enrol/"), (True, "/accounts/me/")])
def test_a_second_factor_is_still_asked_for_unless_the_provider_has_its_own(sign_on, settings, has_its_own, next_page):
    settings.REQUIRE_MFA, settings.OIDC_HAS_MFA = True, has_its_own
    assert sign_on().url == next_page


def test_a_wrong_password_is_never_taken_to_the_provider(provider, client):
    provider.grants["code"] = {}, None
    assert client.post("/accounts/login/?code=code&state=1", {"username": "local", "password": "x"}).status_code == 200
    assert "code" in provider.grants


def test_it_is_absent_until_it_is_set_up(client, db):
    assert client.get("/accounts/sso/").status_code == client.get("/accounts/sso/callback/").status_code == 404
