"""The real settings, with the cues that bring a fault about at an exact moment."""

from raptor_review.settings import *  # noqa: F403
from raptor_review.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.faults.cues.Cues"]
