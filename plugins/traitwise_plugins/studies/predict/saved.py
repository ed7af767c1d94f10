"""What ``predict`` keeps in a model file."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import attrs
import pandas as pd

from traitwise import InputError, SavedModel, Tree, read_trees
from traitwise_plugins.studies.predict.calibration import GapCalibration
from traitwise_plugins.studies.predict.estimates import Calibrator
from traitwise_plugins.studies.predict.options import PredictOptions


@attrs.frozen
class Recipe:
    """How to fit the model again."""

    model: str
    imputer: str | None
    transforms: Sequence[str]
    seed: int
    species_column: str | None


def pack(options: PredictOptions, calibrator: Calibrator) -> SavedModel:
    imputer = None if options.imputer is None else str(options.imputer)
    transforms = list(map(str, options.transform))
    recipe = Recipe(str(options.model), imputer, transforms, options.seed, options.species)
    training = calibrator.training
    tables = {"training": training.reset_index(drop=True)}
    if training.index.name == "species":
        tables["species"] = training.index.to_frame(index=False)
    facts = {
        "fit": attrs.asdict(recipe),
        "targets": calibrator.targets,
        "logged": calibrator.logged,
        "tree": calibrator.tree and calibrator.tree.newick(),
        "trust": {
            k: [attrs.asdict(t) for t in pair] for k, pair in calibrator.calibrations.items()
        },
    }
    return SavedModel(
        "predict", facts, tables, [options.model, options.imputer, *options.transform]
    )


def unpack(saved: SavedModel) -> tuple[Recipe, Calibrator]:
    facts = saved.recipe
    try:
        training = saved.tables["training"]
        if "species" in saved.tables:
            training = training.set_axis(pd.Index(saved.tables["species"]["species"]))
        targets, logged = (list(training[facts[key]]) for key in ("targets", "logged"))
        calibrations = {
            k: [GapCalibration.from_dict(facts["trust"][k][case]) for case in (0, 1)]
            for k in targets
        }
        tree = _tree(facts["tree"]) if facts["tree"] else None
        return Recipe(**facts["fit"]), Calibrator(training, targets, logged, tree, calibrations)
    except (LookupError, TypeError, ValueError):
        raise InputError("The model file is damaged; run traitwise predict again.") from None


def _tree(newick: str) -> Tree:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "tree.nwk")).write_text(newick, encoding="utf-8")
        return read_trees(path)[0]
