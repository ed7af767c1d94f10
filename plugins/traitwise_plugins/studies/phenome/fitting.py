"""Fitting every character's models."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import cast

import pandas as pd

from traitwise import Choice, Context, InputError, Tree, listing
from traitwise.contracts import CharacterFit, RootPrior
from traitwise_methods.markov import MarkovFit
from traitwise_methods.markov.character import rate_matrix
from traitwise_plugins.studies.phenome.dependencies import Column
from traitwise_plugins.studies.phenome.inputs import Matrix
from traitwise_plugins.studies.phenome.numbering import find_characters
from traitwise_plugins.studies.phenome.options import PhenomeOptions


def fit_characters(options: PhenomeOptions, context: Context, matrix: Matrix) -> list[MarkovFit]:
    """Each column's best model."""
    usual = [context.choose("character_model", spec) for spec in options.model]
    if not usual:
        raise InputError("--model names no model; give one, such as er.", option="model")
    declared = _declared(options, context, matrix)
    tasks = [(c, [declared[c.name]] if c.name in declared else usual) for c in matrix.columns]
    work = partial(_fit, matrix.tree, cast(RootPrior, options.root))
    fitted = context.run_folds(work, tasks, "Characters")
    if conflicts := dict.fromkeys(tip for each in fitted for tip in each.conflicts):
        context.note(
            f"These tips differ across near-zero branches: {listing(conflicts, 20)}. "
            "So that they do not set the whole tree's rate, each may have either state in "
            f"{listing((each.name for each in fitted if each.conflicts), 3)}."
        )
    if shuffled := [each.name for each in fitted if each.saturated]:
        context.note(
            f"In {len(shuffled):,} of the characters the tips set no upper bound on a rate of the "
            f"best model, so the slowest that fits about as well is used: {listing(shuffled, 3)}."
        )
    return fitted


def _declared(options: PhenomeOptions, context: Context, matrix: Matrix) -> dict[str, Choice]:
    """The models of characters that are ordered or irreversible. Two states have no order."""
    characters, models = matrix.characters, dict[str, Choice]()
    if characters.dollo:
        context.note(
            "Declared Dollo, but a Markov model cannot forbid a second gain, so only the order "
            f"of their states is obeyed: {listing(characters.dollo, 5)}."
        )
    for model, given, in_file, fewest_states in (
        ("ordered", options.ordered, (*characters.ordered, *characters.dollo), 3),
        ("irreversible", options.irreversible, characters.irreversible, 2),
    ):
        asked = {name for text in given for name in find_characters(text, characters.names)}
        names = asked.union(in_file)
        found = [c for c in matrix.columns if c.name in names and len(c.states) >= fewest_states]
        if not found:
            continue
        models |= dict.fromkeys((c.name for c in found), context.choose("character_model", model))
        context.note(
            f"Modelled as {model} ({len(found):,}): {listing((c.name for c in found), 5)}."
        )
        # A table's words come in alphabetical order, which is seldom the one that was meant.
        context.note(
            *(
                f"The order of {c.name} is {' < '.join(c.states)}; number them to change it."
                for c in found
                if c.name in asked and not all(map(str.isdecimal, c.states))
            )
        )
    return models


def _fit(tree: Tree, root: RootPrior, task: tuple[Column, Sequence[Choice]]) -> MarkovFit:
    column, choices = task
    models = {choice.label: choice.build() for choice in choices}
    try:
        return MarkovFit.of(
            tree, column.name, column.states, column.allowed & column.scored[:, None], models, root
        )
    except InputError as error:
        raise InputError(f"Character {column.name}: {error}") from None


def models_table(fitted: Sequence[MarkovFit], mapped: Sequence[CharacterFit]) -> pd.DataFrame:
    """A row for each character, with its best model at a constant rate and the one mapped."""
    return pd.DataFrame(list(map(_row, fitted, mapped)))


def _row(fitted: MarkovFit, mapped: CharacterFit) -> Mapping[str, object]:
    selection, fit = fitted.selection, fitted.selection.fit
    is_best = mapped.n_parameters == fit.n_parameters
    return {
        "character": fitted.name,
        "states": " | ".join(fitted.states),
        "model": selection.model,
        "parameters": fit.n_parameters,
        "log_likelihood": fit.log_likelihood,
        "aic": fit.aic,
        "saturated": selection.saturated,
        "rates": _rates_text(fitted.rates),
        "simplest_model": selection.simplest_model,
        "mapped_as": selection.model if is_best else selection.simplest_model,
        "mapped_rates": _rates_text(rate_matrix(mapped, fitted.states)),
        **{f"aic_{name}": aic for name, aic in selection.aic.items()},
    }


def _rates_text(matrix: pd.DataFrame) -> str:
    rates = matrix.to_numpy()
    return " | ".join(
        f"{before}>{after}: {rates[i, j]:.6g}"
        for i, before in enumerate(matrix.index)
        for j, after in enumerate(matrix.index)
        if rates[i, j] > 1e-7 * rates.max()
    )
