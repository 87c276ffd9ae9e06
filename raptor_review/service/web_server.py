"""Gunicorn's settings. There is no access log: the audit trail records who saw what."""

from django.conf import settings
from django.template.loader import get_template
from django.urls import get_resolver

from extraction.documents import isolation
from extraction.schema import load_schema, shipped_names

threads = 8
preload_app = True
timeout = 120
# Longer than a client or proxy keeps an idle connection, so that none is closed just as a request is sent down it.
keepalive = 75
loglevel = "warning"
control_socket_disable = True


def when_ready(server: object) -> None:
    # What is loaded before the workers fork is shared between them, and makes no first request slow.
    get_resolver().check()
    templates = settings.ASSETS_DIR / "templates"
    for file in templates.rglob("*.html"):
        get_template(file.relative_to(templates).as_posix())
    for name in shipped_names():
        load_schema(name)


def post_worker_init(worker: object) -> None:
    isolation.warm_up()
