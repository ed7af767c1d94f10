"""The options of ``benchmark``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import attrs

from traitwise import Options, option


@attrs.frozen
class BenchmarkOptions(Options):
    """Some models, and the tasks to try them on."""

    suite: Annotated[
        option.Source,
        option.FileOrName("A suite's name, or its TOML file.", "suite", positional=True),
    ] = "simulated"
    model: Annotated[
        Sequence[option.ComponentSpec],
        option.Component(
            "A model, with any imputer or transforms after a +.", "model", many=True, usual=True
        ),
    ] = ("auto", "ridge", "random-forest")
    tasks: Annotated[Sequence[str], option.Names("Run only these tasks.", usual=True)] = ()
    data: Annotated[
        Path | None,
        option.Location("The folder of the suite's files, if not the one it names.", local=True),
    ] = None


def demo(folder: Path, seed: int) -> dict[str, object]:
    return {"model": ["auto", "phylo-mixed", "ridge", "extra-trees(n_estimators=50)"]}
