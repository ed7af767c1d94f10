"""Recoding a character that applies only in some states of another (Tarasov 2019).

A tail that is absent or present, and its colour, become one character: absent, present+red and
present+blue. So no history gives a colour to a tail that is not there.
"""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import attrs
import numpy as np

from traitwise import Bools, Characters, InputError, find_name, listing
from traitwise_plugins.studies.phenome.numbering import find_characters


@attrs.frozen(eq=False)
class Column:
    """One character as it is modelled.

    Attributes:
        allowed: Species by states: whether the species may be in that state.
        scored: Whether anything is known of each species.
        sources: The matrix's characters that it stands for, the controlling one first.
        origins: For each state, the state of that first character.
    """

    states: tuple[str, ...]
    allowed: Bools
    scored: Bools
    sources: tuple[str, ...]
    origins: tuple[int, ...]

    @property
    def name(self) -> str:
        return "+".join(self.sources)


def recode(characters: Characters, declared: Sequence[str]) -> list[Column]:
    """The characters, with each dependent one folded into the one that controls it."""
    columns = {
        name: Column(
            states or ("?",),
            characters.allowed(at),
            characters.cells[:, at] > 0,
            (name,),
            (*range(len(states) or 1),),
        )
        for at, (name, states) in enumerate(zip(characters.names, characters.states, strict=True))
    }
    controls: dict[str, tuple[str, str]] = {}
    order: TopologicalSorter[str] = TopologicalSorter()
    for text in declared:
        dependent, _, rest = (part.strip() for part in text.partition("="))
        if not rest:
            raise InputError(f"--depends: expected CHARACTER=CONTROLLER[:STATE], got {text!r}.")
        controller, _, states = (rest, "", "") if rest in columns else rest.partition(":")
        controller, *others = find_characters(controller, characters.names)
        for name in find_characters(dependent, characters.names):
            if others or name in controls:
                raise InputError(f"--depends names {name} twice; give it one controller.")
            controls[name] = controller, states
            order.add(controller, name)
    try:
        innermost_first = [name for name in order.static_order() if name in controls]
    except CycleError as error:
        raise InputError(
            f"--depends goes in a circle ({listing(error.args[1])}); cut it."
        ) from None
    for dependent in innermost_first:
        controller, states = controls[dependent]
        columns[controller] = _fold(characters, columns[controller], columns.pop(dependent), states)
    return list(columns.values())


def _fold(characters: Characters, outer: Column, inner: Column, given: str) -> Column:
    control, own = (characters.names.index(column.sources[0]) for column in (outer, inner))
    names, may_be = characters.states[control], characters.allowed(control)
    scored = characters.cells[:, own] > 0
    if given:
        chosen = {find_name(s.strip(), names, f"state of {outer.name}") for s in given.split(",")}
        enabling = np.array([name in chosen for name in names])
    else:
        enabling = may_be[scored & (may_be.sum(axis=1) == 1)].any(axis=0)
        if enabling.all() or not enabling.any():
            raise InputError(
                f"The matrix does not show which state of {outer.sources[0]} {inner.sources[0]} "
                f"needs; name it, as in --depends {inner.sources[0]}={outer.sources[0]}:STATE."
            )
    if (clashing := np.flatnonzero(scored & ~may_be[:, enabling].any(axis=1))).size:
        raise InputError(
            f"{inner.sources[0]} is scored where {outer.sources[0]} rules it out, in "
            f"{listing(characters.species[row] for row in clashing)}; mend those cells."
        )
    # A dash is evidence that the structure is absent, unless the matrix says that it is there.
    absent = (characters.cells[:, own] == Characters.INAPPLICABLE) & (
        characters.cells[:, control] <= 0
    )
    absent &= not enabling.all()
    combined: list[tuple[str, Bools, int]] = []
    for state, allowed, origin in zip(outer.states, outer.allowed.T, outer.origins, strict=True):
        if enabling[origin]:
            details = zip(inner.states, inner.allowed.T, strict=True)
            combined += [
                (f"{state}+{name}", allowed & has & ~absent, origin) for name, has in details
            ]
        else:
            combined.append((state, allowed & ~scored, origin))
    states, cells, origins = zip(*combined, strict=True)
    allowed = np.column_stack(cells)
    folded = Column(
        states, allowed, np.asarray(~allowed.all(axis=1)), outer.sources + inner.sources, origins
    )
    if len(states) > Characters.MOST_STATES:
        raise InputError(
            f"{folded.name} would have {len(states)} states, and the most allowed is "
            f"{Characters.MOST_STATES}; declare fewer dependencies."
        )
    if (rows := np.flatnonzero(~folded.allowed.any(axis=1))).size:
        species = listing(characters.species[row] for row in rows)
        raise InputError(
            f"The cells of {folded.name} contradict each other in {species}; mend them."
        )
    return folded
