"""The probabilities of states, and the likeliest ones, as tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from traitwise import Floats, Kinds


def with_states(
    tables: Mapping[str, pd.DataFrame],
    kinds: Kinds,
    data: pd.DataFrame,
    found: Mapping[str, pd.DataFrame],
    level: float,
) -> dict[str, pd.DataFrame]:
    """The tables with the gaps of ``data`` filled from ``found``, each target's rows by states.

    States that are numbers, such as 0 and 1, get lines among the numeric predictions too.
    """
    filled, lines, numeric = tables["filled"].copy(), [], [tables["predictions"]]
    for trait, probabilities in found.items():
        kind, gaps = kinds[trait], np.flatnonzero(data[trait].isna())
        chances = probabilities.reindex(columns=kind.states, fill_value=0).to_numpy(float)[gaps]
        values = kind.decode(np.arange(len(kind.states), dtype=float))
        cells = filled.reindex(columns=[trait])[trait].to_numpy(object, copy=True)
        empty = pd.isna(cells[gaps])
        cells[gaps[empty]] = values[chances.argmax(axis=1)][empty]
        filled[trait] = pd.Series(cells, filled.index).infer_objects()
        species = data.index[gaps] if data.index.name == "species" else ""
        places = pd.DataFrame({"row": gaps + 1, "species": species, "trait": trait})
        each = places.loc[places.index.repeat(len(values))]
        states = np.tile(np.array(kind.states, object), len(gaps))
        lines.append(each.assign(state=states, probability=chances.ravel().round(6)))
        if values.dtype.kind == "f":
            numeric.append(places.assign(**_as_numbers(values, chances, level), flags=""))
    probabilities, predictions = (
        pd.concat([part for part in parts if len(part)] or parts[:1])
        .reindex(columns=parts[0].columns)
        .sort_values("row", kind="stable", ignore_index=True)
        for parts in (lines, numeric)
    )
    return {**tables, "filled": filled, "predictions": predictions, "probabilities": probabilities}


def likeliest(probabilities: pd.DataFrame) -> pd.DataFrame:
    """The line of each cell's likeliest state.

    >>> lines = {"row": 1, "trait": "diet", "state": ["fruit", "seeds"], "probability": [0.3, 0.7]}
    >>> likeliest(pd.DataFrame(lines))["state"].tolist()
    ['seeds']
    """
    return probabilities.loc[
        probabilities.groupby(["row", "trait"], sort=False)["probability"].idxmax()
    ]


def _as_numbers(values: Floats, chances: Floats, level: float) -> dict[str, Floats]:
    """The likeliest value, the range of the fewest that hold the level, and the mean."""
    order = np.argsort(-chances, axis=1, kind="stable")
    ranked = np.take_along_axis(chances, order, axis=1)
    held = np.where(ranked.cumsum(axis=1) - ranked < level, values[order], np.nan)
    return {
        "estimate": held[:, 0],
        "lower": np.fmin.reduce(held, axis=1),
        "upper": np.fmax.reduce(held, axis=1),
        "unrounded": (chances @ values).round(6),
    }
