"""Only the routes that are set up are polled."""

from django.conf import settings

from raptor_review.celery import every
from raptor_review.ingestion import folder, mailbox, routes
from raptor_review.referrals.models import Route

if settings.WATCH_FOLDER:
    watched = settings.WATCH_FOLDER

    @every(settings.POLL_SECONDS[Route.FOLDER])
    def poll_folder() -> None:
        routes.poll(Route.FOLDER, folder.steps(watched))


if settings.MAILBOX:
    account = settings.MAILBOX

    @every(settings.POLL_SECONDS[Route.MAILBOX])
    def poll_mailbox() -> None:
        routes.poll(Route.MAILBOX, mailbox.steps(account))
