"""Complete tables for multiple imputation, dealt evenly over the trees."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from traitwise import Context, InputError, Ints, Tree, Trees, listing
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.predict.part import Fit, Part, Tables

_MOST_CELLS = 200_000_000


def check(count: int, task: Task, trees: Trees | None, context: Context) -> None:
    """Refuse at once the draws that could not be made after the folds."""
    if count * task.table.frame.size > _MOST_CELLS:
        raise InputError(f"--draws would write over {_MOST_CELLS:,} cells; ask for fewer.")
    if trees is None or len(trees) == 1:
        return
    context.note(
        f"The file holds {len(trees):,} trees: estimates and scores use the reference tree, and "
        "any --draws are spread over them all."
    )
    names = task.data.index[~task.off_tree].unique()
    for at in np.unique(_deal(count, trees))[1:].tolist():
        if len(lost := names[trees[at].locate(names) < 0]):
            raise InputError(
                f"Tree {at + 1:,} lacks species that the reference tree has ({listing(lost)}); "
                "give trees of the same species."
            )


def tables(
    count: int, task: Task, trees: Trees | None, parts: Sequence[Part], context: Context
) -> Tables:
    """The draws, and which tree each is from."""
    if not count:
        return {}
    dealt, table, seed = _deal(count, trees), task.table.as_written(), context.options.seed
    counts, found = np.bincount(dealt).tolist(), {}
    drawn = _draw([part.fit for part in parts], [table] * counts[0], [seed, 0])
    if trees is not None:
        found["draw_trees"] = pd.DataFrame({"draw": np.arange(count), "tree": dealt}) + 1
        others = [(at, trees[at], counts[at]) for at in np.unique(dealt)[1:].tolist()]
        work = partial(_draw_on_tree, [part.refitting() for part in parts], table, seed)
        drawn += chain(*context.run_folds(work, others, "Trees"))
    return found | {f"draws/draw_{number:03}": each for number, each in enumerate(drawn, 1)}


def _deal(count: int, trees: Trees | None) -> Ints:
    """Each draw's tree."""
    return np.arange(count) * (len(trees) if trees else 1) // max(count, 1)


def _draw(fits: Iterable[Fit], tables: list[pd.DataFrame], seed: list[int]) -> list[pd.DataFrame]:
    for fit in fits:
        tables = fit.draw(tables, seed)
    return tables


def _draw_on_tree(
    refits: Sequence[Callable[[Tree], Fit]],
    table: pd.DataFrame,
    seed: int,
    job: tuple[int, Tree, int],
) -> list[pd.DataFrame]:
    number, tree, count = job
    return _draw((refit(tree) for refit in refits), [table] * count, [seed, number])
