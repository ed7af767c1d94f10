"""Which value goes on which part of a user's drawing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Anatomy, Context, InputError, Tree, find_name, listing, name_key, option
from traitwise_plugins.readers.characters.columns import number_column, terms_and_labels
from traitwise_plugins.readers.characters.drawing import Drawing
from traitwise_plugins.readers.tables.cells import naming, read_cells
from traitwise_plugins.readers.tables.numbers import is_gap
from traitwise_plugins.studies.phenome.ages import Ages
from traitwise_plugins.studies.phenome.options import PhenomeOptions
from traitwise_plugins.studies.phenome.regions import Region

_RATES = [f"{n}{each}" for each in ("_per_character", "") for n in ("rate", "lower", "upper")]
_MOST_VIEWS = 24


@attrs.frozen(eq=False)
class Canvas:
    """A drawing, and what to paint on it.

    Attributes:
        parts: Each region's elements, by their places in the drawing; the widest region is first.
        statistic: The name of what is painted.
        views: For each painting, its title, a table's name, and where in each region's rows
            to look: a row's number, or for ``time_rates`` a share of the way down.
        own: The user's values by region, if they replace the rates.
    """

    drawing: Any
    parts: Mapping[str, Sequence[int]]
    statistic: str
    views: Sequence[tuple[str, str, float]]
    own: Mapping[str, float] | None = None

    @classmethod
    def of(
        cls,
        options: PhenomeOptions,
        context: Context,
        tree: Tree,
        ages: Ages,
        regions: Sequence[Region],
        anatomy: Anatomy,
    ) -> "Canvas | None":
        """Read and check all that the painting needs; None if there is no picture."""
        views = list(_views(options, tree, ages))
        if options.picture is None:
            tables = (options.layers, options.statistics)
            if views or options.paint or any(table is not None for table in tables):
                raise InputError(
                    "There is nothing to paint on; give an SVG drawing as --picture.",
                    option="picture",
                )
            return None
        if len(views) > _MOST_VIEWS or (views and options.statistics is not None):
            raise InputError(f"Give up to {_MOST_VIEWS} of --branch and --time, or --statistics.")
        drawing = context.read(Drawing, options.picture).root
        terms, own = {region.name: region.term for region in regions[1:]}, None
        if options.statistics is None:
            statistic = find_name(options.paint or _RATES[0], _RATES, "statistic")
        else:
            statistic, own = _own_values(options.statistics, options.paint, context)
            terms = {name: anatomy.find(name) if name in anatomy else name for name in own}
        layers = _layers(drawing, options.layers, anatomy, context)
        parts = {
            name: [at for part in anatomy.below(term) for at in layers.get(name_key(part), ())]
            for name, term in sorted(terms.items(), key=lambda item: -len(anatomy.below(item[1])))
        }
        if not any(parts.values()):
            raise InputError(
                f"No part of {options.picture} belongs to a region; give --annotations, and "
                "--layers unless the drawing's ids are the terms."
            )
        if absent := [name for name, elements in parts.items() if not elements]:
            context.note(f"Regions that are not in the picture: {listing(absent)}.")
        return cls(drawing, parts, statistic, views or [("The whole tree", "regions", 0)], own)

    def values(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, dict[str, float]]:
        """For each painting's title, the value of each region that is in the picture."""
        if self.own is not None:
            return {"Your statistic": {n: self.own[n] for n, parts in self.parts.items() if parts}}
        found = {}
        for title, name, where in self.views:
            rows = tables[name].groupby("region")[self.statistic]
            count = len(tables[name]) // rows.ngroups
            row = min(int(where * count), count - 1) if name == "time_rates" else int(where)
            found[title] = {
                n: float(rows.get_group(n).iloc[row]) for n, p in self.parts.items() if p
            }
        return found


def _views(options: PhenomeOptions, tree: Tree, ages: Ages) -> Iterator[tuple[str, str, float]]:
    for branch in options.branch:
        names = [branch] if tree.locate([branch])[0] >= 0 else branch.split(",")
        tips = tree.tips[tree.locate(find_name(n.strip(), tree.tip_names, "tip") for n in names)]
        node = int(np.flatnonzero(tree.ends[: tips.min() + 1] > tips.max())[-1])
        if not node:
            raise InputError(
                f"--branch {branch} is the root, which has no branch; try --time {ages.root:.6g}.",
                option="branch",
            )
        clade = listing(tree.tip_names[tip] for tip in np.searchsorted(tree.tips, tips))
        title = f"The branch to {'' if tree.is_tip[node] else 'the ancestor of '}{clade}"
        yield title, "branch_rates", node - 1
    for age in (*options.time, *ages.flip(options.since_root).tolist()):
        if not -0.001 <= (share := (ages.root - age) / tree.height) <= 1.001:
            raise InputError(f"The age {age:g} is outside the tree, {ages.span}.", option="time")
        yield f"All lineages at {ages.in_words(age)}", "time_rates", max(share, 0)


def _own_values(
    source: option.Source, chosen: str | None, context: Context
) -> tuple[str, dict[str, float]]:
    cells = read_cells(source, note=context.note)
    names = [term for term, _ in terms_and_labels(cells)] or cells.iloc[:, 0].tolist()
    with naming(source):
        statistic = find_name(chosen, list(cells), "column") if chosen else cells.columns[-1]
        values: dict[str, float] = {}
        for name, cell in zip(names, cells[statistic], strict=True):
            if not is_gap(cell):
                try:
                    number = option.Number("", -1e100, 1e100).one(cell)
                except InputError as error:
                    raise InputError(f"for the {statistic} of {name}, {error}") from None
                if values.setdefault(name, number) != number:
                    raise InputError(f"{name} has two values; keep one row for each region.")
    return statistic, values


def _layers(
    drawing: Any, source: option.Source, anatomy: Anatomy, context: Context
) -> dict[str, list[int]]:
    """The places of each term's elements, by the term's `name_key`."""
    named = defaultdict(list)
    for at, element in enumerate(drawing.iter()):
        for name in filter(None, (element.get("id"), element.get("data-name"))):
            named[name_key(name)].append(at)
    rows = [(name, name) for name in named]
    if source is not None:
        cells = read_cells(source, note=context.note)
        pairs, listed = terms_and_labels(cells), number_column(cells, "layers", "layer", "pic id")
        with naming(source):
            if not pairs or not listed:
                raise InputError("it needs rows under the headings term and layers; add them.")
        rows = [
            (label if term not in anatomy and label in anatomy else term, layer)
            for (term, label), cell in zip(pairs, listed, strict=True)
            for layer in re.split(r"[,;]|(?<=\d)\s+(?=\d)", cell)
            if layer.strip()
        ]
    layers, absent = defaultdict[str, list[int]](list), []
    for term, layer in rows:
        key = name_key(layer)
        if not (elements := named.get(key) or named.get(f"layer{key}")):
            absent.append(key)
        layers[name_key(anatomy.find(term) if term in anatomy else term)] += elements or []
    if absent:
        context.note(f"Layers that are not in the picture: {listing(dict.fromkeys(absent))}.")
    return layers
