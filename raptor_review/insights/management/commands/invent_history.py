from typing import Any

from django.core.management.base import BaseCommand, CommandError

from raptor_review.insights.invented import invent_history
from raptor_review.referrals.models import Referral


class Command(BaseCommand):
    help = "Give a new demo's dashboard three months of history, marked as invented."

    def handle(self, *args: Any, verbosity: int, **options: Any) -> None:
        if Referral.objects.exists():
            raise CommandError("This data folder has referrals already. Invented history would spoil their figures.")
        count = invent_history()
        if verbosity:
            self.stdout.write(f"Invented the history of {count:,} referrals.")
