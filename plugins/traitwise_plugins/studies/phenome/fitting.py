"""Fitting every character's models."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from traitwise import Characters, Choice, Context, InputError, Tree, listing
from traitwise.contracts import RootPrior
from traitwise_methods.markov import MarkovFit
from traitwise_methods.markov.selection import select
from traitwise_plugins.studies.phenome.dependencies import Column
from traitwise_plugins.studies.phenome.numbering import find_characters
from traitwise_plugins.studies.phenome.options import PhenomeOptions


def fit_characters(
    options: PhenomeOptions,
    context: Context,
    tree: Tree,
    characters: Characters,
    columns: Sequence[Column],
) -> list[MarkovFit]:
    """Each column's best model."""
    usual = [context.choose("character_model", spec) for spec in options.model]
    if not usual:
        raise InputError("--model names no model; give one, such as er.")
    ordered = _ordered(options, context, characters, columns)
    stepwise = [context.choose("character_model", "ordered")] if ordered else []
    tasks = [(column, stepwise if column.name in ordered else usual) for column in columns]
    root: RootPrior = options.root  # type: ignore[assignment]
    fitted = context.run_folds(partial(_fit, tree, root), tasks, "Characters")
    if shuffled := [each.name for each in fitted if each.saturated]:
        context.note(
            f"The tips set no upper bound on a rate in the best model of {len(shuffled):,} of the "
            f"characters, so it was slowed as far as fits them as well: {listing(shuffled, 3)}."
        )
    return fitted


def _ordered(
    options: PhenomeOptions, context: Context, characters: Characters, columns: Sequence[Column]
) -> set[str]:
    """The ordered characters. Two states have no order, so those keep their choice of models."""
    asked = {name for text in options.ordered for name in find_characters(text, characters.names)}
    declared = asked.union(characters.ordered)
    ordered = [column for column in columns if column.name in declared and len(column.states) > 2]
    if ordered:
        context.note(
            f"Modelled as ordered ({len(ordered):,}): {listing([c.name for c in ordered], 5)}."
        )
    # A table's words come in alphabetical order, which is seldom the one that was meant.
    context.note(
        *(
            f"The order of {column.name} is {' < '.join(column.states)}; number them to change it."
            for column in ordered
            if column.name in asked and not all(map(str.isdecimal, column.states))
        )
    )
    return {column.name for column in ordered}


def _fit(tree: Tree, root: RootPrior, task: tuple[Column, Sequence[Choice]]) -> MarkovFit:
    column, choices = task
    try:
        selection = select(tree, column.allowed, {c.label: c.build() for c in choices}, root)
    except InputError as error:
        raise InputError(f"Character {column.name}: {error}") from None
    return MarkovFit(tree, column.name, column.states, selection)


def models_table(fitted: Sequence[MarkovFit]) -> pd.DataFrame:
    """A row for each character, with its best model at a constant rate."""
    return pd.DataFrame(list(map(_row, fitted)))


def _row(fitted: MarkovFit) -> Mapping[str, object]:
    selection, fit, states = fitted.selection, fitted.selection.fit, fitted.rates.index
    rates = (
        f"{before}>{after}: {fit.rates[i, j]:.6g}"
        for i, before in enumerate(states)
        for j, after in enumerate(states)
        if fit.rates[i, j] > 1e-7 * fit.rates.max()
    )
    return {
        "character": fitted.name,
        "states": " | ".join(fitted.states),
        "model": selection.model,
        "parameters": fit.n_parameters,
        "log_likelihood": fit.log_likelihood,
        "aic": fit.aic,
        "saturated": selection.saturated,
        "rates": " | ".join(rates),
        "simplest_model": selection.simplest_model,
        "mapped_as": selection.model,
        **{f"aic_{name}": aic for name, aic in selection.aic.items()},
    }
