"""OAuth2 access tokens for the mailbox, kept in this process's memory until shortly before they expire."""

import ssl
import time

import httpx

from raptor_review.ingestion.routes import RouteError
from raptor_review.settings.intake import OAuth

_kept: dict[OAuth, tuple[str, float]] = {}


def access_token(oauth: OAuth, tls: ssl.SSLContext) -> str:
    if oauth not in _kept or _kept[oauth][1] < time.time():
        _kept[oauth] = _fetch(oauth, tls)
    return _kept[oauth][0]


def forget_token() -> None:
    _kept.clear()


def _fetch(oauth: OAuth, tls: ssl.SSLContext) -> tuple[str, float]:
    form = {
        "grant_type": "refresh_token" if oauth.refresh_token else "client_credentials",
        "client_id": oauth.client_id,
        "client_secret": oauth.client_secret,
        "refresh_token": oauth.refresh_token,
        "scope": oauth.scope,
    }
    try:
        reply = httpx.post(oauth.token_url, data={k: v for k, v in form.items() if v}, verify=tls, timeout=30)
        granted = reply.json()
        if reply.is_error:
            raise RouteError(f"The sign-in service refused a token for the mailbox: {granted['error']}.")
        return granted["access_token"], time.time() + float(granted.get("expires_in", 0)) - 60
    except httpx.HTTPError as error:
        raise RouteError(f"The sign-in service for the mailbox cannot be reached: {error}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise RouteError("The sign-in service's reply held no token. Check RAPTOR_IMAP_TOKEN_URL.") from error
