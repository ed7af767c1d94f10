"""The report's sections on variances, correlations and what to measure next."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from traitwise.report import COLOURS, Block, Plot, Section, Table
from traitwise_plugins.studies.drawing.sketch import WIDTH, Axis, Sketch, shortened

_MOST_TRAITS = 24
#: In pixels: a trait's line, and where the bars start and stop.
_LINE, _LEFT, _RIGHT = 19, 180, 360
_POSITIVE, _NEGATIVE = "#b2182b", "#2166ac"


def sections(tables: Mapping[str, pd.DataFrame], by_taxonomy: bool) -> list[Section]:
    """Those for which there is a table."""
    found = []
    if "variance_shares" in tables:
        found.append(Section("What the model learnt", _learnt(tables, by_taxonomy)))
    if "next_to_measure" in tables:
        chosen = tables["next_to_measure"]
        saved = chosen["error_saved"]
        shown = chosen.assign(error_saved=saved.map("{:.2%}".format))
        caption = (
            f"Filling the gaps of these species by measurement should remove {saved.sum():.1%} of "
            "the squared error through their relatives. Each is chosen as if those above had been "
            "measured, so they complement each other."
        )
        table = Table(shown.rename(columns={"error_saved": "error saved"}), caption)
        found.append(Section("What to measure next", [table]))
    return found


def _learnt(tables: Mapping[str, pd.DataFrame], by_taxonomy: bool) -> list[Block]:
    shares = tables["variance_shares"].set_index("trait").head(_MOST_TRAITS)
    shares = shares.loc[:, shares.max() > 0]
    pairs = tables.get("evolutionary_correlations")
    caption = (
        "From a phylogenetic mixed model of the table. The bars divide each trait's variance into "
        "what is inherited along the tree, what belongs to the species but not its relatives, what "
        "varies among individuals, and what the table's categories explain."
        + " With one row per species, individuals count under species."
        * ("individual" not in shares)
        + (
            " The dots are the correlations between the numbered traits' evolutionary changes:"
            " larger if stronger, red if positive and blue if negative."
        )
        * (pairs is not None)
        + " The taxonomy stands in for the tree." * by_taxonomy
        + " Both are rough for a trait measured in few species."
    )
    return [Plot("learnt", _figure(shares, pairs), caption)]


def _figure(shares: pd.DataFrame, pairs: pd.DataFrame | None) -> str:
    sketch, traits = Sketch(), list(shares.index)
    colours = dict(zip(shares, COLOURS, strict=False))
    sketch.legend(colours)
    y, x = sketch.height + 28 + _LINE * np.arange(len(traits)), Axis(0, 100, _LEFT, _RIGHT)
    for number, trait in enumerate(traits):
        label = shortened(trait, 22) + f" ({number + 1})" * (pairs is not None)
        sketch.text(_LEFT - 8, y[number] + 4, label, "end")
    for part, ends in (100 * shares.fillna(0).cumsum(axis=1)).items():
        sketch.lines(x(ends - 100 * shares[part]), y, x(ends), y, colours[part], _LINE - 5)
    sketch.x_axis(x, y[-1] + _LINE * 0.7, "share of variance", "%")
    sketch.height = y[-1] + _LINE + 34
    if pairs is not None:
        step = min(40, (WIDTH - _RIGHT - 30) / len(traits))
        across = _RIGHT + 24 + step * (np.arange(len(traits)) + 0.5)
        sketch.lines(across[0], y, across[-1], y, "#e6e9ec")
        sketch.lines(across, y[0], across, y[-1], "#e6e9ec")
        for number, place in enumerate(across):
            sketch.text(place, y[0] - 14, str(number + 1), "middle")
        for *names, value in pairs.itertuples(index=False):
            if set(names) <= set(traits):
                at, size = list(map(traits.index, names)), (_LINE - 2) * abs(value) ** 0.5
                colour = _POSITIVE if value > 0 else _NEGATIVE
                sketch.dots(across[at], y[at[::-1]], colour, size, round(0.3 + 0.7 * abs(value), 2))
    return sketch.svg()
