"""Choosing the kind of each trait among the registered ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise.components import Choice
from traitwise.contracts.kinds import Column, Kind
from traitwise.data.table import TraitTable
from traitwise.errors import InputError
from traitwise.names import listing
from traitwise.registry import Registry
from traitwise.spec import Spec


class Kinds(Mapping[str, Kind]):
    """Each column's kind, fitted to it."""

    def __init__(self, choices: Mapping[str, Choice]) -> None:
        self.choices = dict(choices)
        self._kinds = {column: choice.build() for column, choice in choices.items()}

    def __getitem__(self, column: str) -> Kind:
        kind: Kind = self._kinds[column]
        return kind

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    @classmethod
    def find(
        cls,
        registry: Registry,
        table: TraitTable,
        columns: Sequence[str],
        given: Mapping[str, str] | None = None,
        scales: Mapping[str, str] | None = None,
        as_numbers: Collection[str] = (),
    ) -> Self:
        """The kind that suits each column best.

        Args:
            given: Specs that overrule the choice, such as ``{"toes": "count"}``.
            scales: The modelling scales that some columns must have.
            as_numbers: Columns whose numbers are not to be taken for codes of states.
        """
        every = [
            registry.choose("kind", entry.component.name) for entry in registry.entries("kind")
        ]
        unfitted = [choice.build() for choice in every]
        found = {}
        for name in columns:
            column, scale = Column(table, name), (scales or {}).get(name)
            if given and name in given:
                candidates = [registry.choose("kind", given[name])]
            else:
                sureness = np.array([kind.suits(column) for kind in unfitted])
                candidates = [
                    every[at] for at in np.argsort(-sureness, kind="stable") if sureness[at]
                ]
                if name in as_numbers and column.is_numeric:
                    candidates = _without_states(candidates, column)
            if scale:
                candidates = [c for c in candidates if "scale" in c.component.parameters()]
            if not candidates:
                raise InputError(f"{name} is not a number with a scale; leave it out of --{scale}.")
            found[name] = _fitted(candidates[0], column, {"scale": scale} if scale else {})
        return cls(found)

    @classmethod
    def from_dict(cls, registry: Registry, saved: Mapping[str, Any]) -> Self:
        """The reverse of `to_dict`."""
        return cls(
            {column: registry.choose("kind", Spec(**spec)) for column, spec in saved.items()}
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            column: {"name": self.name(column), "parameters": dict(choice.parameters)}
            for column, choice in self.choices.items()
        }

    def name(self, column: str) -> str:
        """The name under which a column's kind is registered."""
        return self.choices[column].component.name

    def logged(self) -> list[str]:
        """The columns that are modelled as logarithms."""
        return [column for column, kind in self.items() if kind.scale == "log"]

    def encode(self, traits: pd.DataFrame) -> pd.DataFrame:
        """A table on the modelling scale."""
        encoded = {name: self[name].encode(traits[name]).array for name in traits}
        return pd.DataFrame(encoded, traits.index)

    def describe(self, columns: Sequence[str]) -> list[str]:
        """For each kind, a phrase such as ``count: toes and eggs``."""
        by_kind = defaultdict(list)
        for column in columns:
            scale = self[column].scale
            is_plain = scale == "raw" or self[column].states
            by_kind[self.name(column) + ("" if is_plain else f", on the {scale} scale")].append(
                column
            )
        return [f"{kind}: {listing(names, 50)}" for kind, names in by_kind.items()]


def _without_states(candidates: list[Choice], column: Column) -> list[Choice]:
    while len(candidates) > 1 and candidates[0].build().fit(column).states:
        candidates = candidates[1:]
    return candidates


def _fitted(choice: Choice, column: Column, settings: Mapping[str, object]) -> Choice:
    kind = attrs.evolve(choice, parameters={**choice.parameters, **settings}).build().fit(column)
    settled = {name: getattr(kind, name) for name in choice.component.parameters()}
    return attrs.evolve(choice, parameters=settled)
