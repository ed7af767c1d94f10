"""A process that exists for one study, unlike a notebook's, may be tuned for it."""

import gc

is_dedicated = False


def dedicate() -> None:
    """Declare that this process ends after one study."""
    global is_dedicated
    is_dedicated = True
    # Imports make many lasting objects: searching them for cycles costs a fifth of a small study.
    gc.set_threshold(100_000)
