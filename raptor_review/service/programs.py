"""The processes that make up the service."""

import socket
import subprocess

from django.conf import settings

from raptor_review.celery import Queue
from raptor_review.service.supervisor import Program

# `serve` warns of running as root in one line, which each worker would repeat in seven.
_QUIET_AS_ROOT = "-Wignore:You're running the worker with superuser"
# `serve` has just made Django's checks, which import every view.
_CELERY = (_QUIET_AS_ROOT, "-m", "celery", "--quiet", "--skip-checks", "--app=raptor_review.celery")


def web_server(listener: socket.socket) -> Program:
    options = (
        f"--bind=fd://{listener.fileno()}",
        f"--workers={settings.WEB_WORKERS}",
        "--config=python:raptor_review.service.web_server",
    )
    return Program("web server", ("-m", "gunicorn", *options, "raptor_review.wsgi"), open_files=(listener.fileno(),))


def worker(queue: Queue) -> Program:
    processes = {Queue.EXTRACTION: settings.EXTRACTION_WORKERS, Queue.SHORT: 3}.get(queue, 1)
    options = (
        f"--queues={queue}",
        f"--hostname={queue}@%h",
        f"--concurrency={processes}",
        "--without-gossip",
        "--without-mingle",
        "--without-heartbeat",
    )
    # Reading can fill every core, and a reviewer's save should not wait for it.
    niceness = 5 if queue == Queue.EXTRACTION else 0
    return Program(f"{queue} worker", (*_CELERY, "worker", *options), stdout=subprocess.DEVNULL, niceness=niceness)


def beat() -> Program:
    return Program("scheduler", (*_CELERY, "beat"))


def duty_alerts() -> Program:
    return Program("watch for duty alerts", ("-m", "raptor_review", "watch"))


def model_fetcher() -> Program:
    options = (f"--engine={settings.ENGINE}", *([f"--model={settings.MODEL}"] if settings.MODEL else []))
    return Program("model download", ("-m", "raptor_review", "fetch_models", *options))
