"""The error that users see."""


class SeqmillError(ValueError):
    """A fault in the user's input or config. Its message is all that they need to read."""
