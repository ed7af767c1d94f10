"""The rules of kinds of trait."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import contracts
from traitwise.data.table import TraitTable
from traitwise.errors import InputError
from traitwise.testing.general import protocol
from traitwise.testing.rules import Subject, close, expect, rule, same


def _table() -> TraitTable:
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([2, 1, 1], 40)
    frame = pd.DataFrame(
        {
            "score": rng.normal(size=40),
            "mass": rng.lognormal(size=40),
            "eggs": rng.poisson(9, 40) * 1.0,
            "shade": rng.integers(1, 6, 40) * 1.0,
            "survival": rng.random(40),
            **{f"diet_{food}": 100 * shares[:, at] for at, food in enumerate("abc")},
            "viviparous": rng.integers(0, 2, 40) * 1.0,
            "nocturnal": np.where(rng.random(40) < 0.5, 1, np.nan),
            "cover": rng.choice(["low", "medium", "high"], 40),
            "habitat": rng.choice(["rock", "sand", "tree"], 40),
        }
    )
    return TraitTable(frame.mask(rng.random(frame.shape) < 0.1))


def _fits(subject: Subject) -> Iterator[tuple[Any, pd.Series]]:
    """The kind as fitted to each sample column that it does not refuse."""
    table = _table()
    for name in table.frame:
        with suppress(InputError):
            yield subject.build().fit(contracts.Column(table, name)), table.frame[name]


@rule("suits", "return a number from 0 to 1 for any column, and 0 for one that fit would refuse.")
def suits(subject: Subject) -> None:
    table, accepted = _table(), {values.name for _, values in _fits(subject)}
    for name in table.frame:
        sureness = subject.build().suits(contracts.Column(table, name))
        expect(0 <= sureness <= 1, f"suits gave {sureness} for {name}")
        expect(name in accepted or not sureness, f"it suits {name}, and then refuses it")


@rule("remembered", "keep all that fit learns in parameters, as numbers, texts or lists of them.")
def remembered(subject: Subject) -> None:
    for kind, values in _fits(subject):
        saved = json.dumps({name: getattr(kind, name) for name in subject.component.parameters()})
        again = attrs.evolve(subject.choice, parameters=json.loads(saved)).build()
        expect(same(again.encode(values), kind.encode(values)), "a saved copy encodes otherwise")
        expect(list(again.states) == list(kind.states), "a saved copy has other states")


@rule("round trip", "make decode the inverse of encode, and let possible keep what was measured.")
def round_trip(subject: Subject) -> None:
    for kind, values in _fits(subject):
        measured = values.dropna()
        encoded = kind.encode(measured)
        codes = pd.Index(kind.states).get_indexer(encoded) if kind.states else encoded.to_numpy()
        back = kind.possible(kind.decode(codes))
        is_same = close if values.dtype.kind == "f" else same
        is_marker = measured.nunique() == 1
        expect(is_marker or is_same(back, measured.to_numpy()), f"{values.name} came back changed")


@rule("possible values", "let decode rise, stay finite, and stay within the trait's range.")
def possible_values(subject: Subject) -> None:
    for kind, values in _fits(subject):
        if not kind.states:
            decoded = kind.decode(np.array([-1e6, -30, -1.3, 0, 0.4, 2.7, 30, 1e6]))
            expect(np.isfinite(decoded).all(), "decode gave NaN or infinity")
            expect((np.diff(decoded) >= 0).all(), "decode does not keep the order of values")
            below, nearest, above = (kind.possible(decoded, side) for side in (-1, 0, 1))
            expect(((below <= nearest) & (nearest <= above)).all(), "possible ignores direction")
            expect(same(kind.possible(nearest), nearest), "possible changes a possible value")
            encoded = kind.encode(pd.Series(nearest, name=values.name))
            expect(np.isfinite(encoded).all(), "a possible value cannot be encoded")


@rule("reconcile", "change only the gaps, and keep them within room.", capability="reconcile")
def reconcile(subject: Subject) -> None:
    for kind, _ in _fits(subject):
        measured = _table().frame[list(kind.parts)]
        gaps, guessed = measured.isna().to_numpy(), measured.fillna(measured.max()).to_numpy()
        found, room = kind.reconcile(guessed, gaps), kind.room(guessed, gaps)
        expect(same(found[~gaps], guessed[~gaps]), "it changed a measured part")
        is_inside = (room[:, :1] - 1e-9 <= found) & (found <= room[:, 1:] + 1e-9)
        expect(is_inside[gaps].all(), "a reconciled part is outside its room")


RULES = {
    "kind": [protocol(contracts.Kind), suits, remembered, round_trip, possible_values, reconcile]
}
