"""Held-out predictions of every measured target, from models that are refitted in each fold."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, InputError, Ints, Tree
from traitwise_plugins.splitters.adapter import adapted
from traitwise_plugins.studies.predict.completion import (
    CASES,
    complete,
    lacks_trait,
    species_of,
)
from traitwise_plugins.studies.prediction.masking import query, revealed
from traitwise_plugins.studies.prediction.models import Model
from traitwise_plugins.studies.prediction.problem import Problem

#: Past this many rows, five folds score as well as ten.
_LARGE_TABLE = 1000
#: Predictors are shuffled in the first folds only, until this many rows have been tried.
_SHUFFLED_ROWS, _SHUFFLED_FOLDS = 200, 3


@attrs.frozen(eq=False)
class Fold:
    """Rows to test, and to leave out of training.

    Attributes:
        splitter: The splitter's label.
        holds_out: ``"rows"``, ``"species"`` or ``"clades"``.
        only_measured_species: Score only the cells whose species has the trait in training.
        shuffles: Also measure which predictors matter.
    """

    splitter: str
    holds_out: str
    excluded: Ints
    tested: Ints
    seed: tuple[int, ...]
    only_measured_species: bool
    shuffles: bool


def plan(problem: Problem, specs: Sequence[object], context: Context) -> list[Fold]:
    """The folds of the splitters asked for, or else of those that match the two kinds of gap."""
    data, species = problem.data, species_of(problem.data)
    # Rows with no target measured have nothing to hide, and always train.
    scorable = data[problem.targets].notna().any(axis=1).to_numpy()
    if specs:
        choices = [context.choose("splitter", spec) for spec in specs]
    else:
        sizes = np.bincount(species[scorable])
        names = ["species"] * int((sizes > 0).sum() > 1) + ["random"] * int(sizes.max() > 1)
        count = 5 if len(data) > _LARGE_TABLE else 10
        choices = [
            attrs.evolve(context.choose("splitter", f"{name}(folds={count})"), label=name)
            for name in names
        ]
    folds: list[Fold] = []
    seed, rows = context.options.seed, np.flatnonzero(scorable)
    groups = None if problem.groups is None else data.index.to_numpy()
    for choice in {choice.label: choice for choice in choices}.values():
        splitter = adapted(choice.build(tree=problem.tree, random_state=seed))
        only_measured = not specs and splitter.holds_out == "rows"
        for training, tested in splitter.split(data, np.where(scorable, 0.0, np.nan), groups):
            shuffled = sum(len(fold.tested) for fold in folds[:_SHUFFLED_FOLDS])
            shuffles = len(folds) < _SHUFFLED_FOLDS and shuffled < _SHUFFLED_ROWS
            excluded = np.setdiff1d(rows, training, assume_unique=True)
            facts = (seed, len(folds)), only_measured, shuffles
            folds.append(Fold(choice.label, splitter.holds_out, excluded, tested, *facts))
    if not folds:
        raise InputError("The --splitter gives no folds on this table; choose another.")
    return folds


def hold_out(
    models: Mapping[str, Model],
    data: pd.DataFrame,
    targets: list[str],
    tree: Tree | None,
    fold: Fold,
) -> tuple[list[pd.DataFrame], list[dict[str, Any]]]:
    """One fold's predictions by every model, and the first model's errors under shuffling."""
    rng = np.random.default_rng(fold.seed)
    training = np.delete(np.arange(len(data)), fold.excluded)
    truth, species = data[targets].to_numpy(), species_of(data)
    measured = ~np.isnan(truth)
    unmeasured = lacks_trait(measured, species, training)
    scored = measured & measured[training].any(axis=0) & ~(unmeasured & fold.only_measured_species)
    if not scored[fold.tested].any():
        return [], []
    by_clade, fitted = fold.holds_out == "clades", {}
    cases = np.unique(unmeasured[fold.tested][scored[fold.tested]])
    for label, model in models.items():
        built = model.build(
            tree=tree, targets=targets, random_state=fold.seed[0], by_clade=by_clade
        )
        if len(cases) == 1 and hasattr(built, "expecting"):
            built.expecting(unmeasured_species=bool(cases[0]))
        fitted[label] = built.fit(data.iloc[training])
    predictions = []
    for column, target in enumerate(targets):
        kept = scored[fold.tested, column]
        if not kept.any():
            continue
        shown = revealed(data, targets, target, rng, whole_species=fold.holds_out != "rows")
        asked, rows = query(data, fold.tested, targets, shown), fold.tested[kept]
        cells = {
            "splitter": fold.splitter,
            "trait": target,
            "row": rows + 1,
            "case": np.where(unmeasured[rows, column], CASES[True], CASES[False]),
            "observed": truth[rows, column],
            "baseline": np.nanmean(truth[training, column]),
        }
        for label, completer in fitted.items():
            found = complete(completer, asked, [target])
            predicted, spreads = found.estimates[kept, 0], found.spreads[kept, 0]
            predictions.append(
                pd.DataFrame({"model": label, **cells, "predicted": predicted, "spread": spreads})
            )
    if not fold.shuffles:
        return predictions, []
    rows = fold.tested[scored[fold.tested].any(axis=1)]
    return predictions, list(_shuffle(next(iter(fitted.values())), data, rows, targets, rng))


def _shuffle(
    fitted: Any, data: pd.DataFrame, rows: Ints, targets: list[str], rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    """Squared errors with each predictor's values shuffled among held-out rows, and without."""
    asked = data.iloc[rng.permutation(rows)[: 2 * _SHUFFLED_ROWS]].copy()
    truth = asked[targets].to_numpy(copy=True)
    asked[targets] = np.nan

    def squared_errors(table: pd.DataFrame) -> Any:
        return np.nansum((complete(fitted, table, targets).estimates - truth) ** 2, axis=0)

    intact = squared_errors(asked)
    for predictor in data.columns.drop(targets):
        shuffled, known = asked.copy(), asked[predictor].notna().to_numpy()
        shuffled.loc[known, predictor] = rng.permutation(asked[predictor].to_numpy()[known])
        for target, before, after in zip(targets, intact, squared_errors(shuffled), strict=True):
            yield {"trait": target, "predictor": predictor, "intact": before, "shuffled": after}
