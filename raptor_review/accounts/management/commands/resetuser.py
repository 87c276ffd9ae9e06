from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from audit.trail import command_actor
from raptor_review.accounts import people
from raptor_review.accounts.models import User


class Command(BaseCommand):
    help = "Let someone back in when no admin can: unlock them, reset their second factor, print a temporary password."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *, name: str, **_: Any) -> None:
        try:
            user = User.objects.get_by_natural_key(name)
        except User.DoesNotExist as error:
            raise CommandError(f"There is no account called {name}.") from error
        with transaction.atomic():
            people.unlock(user, command_actor())
            people.reset_second_factor(user, command_actor())
            password = people.give_temporary_password(user, command_actor())
        self.stdout.write(f"The temporary password for {user.username} is:\n{password}")
