"""Folds on an existing Dask cluster."""

import pickle
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle

from traitwise import InputError, events

_CONNECT_SECONDS, _POLL_SECONDS = 5, 0.05
#: A worker with other versions of these could give other numbers.
_MUST_MATCH = ("traitwise", "numpy", "pandas", "scikit-learn")


class DaskCluster:
    """Sends each fold to a scheduler, which gives those of a lost worker to the others.

    Attributes:
        scheduler: An address or, from Python, a ``distributed.Client``, as TLS needs.
    """

    def __init__(self, scheduler: Any = None) -> None:
        self.scheduler = scheduler
        self._client: Any = None
        self._futures: dict[Any, int] = {}

    def recognises(self) -> bool:
        client = getattr(sys.modules.get("distributed"), "Client", ())
        return isinstance(self.scheduler, client) or ":" in str(self.scheduler)

    def run(
        self, work: Callable[[Any], Any], tasks: Mapping[int, Any]
    ) -> Iterator[tuple[int, Any, int]]:
        client = self._client = self._client or self._connect()
        from distributed import KilledWorker, as_completed

        address = client.scheduler.address
        try:
            self._futures = self._submit(work, tasks)
            finished, lanes = as_completed(self._futures, loop=client.loop), None
            while self._futures:
                before, lanes = lanes, sum(client.nthreads().values())
                if not lanes and before is None:
                    events.say(f"The cluster at {address} has no workers yet; waiting for some.")
                elif not lanes and before:
                    events.say(
                        "All the Dask workers have gone, as at a job's time limit. Start more, or "
                        "stop with Ctrl-C: the same study resumes from its finished folds."
                    )
                batch = finished.next_batch(block=False)
                for future, result in zip(batch, client.gather(batch), strict=True):
                    yield self._futures.pop(future), pickle.loads(result), lanes
                    future.release()
                time.sleep(0 if batch else _POLL_SECONDS)
        except KilledWorker:
            raise InputError(
                "A fold crashed every Dask worker that tried it; give them more memory."
            ) from None
        except (CancelledError, OSError) as error:
            if client.status == "running" and isinstance(error, OSError):
                raise
            raise InputError(
                f"The Dask scheduler at {address} was lost; run the study again to resume."
            ) from None

    def close(self) -> None:
        while self._futures:
            self._futures.popitem()[0].release()
        if self._client not in (None, self.scheduler):
            self._client.close()
        self._client = None

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                '--scheduler needs Dask; install traitwise with its extra: pip install ".[dask]".'
            ) from None
        if isinstance(self.scheduler, Client):
            return self.scheduler
        try:
            return Client(self.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError):
            raise InputError(
                f"No Dask scheduler answers at {self.scheduler}; give the address that "
                "'dask scheduler' printed, such as tcp://127.0.0.1:8786."
            ) from None

    def _submit(self, work: object, tasks: Mapping[int, Any]) -> dict[Any, int]:
        with _own_modules_by_value():
            try:
                pickled, *sent = map(cloudpickle.dumps, [work, *tasks.values()])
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
        return dict(zip(futures, tasks, strict=True))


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
    return bytes(cloudpickle.dumps(_loaded.work(pickle.loads(task))))
