"""The report of ``phenome``."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from traitwise.contracts import Timeline
from traitwise.report import Block, Plot, Report, Section, Table, Widget
from traitwise_methods import markov
from traitwise_plugins.studies.phenome import figures, time_figures
from traitwise_plugins.studies.phenome.ages import Ages
from traitwise_plugins.studies.phenome.animation import slider
from traitwise_plugins.studies.phenome.canvas import Canvas
from traitwise_plugins.studies.phenome.painted import paintings
from traitwise_plugins.studies.phenome.rates import RegionRates

_MOST_DRAWN = 12
_LINEAGES = "The dashed line is the mean over living lineages, in its 95% interval."


def report(
    reconstruction: markov.Reconstruction,
    ages: Ages,
    found: Sequence[RegionRates],
    tables: Mapping[str, pd.DataFrame],
    canvas: Canvas | None,
    drawn: Sequence[int],
    methods: str,
) -> Report:
    """Rates, anatomy, morphospace and characters."""
    timeline = reconstruction.timeline
    sections: dict[str, Sequence[Block]] = {
        "Rates of the whole phenome": _phenome(timeline, ages, found[0].rates),
        "Anatomy": paintings(canvas, tables) if canvas else [],
        "Regions": _regions(timeline, ages, found[1:], tables["regions"]) if found[1:] else [],
        "What the estimator found": _estimator(found),
        "Morphospace": _morphospace(tables["morphospace"], ages),
        "Characters": _characters(reconstruction, ages, drawn, tables),
    }
    filled = [Section(title, blocks) for title, blocks in sections.items() if blocks]
    return Report("Phenome evolution", filled, methods)


def _phenome(timeline: Timeline, ages: Ages, rates: markov.RateTables) -> list[Block]:
    on_tree = "The rate of change, summed over all characters."
    if "trees" in rates.overall:
        on_tree += (
            " Each branch of the reference tree is pooled over the trees that have its clade."
        )
    blocks: list[Block] = [
        Plot("rates_on_tree", time_figures.rates_on_tree(timeline, ages, rates.pieces), on_tree),
        Plot(
            "rates_through_time",
            time_figures.lineages(timeline, ages, rates),
            f"Each line is a lineage. {_LINEAGES}",
        ),
    ]
    if len(bins := rates.by_bin):
        caption = "The mean over the lineages alive in each bin, with its 95% interval."
        blocks.append(Plot("rates_by_bin", time_figures.by_bin(ages, bins), caption))
        blocks.append(Table(bins.filter(regex="^(?!.*_per_)"), "The same, as numbers."))
    return blocks


def _regions(
    timeline: Timeline, ages: Ages, found: Sequence[RegionRates], table: pd.DataFrame
) -> list[Block]:
    blocks: list[Block] = []
    if table.rate.any():
        caption = "Mean rates over the tree, with 95% intervals; in brackets, the characters."
        blocks.append(Plot("regions", figures.regions_compared(table, ages), caption))
    largest = sorted(found, key=lambda each: -len(each.region.members))[:_MOST_DRAWN]
    if len(largest) < len(found):
        blocks.append(f"The {_MOST_DRAWN} largest regions are drawn; the tables hold them all.")
    blocks.append(f"Each region has its own scale, shared by its tree and its lines. {_LINEAGES}")
    for number, each in enumerate(largest, 1):
        caption = f"Rates of the region {each.region.name}, summed over its characters."
        blocks.append(Plot(f"region_{number}", time_figures.region(timeline, ages, each), caption))
    return blocks


def _estimator(found: Sequence[RegionRates]) -> list[Block]:
    """Any estimator's summary: its numbers in one table, and each list of records in another."""
    numbers, lists = [], dict[str, list[dict[str, Any]]]()
    for region, rates in found:
        numbers.append(row := dict[str, object](region=region.name))
        for name, value in rates.summary.items():
            if isinstance(value, list):
                records = (item if isinstance(item, dict) else {name: item} for item in value)
                if rates.converged:
                    lists.setdefault(name, []).extend(
                        {"region": row["region"], **r} for r in records
                    )
            else:
                row[name] = value
    table = pd.DataFrame(numbers)
    chances = any(name.startswith("p_") for name in table)
    caption = "Each p is the posterior probability of that kind of variation." * chances
    if "effective_draws" in table:
        caption += " A chain with under 100 effective draws has not converged."
    if "trees" in found[0].rates.overall:
        caption += " All this is on the reference tree."
    blocks: list[Block] = [Table(table, caption)] if table.shape[1] > 1 else []
    return blocks + [Table(pd.DataFrame(r), f"The {n} found.") for n, r in lists.items() if r]


def _morphospace(points: pd.DataFrame, ages: Ages) -> list[Block]:
    return [
        f"Each point is a form of the {points.region[0]} that one sampled history passes through. "
        "Points lie close if they differ in few characters. Another seed gives another history.",
        Plot(
            "morphospace",
            figures.dated_morphospace(points, ages),
            "The ring marks the root, and triangles the species; the outermost are named.",
        ),
        Plot(
            "morphospace_slices",
            figures.morphospace_slices(points, ages),
            "The phenotypes reached by six times; rings mark the lineages then alive.",
        ),
        Widget(slider(points, ages), "The same at any time. The film is figures/morphospace.gif."),
    ]


def _characters(
    reconstruction: markov.Reconstruction,
    ages: Ages,
    drawn: Sequence[int],
    tables: Mapping[str, pd.DataFrame],
) -> list[Block]:
    models, changes = tables["models"], tables["branch_changes"]
    blocks: list[Block] = []
    for number, at in enumerate(drawn or [int((models.changes > 0).argmax())], 1):
        histories = reconstruction.select([at]).histories(1)
        pies = reconstruction.probabilities(at) if reconstruction.fits else None
        caption = f"One sampled history of {histories.names[0]}"
        caption += "; any pies give each ancestor's probabilities" * (pies is not None)
        caption += ". Choose other characters with --draw." if not drawn else "."
        blocks.append(
            Plot(f"history_{number}", time_figures.history(histories, pies, ages), caption)
        )
    if len(likely := changes[changes.probability >= 0.5]):
        caption = (
            "The changes on each branch that half of the maps or more agree on. A branch ends at "
            "the common ancestor of its two tips; branch_changes.csv lists less likely ones too."
        )
        blocks.append(Table(likely, caption, 1000))
    wanted = ["character", "states", "model", "log_likelihood", "aic", "mapped_as", "changes"]
    caption = (
        "Each character's best model at a constant rate, the one that it was mapped with, and its "
        "mean number of changes in a map."
    )
    return [*blocks, Table(models[[name for name in wanted if name in models]], caption)]
