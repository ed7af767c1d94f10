"""The report of ``phenome``."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from traitwise.contracts import Timeline
from traitwise.report import Block, Plot, Report, Section, Table, Widget, themed
from traitwise_plugins.studies.phenome import figures
from traitwise_plugins.studies.phenome.animation import slider
from traitwise_plugins.studies.phenome.canvas import Canvas
from traitwise_plugins.studies.phenome.painted import paintings
from traitwise_plugins.studies.phenome.rates import RegionRates

_MOST_DRAWN = 12
_LINEAGES = "The dashed line is the mean over living lineages, in its 95% interval."


def report(
    timeline: Timeline,
    found: Sequence[RegionRates],
    tables: Mapping[str, pd.DataFrame],
    canvas: Canvas | None,
    methods: str,
) -> Report:
    """Rates, anatomy, morphospace and models."""
    with themed():
        sections: dict[str, Sequence[Block]] = {
            "Rates of the whole phenome": _phenome(timeline, found[0]),
            "Anatomy": paintings(canvas, tables) if canvas else [],
            "Regions": _regions(timeline, found[1:], tables["regions"]) if found[1:] else [],
            "What the estimator found": _estimator(found),
            "Morphospace": _morphospace(tables["morphospace"]),
            "Characters": [_models(tables["models"])],
        }
    filled = [Section(title, blocks) for title, blocks in sections.items() if blocks]
    return Report("Phenome evolution", filled, methods)


def _phenome(timeline: Timeline, found: RegionRates) -> list[Block]:
    return [
        Plot(
            "rates_on_tree",
            figures.labelled_tree(timeline, found),
            "The rate of change, summed over all characters.",
        ),
        Plot(
            "rates_through_time",
            figures.lineages(timeline, found, beside_tree=False),
            f"Each line is a lineage. {_LINEAGES}",
        ),
    ]


def _regions(timeline: Timeline, found: Sequence[RegionRates], table: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = []
    if table.rate.any():
        caption = "Mean rates over the tree, with 95% intervals; in brackets, the characters."
        blocks.append(Plot("regions", figures.regions_compared(table), caption))
    largest = sorted(found, key=lambda each: -len(each[0].members))[:_MOST_DRAWN]
    if len(largest) < len(found):
        blocks.append(f"The {_MOST_DRAWN} largest regions are drawn; the tables hold them all.")
    blocks.append(f"Each region has its own scale, shared by its tree and its lines. {_LINEAGES}")
    for number, each in enumerate(largest, 1):
        caption = f"Rates of the region {each[0].name}, summed over its characters."
        figure = figures.lineages(timeline, each, beside_tree=True)
        blocks.append(Plot(f"region_{number}", figure, caption))
    return blocks


def _estimator(found: Sequence[RegionRates]) -> list[Block]:
    """Any estimator's summary: its numbers in one table, and each list of records in another."""
    numbers, lists = [], dict[str, list[dict[str, Any]]]()
    for region, rates in found:
        numbers.append(row := dict[str, object](region=region.name))
        for name, value in rates.summary.items():
            if isinstance(value, list):
                records = (item if isinstance(item, dict) else {name: item} for item in value)
                lists.setdefault(name, []).extend({"region": row["region"], **r} for r in records)
            else:
                row[name] = value
    table = pd.DataFrame(numbers)
    chances = any(name.startswith("p_") for name in table)
    caption = "Each p is the posterior probability of that kind of variation." * chances
    if "effective_draws" in table:
        caption += " With under 50 effective draws, give --estimator 'adaptive(sweeps=20000)'."
    blocks: list[Block] = [Table(table, caption)] if table.shape[1] > 1 else []
    return blocks + [Table(pd.DataFrame(r), f"The {n} found.") for n, r in lists.items() if r]


def _morphospace(points: pd.DataFrame) -> list[Block]:
    return [
        f"Each point is a form of the {points.region[0]} that one sampled history passes through. "
        "Points lie close if they differ in few characters. Another seed gives another history.",
        Widget(
            slider(points),
            "The phenotypes reached by a time; rings mark the lineages then alive. The film is "
            "figures/morphospace.gif.",
        ),
        Plot("morphospace", figures.dated_morphospace(points), "The ring marks the root."),
    ]


def _models(models: pd.DataFrame) -> Table:
    wanted = ["character", "states", "model", "log_likelihood", "aic", "mapped_as", "changes"]
    caption = (
        "Each character's best model at a constant rate, and its mean number of changes in a map."
    )
    return Table(models[[name for name in wanted if name in models]], caption)
