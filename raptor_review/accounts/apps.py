from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.http import HttpRequest

from raptor_review.accounts import timeouts


def _start_the_clocks(request: HttpRequest, **_: Any) -> None:
    timeouts.start(request)


class AccountsConfig(AppConfig):
    name = "raptor_review.accounts"

    def ready(self) -> None:
        import_module("raptor_review.accounts.checks")
        user_logged_in.connect(_start_the_clocks)
