from importlib.util import find_spec

from raptor_review.settings.base import *  # noqa: F403

if find_spec("raptor_review.settings.security"):
    from raptor_review.settings.security import *  # noqa: F403
