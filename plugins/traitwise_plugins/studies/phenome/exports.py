"""The maps, as SIMMAP files."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from traitwise import Floats, InputError
from traitwise_methods.markov.reconstruction import Reconstruction
from traitwise_plugins.studies.phenome.regions import Region

_MOST_SIMMAP_BYTES = 2**31


def simmap_writers(
    reconstruction: Reconstruction, regions: Sequence[Region], changes: Floats
) -> dict[str, Callable[[Path], None]]:
    """A SIMMAP file for each character, and one of amalgamated states for each region."""
    files = {
        **_paths("histories", [(name, (at,)) for at, name in enumerate(reconstruction.names)]),
        **_paths("amalgamated", [(region.name, region.members) for region in regions]),
    }
    nodes = reconstruction.timeline.tree.n_nodes
    size = sum((nodes + changes[list(m)].sum()) * (2 * len(m) + 20) for m in files.values())
    size *= reconstruction.n_maps
    if size > _MOST_SIMMAP_BYTES:
        raise InputError(
            f"--simmap would write about {size:,.0f} bytes, past the limit of "
            f"{_MOST_SIMMAP_BYTES:,}; lower --maps."
        )
    return {path: partial(_write, reconstruction, members) for path, members in files.items()}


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


def _write(reconstruction: Reconstruction, members: Sequence[int], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(reconstruction.select(members).histories().simmap())
