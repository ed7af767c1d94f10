"""From characters to rates and a morphospace."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from traitwise import Anatomy, Context, Result, find_name
from traitwise_methods import markov
from traitwise_plugins.studies.phenome import exports
from traitwise_plugins.studies.phenome.canvas import Canvas
from traitwise_plugins.studies.phenome.fitting import fit_characters, models_table
from traitwise_plugins.studies.phenome.inputs import read_histories, read_matrix
from traitwise_plugins.studies.phenome.options import PhenomeOptions
from traitwise_plugins.studies.phenome.rates import estimate_region, rate_tables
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

    reconstruction, models = reconstruct()
    work = partial(estimate_region, reconstruction, estimator, options.seed)
    found = context.run_folds(work, regions, "Regions")
    if reconstruction.fits and (whole := found[0][1]).fits:
        reconstruction = reconstruction.under(whole.pieces, whole.fits)
        kept = models.parameters == [fit.n_parameters for fit in reconstruction.fits]
        models["mapped_as"] = models.model.where(kept, models.simplest_model)
    tables = rate_tables(found)
    tables["models"] = models.merge(reconstruction.changes(), on="character")
    tables["morphospace"] = markov.morphospace(
        reconstruction.select(shown.members).histories(1), embedding
    )
    tables["morphospace"].insert(0, "region", shown.name)
    if options.ancestral and reconstruction.fits:
        tables["ancestral_states"] = reconstruction.ancestral_states()

    changes = tables["models"]["changes"].to_numpy()
    files = exports.simmap_writers(reconstruction, regions, changes) if options.simmap else {}
    files["figures/morphospace.gif"] = partial(_write_animation, tables["morphospace"])
    summary = {
        "tips": tree.n_tips,
        "characters": len(reconstruction.names),
        "maps": reconstruction.n_maps,
        "estimator": estimator.label,
        "changes_per_map": float(changes.sum()),
        "regions": {
            region.name: {
                "term": region.term,
                **rates.overall.to_dict("records")[0],
                **rates.summary,
            }
            for region, rates in found
        },
    }

    def make_report() -> "Report":
        from traitwise_plugins.studies.phenome.report import report

        return report(
            reconstruction.timeline,
            found,
            tables,
            canvas,
            methods(options, context, reconstruction),
        )

    return Result(tables, summary, verdicts(tree, found), make_report, files)


def _prepare(
    options: PhenomeOptions, context: Context
) -> tuple[
    "Tree", Sequence[Region], Anatomy, Callable[[], tuple[markov.Reconstruction, pd.DataFrame]]
]:
    """Read and check the inputs. The slow step is returned undone, so that mistakes show first."""
    if options.histories:
        histories = read_histories(options, context)
        names = histories.names
        regions, anatomy = find_regions(options, context, names, range(len(names)))
        states = [" | ".join(states) for states in histories.states]
        models = pd.DataFrame({"character": names, "states": states, "model": "imported"})
        imported = markov.Reconstruction.of_histories(histories)
        return histories.tree, regions, anatomy, lambda: (imported, models)

    tree, characters, columns = read_matrix(options, context)
    places = {name: at for at, column in enumerate(columns) for name in column.sources}
    names = characters.names
    regions, anatomy = find_regions(options, context, names, [places.get(n, -1) for n in names])

    def reconstruct() -> tuple[markov.Reconstruction, pd.DataFrame]:
        fitted = fit_characters(options, context, tree, characters, columns)
        return markov.Reconstruction.of_fits(fitted, options.maps, options.seed), models_table(
            fitted
        )

    return tree, regions, anatomy, reconstruct


def _write_animation(points: pd.DataFrame, path: Path) -> None:
    from traitwise_plugins.studies.phenome.animation import write_gif

    write_gif(points, path)
