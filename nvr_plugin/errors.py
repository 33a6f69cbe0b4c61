"""The one exception that users are meant to see."""


class InputError(ValueError):
    """A file, frame or setting cannot be used. The message names the cause."""
