"""What ``predict`` keeps in a model file."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
from attrs.validators import deep_iterable, ge, instance_of, optional

from traitwise import Input, InputError, Kinds, Registry, SavedModel, Tree, read_trees
from traitwise_methods.imputation import Copies, GapCalibration, Placement, Training
from traitwise_methods.imputation.calibration import Calibrations
from traitwise_methods.imputation.training import CASES
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.predict.options import PredictOptions

_TEXT = instance_of(str)


@attrs.frozen
class Recipe:
    """How to fit the model again, and to read a table as its own was read."""

    model: str = attrs.field(validator=_TEXT)
    imputer: str | None = attrs.field(validator=optional(_TEXT))
    transforms: Sequence[str] = attrs.field(validator=deep_iterable(_TEXT))
    seed: int = attrs.field(validator=ge(0))
    species_column: str | None
    individual_column: str | None = None
    units: Mapping[str, str] = attrs.field(factory=dict, converter=dict)
    classifier: str | None = attrs.field(default=None, validator=optional(_TEXT))
    categorical_targets: Sequence[str] = ()


@attrs.frozen(eq=False)
class Unpacked:
    """A model file's content, checked. The ``level`` is that of its intervals."""

    recipe: Recipe
    training: Training
    calibrations: Calibrations
    level: float


def pack(options: PredictOptions, task: Task, calibrations: Calibrations) -> SavedModel:
    numbers, categories = task.split()
    stated = {name: task.table.units.get(name, "") for name in task.data}
    imputer = None if options.imputer is None else str(options.imputer)
    transforms = list(map(str, options.transform))
    recipe = Recipe(
        str(options.model),
        imputer,
        transforms,
        options.seed,
        options.species,
        options.individual,
        stated,
        None if options.classifier is None else str(options.classifier),
        categories.targets,
    )
    copies, placement = task.copies, task.placement
    tables = {"training": copies.table.reset_index(drop=True)}
    if copies.table.index.name == "species":
        tables["species"] = copies.table.index.to_frame(index=False)
    if copies.errors is not None:
        tables["errors"] = copies.errors.reset_index(drop=True)
    facts = {
        "fit": attrs.asdict(recipe),
        "targets": numbers.targets,
        "kinds": task.kinds.to_dict(),
        "relations": task.relations,
        "individuals": copies.individuals if copies.repeated else None,
        "tree": placement.given and placement.given.newick(),
        "taxonomy": placement.taxonomy,
        "level": options.level,
        "calibrations": {
            trait: {case: attrs.asdict(learnt) for case, learnt in by_case.items()}
            for trait, by_case in calibrations.items()
        },
    }
    return SavedModel(
        "predict",
        facts,
        tables,
        [options.model, options.classifier, options.imputer, *options.transform],
    )


def unpack(saved: SavedModel, registry: Registry) -> Unpacked:
    try:
        training = saved.tables["training"]
        facts = _from_format_1(saved.recipe, training) if saved.format == 1 else saved.recipe
        if "species" in saved.tables:
            training = training.set_axis(pd.Index(saved.tables["species"]["species"]))
        targets = list(training[facts["targets"]])
        kinds = Kinds.from_dict(registry, {name: facts["kinds"][name] for name in training})
        calibrations = {
            trait: {
                case: GapCalibration.from_dict(facts["calibrations"][trait][case]) for case in CASES
            }
            for trait in targets
        }
        individuals = (
            facts["individuals"]
            and pd.factorize(np.reshape(facts["individuals"], len(training)))[0]
        )
        tree = _tree(facts["tree"]) if facts["tree"] else None
        placement = Placement(tree, facts["taxonomy"], tree)
        recipe, level = Recipe(**facts["fit"]), float(facts["level"])
        relations = [list(training[names]) for names in facts.get("relations", ())]
        copies = Copies.of(training, [*targets, *recipe.categorical_targets], individuals)
        copies = attrs.evolve(copies, errors=saved.tables.get("errors"))
        if not (
            0 < level < 1
            and isinstance(placement.taxonomy, Mapping | None)
            and all(kinds[target].states for target in recipe.categorical_targets)
            and not any(kinds[target].states for target in targets)
        ):
            raise ValueError
        return Unpacked(recipe, Training(copies, kinds, placement, relations), calibrations, level)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError):
        raise InputError("The model file is damaged; run traitwise predict again.") from None


def inputs(saved: SavedModel) -> list[Input]:
    """The species and the predictors, each with its choices or its 1st and 99th percentiles."""
    model, asked = unpack(saved, Registry.installed()), []
    training = model.training
    if training.has_species:
        asked.append(Input("species", choices=sorted(filter(None, training.data.index.unique()))))
    for name in training.predictors:
        known = training.data[name].dropna()
        if known.dtype.kind == "f" and len(known):
            low, high = training.kinds[name].decode(np.quantile(known, [0.01, 0.99])).tolist()
            asked.append(Input(name, model.recipe.units.get(name, ""), (low, high)))
        else:
            asked.append(Input(name, choices=sorted(map(str, known.unique()))))
    return asked


def _from_format_1(facts: Mapping[str, Any], training: pd.DataFrame) -> dict[str, Any]:
    """Those models knew two kinds of gap, and neither taxonomy nor individuals."""
    calibrations = {
        trait: dict(zip(CASES, [measured, measured, unmeasured, unmeasured], strict=True))
        for trait, (measured, unmeasured) in facts["trust"].items()
    }
    kinds: dict[str, Any] = {name: {"name": "nominal"} for name in training}
    for name, least in training.select_dtypes("number").min().items():
        kinds[name] = {"name": "continuous", "parameters": {"scale": "raw"}}
        if name in facts["logged"]:
            kinds[name]["parameters"]["scale"] = "log"
        elif least >= 0:
            kinds[name] = {"name": "positive", "parameters": {"scale": "raw", "least": least}}
    return {
        **facts,
        "fit": facts["fit"]
        | {key: _as_in_format_1(facts["fit"][key]) for key in ("model", "imputer")},
        "kinds": kinds,
        "calibrations": calibrations,
        "individuals": None,
        "taxonomy": None,
        "level": 0.9,
    }


def _as_in_format_1(spec: str | None) -> str | None:
    """A mixed model with the defaults of that time, on which its calibration depends."""
    settings = "small_samples=false, effects=false, steps=20"
    if found := re.fullmatch(r"(auto|phylo-mixed)(?:\((.*)\))?", spec or ""):
        return f"{found[1]}({', '.join(filter(None, [settings, found[2]]))})"
    return spec


def _tree(newick: str) -> Tree:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "tree.nwk")).write_text(newick, encoding="utf-8")
        return read_trees(path)[0]
