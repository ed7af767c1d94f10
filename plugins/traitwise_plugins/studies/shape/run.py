"""The shape study: align, map, test on each tree, and gather the result."""

from typing import Any

import pandas as pd

from traitwise import Context, InputError, Result, Shapes
from traitwise.report import Report
from traitwise_methods import morphometrics
from traitwise_plugins.studies.landmarks.sketching import sketcher
from traitwise_plugins.studies.shape.options import ShapeOptions
from traitwise_plugins.studies.shape.outputs import coordinates, specimen_tables
from traitwise_plugins.studies.shape.pooling import pooled_tables
from traitwise_plugins.studies.shape.questions import Questions, read_formula
from traitwise_plugins.studies.shape.report import sections
from traitwise_plugins.studies.shape.sample import Sample, read_sample
from traitwise_plugins.studies.shape.wording import methods, verdicts


def run(options: ShapeOptions, context: Context) -> Result:
    """Superimpose the specimens, and answer whichever questions the options ask."""
    _refuse_incomplete(options)
    formula = read_formula(options)
    sample = read_sample(context, options, formula)
    sketch_of = sketcher(options, sample.specimens)
    tree = sample.trees[0] if sample.trees else None
    space = morphometrics.principal_components(
        sample.units.aligned, tree if options.components == "phylogenetic" else None
    )
    questions = Questions.asked(context, options, sample, formula)
    model = questions.model(tree)
    answers = questions.answers(tree, model)
    if answers and len(sample.trees) > 1:
        others = context.run_folds(questions.answers, sample.trees[1:], "Trees")
        answers = pooled_tables([answers, *others], options.permutations)
    tables = specimen_tables(sample, space) | answers
    aligned = sample.digitised.aligned
    if model is not None:
        residuals = aligned.mean + model.residuals.reshape(-1, *aligned.mean.shape)
        tables["residuals"] = coordinates(residuals, questions.explained.aligned.ids)

    def make_report() -> Report:
        found = sections(sample, space, questions, model, tables, sketch_of(aligned.mean))
        return Report("Shape", found, methods(options, sample, questions, model, tables))

    tps = Shapes(aligned.coordinates, aligned.ids)
    files = {"aligned.tps": lambda path: path.write_text(tps.to_text(), encoding="utf-8")}
    said = verdicts(sample, questions, tables)
    return Result(tables, _summary(sample, tables), said, make_report, files)


def _refuse_incomplete(options: ShapeOptions) -> None:
    for what, is_asked, needed in [
        ("--components phylogenetic", options.components == "phylogenetic", "tree"),
        ("--blocks compares rates of evolution, so", options.blocks is not None, "tree"),
        ("--symmetric", options.symmetric, "pairs"),
    ]:
        if is_asked and getattr(options, needed) is None:
            raise InputError(f"{what} needs --{needed}.", option=needed)


def _summary(sample: Sample, tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    specimens, landmarks, dimensions = sample.digitised.aligned.coordinates.shape
    summary: dict[str, Any] = {
        "specimens": specimens,
        "individuals": sample.individuals.count,
        "landmarks": landmarks,
        "dimensions": dimensions,
        "suspects": tables["suspects"]["id"].nunique(),
        "variance_shares": tables["components"]["share"][:10].tolist(),
    }
    if sample.trees:
        summary |= {"species": len(sample.units), "trees": len(sample.trees)}
    if "evolution" in tables:
        summary["evolution"] = tables["evolution"].iloc[0].to_dict()
    for test in tables["tests"].itertuples() if "tests" in tables else ():
        summary[f"{test.test}_p_value"] = test.p_value
    if "repeatability" in tables:
        summary["repeatability"] = tables["repeatability"]["repeatability"][0]
    return summary
