"""What ``predict`` keeps in a model file."""

from collections.abc import Sequence

import attrs
import pandas as pd

from traitwise import InputError, SavedModel
from traitwise_plugins.readers.trees.newick import parse_newick
from traitwise_plugins.studies.predict.estimates import Estimator
from traitwise_plugins.studies.predict.options import PredictOptions
from traitwise_plugins.studies.predict.trust import Trust


@attrs.frozen
class Recipe:
    """How to fit the model again. An instance from Python is recorded only by its text."""

    model: str
    imputer: str | None
    transforms: Sequence[str]
    seed: int
    species_column: str | None

    @classmethod
    def of(cls, options: PredictOptions) -> "Recipe":
        imputer = None if options.imputer is None else str(options.imputer)
        transforms = list(map(str, options.transform))
        return cls(str(options.model), imputer, transforms, options.seed, options.species)


def pack(options: PredictOptions, estimator: Estimator) -> SavedModel:
    training = estimator.training
    tables = {"training": training.reset_index(drop=True)}
    if training.index.name == "species":
        tables["species"] = training.index.to_frame(index=False)
    facts = {
        "fit": attrs.asdict(Recipe.of(options)),
        "targets": estimator.targets,
        "logged": estimator.logged,
        "tree": estimator.tree and estimator.tree.newick(),
        "trust": {k: [attrs.asdict(t) for t in pair] for k, pair in estimator.trusts.items()},
    }
    return SavedModel(
        "predict", facts, tables, [options.model, options.imputer, *options.transform]
    )


def unpack(saved: SavedModel) -> tuple[Recipe, Estimator]:
    facts = saved.recipe
    try:
        training = saved.tables["training"]
        if "species" in saved.tables:
            training = training.set_axis(pd.Index(saved.tables["species"]["species"]))
        targets, logged = (list(training[facts[key]]) for key in ("targets", "logged"))
        trusts = {k: [Trust.from_dict(facts["trust"][k][case]) for case in (0, 1)] for k in targets}
        tree = parse_newick(facts["tree"])[0] if facts["tree"] else None
        return Recipe(**facts["fit"]), Estimator(training, targets, logged, tree, trusts)
    except (LookupError, TypeError, ValueError):
        raise InputError("The model file is damaged; run traitwise predict again.") from None
