"""The ancestors study: reconstruct each trait, and gather the result."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from traitwise import Context, Result
from traitwise_methods import comparative
from traitwise_plugins.studies.ancestors import wording
from traitwise_plugins.studies.ancestors.annotated_tree import write_annotated
from traitwise_plugins.studies.ancestors.options import AncestorsOptions
from traitwise_plugins.studies.ancestors.reconstruction import (
    NumericHistory,
    StateHistory,
    numeric_history,
    state_history,
)
from traitwise_plugins.studies.ancestors.tables import make_tables
from traitwise_plugins.studies.ancestors.traits import choose_traits, sort_traits

if TYPE_CHECKING:
    from traitwise.report import Report

_MOST_TREES = 100


def run(options: AncestorsOptions, context: Context) -> Result:
    """Reconstruct numeric traits under a model of evolution, and categories under Markov models."""
    trees = context.trees(options.tree)
    table = context.table(options.table, trees[0])
    if len(trees) > _MOST_TREES:
        context.note(f"{_MOST_TREES} of the {len(trees):,} trees were used, evenly spaced.")
    sample = trees.spaced(_MOST_TREES)
    roster = comparative.make_roster(table, sample, options.policy, options.individual)
    context.note(*roster.findings)
    traits = choose_traits(context, roster, options.traits)
    variables, categories = sort_traits(context, roster, traits, options)

    numeric, categorical, evolution = [], [], ""
    if variables:
        choice = context.choose("evolution_model", options.evolution)
        model, evolution = choice.build(random_state=options.seed), choice.label
        numeric = [numeric_history(roster, variable, model, options) for variable in variables]
    if categories:
        choices = [context.choose("character_model", spec) for spec in options.model]
        models = {choice.label: choice.build(random_state=options.seed) for choice in choices}
        categorical = [state_history(roster, trait, models, options) for trait in categories]
    context.note(*wording.caveats(numeric, categorical))

    tree, tables = roster.trees[0], make_tables(roster.trees, numeric, categorical)
    summary = {
        "species": tree.n_tips,
        "trees": len(sample),
        "evolution": evolution or None,
        "parameters": {history.trait: history.ancestors.parameters for history in numeric},
        "models": {history.trait: history.fit.model for history in categorical},
    }
    verdicts = [*map(wording.numeric_verdict, numeric), *map(wording.state_verdict, categorical)]
    methods = wording.methods(numeric, categorical, evolution, len(sample), options)
    files = {"ancestors.nex": partial(write_annotated, tree, numeric, categorical)}
    report = partial(_report, numeric, categorical, tables, methods)
    return Result(tables, summary, verdicts, report, files)


def _report(
    numeric: Sequence[NumericHistory],
    categorical: Sequence[StateHistory],
    tables: dict[str, pd.DataFrame],
    methods: str,
) -> "Report":
    from traitwise_plugins.studies.ancestors.report import make_report

    return make_report(numeric, categorical, tables, methods)
