"""The environment variables that these engines read."""

import ipaddress
import os
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from extraction.engines.generative.boxes import CONVENTIONS, BoxConvention, convention_of
from extraction.errors import SetupError


@dataclass(frozen=True, slots=True)
class Limits:
    """The most that one reply may take."""

    seconds: int
    tokens: int


@dataclass(frozen=True, slots=True)
class ServerAddress:
    url: httpx.URL
    key: str = field(repr=False)
    remote: bool


def limits() -> Limits:
    return Limits(_count("RAPTOR_REPLY_SECONDS", 300), _count("RAPTOR_REPLY_TOKENS", 6000))


def box_convention(model: str) -> BoxConvention:
    if not (name := _text("RAPTOR_BOX_CONVENTION")):
        return convention_of(model)
    if name not in CONVENTIONS:
        raise SetupError(f"RAPTOR_BOX_CONVENTION must be one of {', '.join(CONVENTIONS)}.")
    return CONVENTIONS[name]


def server_address() -> ServerAddress | None:
    if not (text := _text("RAPTOR_SERVED_URL")):
        return None
    advice = "RAPTOR_SERVED_URL must be an http or https address such as http://127.0.0.1:8080/v1."
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        raise SetupError(advice) from None
    if url.scheme not in ("http", "https") or not url.host:
        raise SetupError(advice)
    remote = not _is_this_machine(url.host)
    if remote and _text("RAPTOR_SERVED_ALLOW_REMOTE").lower() not in ("true", "yes", "on", "1"):
        raise SetupError(
            f"RAPTOR_SERVED_URL would send referrals off this machine, to {url.host}. "
            "If your site has approved that, set RAPTOR_SERVED_ALLOW_REMOTE=true."
        )
    key = _text("RAPTOR_SERVED_KEY")
    if not (key.isascii() and key.isprintable()):
        raise SetupError("RAPTOR_SERVED_KEY must be one line of plain characters.")
    return ServerAddress(url, key, remote)


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _text(name: str) -> str:
    if not (file := os.environ.get(f"{name}_FILE")):
        return os.environ.get(name, "").strip()
    try:
        return Path(file).read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise SetupError(f"{name}_FILE names a file that cannot be read: {error}") from error


def _count(name: str, default: int) -> int:
    text = _text(name) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise SetupError(f"{name} must be a whole number, 1 or more.")
    return int(text)
