"""What is worth saying about a character matrix, whatever its format."""

from collections.abc import Collection

import attrs
import numpy as np

from traitwise import Characters, listing


def with_findings(characters: Characters, *noted: str) -> Characters:
    """A matrix with its reader's findings, and with those that its content gives rise to."""
    sizes = np.array([len(states) for states in characters.states])
    names = np.array(characters.names, dtype=object)
    unscored = np.array(characters.species, dtype=object)[(characters.cells <= 0).all(axis=1)]
    found: dict[str, Collection[str]] = {
        "Characters that the file excludes, which are left out": list(characters.excluded),
        "Characters with one state, whose history is constant": names[sizes == 1],
        "Characters that are never scored": names[sizes == 0],
        "Species that are never scored": unscored,
    }
    sentences = [
        f"{what} ({len(of):,}): {listing(of, 5)}." for what, of in found.items() if len(of)
    ]
    return attrs.evolve(characters, findings=(*noted, *sentences))
