"""Anatomical terms and how they nest."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import attrs

from traitwise.errors import InputError
from traitwise.names import find_name, listing, name_key


@attrs.frozen(eq=False, repr=False, slots=False)
class Anatomy:
    """An ontology, reduced to what is a kind or a part of what.

    Attributes:
        labels: Each term's label, by its id.
        links: Pairs of ids: a term, and a term that it is a kind or a part of.
    """

    labels: Mapping[str, str]
    links: tuple[tuple[str, str], ...] = ()
    findings: tuple[str, ...] = ()

    suffix: ClassVar[str] = ".csv"

    @staticmethod
    def key(name: str) -> str:
        """What every spelling of one id or label has in common."""
        return name_key(name).rstrip(".")

    @cached_property
    def _terms(self) -> dict[str, list[str]]:
        terms = defaultdict(list)
        for term, label in self.labels.items():
            terms[self.key(label)].append(term)
        # Web addresses and spreadsheets write HAO:0000234 as HAO_0000234.
        ids = {self.key(form): [t] for t in self.labels for form in (t.replace(":", "_"), t)}
        return terms | ids

    @cached_property
    def _parts(self) -> dict[str, list[str]]:
        parts = defaultdict(list)
        for part, whole in self.links:
            parts[whole].append(part)
        return dict(parts)

    def __contains__(self, name: str) -> bool:
        return self.key(name) in self._terms

    def find(self, name: str) -> str:
        """The id of the term with some id or label."""
        if name not in self:
            name = find_name(name, dict.fromkeys([*self.labels.values(), *self.labels]), "term")
        first, *others = self._terms[self.key(name)]
        if others:
            raise InputError(f"{name!r} is the label of {listing([first, *others])}; use an id.")
        return first

    def below(self, term: str) -> set[str]:
        """A term and all its kinds and parts, at any remove."""
        found, pending = {term}, [term]
        while pending:
            new = set(self._parts.get(pending.pop(), ())) - found
            found |= new
            pending += new
        return found

    def describe(self) -> list[str]:
        return [f"{len(self.labels):,} anatomical terms with {len(self.links):,} links."]

    def to_text(self) -> str:
        import pandas as pd

        from traitwise.files import csv_text

        linked = {part for part, _ in self.links}
        pairs = [*self.links, *((term, "") for term in self.labels if term not in linked)]
        rows = [(term, whole, self.labels[term]) for term, whole in pairs]
        return csv_text(pd.DataFrame(rows, columns=["child", "parent", "label"]))

    def __repr__(self) -> str:
        return f"<Anatomy of {len(self.labels):,} terms>"
