"""What is written about single characters: their changes, ancestral states and maps."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import Floats, InputError
from traitwise_plugins.studies.phenome.rates import node_names
from traitwise_plugins.studies.phenome.reconstruction import Past, Reconstruction
from traitwise_plugins.studies.phenome.regions import Region

_MOST_SIMMAP_BYTES = 2**31


def changes_table(past: Past) -> pd.DataFrame:
    """Each character's mean number of changes in a map, with the range of 95% of the maps."""
    counts = np.vstack([past.histories([at]).counts for at in range(len(past.names))])
    lower, upper = np.quantile(counts, [0.025, 0.975], axis=1)
    columns = {"changes": counts.mean(axis=1), "changes_lower": lower, "changes_upper": upper}
    return pd.DataFrame({"character": past.names, **columns})


def ancestral_table(past: Reconstruction) -> pd.DataFrame:
    """The marginal probability of each state of each character at each internal node."""
    tree = past.timeline.tree
    inner = np.flatnonzero(~tree.is_tip)
    sizes = [len(states) for states in past.states]
    found = [past.process(at).ancestral_states()[inner].ravel() for at in range(len(sizes))]
    states = [np.tile(np.array(names, dtype=object), len(inner)) for names in past.states]
    return pd.DataFrame(
        {
            "character": np.array(past.names, dtype=object).repeat(np.multiply(sizes, len(inner))),
            **node_names(tree, np.concatenate([inner.repeat(size) for size in sizes])),
            "state": np.concatenate(states),
            "probability": np.concatenate(found),
        }
    )


def simmap_writers(
    past: Past, regions: Sequence[Region], changes: Floats
) -> dict[str, Callable[[Path], None]]:
    """A SIMMAP file for each character, and one of amalgamated states for each region."""
    files = {
        **_paths("histories", [(name, (at,)) for at, name in enumerate(past.names)]),
        **_paths("amalgamated", [(region.name, region.members) for region in regions]),
    }
    nodes = past.timeline.tree.n_nodes
    size = sum((nodes + changes[list(m)].sum()) * (2 * len(m) + 20) for m in files.values())
    if size * past.n_maps > _MOST_SIMMAP_BYTES:
        raise InputError(
            f"--simmap would write about {size * past.n_maps:,.0f} bytes, past the limit of "
            f"{_MOST_SIMMAP_BYTES:,}; lower --maps."
        )
    return {path: partial(_write, past, members) for path, members in files.items()}


def _paths(folder: str, named: Sequence[tuple[str, Sequence[int]]]) -> dict[str, Sequence[int]]:
    """File names that are safe on every system and distinct whatever the letter case."""
    taken: set[str] = set()
    paths = {}
    for name, members in named:
        stem = re.sub(r"[^\w+-]+", "_", name)[:60]
        while stem.casefold() in taken:
            stem += f"_{len(taken)}"
        taken.add(stem.casefold())
        paths[f"{folder}/{stem}.tre"] = members
    return paths


def _write(past: Past, members: Sequence[int], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(past.histories(members).simmap())
