"""Running folds outside a study."""

from collections.abc import Callable, Sequence

from traitwise.running.runner import FoldRunner, R, T


def run_folds(
    work: Callable[[T], R],
    tasks: Sequence[T],
    label: str = "Folds",
    jobs: int | None = None,
    scheduler: object = None,
) -> list[R]:
    """``[work(task) for task in tasks]``, in parallel and in any order, with progress on stderr.

    Every task runs on one thread, so the numbers do not depend on ``jobs`` or ``scheduler`` as long
    as any random seed is part of the task. Bind shared data into ``work`` with `functools.partial`:
    it is sent once per worker.
    """
    with FoldRunner(jobs, scheduler) as runner:
        return runner.run(work, tasks, label)
