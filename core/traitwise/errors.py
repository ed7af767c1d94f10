"""The one error that users see without a traceback."""


class InputError(ValueError):
    """A mistake in a file or an option: one sentence naming the file, the place and the cure.

    Attributes:
        option: The name of the option at fault, if it is known.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option
