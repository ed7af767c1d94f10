"""Folds on an existing Dask cluster."""

import pickle
import sys
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle

from traitwise.errors import InputError
from traitwise.validation.progress import Record, say, timed
from traitwise.validation.threads import one_thread

_CONNECT_SECONDS = 5
#: A worker with other versions of these could give other numbers.
_MUST_MATCH = ("traitwise", "numpy", "pandas", "scikit-learn")


class Cluster:
    """Sends each fold to a scheduler, which gives those of a lost worker to the others."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None

    def run(
        self, work: Callable[[Any], Any], tasks: Sequence[Any], order: list[int], record: Record
    ) -> None:
        """Record the outcome of each task in ``order``."""
        client = self._client = self._client or self._connect()
        from distributed import KilledWorker, as_completed

        if not client.nthreads():
            say(f"The cluster at {self._address} has no workers yet; waiting for some.")
        try:
            futures = self._submit(work, tasks, order)
            for batch in as_completed(futures, loop=client.loop).batches():
                lanes = sum(client.nthreads().values())
                for future, outcome in zip(batch, client.gather(batch), strict=True):
                    record(futures.pop(future), pickle.loads(outcome), lanes)
                    future.release()
        except KilledWorker:
            raise InputError(
                "A fold crashed every Dask worker that tried it; give them more memory."
            ) from None
        except (CancelledError, OSError) as error:
            if client.status == "running" and isinstance(error, OSError):
                raise
            raise InputError(
                f"The Dask scheduler at {self._address} was lost; run the study again to resume."
            ) from None

    def close(self) -> None:
        """Disconnect, which cancels what is unfinished and leaves the cluster running."""
        if self._client is not None:
            self._client.close()
            self._client = None

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                '--scheduler needs Dask; install traitwise with its extra: pip install ".[dask]".'
            ) from None
        try:
            return Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError):
            raise InputError(
                f"No Dask scheduler answers at {self._address}; give the address that "
                "'dask scheduler' printed, such as tcp://127.0.0.1:8786."
            ) from None

    def _submit(self, work: object, tasks: Sequence[Any], order: list[int]) -> dict[Any, int]:
        with _own_modules_by_value():
            try:
                pickled, *sent = map(cloudpickle.dumps, [work, *(tasks[n] for n in order)])
            except Exception as error:
                raise InputError(
                    f"The study cannot be sent to the cluster ({error}); make its components "
                    "picklable or leave out --scheduler."
                ) from error
        run = uuid.uuid4().hex
        with warnings.catch_warnings():
            # Scattering, which the warning advises, would lose the data along with a worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = self._client.submit(bytes, pickled, key=f"data-{run}")
            keys = [("fold-" + run, place) for place in range(len(sent))]
            futures = self._client.map(
                _perform, sent, key=keys, work=shared, run=run, versions=_versions()
            )
        return dict(zip(futures, order, strict=True))


@contextmanager
def _own_modules_by_value() -> Iterator[None]:
    """Send the code of modules that lie beside the user's script, which workers cannot import."""
    beside = {Path.cwd(), Path(sys.path[0]).absolute()}
    skipped = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    own = [
        module
        for name, module in [*sys.modules.items()]
        if name not in skipped
        and getattr(module, "__dict__", {}).get("__name__") == name
        and (file := vars(module).get("__file__"))
        and Path(file).parent in beside
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _versions() -> dict[str, str]:
    return {name: version(name) for name in _MUST_MATCH}


#: Each of a worker's threads unpickles a run's work once, and shares it with no other.
_loaded = threading.local()


def _perform(task: bytes, work: bytes, run: str, versions: dict[str, str]) -> bytes:
    if getattr(_loaded, "run", None) != run:
        for name, found in _versions().items():
            if found != versions[name]:
                raise InputError(
                    f"A Dask worker has {name} {found} and this machine has {versions[name]}; "
                    "install the same on both."
                )
        try:
            _loaded.work, _loaded.run = pickle.loads(work), run
        except ModuleNotFoundError as error:
            raise InputError(f"A Dask worker lacks {error.name}; install it there too.") from None
    with one_thread():
        return bytes(cloudpickle.dumps(timed(_loaded.work, pickle.loads(task))))
