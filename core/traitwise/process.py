"""A process that exists for one study, unlike a notebook's, may be tuned for it."""

import atexit
import gc
import threading

_dedicated = threading.Event()


def dedicate() -> None:
    """Declare that this process ends after one study."""
    _dedicated.set()
    # Imports make many lasting objects: searching them for cycles costs a fifth of a small study.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Once it has freed so large a block, glibc reuses arrays' memory and stops handing it back to
    # the system each time, which cost up to a tenth of a wide study.
    bytes(30_000_000)


def is_dedicated() -> bool:
    return _dedicated.is_set()
