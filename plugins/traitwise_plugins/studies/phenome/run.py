"""From characters to rates and a morphospace."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from traitwise import Anatomy, Context, Result, find_name
from traitwise_plugins.studies.phenome import exports
from traitwise_plugins.studies.phenome.canvas import Canvas
from traitwise_plugins.studies.phenome.fitting import fit_characters, models_table
from traitwise_plugins.studies.phenome.inputs import read_histories, read_matrix
from traitwise_plugins.studies.phenome.morphospace import morphospace
from traitwise_plugins.studies.phenome.options import PhenomeOptions
from traitwise_plugins.studies.phenome.rates import estimate_region, rate_tables, timeline_of
from traitwise_plugins.studies.phenome.reconstruction import ImportedHistories, Past, Reconstruction
from traitwise_plugins.studies.phenome.regions import Region, find_regions
from traitwise_plugins.studies.phenome.verdicts import methods, verdicts

if TYPE_CHECKING:
    from traitwise import Tree
    from traitwise.report import Report


def run(options: PhenomeOptions, context: Context) -> Result:
    """Fit, map, amalgamate and estimate."""
    estimator = context.choose("rate_estimator", options.estimator)
    estimator.build()
    embedding = context.build("embedding", options.embedding)
    tree, regions, anatomy, reconstruct = _prepare(options, context)
    by_name = {region.name: region for region in regions}
    shown = by_name[find_name(options.morphospace, by_name, "region")]
    canvas = Canvas.of(options, context, tree, regions, anatomy)

    past, models = reconstruct()
    work = partial(estimate_region, past, estimator, options.seed)
    found = context.run_folds(work, regions, "Regions")
    if isinstance(past, Reconstruction) and found[0].fits:
        past = past.under(found[0].pieces, found[0].fits)
        kept = models.parameters == [fit.n_parameters for fit in past.fits]
        models["mapped_as"] = models.model.where(kept, models.simplest_model)
    tables = rate_tables(found)
    tables["models"] = models.merge(exports.changes_table(past), on="character")
    tables["morphospace"] = morphospace(past.histories(shown.members, 1), embedding, context)
    tables["morphospace"].insert(0, "region", shown.name)
    if options.ancestral and isinstance(past, Reconstruction):
        tables["ancestral_states"] = exports.ancestral_table(past)

    changes = tables["models"]["changes"].to_numpy()
    files = exports.simmap_writers(past, regions, changes) if options.simmap else {}
    files["figures/morphospace.gif"] = partial(_write_animation, tables["morphospace"])
    summary = {
        "tips": tree.n_tips,
        "characters": len(past.names),
        "maps": past.n_maps,
        "estimator": estimator.label,
        "changes_per_map": float(changes.sum()),
        "regions": {
            each.region.name: {**each.tables["regions"].iloc[0, 1:].to_dict(), **each.summary}
            for each in found
        },
    }

    def make_report() -> "Report":
        from traitwise_plugins.studies.phenome.report import report

        return report(past.timeline, found, tables, canvas, methods(options, context, past))

    return Result(tables, summary, verdicts(tree, found), make_report, files)


def _prepare(
    options: PhenomeOptions, context: Context
) -> tuple["Tree", Sequence[Region], Anatomy, Callable[[], tuple[Past, pd.DataFrame]]]:
    """Read and check the inputs. The slow step is returned undone, so that mistakes show first."""
    if options.histories:
        histories = read_histories(options, context)
        names = histories.names
        regions, anatomy = find_regions(options, context, names, range(len(names)))
        states = [" | ".join(states) for states in histories.states]
        models = pd.DataFrame({"character": names, "states": states, "model": "imported"})
        imported = ImportedHistories(timeline_of(histories.tree), histories)
        return histories.tree, regions, anatomy, lambda: (imported, models)

    tree, characters, columns = read_matrix(options, context)
    places = {name: at for at, column in enumerate(columns) for name in column.sources}
    names = characters.names
    regions, anatomy = find_regions(options, context, names, [places.get(n, -1) for n in names])

    def reconstruct() -> tuple[Past, pd.DataFrame]:
        selections = fit_characters(options, context, tree, characters, columns)
        past = Reconstruction(
            timeline_of(tree),
            [column.name for column in columns],
            [column.states for column in columns],
            [selection.fit for selection in selections],
            [selection.simplest for selection in selections],
            options.maps,
            options.seed,
        )
        past.refuse_too_many_changes()
        return past, models_table(columns, selections)

    return tree, regions, anatomy, reconstruct


def _write_animation(points: pd.DataFrame, path: Path) -> None:
    from traitwise_plugins.studies.phenome.animation import write_gif

    write_gif(points, path)
