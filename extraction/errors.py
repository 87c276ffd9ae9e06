"""Why an engine cannot run."""


class SetupError(ValueError):
    """Something must be installed or set first. The message says what."""
