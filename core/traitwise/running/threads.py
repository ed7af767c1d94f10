"""One thread per fold, so that sums are added in the same order on any number of cores."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

#: Libraries read these when they are loaded.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)

_lock = threading.Lock()
_users: list[None] = []
_undo = ExitStack()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS and OpenMP, loaded already or later, until the last thread to enter has left."""
    with _lock:
        loaded = ThreadpoolController()
        # OpenMP's limit belongs to the calling thread, so each one sets it.
        limit = loaded.limit(limits=1)
        if not _users:
            _undo.enter_context(_later_libraries_limited(loaded))
            _undo.callback(limit.restore_original_limits)
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _undo.close()


@contextmanager
def _later_libraries_limited(loaded: ThreadpoolController) -> Iterator[None]:
    before = {name: os.environ[name] for name in ONE_THREAD if name in os.environ}
    os.environ.update(ONE_THREAD)
    try:
        yield
    finally:
        for name in ONE_THREAD:
            os.environ.pop(name, None)
        os.environ.update(before)
        # What a fold imported must not stay on one thread for the rest of a user's session.
        wanted = before.get("OMP_NUM_THREADS", "")
        known = {library.filepath for library in loaded.lib_controllers}
        for library in ThreadpoolController().lib_controllers:
            if library.filepath not in known:
                library.set_num_threads(int(wanted) if wanted.isdigit() else cores())


def cores() -> int:
    """The cores that this process may use, within any container's or queue's allowance."""
    import joblib

    return int(joblib.cpu_count())
