"""The one error that users see without a traceback."""


class InputError(ValueError):
    """A mistake in a file or an option: one sentence naming the file, the place and the cure."""
