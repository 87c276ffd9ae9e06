class SetupError(ValueError):
    """A setting or a model that cannot be used, so that trying again will not help. The message says what to do."""
