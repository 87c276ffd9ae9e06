"""Gunicorn's settings. There is no access log: the audit trail records who saw what."""

from django.urls import get_resolver

from extraction.documents import isolation

threads = 8
preload_app = True
timeout = 120
loglevel = "warning"
control_socket_disable = True


def when_ready(server: object) -> None:
    # Imports every view before the workers fork, so that they share the memory and no first request is slow.
    get_resolver().check()


def post_worker_init(worker: object) -> None:
    isolation.warm_up()
