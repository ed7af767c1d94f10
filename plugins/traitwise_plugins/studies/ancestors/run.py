"""The ancestors study: reconstruct each trait, and gather the result."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import call
from typing import Any

from traitwise import Context, Result
from traitwise_methods import comparative
from traitwise_plugins.studies.ancestors import wording
from traitwise_plugins.studies.ancestors.annotated_tree import write_annotated
from traitwise_plugins.studies.ancestors.histories import numeric_history, state_history
from traitwise_plugins.studies.ancestors.options import AncestorsOptions
from traitwise_plugins.studies.ancestors.report import make_report
from traitwise_plugins.studies.ancestors.tables import make_tables
from traitwise_plugins.studies.ancestors.traits import choose_traits, sort_traits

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

    jobs: list[Callable[..., Any]] = []
    evolution = ""
    if variables:
        choice = context.choose("evolution_model", options.evolution)
        model, evolution = choice.build(random_state=options.seed), choice.label
        jobs += [
            partial(numeric_history, roster, variable, model, options) for variable in variables
        ]
    if categories:
        choices = [context.choose("character_model", spec) for spec in options.model]
        models = {choice.label: choice.build(random_state=options.seed) for choice in choices}
        jobs += [partial(state_history, roster, trait, models, options) for trait in categories]
    found = _on_cores(context, jobs, len(sample))
    numeric, categorical = found[: len(variables)], found[len(variables) :]
    context.note(*wording.caveats(numeric, categorical))

    tree, tables = roster.trees[0], make_tables(roster.trees, numeric, categorical)
    summary = {
        "species": tree.n_tips,
        "trees": len(sample),
        "evolution": evolution or None,
        "parameters": {history.trait: history.ancestors.parameters for history in numeric},
        "models": {history.fit.name: history.fit.model for history in categorical},
    }
    verdicts = [*map(wording.numeric_verdict, numeric), *map(wording.state_verdict, categorical)]
    methods = wording.methods(numeric, categorical, evolution, len(sample), options)
    files = {"ancestors.nex": partial(write_annotated, tree, numeric, categorical)}
    report = partial(make_report, numeric, categorical, tables, methods)
    return Result(tables, summary, verdicts, report, files)


def _on_cores(context: Context, jobs: Sequence[Callable[..., Any]], trees: int) -> list[Any]:
    """Do each trait's job, sharing out the traits or, if those are more, each one's trees."""
    if trees > len(jobs):
        return [job(workers=partial(context.run_folds, label="Trees")) for job in jobs]
    return context.run_folds(call, jobs, "Traits")
