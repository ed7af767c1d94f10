"""How ``predict`` validates when it is not told how."""

import attrs
import numpy as np

from traitwise import Context
from traitwise_plugins.evaluation.schemes import Scheme, split
from traitwise_plugins.evaluation.task import Task

#: Past this many rows, five folds score as well as ten.
_LARGE_TABLE = 1000


def like_the_gaps(task: Task, context: Context) -> list[Scheme]:
    """Whole species for gaps in unmeasured species, and rows for those in measured ones."""
    sizes = np.bincount(task.species[np.any(list(task.measured.values()), axis=0)])
    names = ["species"] * int((sizes > 0).sum() > 1) + ["random"] * int(sizes.max() > 1)
    count = 5 if len(task.data) > _LARGE_TABLE else 10
    splitters = {name: context.build("splitter", f"{name}(folds={count})") for name in names}
    return [
        attrs.evolve(split(task, *each, task.targets), only_measured_species=each[0] == "random")
        for each in splitters.items()
    ]
