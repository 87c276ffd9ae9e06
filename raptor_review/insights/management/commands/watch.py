import logging
import time
from typing import Any

from django.core.management.base import BaseCommand
from django.db import DatabaseError, close_old_connections

from raptor_review.insights.alerts import alert_duty_address

EVERY_SECONDS = 60
logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Email the duty address when something needs it. A process of its own, as it must outlive the workers."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        while True:
            time.sleep(EVERY_SECONDS)
            close_old_connections()
            try:
                alert_duty_address()
            except DatabaseError as error:
                logger.error("The database could not be asked about problems: %s", type(error).__name__)
