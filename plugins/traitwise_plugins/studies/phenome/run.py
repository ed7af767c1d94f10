"""From characters to rates and a morphospace."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from traitwise import Context, Histories, Result, find_name
from traitwise_methods import markov
from traitwise_plugins.studies.phenome import exports
from traitwise_plugins.studies.phenome.ages import Ages
from traitwise_plugins.studies.phenome.canvas import Canvas
from traitwise_plugins.studies.phenome.fitting import fit_characters, models_table
from traitwise_plugins.studies.phenome.inputs import read_histories, read_matrix
from traitwise_plugins.studies.phenome.numbering import places_to_draw
from traitwise_plugins.studies.phenome.options import PhenomeOptions
from traitwise_plugins.studies.phenome.rates import estimate_region, rate_tables
from traitwise_plugins.studies.phenome.regions import find_regions
from traitwise_plugins.studies.phenome.verdicts import methods, verdicts

if TYPE_CHECKING:
    from traitwise.report import Report


def run(options: PhenomeOptions, context: Context) -> Result:
    """Fit, map, amalgamate and estimate. Every option is checked before the slow steps."""
    estimator = context.choose("rate_estimator", options.estimator)
    estimator.build()
    embedding = context.build("embedding", options.embedding)
    data = read_histories(options, context) if options.histories else read_matrix(options, context)
    if isinstance(data, Histories):
        names, places = data.names, list(range(len(data.names)))
    else:
        modelled = {name: at for at, column in enumerate(data.columns) for name in column.sources}
        names, places = data.characters.names, [modelled.get(n, -1) for n in data.characters.names]
    regions, anatomy = find_regions(options, context, names, places)
    by_name = {region.name: region for region in regions}
    shown = by_name[find_name(options.morphospace, by_name, "region")]
    drawn = places_to_draw(options.draw, names, places)
    whole_tree = data.tree if isinstance(data, Histories) else data.whole_tree
    ages = Ages.of(options, context, data.tree, whole_tree)
    canvas = Canvas.of(options, context, data.tree, ages, regions, anatomy)

    if isinstance(data, Histories):
        fitted, reconstruction = [], markov.Reconstruction.of_histories(data)
    else:
        fitted = fit_characters(options, context, data)
        reconstruction = markov.Reconstruction.of_fits(
            fitted, options.maps, options.seed, data.kept, data.other_trees
        )
    work = partial(estimate_region, reconstruction, estimator, options.seed, ages)
    found = context.run_folds(work, regions, "Regions")
    if fitted and (whole := found[0].rates).fits:
        reconstruction = reconstruction.under(whole.pieces, whole.fits)

    tables, changes = rate_tables(found), reconstruction.changes()
    models = models_table(fitted, reconstruction.fits) if fitted else _imported(reconstruction)
    tables["models"] = models.merge(changes.by_character, on="character")
    tables["branch_changes"] = changes.by_branch
    points = markov.morphospace(reconstruction.select(shown.members).histories(1), embedding)
    points.insert(0, "region", shown.name)
    tables["morphospace"] = points = points.assign(age=ages.flip(points.time))
    if options.ancestral and fitted:
        tables["ancestral_states"] = reconstruction.ancestral_states()

    counts = changes.by_character["changes"].to_numpy()
    files = exports.simmap_writers(reconstruction, regions, counts) if options.simmap else {}
    files["figures/morphospace.gif"] = partial(_write_animation, points, ages)
    summary = {
        "tips": data.tree.n_tips,
        "trees": 1 + len(reconstruction.other_trees),
        "characters": len(reconstruction.names),
        "kept": reconstruction.kept,
        "conditioned_on": found[0].rates.kept,
        "maps": reconstruction.n_maps,
        "estimator": estimator.label,
        "changes_per_map": float(counts.sum()),
        "regions": {
            region.name: {
                "term": region.term,
                **rates.overall.to_dict("records")[0],
                "converged": rates.converged,
                **rates.summary,
            }
            for region, rates in found
        },
    }

    def make_report() -> "Report":
        from traitwise_plugins.studies.phenome.report import report

        paragraph = methods(options, context, reconstruction, found[0].rates, tables["models"])
        return report(reconstruction, ages, found, tables, canvas, drawn, paragraph)

    sentences = verdicts(reconstruction, ages, found, estimator.label)
    return Result(tables, summary, sentences, make_report, files)


def _imported(reconstruction: markov.Reconstruction) -> pd.DataFrame:
    states = [" | ".join(states) for states in reconstruction.states]
    return pd.DataFrame({"character": reconstruction.names, "states": states, "model": "imported"})


def _write_animation(points: pd.DataFrame, ages: Ages, path: Path) -> None:
    from traitwise_plugins.studies.phenome.animation import write_gif

    write_gif(points, ages, path)
