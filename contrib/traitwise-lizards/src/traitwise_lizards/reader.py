"""The standard table reader, followed by what is known about lizards."""

import inspect
from collections import Counter
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Registry, TraitTable, listing, load
from traitwise_lizards.traits import Trait, identify, squashed

_TableReader = load(Registry.installed().find("reader", "table").component.factory)


@attrs.frozen
class LizardReader:
    """Gives columns their standard names and points out implausible values. It changes no value."""

    table_reader: Any

    def recognises(self, source: object) -> bool:
        """Never: installing the pack must not change how anyone's tables are read."""
        return False

    def read(self, source: object) -> TraitTable:
        table: TraitTable = self.table_reader.read(source)
        known = {column: found for column in table.numeric if (found := identify(column))}
        claims = Counter(trait for trait, _ in known.values())
        names, units, findings = {}, dict(table.units), []
        for column, (trait, unit) in known.items():
            unit = unit or table.units.get(column)
            if unit and squashed(unit) != squashed(trait.unit):
                findings.append(f"{column} is not in {trait.unit}, so it was left as it is.")
            elif claims[trait] > 1 or (column != trait.name and trait.name in table.frame):
                findings.append(
                    f"{column} is one of several columns for {trait.name}; it was kept."
                )
            else:
                units.pop(column, None)
                names[column], units[trait.name] = trait.name, trait.unit
                findings += _implausible(trait, table.frame[column])
        if renamed := [f"{old} as {new}" for old, new in names.items() if old != new]:
            findings.insert(0, f"Read {listing(renamed, len(renamed))}.")
        frame, findings = table.frame.rename(columns=names), [*table.findings, *findings]
        return attrs.evolve(table, frame=frame, units=units, findings=tuple(findings))


def lizard_reader(**options: object) -> LizardReader:
    """A reader that takes the standard one's options, such as ``--species`` and ``--sheet``."""
    return LizardReader(_TableReader(**options))


# A study passes a reader only the options that its factory names.
lizard_reader.__signature__ = inspect.signature(_TableReader)  # type: ignore[attr-defined]


def _implausible(trait: Trait, values: pd.Series) -> list[str]:
    rows = np.flatnonzero((values < trait.least) | (values > trait.most)) + 1
    limits = f"{trait.least:,g} to {trait.most:,g} {trait.unit}"
    where = f"row{'s' * (len(rows) > 1)} {listing(rows)}"
    finding = f"{trait.name} is outside {limits} in {where}; check the values and their unit."
    return [finding] if len(rows) else []
