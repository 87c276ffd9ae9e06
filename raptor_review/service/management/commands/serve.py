import os
import socket
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection

from audit import checkpoints
from raptor_review.celery import Queue
from raptor_review.database import migrate
from raptor_review.oversight.configuration import record_changes
from raptor_review.service import programs
from raptor_review.service.supervisor import Supervisor


class Command(BaseCommand):
    help = "Bring the database up to date, then run the web server, the workers and their scheduler until Ctrl-C."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        if os.geteuid() == 0:
            self.stderr.write("This is running as root. Give a real site a user of its own.")
        with _listen() as listener:
            migrate()
            self.check(databases=["default"])
            record_changes()
            greeting = self.prepare()
            connection.close()
            with Supervisor() as supervisor:
                supervisor.start(programs.web_server(listener))
                supervisor.start(programs.worker(Queue.SHORT))
                self.stdout.write(f"RAPTOR Review is at {settings.BASE_URL}/\n{greeting}\nCtrl-C stops it.")
                self.stdout.flush()
                if supervisor.run_once(programs.model_fetcher()):
                    self.stderr.write("The models are not ready. Until they are, referrals go to a person unread.")
                for program in (programs.worker(Queue.EXTRACTION), programs.beat(), programs.worker(Queue.LONG)):
                    supervisor.start(program)
                supervisor.start(programs.duty_alerts())
                supervisor.keep_running()
        checkpoints.take()

    def prepare(self) -> str:
        """Anything to do once the database is ready. Returns what to tell whoever started it."""
        return f"Its data is in {settings.DATA_DIR}. Add people with: raptor adduser NAME --role ROLE"


def _listen() -> socket.socket:
    """Opened here, so that a port in use stops everything at once, with the reason."""
    family = socket.AF_INET6 if ":" in settings.HOST else socket.AF_INET
    try:
        return socket.create_server((settings.HOST, settings.PORT), family=family)
    except OSError as error:
        place = f"{settings.HOST}, port {settings.PORT}"
        raise CommandError(f"Cannot listen on {place}: {error.strerror}. Choose another with RAPTOR_PORT.") from error
